"""Rows that repeat one another are one piece of evidence, however often they are written."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from holist.core.hashing import digest
from holist.core.instances import Instance
from holist.core.models.messages import as_pairs

OWN_DATA = "own data"
"""The domain of a user's file or function."""


def once_each(rows: Sequence[Instance]) -> list[Instance]:
    """The first of each set of rows with the same input and answers.

    A repeat with a group, a language or a grade of its own stays, since that would be lost with
    it. It joins the first one's cluster, so that the two still count once.
    """
    alike: dict[Hashable, dict[Hashable, Instance]] = {}
    for row in rows:
        alike.setdefault(_asked(row), {}).setdefault((row.group, row.language, row.facts), row)
    kept: dict[str, Instance] = {}
    for first, *others in (each.values() for each in alike.values()):
        cluster = first.cluster or (cluster_of([first]) if others else "")
        for row in (first, *others):
            kept[row.id] = row if row.cluster == cluster else replace(row, cluster=cluster)
    return [kept.pop(row.id) for row in rows if row.id in kept]


def repeats_note(rows: Sequence[Instance]) -> str:
    """Empty if none repeats."""
    distinct = len(set(map(_asked, rows)))
    if distinct == len(rows):
        return ""
    return (
        f"Merged {len(rows) - distinct:,} of {len(rows):,} rows into earlier ones with the same "
        f"input and answers, which leaves {distinct:,}. A repeated row counts once."
    )


def cluster_of(rows: Sequence[Instance]) -> str:
    """A name made from the content, so that a cluster pairs across runs only if it is the same."""
    contents = {
        digest([row.plain_input, row.options, row.answers, as_pairs(row.history), row.follow_ups])
        + "".join(image.digest for image in row.images)
        for row in rows
    }
    return digest(sorted(contents), 16)


def _asked(row: Instance) -> Hashable:
    return row.plain_input, row.references, row.history, row.follow_ups, row.images
