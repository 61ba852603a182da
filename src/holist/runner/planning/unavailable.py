"""Telling of all the targets whose data cannot be had, at once and before any request."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Sequence

from holist.core.errors import DataError, UnavailableError, listed
from holist.core.progress import Progress
from holist.runner.planning.material import Material
from holist.scenarios.targets import Target


def prepare_available(
    targets: Sequence[Target], prepare: Callable[[Target], Material], skip: bool, progress: Progress
) -> tuple[list[Material], tuple[str, ...]]:
    """The second is why each target that was left out was."""
    materials: list[Material] = []
    lacking: defaultdict[str, list[Target]] = defaultdict(list)
    for target in targets:
        try:
            materials.append(prepare(target))
        except UnavailableError as error:
            if not targets[1:]:
                raise
            lacking[str(error)].append(target)
    if not lacking:
        return materials, ()
    left_out = [target for alike in lacking.values() for target in alike]
    share = f"{len(left_out)} of the {len(targets)} targets"
    if not (skip and materials):
        lines = [f"The data of {share} cannot be had. Nothing was sent to a model."]
        lines += [f"{_names(v)}\n{textwrap.indent(k, '  ')}" for k, v in lacking.items()]
        lines += ["To run the other targets, add --skip-unavailable."] if materials else []
        raise DataError("\n".join(lines))
    progress.note(f"Going on without {share}, whose data cannot be had: {_names(left_out)}.")
    skipped = (f"{each.name} was skipped. {why}" for why in lacking for each in lacking[why])
    return materials, tuple(skipped)


def _names(targets: Sequence[Target]) -> str:
    """A suite can have a dozen entries of one scenario."""
    entries = defaultdict(list)
    for target in targets:
        entries[target.scenario.name].append(target.name)
    return listed([f"{k} ({len(v)} entries)" if v[1:] else v[0] for k, v in entries.items()])
