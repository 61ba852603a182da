"""A local model's backend, with its work done on a Ray cluster. Ray is imported on first use."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from holist.backends.hf.backend import LocalModel
from holist.core.errors import UsageError, missing_extra
from holist.core.models.endpoint import Model
from holist.core.models.requests import Reply, Request, Window
from holist.runner.ray.addresses import checked_address
from holist.runner.ray.shards import make_shards
from holist.runner.ray.worker import Blueprint

if TYPE_CHECKING:
    from holist.runner.ray.pool import Pool


def on_ray(models: Sequence[Model], address: str | None = None) -> list[Model]:
    """Local models move to the cluster at `address`, or else to one started on this machine.

    Other models pass through unchanged. Ray starts only when there is something to compute.
    """
    if advice := missing_extra("ray"):
        raise UsageError(f"--executor ray {advice}")
    address = checked_address(address)
    return [RayModel(each, address) if isinstance(each, LocalModel) else each for each in models]


class RayModel:
    """Planning uses the tokenizer here. Weights are loaded only by the workers."""

    def __init__(self, model: LocalModel, address: str) -> None:
        self.info = model.info
        self._model, self._address = model, address
        self._pool: Pool | None = None
        self._computed_before_closing = 0

    @property
    def has_open_precision(self) -> bool:
        return self._model.has_open_precision

    def precision_for_device(self) -> str:
        return self._model.precision_for_device()

    def use_precision(self, dtype: str) -> None:
        self._model.use_precision(dtype)
        self.info = self._model.info

    @property
    def computed_tokens(self) -> int:
        return self._computed_before_closing + (self._pool.computed_tokens if self._pool else 0)

    def run(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        if requests:
            pool = self._started()
            yield from pool.run(requests, make_shards(requests, pool.size))

    def run_alone(self, request: Request) -> Reply:
        return self.run_as_one([request])[0]

    def run_as_one(self, requests: Sequence[Request]) -> list[Reply]:
        positions = list(range(len(requests)))
        replies = dict(self._started().run(requests, [positions], alone=True))
        return [replies[position] for position in positions]

    def windows(self, document: str) -> list[Window]:
        return self._model.windows(document)

    def why_no_tools(self) -> str:
        return self._model.why_no_tools()

    def prompt_tokens(self, request: Request) -> int:
        return self._model.prompt_tokens(request)

    def close(self) -> None:
        if pool := self._pool:
            self._computed_before_closing, self._pool = self.computed_tokens, None
            pool.close()

    def _started(self) -> "Pool":
        if self._pool is None:
            from holist.runner.ray.cluster import join_cluster
            from holist.runner.ray.pool import Pool

            join_cluster(self._address)
            self._pool = Pool(Blueprint.of(self._model))
        return self._pool
