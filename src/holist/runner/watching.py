"""Noticing that a user's function has changed since its replies or scores were stored.

The store keeps each function's versions. A version is a snapshot of all that the function depends
on, less whatever changed while it ran: that is a counter, a cache or a log, and not a setting.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any, TypedDict

from holist.backends.function import FunctionModel
from holist.core.errors import StoreError, listed
from holist.core.evaluation import annotation_key
from holist.core.hashing import digest
from holist.core.models.endpoint import Model
from holist.data.snapshots import take_snapshot
from holist.metrics.base import REGISTER
from holist.metrics.functions import FunctionMetric
from holist.runner.settings import Settings
from holist.store.store import FILE_NAME, Store, open_store

_MOST_NAMED = 5


class _Version(TypedDict):
    identity: str
    values: dict[str, str]
    """By the digest of each path, since a path can quote a user's text."""


class _Watch:
    def __init__(
        self, function: Callable[..., Any], line: str, store: Store | None, ignored: Collection[str]
    ) -> None:
        """`line` is the same for all of the function's versions."""
        self._function, self._ignored = function, ignored
        self._key = annotation_key("versions", line)
        self.versions = self._read(store) if store else []
        snapshot = take_snapshot(function, ignored)
        self._unseen = snapshot.unseen
        self._paths = {digest(path, 16): path for path in snapshot.values}
        self._values = dict(zip(self._paths, snapshot.values.values(), strict=True))
        matches = [each for each in self.versions if not self._moved_since(each)]
        self.is_known = bool(matches)
        new = _Version(identity=digest([line, self._values]), values=self._values)
        self.version = matches[-1] if matches else new

    @property
    def changed(self) -> str:
        """Since the last version."""
        return _named(self._moved_since(self.versions[-1]))

    @property
    def unwatched(self) -> str:
        moving = (path for key, path in self._paths.items() if key not in self.version["values"])
        return _named([*self._unseen, *self._ignored, *moving])

    def remember(self, store: Store) -> None:
        after = take_snapshot(self._function, self._ignored).values
        now = {digest(path, 16): value for path, value in after.items()}
        moved = {key for key, each in self._values.items() if now.get(key) != each}
        steady = {key: each for key, each in self.version["values"].items() if key not in moved}
        identity, stored = self.version["identity"], self._read(store)
        versions = [each for each in stored if each["identity"] != identity]
        versions.append(_Version(identity=identity, values=steady))
        if versions != stored:
            store.save_annotation(self._key, versions)

    def _moved_since(self, version: _Version) -> list[str]:
        """A path that only one side has is something made on first use, or a cache's entry."""
        then = version["values"]
        return [self._paths[key] for key, now in self._values.items() if then.get(key, now) != now]

    def _read(self, store: Store) -> list[_Version]:
        versions: list[_Version] = store.annotations([self._key]).get(self._key, [])
        return versions


@contextmanager
def watching(
    models: Sequence[Model], metric_names: Sequence[str], settings: Settings, dry_run: bool
) -> Iterator[list[str]]:
    """Gives function models and metrics the identities of their versions, for the block.

    It yields a caution for each model whose stored replies may be reused.
    """
    functions = [each for each in dict.fromkeys(models) if isinstance(each, FunctionModel)]
    named = map(REGISTER.get, dict.fromkeys(metric_names))
    metrics = [each for each in named if isinstance(each, FunctionMetric)]
    file = settings.out / FILE_NAME
    with open_store(file) if (functions or metrics) and file.is_file() else nullcontext() as store:
        watches = [_watch_model(each, store, settings) for each in functions]
        cautions = [_caution(m, w) for m, w in zip(functions, watches, strict=True) if w.is_known]
        watches += [_watch_metric(each, store, settings) for each in metrics]
    try:
        yield [] if settings.fresh else cautions
    finally:
        REGISTER.update({each.name: each for each in metrics})
        if watches and not dry_run:
            # A run that was refused made no store, and one that met a broken store has said so.
            with suppress(StoreError), open_store(file) as store:
                for watch in watches:
                    watch.remember(store)


def _watch_model(model: FunctionModel, store: Store | None, settings: Settings) -> _Watch:
    watch, info = _Watch(model.function, model.line, store, model.ignored), model.info
    if store and _from_before_versions(info.identity, watch, store):
        watch.version["identity"], watch.is_known = info.identity, True
    if watch.versions and not watch.is_known:
        settings.progress.note(
            f"{info.label} is called afresh, as {watch.changed} changed. To leave out a variable "
            'that does not matter, use @holist.model(ignore="NAME").'
        )
    if (identity := watch.version["identity"]) != info.identity:
        model.info = replace(info, identity=identity, revision=identity[:16])
    return watch


def _from_before_versions(identity: str, watch: _Watch, store: Store) -> bool:
    """Release 0.1.0 kept no snapshots, so its replies go to the first version that is seen."""
    if watch.is_known or any(each["identity"] == identity for each in watch.versions):
        return False
    stored = (each.evaluation for each in store.evaluations(superseded=True))
    parts = ((e.model.identity, e.judging, e.reader, e.checkers, e.agent) for e in stored)
    return any(identity in repr(each) for each in parts)


def _watch_metric(metric: FunctionMetric, store: Store | None, settings: Settings) -> _Watch:
    """Its source is part of the signature, so the first version leaves that as it is."""
    watch = _Watch(metric.function, metric.source, store, ())
    if not watch.versions:
        watch.version["identity"] = metric.source
    elif not watch.is_known:
        watch.version["identity"] += f"-{metric.source}"
        settings.progress.note(f"{metric.name} scores afresh, as {watch.changed} changed.")
    REGISTER[metric.name] = replace(metric, source=watch.version["identity"])
    return watch


def _caution(model: FunctionModel, watch: _Watch) -> str:
    names = f", nor in {watch.unwatched}" if watch.unwatched else ""
    return (
        f"{model.info.label} looks unchanged, so its stored replies are reused. holist cannot see "
        f"changes in files, services, libraries or the environment{names}. After one, run with "
        "--fresh (fresh=True in Python)."
    )


def _named(paths: Iterable[str]) -> str:
    names = sorted({path.partition("[")[0] for path in paths})
    more = [f"{len(names) - _MOST_NAMED} more"] if names[_MOST_NAMED:] else []
    return listed([*names[:_MOST_NAMED], *more])
