"""Ordinary padded batches, for models whose prefixes cannot be shared."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import torch
import transformers
from torch import Tensor

from holist.backends.hf.jobs import Generation, Job, PassSize, Scoring
from holist.backends.hf.logits import advance, record_scores

_J = TypeVar("_J", Scoring, Generation)
_PAD = 0
"""Any token will do: padding is masked."""
_BATCH_WITHOUT_LOGITS = 8
"""How many times the token budget a batch may be when few of its positions need logits."""


class PlainPath:
    def __init__(self, model: Any, may_pad: bool = True) -> None:
        """Without `may_pad`, a batch holds rows of one length only."""
        self._model, self._may_pad = model, may_pad
        self._two_stacks = bool(model.config.is_encoder_decoder)
        self._decoder_start = getattr(model.generation_config, "decoder_start_token_id", None)
        # The checkpoint's own sampling settings and penalties are no part of the protocol.
        model.generation_config = transformers.GenerationConfig(
            decoder_start_token_id=self._decoder_start, pad_token_id=_PAD
        )
        self.computed_tokens = 0

    def run(self, jobs: Sequence[Job], budget: PassSize) -> Iterator[Job]:
        scorings = [job for job in jobs if isinstance(job, Scoring)]
        generations = [job for job in jobs if isinstance(job, Generation)]
        large = budget.tokens * _BATCH_WITHOUT_LOGITS
        for scoring in self._batches(
            scorings, budget.rows, large if self._two_stacks else budget.tokens
        ):
            self._score(scoring)
            yield from scoring
        for generating in self._batches(generations, budget.rows, large):
            self.generate(generating)
            yield from generating

    def _batches(self, jobs: list[_J], max_rows: int, max_tokens: int) -> Iterator[list[_J]]:
        batch: list[_J] = []
        for job in sorted(jobs, key=self._size):
            if batch and not self._fits([*batch, job], max_rows, max_tokens):
                yield batch
                batch = []
            batch.append(job)
        if batch:
            yield batch

    def _size(self, job: Job) -> tuple[int, int, list[int]]:
        """Input length and output limit, then the tokens so that equal contexts stay together."""
        if isinstance(job, Generation):
            return len(job.inputs), job.max_new_tokens, job.inputs
        inputs = job.context if self._two_stacks else job.inputs
        return len(inputs), 0, inputs

    def _fits(self, batch: Sequence[Job], max_rows: int, max_tokens: int) -> bool:
        first, last = self._size(batch[0])[:2], self._size(batch[-1])[:2]
        # Finished rows run on with the rest, so rows of unequal limits could pass the window.
        reach = [sum(self._size(job)[:2]) for job in batch]
        longest_output = max(self._size(job)[1] for job in batch)
        alike = first == last or (self._may_pad and last[0] + longest_output <= max(reach))
        return alike and len(batch) <= max_rows and len(batch) * last[0] <= max_tokens

    def _score(self, batch: list[Scoring]) -> None:
        if self._two_stacks:
            logits, starts = self._decoder_logits(batch), [0] * len(batch)
        else:
            inputs = self._padded([job.inputs for job in batch])
            logits = self._model(**inputs, use_cache=False).logits
            starts = [len(job.context) - 1 for job in batch]
        for row, (job, start) in enumerate(zip(batch, starts, strict=True)):
            reads = [(position, job, target) for position, target in enumerate(job.targets)]
            record_scores(logits[row, start : start + len(reads)], reads)

    def _decoder_logits(self, batch: list[Scoring]) -> Tensor:
        """Options of one question share their pass through the encoder."""
        contexts = list(dict.fromkeys(tuple(job.context) for job in batch))
        rows = [contexts.index(tuple(job.context)) for job in batch]
        inputs = self._padded(contexts)
        encoded = self._model.get_encoder()(**inputs).last_hidden_state
        answers = self._padded([[self._decoder_start, *job.targets[:-1]] for job in batch])
        logits: Tensor = self._model(
            encoder_outputs=(encoded[rows],),
            attention_mask=inputs["attention_mask"][rows],
            decoder_input_ids=answers["input_ids"],
            use_cache=False,
        ).logits
        return logits

    def generate(self, batch: list[Generation], **other_inputs: Any) -> None:
        def choose(_: Tensor, logits: Tensor) -> Tensor:
            """Chooses each row's token here, and leaves transformers no other to pick."""
            active = [row for row, job in enumerate(batch) if job.finish is None]
            advance(logits[active], [batch[row] for row in active])
            self.computed_tokens += sum(job.finish is None for job in batch)
            forced = torch.full_like(logits, -torch.inf)
            forced[list(range(len(batch))), [job.tokens[-1] for job in batch]] = 0
            return forced

        def finished(tokens: Tensor, *_: object, **__: object) -> Tensor:
            return tokens.new_full((len(batch),), all(job.finish for job in batch)).bool()

        self._model.generate(
            **self._padded([job.inputs for job in batch], left=not self._two_stacks),
            **other_inputs,
            do_sample=False,
            max_new_tokens=max(job.max_new_tokens for job in batch),
            logits_processor=transformers.LogitsProcessorList([choose]),
            stopping_criteria=transformers.StoppingCriteriaList([finished]),
        )

    def _padded(self, rows: Sequence[Sequence[Any]], left: bool = False) -> dict[str, Tensor]:
        width = max(map(len, rows))
        tokens = torch.full((len(rows), width), _PAD)
        mask = torch.zeros_like(tokens)
        for index, row in enumerate(rows):
            span = slice(width - len(row), width) if left else slice(len(row))
            tokens[index, span], mask[index, span] = torch.tensor(row), 1
        self.computed_tokens += sum(map(len, rows))
        device = self._model.device
        return {"input_ids": tokens.to(device), "attention_mask": mask.to(device)}
