"""The providers that need only an address and a key. `clouds` has the others."""

from dataclasses import replace

from holist.backends.providers import Service, provider

_OPEN_THINKERS = r"(?i)qwen3(?!.*(instruct|coder))|qwq|deepseek-r1|gpt-oss|thinking|reason"
_OWN_SERVER = Service(
    options=("chat", "effort", "template"), thinkers=_OPEN_THINKERS, open_weights=True
)
_FOR_MANY = replace(
    _OWN_SERVER,
    scores_text=True,
    opens_thinking=True,
    neutral=(("top_k", -1), ("top_p", 1.0), ("min_p", 0.0), ("repetition_penalty", 1.0)),
)
# These answer a few requests at a time, and queue the rest without pushing back.
_FOR_A_FEW = replace(
    _OWN_SERVER,
    concurrency=8,
    neutral=(("top_k", 0), ("top_p", 1.0), ("min_p", 0.0), ("repeat_penalty", 1.0)),
)


@provider("openai/gpt-6-luna")
def openai(name: str) -> Service:
    """OpenAI, or any compatible server by base_url=."""
    return Service(
        url="https://api.openai.com/v1",
        url_variable="OPENAI_BASE_URL",
        key_variables=("OPENAI_API_KEY",),
        options=("chat", "effort", "api", "template"),
        thinkers=rf"{_OPEN_THINKERS}|^o\d|^gpt-[5-9]",
        price_list="openai",
        like_openai=True,
        batches=True,
    )


@provider("anthropic/claude-haiku-4-5")
def anthropic(name: str) -> Service:
    """Anthropic's Claude models."""
    return Service(
        wire="anthropic",
        url="https://api.anthropic.com",
        url_variable="ANTHROPIC_BASE_URL",
        key_variables=("ANTHROPIC_API_KEY",),
        options=("effort",),
        thinkers=r"^claude-[a-z]+-[5-9]",
        price_list="anthropic",
        batches=True,
    )


@provider("google/gemini-3.8-flash")
def google(name: str) -> Service:
    """Google's Gemini models."""
    return Service(
        wire="google",
        url="https://generativelanguage.googleapis.com/v1beta",
        key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        options=("effort",),
        thinkers=r"gemini-(?!1|2\.0)",
        price_list="google",
    )


@provider("hf-inference/openai/gpt-oss-120b:groq")
def hf_inference(name: str) -> Service:
    """Hugging Face Inference Providers."""
    return Service(
        url="https://router.huggingface.co/v1",
        key_variables=("HF_TOKEN",),
        options=("effort",),
        thinkers=_OPEN_THINKERS,
        price_list="huggingface",
        open_weights=True,
    )


@provider("replicate/meta/meta-llama-3-8b-instruct")
def replicate(name: str) -> Service:
    """Models on Replicate."""
    penalties = (("presence_penalty", 0.0), ("frequency_penalty", 0.0), ("repetition_penalty", 1.0))
    return Service(
        wire="replicate",
        url="https://api.replicate.com/v1",
        key_variables=("REPLICATE_API_TOKEN",),
        thinkers=_OPEN_THINKERS,
        concurrency=32,
        neutral=penalties,
    )


@provider("vllm/NAME,base_url=http://HOST:8000")
def vllm(name: str) -> Service:
    """A vLLM server. Scores options."""
    return replace(_FOR_MANY, wire="vllm", key_variables=("VLLM_API_KEY",))


@provider("sglang/NAME,base_url=http://HOST:30000")
def sglang(name: str) -> Service:
    """An SGLang server. Scores options."""
    return replace(_FOR_MANY, wire="sglang", key_variables=("SGLANG_API_KEY",))


@provider("ollama/NAME,base_url=http://HOST:11434")
def ollama(name: str) -> Service:
    """An Ollama server."""
    options = (*_FOR_A_FEW.options, "window")
    return replace(_FOR_A_FEW, wire="ollama", key_variables=("OLLAMA_API_KEY",), options=options)


@provider("llamacpp/NAME,base_url=http://HOST:9931")
def llamacpp(name: str) -> Service:
    """A llama.cpp server."""
    return replace(_FOR_A_FEW, key_variables=("LLAMA_API_KEY",))
