"""What runs on a cluster's nodes: one loaded model, answering one shard at a time."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from holist.backends.hf.backend import LocalModel
from holist.backends.hf.options import LocalOptions
from holist.core.errors import UsageError
from holist.core.models.requests import Reply, Request
from holist.core.version import __version__
from holist.data.checkpoints import find_checkpoint

_SECONDS_BETWEEN_PARCELS = 0.1


@dataclass(frozen=True)
class Blueprint:
    """How to make the same model on another machine, whose cache may be elsewhere."""

    label: str
    location: str
    hub_commit: str | None
    options: LocalOptions
    max_rows: int | None
    identity: str
    holist_version: str = __version__

    @classmethod
    def of(cls, model: LocalModel) -> "Blueprint":
        checkpoint, info = model._checkpoint, model.info
        on_hub = checkpoint.folder.name == checkpoint.revision
        location = checkpoint.name if on_hub else str(checkpoint.folder.absolute())
        commit = checkpoint.revision if on_hub else None
        return cls(info.label, location, commit, model._options, model._max_rows, info.identity)

    def build(self) -> LocalModel:
        if self.holist_version != __version__:
            raise UsageError(
                f"It has holist {__version__}. Install {self.holist_version} on every node."
            )
        checkpoint = find_checkpoint(self.location, self.hub_commit)
        model = LocalModel(self.label, checkpoint, self.options, self.max_rows)
        if model.info.identity != self.identity:
            raise UsageError(
                f"Its '{self.location}' holds another model. Put the same files on every node."
            )
        return model


@dataclass(frozen=True)
class Parcel:
    replies: list[tuple[int, Reply]]
    """By position in the shard."""
    computed_tokens: int


class Worker:
    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self._tokens_reported = 0

    def ready(self) -> None:
        """Returns once Ray has found this worker a place."""

    def answer(self, requests: Sequence[Request], alone: bool) -> Iterator[Parcel]:
        """Replies travel in small parcels, since each message costs more than a reply does."""
        model, sent = self._model, time.monotonic()
        replies = []
        for reply in enumerate(model.run_as_one(requests)) if alone else model.run(requests):
            replies.append(reply)
            if time.monotonic() - sent > _SECONDS_BETWEEN_PARCELS:
                yield self._parcel(replies)
                replies, sent = [], time.monotonic()
        yield self._parcel(replies)

    def _parcel(self, replies: list[tuple[int, Reply]]) -> Parcel:
        before, self._tokens_reported = self._tokens_reported, self._model.computed_tokens
        return Parcel(replies, self._tokens_reported - before)

    @cached_property
    def _model(self) -> LocalModel:
        return self._blueprint.build()
