"""From a provider's `Service` to a model of its wire format."""

import inspect

from holist.backends.providers import PROVIDERS, Service
from holist.backends.registry import ModelSpec
from holist.backends.remote.anthropic import AnthropicBatches, AnthropicModel
from holist.backends.remote.batches import RemoteBatches
from holist.backends.remote.google import GoogleModel
from holist.backends.remote.model import RemoteModel
from holist.backends.remote.ollama import OllamaModel
from holist.backends.remote.openai import OpenAIBatches
from holist.backends.remote.options import parse_options
from holist.backends.remote.replicate import ReplicateModel
from holist.backends.remote.responses import ResponsesModel
from holist.backends.remote.scoring import SglangModel, VllmModel
from holist.core.entries import one_of
from holist.core.errors import HolistError, UsageError
from holist.data.plugins import described

_WIRES: dict[str, type[RemoteModel]] = {
    "openai": ResponsesModel,
    "anthropic": AnthropicModel,
    "google": GoogleModel,
    "replicate": ReplicateModel,
    "vllm": VllmModel,
    "sglang": SglangModel,
    "ollama": OllamaModel,
}
_BATCHES: dict[str, type[RemoteBatches]] = {"openai": OpenAIBatches, "anthropic": AnthropicBatches}


def connect(spec: ModelSpec, concurrency: int | None) -> RemoteModel:
    describe = PROVIDERS[spec.provider].service
    assert describe
    _, *own = inspect.signature(describe).parameters
    try:
        service: object = describe(spec.name, **{k: v for k, v in spec.options.items() if k in own})
    except HolistError:
        raise
    except Exception as error:
        raise UsageError(f"The provider {spec.provider} failed: {described(error)}") from error
    if not isinstance(service, Service):
        raise UsageError(f"The provider {spec.provider} must return a holist.Service.")
    options = parse_options(spec.provider, service, spec.options, own, concurrency)
    model = _WIRES[one_of("wire", service.wire, _WIRES)](spec, service, options)
    if service.batches:
        model.batches = _BATCHES[one_of("wire with batches", service.wire, _BATCHES)](model)
    return model
