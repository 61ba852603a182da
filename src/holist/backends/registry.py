"""From `provider/name,key=value` to a backend, without loading any model."""

import importlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from holist.backends.declared import DECLARED, TOKEN_PRICES, declare
from holist.core.entries import parse_pairs
from holist.core.errors import UsageError, suggestion
from holist.core.models.endpoint import Model

_REMOTE = "holist.backends.remote.services"


@dataclass(frozen=True)
class ModelSpec:
    provider: str
    name: str
    options: Mapping[str, str]
    label: str


@dataclass(frozen=True)
class Provider:
    description: str
    example: str
    module: str
    """Imported on first use. Its `connect(spec, concurrency)` gives the backend."""


def _remote(description: str, example: str) -> Provider:
    return Provider(description, example, _REMOTE)


PROVIDERS = {
    "hf": Provider(
        "A local model from the Hugging Face hub or a folder.",
        "hf/openai-community/gpt2",
        "holist.backends.hf.backend",
    ),
    "openai": _remote("OpenAI, or any compatible server by base_url=.", "openai/gpt-4o-mini"),
    "anthropic": _remote("Anthropic's Claude models.", "anthropic/claude-haiku-4-5"),
    "google": _remote("Google's Gemini models.", "google/gemini-2.5-flash"),
    "hf-inference": _remote(
        "Hugging Face Inference Providers.", "hf-inference/openai/gpt-oss-120b:groq"
    ),
    "replicate": _remote("Models on Replicate.", "replicate/meta/meta-llama-3-8b-instruct"),
    "vllm": _remote("A vLLM server. Scores options.", "vllm/NAME,base_url=http://HOST:8000"),
    "sglang": _remote(
        "An SGLang server. Scores options.", "sglang/NAME,base_url=http://HOST:30000"
    ),
    "ollama": _remote("An Ollama server.", "ollama/NAME,base_url=http://HOST:11434"),
    "llamacpp": _remote("A llama.cpp server.", "llamacpp/NAME,base_url=http://HOST:9931"),
    "py": Provider(
        "A Python function, such as a whole application, marked with @holist.model.",
        "py/app.py:answer",
        "holist.backends.function",
    ),
}


def connect_all(models: Sequence[str], concurrency: int | None = None) -> list[Model]:
    specs = with_distinct_labels([parse_model(model) for model in models])
    return [connect(spec, concurrency) for spec in specs]


def connect(spec: ModelSpec, concurrency: int | None) -> Model:
    module = PROVIDERS[spec.provider].module
    provider = importlib.import_module(module)
    # An endpoint needs its prices from the start, since they say whether it is billed.
    declared = DECLARED if module == _REMOTE else (*DECLARED, *TOKEN_PRICES)
    own = {key: value for key, value in spec.options.items() if key not in declared}
    model: Model = provider.connect(replace(spec, options=own), concurrency)
    model.info = declare(model.info, spec.options, counts_tokens=spec.provider != "py")
    return model


def parse_model(model: str) -> ModelSpec:
    full_name, _, pairs = (part.strip() for part in model.partition(","))
    provider, _, name = full_name.partition("/")
    if provider not in PROVIDERS or not name:
        nearest = suggestion(full_name, [f"{known}/{name}" for known in PROVIDERS])
        typo = suggestion(provider, PROVIDERS) or provider == "huggingface"
        advice = f"For a local model, write 'hf/{full_name}'."
        if typo and name:
            advice = nearest
        elif not name:
            advice += " For a hosted one, put its provider first, as in 'openai/gpt-4o-mini'."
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
