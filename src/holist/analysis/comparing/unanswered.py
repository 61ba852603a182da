"""The words that go beside a score that lacks some of its instances."""

from collections.abc import Collection

from holist.core.results import Result

FINISH_AN_IMPORT = "get the missing replies in the tool that made the run, and import it again"


def unanswered(results: Collection[Result]) -> str | None:
    """Such as "144 of 300 failed", over all these results together. None if nothing is lacking."""
    if not (lost := sum(each.unanswered for each in results)):
        return "unfinished" if any(each.unfinished for each in results) else None
    how = " or ".join(dict.fromkeys(reason for each in results for reason in each.left_out))
    return f"{lost:,} of {sum(each.instances for each in results):,} {how}"


def how_to_finish(result: Result) -> str:
    return FINISH_AN_IMPORT if result.imported else "run its command again"
