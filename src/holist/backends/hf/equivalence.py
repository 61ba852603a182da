"""Checking that a path gives what plain passes give."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import median
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.overrides import TorchFunctionMode

from holist.backends.hf.jobs import Generation, Job, PassSize, Scoring
from holist.backends.hf.logits import logits_only_at
from holist.core.models.requests import Generate, Prompt
from holist.data.devices import out_of_memory

FAULTS = (AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
"""What a model's code raises when it is run in a way that it was not written for."""
SHORT_TRUNK = 12
_TOLERANCE = 1e-2
_USUAL_ROUNDING = 0.3
"""Half precision differs by up to this between any two batch shapes, and now and then by more."""
_LIKELY_TOKEN_ROUNDING = 1.0
"""A greedy token is a likely one, and so rounds less: under 0.5 in gpt2 and SmolLM2."""
_GENERATED = 4
"""The differences that come last: two tokens from each of the check's two generations."""
_HALVES = (torch.bfloat16, torch.float16)

Runner = Callable[[Sequence[Job], PassSize], Iterator[Job]]


def disagreement(model: Any, run: Runner, trunk: int = SHORT_TRUNK, strict: bool = True) -> str:
    """How a few branching jobs differ from a plain pass over them. Empty if they do not.

    Half precision's rounding would hide a small fault, so a `strict` check also runs in float32.
    """
    try:
        if model.dtype not in _HALVES:
            agrees = _are_within(_TOLERANCE, _differences(model, run, trunk))
        else:
            differences = _differences(model, run, trunk)
            agrees = median(differences) <= _USUAL_ROUNDING
            # Few come from generating, so the median would miss even a gross fault there.
            agrees = agrees and _are_within(_LIKELY_TOKEN_ROUNDING, differences[-_GENERATED:])
            if agrees and strict:
                with _InFloat32():
                    agrees = _are_within(_TOLERANCE, _differences(model, run, trunk))
    except (*FAULTS, MemoryError) as error:
        if out_of_memory(error):
            return "there was too little memory to check sharing"
        return f"sharing failed with {type(error).__name__} in a check"
    return "" if agrees else "sharing changed its answers in a check"


def _are_within(tolerance: float, differences: list[float]) -> bool:
    return all(each <= tolerance for each in differences)


def _differences(model: Any, run: Runner, trunk_length: int) -> list[float]:
    trunk = random.Random(0).choices(range(11, 99), k=trunk_length)
    request = Generate(Prompt(""), max_tokens=2)
    jobs: list[Job] = [Scoring(trunk, [17, 14, 21]), Scoring([*trunk, 18], [19, 23, 12, 13])]
    jobs += [
        Generation(inputs, request, lambda tokens: "", frozenset(), request.max_tokens)
        for inputs in ([*trunk, 15, 16], [11, 18])
    ]
    list(run(jobs, PassSize(tokens=min(8 * trunk_length, 512), rows=4, cache_bytes=1 << 50)))
    found = (logprob for job in jobs for logprob in job.logprobs)
    # Each pass reads all the weights, but long prompts might not fit in memory together.
    passes = [jobs] if trunk_length <= SHORT_TRUNK else [[job] for job in jobs]
    expected = (logprob for each in passes for logprob in _plainly(model, each))
    return [abs(a - b) for a, b in zip(found, expected, strict=True)]


def _plainly(model: Any, jobs: Sequence[Job]) -> list[float]:
    """In one pass. Nothing looks ahead to the padding."""
    asked = [
        (j.context, j.targets) if isinstance(j, Scoring) else (j.inputs, j.tokens) for j in jobs
    ]
    tokens = pad_sequence(
        [torch.tensor(context + then) for context, then in asked], batch_first=True
    )
    places = [
        row * tokens.shape[1] + len(context) - 1 + step
        for row, (context, then) in enumerate(asked)
        for step in range(len(then))
    ]
    with logits_only_at(model, torch.tensor(places)):
        logits: Tensor = model(input_ids=tokens.to(model.device), use_cache=False).logits[0]
    targets = [token for _, then in asked for token in then]
    return logits.float().log_softmax(dim=-1)[list(range(len(targets))), targets].tolist()


class _InFloat32(TorchFunctionMode):
    """Widens each weight as it is used, since the whole model might not fit in float32."""

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        arguments: Sequence[Any] = (),
        named: Mapping[str, Any] | None = None,
    ) -> Any:
        named = named or {}
        if function is torch.nn.functional.embedding:
            return function(*arguments, **named).float()
        if getattr(function, "__name__", "") == "__get__":
            return function(*arguments, **named)
        return function(*_widened(arguments), **{k: _widened(v) for k, v in named.items()})


def _widened(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_widened, value))
    if isinstance(value, Tensor):
        return value.float() if value.dtype in _HALVES else value
    return torch.float32 if isinstance(value, torch.dtype) and value in _HALVES else value
