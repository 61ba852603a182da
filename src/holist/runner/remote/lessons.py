"""What has been learnt of an endpoint's tokens, kept so that the next run need not pay to learn."""

from holist.core.models.endpoint import Endpoint
from holist.store.store import LESSONS, Store


class Lessons:
    """Making one tells the endpoint what earlier runs learnt."""

    def __init__(self, endpoint: Endpoint, store: Store) -> None:
        self._endpoint, self._store = endpoint, store
        self._key = LESSONS + endpoint.info.identity
        thinking, *margins = store.state(self._key) or self._learnt()
        if not endpoint.thinking_is_set:
            endpoint.thinking_tokens = thinking
        endpoint.prompt_margin, endpoint.output_margin = margins
        self._saved = self._learnt()

    def save(self) -> None:
        if (learnt := self._learnt()) != self._saved:
            self._store.save_state(self._key, learnt)
            self._saved = learnt

    def _learnt(self) -> list[int]:
        endpoint = self._endpoint
        return [endpoint.thinking_tokens, endpoint.prompt_margin, endpoint.output_margin]
