"""Options of any model that state facts about it, and change none of its replies."""

import datetime
from collections.abc import Mapping
from dataclasses import replace

from holist.core.entries import non_negative
from holist.core.errors import UsageError, listed
from holist.core.models.backend import ModelInfo
from holist.core.models.prices import Price, is_free

CUTOFF = "cutoff"
_HARDWARE = ("training_chips", "training_watts", "training_hours")
_FIGURES = (*_HARDWARE, "training_mwh", "training_co2_kg", "pue", "co2_kg_per_kwh", "watts")
_COST = "cost_per_1000"
DECLARED = (CUTOFF, _COST, *_FIGURES)
TOKEN_PRICES = ("input_price", "output_price")
_HELMS_PUE = 1.1


def declare(info: ModelInfo, options: Mapping[str, str], counts_tokens: bool) -> ModelInfo:
    figures = {key: non_negative(key, options[key]) for key in _FIGURES if key in options}
    energy = _training_mwh(figures)
    co2 = figures.get("training_co2_kg")
    if "co2_kg_per_kwh" in figures:
        if energy is None or co2 is not None:
            raise UsageError(
                "co2_kg_per_kwh= turns training energy into CO2. Give it with training_mwh= or "
                "training_chips=, and without training_co2_kg=."
            )
        co2 = 1000 * energy * figures["co2_kg_per_kwh"]
    price = token_price(options)
    if price and _COST in options:
        raise UsageError(f"Give either {_COST}=, or input_price= and output_price=.")
    if price and not counts_tokens and not is_free([price]):
        raise UsageError(
            f"{info.label} reports no tokens to price. State what 1,000 instances cost, as in "
            f",{_COST}=0.5"
        )
    return replace(
        info,
        prices=[price] if price else info.prices,
        cost_per_1000=non_negative(_COST, options[_COST]) if _COST in options else None,
        cutoff=_date(options[CUTOFF]) if CUTOFF in options else None,
        training_mwh=energy,
        training_co2_kg=co2,
        watts=figures.get("watts"),
    )


def token_price(given: Mapping[str, str]) -> Price | None:
    prices = [non_negative(k, given[k]) for k in TOKEN_PRICES if k in given]
    if not prices:
        return None
    if len(prices) == 1:
        raise UsageError("Give both input_price= and output_price=, in USD per million tokens.")
    prompt, output = prices
    return Price(above=0, input=prompt, output=output, cache_read=prompt, cache_write=prompt)


def _date(text: str) -> str:
    try:
        return datetime.date.fromisoformat(text).isoformat()
    except ValueError:
        raise UsageError(f"{CUTOFF} must be a date such as 2024-06-30, not '{text}'.") from None


def _training_mwh(figures: Mapping[str, float]) -> float | None:
    if not figures.keys() & {*_HARDWARE, "pue"}:
        return figures.get("training_mwh")
    if "training_mwh" in figures or not figures.keys() >= set(_HARDWARE):
        hardware = listed([f"{key}=" for key in _HARDWARE])
        raise UsageError(f"Give either training_mwh=, or all of {hardware} with an optional pue=.")
    chips, watts, hours = (figures[key] for key in _HARDWARE)
    return chips * watts * hours * figures.get("pue", _HELMS_PUE) / 1e6
