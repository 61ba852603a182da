"""Running prompts that have images, one prompt at a time."""

import copy
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor

from holist.backends.hf.equivalence import FAULTS
from holist.backends.hf.jobs import Generation, Job, Scoring
from holist.backends.hf.logits import record_scores
from holist.backends.hf.plain import PlainPath
from holist.backends.hf.prompts.vision import Seen

_FOR_EACH_TOKEN = ("token_type_ids", "mm_token_type_ids", "cross_attention_mask")


class SeeingPath:
    def __init__(self, model: Any, share: bool) -> None:
        self._model, self._plain = model, PlainPath(model)
        self._shares: bool | None = None if share else False
        """Whether options may go on from one pass over their prompt. None until it is checked."""

    @property
    def computed_tokens(self) -> int:
        return self._plain.computed_tokens

    def run(self, jobs: Sequence[Job], seen: Seen) -> Iterator[Job]:
        scorings = [job for job in jobs if isinstance(job, Scoring)]
        for _, group in groupby(scorings, lambda job: job.context):
            rivals = list(group)
            for one, logits in zip(rivals, self._logits(rivals, seen), strict=True):
                record_scores(logits, [(row, one, token) for row, token in enumerate(one.targets)])
                yield one
        for job in jobs:
            if isinstance(job, Generation):
                job.images = seen.digests
                self._plain.generate([job], **self._tensors(seen, len(job.inputs)))
                yield job

    def _logits(self, rivals: Sequence[Scoring], seen: Seen) -> Iterator[Tensor]:
        if self._shares is None and rivals[1:]:
            longest = max(rivals, key=lambda job: len(job.targets))
            if longest.targets[1:]:
                self._shares = self._sharing_agrees(longest, seen)
        if self._shares is False or not rivals[1:]:
            return (self._whole(job, seen) for job in rivals)
        return self._shared(rivals, seen)

    def _sharing_agrees(self, job: Scoring, seen: Seen) -> bool:
        expected = self._whole(job, seen).float().log_softmax(dim=-1)
        try:
            (logits,) = self._shared([job], seen)
        except FAULTS:
            return False
        tolerance = 0.5 if self._model.dtype.itemsize < 4 else 1e-2
        return torch.allclose(logits.float().log_softmax(dim=-1), expected, rtol=0, atol=tolerance)

    def _whole(self, job: Scoring, seen: Seen) -> Tensor:
        tensors = self._tensors(seen, len(job.inputs))
        output = self._pass(job.inputs, len(job.targets), use_cache=False, **tensors)
        logits: Tensor = output.logits[0, -len(job.targets) :]
        return logits

    def _shared(self, rivals: Sequence[Scoring], seen: Seen) -> Iterator[Tensor]:
        context = rivals[0].context
        prompt = self._pass(context, 1, use_cache=True, **self._tensors(seen, len(context)))
        for job in rivals:
            logits = [prompt.logits[0, -1:]]
            if rest := job.targets[:-1]:
                cache = copy.deepcopy(prompt.cache)
                logits.append(self._pass(rest, len(rest), cache=cache).logits[0])
            yield torch.cat(logits)

    def _pass(self, tokens: list[int], read: int, **inputs: Any) -> Any:
        self._plain.computed_tokens += len(tokens)
        ids = torch.tensor([tokens], device=self._model.device)
        return self._model(input_ids=ids, logits_to_keep=read, **inputs)

    def _tensors(self, seen: Seen, length: int) -> dict[str, Any]:
        """Tokens after the prompt are of the same kind as its last."""
        positions = torch.arange(length).clamp(max=len(seen.tokens) - 1)
        tensors = {}
        for name, value in seen.tensors.items():
            if isinstance(value, Tensor):
                dtype = self._model.dtype if value.is_floating_point() else value.dtype
                fitted = value[:, positions] if name in _FOR_EACH_TOKEN else value
                tensors[name] = fitted.to(self._model.device, dtype)
            else:
                tensors[name] = value
        return tensors
