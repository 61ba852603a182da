"""Each remote provider: its wire format, and the record of what it can do."""

from dataclasses import replace

from holist.backends.registry import ModelSpec
from holist.backends.remote.anthropic import AnthropicBatches, AnthropicModel
from holist.backends.remote.batches import RemoteBatches
from holist.backends.remote.google import GoogleModel
from holist.backends.remote.model import RemoteModel
from holist.backends.remote.ollama import OllamaModel
from holist.backends.remote.openai import OpenAIBatches, OpenAIModel
from holist.backends.remote.options import Service, parse_options
from holist.backends.remote.replicate import ReplicateModel
from holist.backends.remote.responses import ResponsesModel
from holist.backends.remote.scoring import SglangModel, VllmModel

_OPEN_THINKERS = r"(?i)qwen3(?!.*(instruct|coder))|qwq|deepseek-r1|gpt-oss|thinking|reason"
_OWN_SERVER = Service(options=("chat", "effort"), thinkers=_OPEN_THINKERS, open_weights=True)
_FOR_MANY = replace(
    _OWN_SERVER,
    scores_text=True,
    neutral=(("top_k", -1), ("top_p", 1.0), ("min_p", 0.0), ("repetition_penalty", 1.0)),
)
# These answer a few requests at a time, and queue the rest without pushing back.
_FOR_A_FEW = replace(
    _OWN_SERVER,
    concurrency=8,
    neutral=(("top_k", 0), ("top_p", 1.0), ("min_p", 0.0), ("repeat_penalty", 1.0)),
)

SERVICES: dict[str, tuple[type[RemoteModel], Service]] = {
    "openai": (
        ResponsesModel,
        Service(
            url="https://api.openai.com/v1",
            url_variable="OPENAI_BASE_URL",
            key_variables=("OPENAI_API_KEY",),
            options=("chat", "effort", "api"),
            thinkers=rf"{_OPEN_THINKERS}|^o\d|^gpt-[5-9]",
            price_list="openai",
        ),
    ),
    "anthropic": (
        AnthropicModel,
        Service(
            url="https://api.anthropic.com",
            url_variable="ANTHROPIC_BASE_URL",
            key_variables=("ANTHROPIC_API_KEY",),
            options=("effort",),
            thinkers=r"^claude-[a-z]+-[5-9]",
            price_list="anthropic",
        ),
    ),
    "google": (
        GoogleModel,
        Service(
            url="https://generativelanguage.googleapis.com/v1beta",
            key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
            options=("effort",),
            thinkers=r"gemini-(?!1|2\.0)",
            price_list="google",
        ),
    ),
    "hf-inference": (
        OpenAIModel,
        Service(
            url="https://router.huggingface.co/v1",
            key_variables=("HF_TOKEN",),
            options=("effort",),
            thinkers=_OPEN_THINKERS,
            price_list="huggingface",
            open_weights=True,
        ),
    ),
    "replicate": (
        ReplicateModel,
        Service(
            url="https://api.replicate.com/v1",
            key_variables=("REPLICATE_API_TOKEN",),
            thinkers=_OPEN_THINKERS,
            concurrency=32,
        ),
    ),
    "vllm": (VllmModel, replace(_FOR_MANY, key_variables=("VLLM_API_KEY",))),
    "sglang": (SglangModel, replace(_FOR_MANY, key_variables=("SGLANG_API_KEY",))),
    "llamacpp": (OpenAIModel, replace(_FOR_A_FEW, key_variables=("LLAMA_API_KEY",))),
    "ollama": (
        OllamaModel,
        replace(
            _FOR_A_FEW, key_variables=("OLLAMA_API_KEY",), options=("chat", "effort", "window")
        ),
    ),
}
_BATCHES: dict[str, type[RemoteBatches]] = {"openai": OpenAIBatches, "anthropic": AnthropicBatches}


def connect(spec: ModelSpec, concurrency: int | None) -> RemoteModel:
    wire, service = SERVICES[spec.provider]
    model = wire(spec, service, parse_options(spec.provider, service, spec.options, concurrency))
    if spec.provider in _BATCHES:
        model.batches = _BATCHES[spec.provider](model)
    return model
