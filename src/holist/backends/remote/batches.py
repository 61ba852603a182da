"""What the providers' batch interfaces share."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

from holist.backends.providers import Body
from holist.backends.remote.model import RemoteModel
from holist.backends.remote.replies import well_formed
from holist.core.models.endpoint import Ask, Batches, EndpointError
from holist.core.models.requests import Generate, Reply


class RemoteBatches(Batches):
    def __init__(self, model: RemoteModel) -> None:
        self.model = model

    @abstractmethod
    async def results(self, job: str) -> dict[str, Any] | EndpointError | None:
        """Each key's response body or error, or the whole job's error. None while it is running."""

    def encoded(self, asks: Mapping[str, Ask]) -> Iterator[tuple[str, str, Body]]:
        for key, ask in asks.items():
            assert isinstance(ask.request, Generate)
            yield key, *self.model.to_send(ask.request, ask.fit)

    async def collect(
        self, job: str, asks: Mapping[str, Ask], refused: frozenset[str]
    ) -> dict[str, Reply | EndpointError] | None:
        with well_formed():
            results = await self.results(job)
        if results is None:
            return None
        if isinstance(results, EndpointError):
            return dict.fromkeys(asks, results)
        return {key: self._read(asks[key], results[key], refused) for key in asks if key in results}

    def _read(self, ask: Ask, result: Any, refused: frozenset[str]) -> Reply | EndpointError:
        try:
            if isinstance(result, EndpointError):
                return self.model.reply_in(result, ask, refused, batched=True)
            return self.model.reply(ask, result, refused, batched=True)
        except EndpointError as error:
            return error
