"""Deciding whether sharing and padding leave a model's answers unchanged."""

from typing import Any

import torch

from holist.backends.hf.jobs import Generation, PassSize, Scoring
from holist.backends.hf.plain import PlainPath
from holist.backends.hf.shared import SharedPath
from holist.core.models.requests import Generate, Prompt

SHAREABLE = frozenset(
    """cohere gemma glm4 gpt2 gpt_bigcode gpt_neox granite granitemoehybrid llama mistral mixtral
    olmo olmo2 olmoe opt phi phi3 qwen2 qwen2_moe qwen3 qwen3_moe smollm3 stablelm
    starcoder2""".split()
)
"""Architectures that the tests compare with plain passes. A quick check on a few tokens cannot
see what depends on length, so no other is trusted."""

_PROBE_BUDGET = PassSize(tokens=64, rows=4, cache_bytes=1 << 30)


def choose_path(model: Any, share: bool) -> tuple[SharedPath | PlainPath, str | None]:
    """The fastest way to run the model that gives its own answers, and why it is not sharing."""
    reason = _why_not_share(model.config) if share else "share=false was given"
    if reason is None:
        if _agrees(model, SharedPath(model)):
            return SharedPath(model), None
        reason = "sharing changed its answers in a check at start-up"
    may_pad = model.config.is_encoder_decoder or (
        not _positions_depend_on_length(model.config) and _agrees(model, PlainPath(model))
    )
    return PlainPath(model, may_pad), reason


def _why_not_share(config: Any) -> str | None:
    if config.is_encoder_decoder:
        return "it is an encoder-decoder model"
    layer_types = set(getattr(config, "layer_types", None) or ())
    if layer_types - {"full_attention"}:
        return "it has sliding-window or recurrent layers"
    # Mistral-like models ignore `layer_types`, while others ignore `sliding_window` for it.
    window = getattr(config, "sliding_window", None)
    if window and window < getattr(config, "max_position_embeddings", window + 1):
        return "it has a sliding window"
    if _positions_depend_on_length(config):
        return "its position encoding depends on the prompt's length"
    if config.model_type not in SHAREABLE:
        return f"sharing is not verified for the {config.model_type} architecture"
    return None


def _positions_depend_on_length(config: Any) -> bool:
    rope = str(getattr(config, "rope_parameters", None) or "")
    return "dynamic" in rope or "longrope" in rope


def _agrees(model: Any, path: SharedPath | PlainPath) -> bool:
    """Whether a few branching jobs give what one plain pass over each of them gives."""
    request = Generate(Prompt(""), max_tokens=2)
    scoring = Scoring([11, 12], [17, 14])
    generations = [
        Generation(inputs, request, lambda tokens: "", frozenset(), request.max_tokens)
        for inputs in ([11, 12, 13, 14, 15, 16], [11, 18])
    ]
    try:
        list(path.run([scoring, *generations], _PROBE_BUDGET))
    except (RuntimeError, TypeError, ValueError, AttributeError, IndexError):
        return False
    # Half precision differs this much between any two batch shapes.
    tolerance = 0.5 if model.dtype.itemsize < 4 else 1e-2
    found = [(scoring.context, scoring.targets, scoring.logprobs)]
    found += [(job.inputs, job.tokens, job.logprobs) for job in generations]
    for context, targets, logprobs in found:
        tokens = torch.tensor([context + targets[:-1]], device=model.device)
        plain = model(input_ids=tokens, use_cache=False).logits[0, len(context) - 1 :]
        expected = plain.float().log_softmax(dim=-1)[list(range(len(targets))), targets].cpu()
        if not torch.allclose(expected, torch.tensor(logprobs), rtol=0, atol=tolerance):
            return False
    return True
