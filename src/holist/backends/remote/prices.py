"""List prices, from the copy that genai-prices ships. Nothing is downloaded."""

from datetime import UTC, datetime
from typing import Any

from holist.core.models.prices import Price


def list_prices(provider: str, name: str) -> list[Price] | None:
    import genai_prices

    if provider == "huggingface":
        name, _, host = name.partition(":")
        provider = f"huggingface_{host}"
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
