"""`--cluster` for a data file: the column whose equal cells mark rows that belong together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from holist.core.errors import UsageError
from holist.core.instances import Instance
from holist.core.units import cluster_of
from holist.data.tables.table import Table
from holist.scenarios.files.instances import NO_GROUP, groups_in


def with_clusters(table: Table, column: str, instances: Sequence[Instance]) -> list[Instance]:
    """A row with a blank cell is a cluster of its own."""
    names = groups_in(table, column)
    if set(names) == {NO_GROUP}:
        raise UsageError(f"'{column}' is blank in every row of {table.name}. Check --cluster.")
    owners = [place if name == NO_GROUP else name for place, name in enumerate(names)]
    members: defaultdict[int | str, list[Instance]] = defaultdict(list)
    for owner, instance in zip(owners, instances, strict=True):
        members[owner].append(instance)
    clusters = {owner: cluster_of(rows) for owner, rows in members.items()}
    pairs = zip(owners, instances, strict=True)
    return [replace(instance, cluster=clusters[owner]) for owner, instance in pairs]


def clusters_note(table: Table, column: str, instances: Sequence[Instance]) -> str:
    count = len({instance.cluster for instance in instances})
    if count < 2:
        raise UsageError(
            f"The distinct rows of {table.name} all have one '{column}', and an interval needs "
            "several clusters. Name another column with --cluster, or leave it out."
        )
    return (
        f"{len(instances):,} rows form {count:,} clusters by {column}. Each cluster weighs the "
        "same, and n counts clusters."
    )
