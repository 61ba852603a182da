"""The words that go beside a score that lacks some of its instances."""

from collections.abc import Collection

from holist.core.results import Result


def unanswered(results: Collection[Result]) -> str | None:
    """Such as "144 of 300 failed", over all these results together. None if nothing is lacking."""
    failed, blocked = sum(r.failed for r in results), sum(r.blocked for r in results)
    if not failed + blocked:
        return "unfinished" if any(each.unfinished for each in results) else None
    how = " or ".join(["failed"] * bool(failed) + ["blocked"] * bool(blocked))
    return f"{failed + blocked:,} of {sum(each.instances for each in results):,} {how}"
