"""What has been learnt of an endpoint's tokens, kept so that the next run need not pay to learn."""

from holist.core.models.endpoint import Endpoint
from holist.store.store import LESSONS, Store

_LEARNT = ("thinking_tokens", "least_limit", "prompt_margin", "output_margin")


def recall(endpoint: Endpoint, store: Store) -> None:
    for name, value in (store.state(LESSONS + endpoint.info.identity) or {}).items():
        if name.endswith("margin") or not endpoint.thinking_is_set:
            setattr(endpoint, name, value)


def lessons_of(endpoint: Endpoint) -> dict[str, int]:
    return {name: getattr(endpoint, name) for name in _LEARNT}


def remember(endpoint: Endpoint, store: Store) -> None:
    store.save_state(LESSONS + endpoint.info.identity, lessons_of(endpoint))
