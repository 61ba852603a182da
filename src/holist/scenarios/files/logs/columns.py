"""A row's other cells: all but its input, answer and whatever else has a role."""

import json
from collections.abc import Collection
from functools import partial

from holist.core.hashing import digest
from holist.core.instances import Cells
from holist.data.tables.table import Row, Table, name_key
from holist.scenarios.files.guess import SAME_ANSWER
from holist.scenarios.files.instances import row_ids
from holist.scenarios.files.spec import Layout


class OtherColumns:
    """A cell is read when it is wanted, since a large file's would not fit in memory."""

    def __init__(self, table: Table, layout: Layout) -> None:
        taken = {*layout.input, *layout.target, *layout.choices, *layout.image}
        taken.update(layout.given_with_the_input)
        self._table = table
        self._names = [
            c for c in table.columns if c not in taken and name_key(c) not in SAME_ANSWER
        ]

    def text(self, row: Row) -> str:
        return json.dumps({name: row.cells.get(name, "") for name in self._names})

    def of(self, ids: Collection[str]) -> dict[str, Cells]:
        """By the id of each instance."""
        if not self._names:
            return {}
        places = ((place, name) for place, name in enumerate(row_ids(self._table)) if name in ids)
        readers = ((name, partial(self._at, place)) for place, name in places)
        return {name: Cells(digest(["columns", read()]), read) for name, read in readers}

    def _at(self, place: int) -> str:
        return self.text(self._table.rows[place])
