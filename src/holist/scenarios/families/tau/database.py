"""A database that is never written to, with one episode's changes laid over it."""

import json
from collections import ChainMap
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

Record = dict[str, Any]
Tables = Mapping[str, dict[str, Record]]
"""By a table's name, its records by their ids."""


class Table(ChainMap[str, Record]):
    """The episode's own records, then those that all episodes share."""

    def find(self, key: str, complaint: str) -> Record:
        """Only for reading."""
        if key not in self:
            raise ValueError(complaint)
        return self[key]

    def edit(self, key: str, complaint: str = "") -> Record:
        """The episode's own copy."""
        if key not in self.maps[0]:
            self[key] = deepcopy(self.find(key, complaint))
        return self[key]

    @property
    def changes(self) -> dict[str, Record]:
        own, shared = self.maps
        return {key: record for key, record in own.items() if record != shared.get(key)}


class Database(dict[str, Table]):
    def __init__(self, shared: Tables, state: str) -> None:
        own = json.loads(state)
        super().__init__({name: Table(own.get(name, {}), shared[name]) for name in shared})

    @property
    def state(self) -> str:
        """The records that differ from the shared ones, as JSON."""
        return json.dumps({name: own for name, table in self.items() if (own := table.changes)})
