"""Regular expressions that are compiled on first use. A run needs few of the readers' hundreds."""

import re
from typing import cast


def deferred(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Use its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[str], _Deferred(pattern, flags))


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> object:
        setattr(self, name, found := getattr(re.compile(*self._source), name))
        return found
