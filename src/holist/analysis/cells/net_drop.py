"""What changing an instance costs on average. Unlike the worst case, chance does not add to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from holist.analysis.cells.series import Drop
from holist.core.results import Estimate
from holist.stats.paired import student_interval


@dataclass(frozen=True, eq=False)
class NetDrop(Drop):
    """From the originals to the mean of their copies, which may be the better of the two."""

    @cached_property
    def estimate(self) -> Estimate | None:
        parts = self.parts
        if not np.isfinite(parts.value):
            return None
        ci = student_interval(parts.values, parts.shares, self.span) if parts.spread_known else None
        return Estimate(parts.value, ci, len(parts.values))
