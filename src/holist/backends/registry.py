"""From `provider/name,key=value` to a backend, without loading any model."""

import importlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from holist.backends.declared import DECLARED, TOKEN_PRICES, declare
from holist.backends.providers import PROVIDERS, REMOTE, Provider, Service, provider
from holist.core.entries import parse_pairs
from holist.core.errors import UsageError, suggestion
from holist.core.models.endpoint import Model

__all__ = [
    "PROVIDERS",
    "ModelSpec",
    "Provider",
    "Service",
    "connect",
    "connect_all",
    "parse_model",
    "provider",
    "with_distinct_labels",
]

# Importing these registers holist's own remote providers.
for _module in ("services", "clouds.azure", "clouds.bedrock", "clouds.vertex"):
    importlib.import_module(f"holist.backends.remote.{_module}")


@dataclass(frozen=True)
class ModelSpec:
    provider: str
    name: str
    options: Mapping[str, str]
    label: str


def connect_all(models: Sequence[str], concurrency: int | None = None) -> list[Model]:
    specs = with_distinct_labels([parse_model(model) for model in models])
    return [connect(spec, concurrency) for spec in specs]


def connect(spec: ModelSpec, concurrency: int | None) -> Model:
    module = PROVIDERS[spec.provider].module
    backend = importlib.import_module(module)
    # An endpoint needs its prices from the start, since they say whether it is billed.
    declared = DECLARED if module == REMOTE else (*DECLARED, *TOKEN_PRICES)
    own = {key: value for key, value in spec.options.items() if key not in declared}
    model: Model = backend.connect(replace(spec, options=own), concurrency)
    model.info = declare(model.info, spec.options, counts_tokens=spec.provider != "py")
    return model


def parse_model(model: str) -> ModelSpec:
    full_name, _, pairs = (part.strip() for part in model.partition(","))
    provider, _, name = full_name.partition("/")
    if not full_name:
        raise UsageError("An empty model is not provider/name. Is a shell variable not set?")
    for word in (*name.split()[1:], pairs.partition(",")[0]):
        other, slash, _ = word.partition("/")
        if slash and other in PROVIDERS and not Path(name).exists():
            raise UsageError(
                f"'{word}' looks like a second model. Name each apart, as in: -m FIRST -m {word}"
            )
    if provider not in PROVIDERS or not name:
        nearest = suggestion(full_name, [f"{known}/{name}" for known in PROVIDERS])
        typo = suggestion(provider, PROVIDERS) or provider == "huggingface"
        advice = f"For a local model, write 'hf/{full_name}'."
        if typo and name:
            advice = nearest
        elif not name:
            advice += " For a hosted one, put its provider first, as in 'openai/gpt-6-luna'."
        raise UsageError(
            f"'{full_name}' is not provider/name with a known provider "
            f"({', '.join(PROVIDERS)}). {advice}"
        )
    options = parse_pairs(pairs, within=full_name)
    return ModelSpec(provider, name, options, label=options.pop("label", "") or full_name)


def with_distinct_labels(specs: list[ModelSpec]) -> list[ModelSpec]:
    """Models of one name get the options in which they differ added to their labels."""
    specs = [spec for position, spec in enumerate(specs) if spec not in specs[:position]]

    def labelled(spec: ModelSpec) -> ModelSpec:
        if spec.label != f"{spec.provider}/{spec.name}":
            return spec
        namesakes = [other for other in specs if other.label == spec.label]
        differences = [
            f"{key}={value}"
            for key, value in spec.options.items()
            if any(other.options.get(key) != value for other in namesakes)
        ]
        return replace(spec, label=",".join([spec.label, *differences]))

    distinct = [labelled(spec) for spec in specs]
    for label, count in Counter(spec.label for spec in distinct).items():
        if count > 1:
            raise UsageError(f"Two models have the label '{label}'. Give each its own label=.")
    return distinct
