"""Rows that repeat one another are one piece of evidence, however often they are written."""

from array import array
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from operator import gt

from holist.core.hashing import digest
from holist.core.instances import Instance
from holist.core.models.messages import as_pairs
from holist.core.streams import are_first, fingerprint, mapped, selected

OWN_DATA = "own data"
"""The domain of a user's file or function."""


def merge_repeats(rows: Sequence[Instance]) -> tuple[Sequence[Instance], str]:
    """The first of each set of rows with the same input and answers, and a note if any repeats.

    A repeat with a group, a language, a grade or a reply of its own stays, since that would be
    lost with it. It joins the first one's cluster, so that the two still count once.
    """
    asked, whole = array("Q"), array("Q")
    for row in rows:
        asked.append(key := fingerprint(_asked(row)))
        own = row.group, row.language, row.facts, row.variant
        whole.append(fingerprint((key, own)) if any(own) else key)
    stays = are_first(whole)
    del whole
    is_first = are_first(asked)
    if all(is_first):
        return rows, ""

    shared = set(compress(asked, map(gt, stays, is_first)))
    clusters = {
        key: rows[position].cluster or cluster_of([rows[position]])
        for position, key in compress(enumerate(asked), is_first)
        if key in shared
    }

    def clustered(row: Instance, key: int) -> Instance:
        return replace(row, cluster=clusters[key]) if key in clusters else row

    kept = selected(mapped(clustered, rows, asked) if clusters else rows, stays)
    distinct = sum(is_first)
    if clusters and rows[0].variant:
        return kept, (
            f"{len(rows):,} rows ask {distinct:,} distinct questions, and n counts each once, with "
            "the mean of its rows."
        )
    return kept, (
        f"Merged {len(rows) - distinct:,} of {len(rows):,} rows into earlier ones with the same "
        f"input and answers, which leaves {distinct:,}. A repeated row counts once."
    )


def cluster_of(rows: Sequence[Instance]) -> str:
    """A name made from the content, so that a cluster pairs across runs only if it is the same."""
    contents = {
        digest([row.plain_input, row.options, row.answers, as_pairs(row.history), row.follow_ups])
        + (digest(given_with(row)) if row.passages or row.tools else "")
        + "".join(image.digest for image in row.images)
        for row in rows
    }
    return digest(sorted(contents), 16)


def _asked(row: Instance) -> object:
    references = [(each.text, each.correct) for each in row.references]
    images = [image.digest for image in row.images]
    return row.plain_input, references, row.history, row.follow_ups, images, given_with(row)


def given_with(row: Instance) -> list[object]:
    """The passages and tools that come with a question, and make it another question."""
    if not (row.passages or row.tools):
        return []
    return [row.passages, [(each.name, each.description, each.parameters) for each in row.tools]]
