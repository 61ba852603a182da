"""List prices, from the copy that genai-prices ships. Nothing is downloaded."""

import re
from datetime import UTC, datetime
from typing import Any

from holist.core.models.prices import Price

_OPEN_WEIGHTS = re.compile("gpt-oss|gemma|llama", re.IGNORECASE)


def list_prices(provider: str, name: str, url: str = "") -> list[Price] | None:
    """Those of the host at `url`. An unknown one is taken for a gateway to the provider, unless
    the model is one that any host can serve, at a price of its own."""
    import genai_prices
    from genai_prices.data_snapshot import get_snapshot

    if provider == "huggingface":
        name, _, host = name.partition(":")
        provider = f"huggingface_{host}"
    elif hosts := [each for each in get_snapshot().providers if re.match(each.api_pattern, url)]:
        provider = hosts[0].id
    elif url and _OPEN_WEIGHTS.search(name):
        return None
    try:
        model = genai_prices.calc_price(genai_prices.Usage(), name, provider_id=provider).model
    except LookupError:
        return None
    listed = model.get_prices(datetime.now(UTC))
    if listed.input_mtok is None or listed.output_mtok is None:
        return None
    rates: list[Any] = [
        listed.input_mtok,
        listed.output_mtok,
        listed.cache_read_mtok or listed.input_mtok,
        listed.cache_write_mtok or listed.input_mtok,
    ]
    starts = {0, *(tier.start for rate in rates for tier in getattr(rate, "tiers", ()))}
    tiers = []
    for above in sorted(starts):
        prompt, output, read, write = (_rate(rate, above) for rate in rates)
        tiers.append(
            Price(above=above, input=prompt, output=output, cache_read=read, cache_write=write)
        )
    return tiers


def _rate(rate: Any, above: int) -> float:
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= above]
    return float(reached[-1] if reached else getattr(rate, "base", rate))
