"""A loaded model, run within the memory that there is."""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import torch
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from holist.backends.hf.budgets import budget_for
from holist.backends.hf.cpu.attention import BlockAttention
from holist.backends.hf.cpu.tuning import speed_up
from holist.backends.hf.cpu.widening import arithmetic_for
from holist.backends.hf.jobs import Generation, Job, reach_of
from holist.backends.hf.options import LocalOptions
from holist.backends.hf.prompts.vision import Seen
from holist.backends.hf.routing import Path, Router
from holist.backends.hf.seeing import SeeingPath
from holist.backends.hf.tree.path import TreePath
from holist.core.process import reuse_freed_memory
from holist.data.checkpoints import Checkpoint
from holist.data.devices import choose_device, out_of_memory
from holist.data.pretrained import load_model

_WORTH_TUNING = 2000
"""In prompt tokens. Less work than this is done before faster layers would have repaid making."""
_COST_OF_A_STEP = 16
"""In prompt tokens: a step of generation reads all the weights, however few its rows."""
_TOO_LARGE = "Out of memory. Add dtype=bfloat16 or a smaller window= to the model."
_UNUSED_ADAPTER = (
    "The full weights were run without the adapter beside them. "
    "To apply it, move it to a folder of its own."
)
_DEQUANTISED = (
    "Its weights were dequantised, since this machine cannot run them as they are stored. "
    "Time and memory are not those of the quantised model."
)


class Executor:
    def __init__(self, model: Any, share: bool = True, max_rows: int | None = None) -> None:
        self._model, self._share = model, share
        self.device = str(model.device)
        self._seeing: SeeingPath | None = None
        self._arithmetic = arithmetic_for(model)
        budget = budget_for(model)
        self.budget = replace(budget, rows=min(budget.rows, max_rows or budget.rows))
        self._halvings: Counter[int] = Counter()
        """How often the budget has been halved, for each class of length."""
        with torch.inference_mode(), self._arithmetic:
            self.router = Router(model, share)
        path, on_cpu = self.router.sharing, model.device.type == "cpu"
        if on_cpu and isinstance(path, TreePath):
            path.tree_attention = BlockAttention
        # Other architectures may read a layer's weights directly, which packing would break.
        self._to_be_tuned = on_cpu and path and self.router.is_tested and _has_plain_layers(model)
        self._work = 0
        self.loading_notes: tuple[str, ...] = ()

    @classmethod
    def load(
        cls, checkpoint: Checkpoint, options: LocalOptions, max_rows: int | None
    ) -> "Executor":
        auto_class = _auto_class(checkpoint)
        model = load_model(checkpoint, auto_class, choose_device(options.device), options.precision)
        reuse_freed_memory()
        executor = cls(model, options.share, max_rows)
        if checkpoint.quantisation and not getattr(model, "is_quantized", False):
            executor.loading_notes = (_DEQUANTISED,)
        if checkpoint.has_unused_adapter:
            executor.loading_notes += (_UNUSED_ADAPTER,)
        return executor

    @property
    def computed_tokens(self) -> int:
        seen = self._seeing.computed_tokens if self._seeing else 0
        return self.router.computed_tokens + seen

    @torch.inference_mode()
    def tune(self) -> bool:
        """Whether there was anything left to do."""
        if not self._to_be_tuned:
            return False
        self._to_be_tuned, attention = False, speed_up(self._model)
        if isinstance(self.router.sharing, TreePath):
            self.router.sharing.tree_attention = attention
        return True

    def forget_pasts(self) -> None:
        if self.router.sharing:
            self.router.sharing.pasts.clear()

    @torch.inference_mode()
    def run_seeing(self, jobs: Sequence[Job], seen: Seen) -> None:
        """For the jobs of one prompt with images. They run singly, so no batch can be halved."""
        self._seeing = self._seeing or SeeingPath(self._model, self._share)
        waiting = dict.fromkeys(jobs)
        try:
            for job in _within(self._arithmetic, self._seeing.run(jobs, seen)):
                del waiting[job]
        except (RuntimeError, MemoryError) as error:
            if not out_of_memory(error):
                raise
            for job in waiting:
                job.error = "Out of memory. Add dtype=bfloat16 to the model, or use smaller images."

    @torch.inference_mode()
    def run(self, jobs: Sequence[Job]) -> Iterator[Job]:
        """Yields jobs as they finish."""
        self._work += sum(map(_work_in, jobs))
        if self._work > _WORTH_TUNING:
            self.tune()
        by_path: defaultdict[Path, list[Job]] = defaultdict(list)
        with self._arithmetic:
            for job in jobs:
                by_path[self.router.route(job).path].append(job)
        for path, its_jobs in by_path.items():
            yield from self._run_within_memory(path, its_jobs)

    def _run_within_memory(self, path: Path, jobs: Sequence[Job]) -> Iterator[Job]:
        """When memory runs out, the rest go on in smaller batches."""
        waiting = dict.fromkeys(sorted(jobs, key=reach_of, reverse=True))
        usual, patience = self._halvings.copy(), 1
        while waiting:
            halvings = self._halvings_of(next(iter(waiting)))
            batch = [job for job in waiting if self._halvings_of(job) == halvings]
            if self.budget.halved(halvings).is_smallest:
                yield from self._run_singly(path, batch, waiting, usual, patience)
                # Going back to large batches may repeat every halving, so it is tried ever less.
                patience *= 2
            elif not (yield from self._attempt(path, batch, waiting, halvings)):
                longest = next(filter(waiting.__contains__, batch), batch[0])
                self._halvings[_length_class(longest)] += 1

    def _halvings_of(self, job: Job) -> int:
        return self._halvings[_length_class(job)]

    def _run_singly(
        self,
        path: Path,
        batch: list[Job],
        waiting: dict[Job, None],
        usual: Counter[int],
        patience: int,
    ) -> Iterator[Job]:
        """So that only those fail that are too large. Ends once `patience` fit after one such."""
        halvings, still_to_fit = self._halvings_of(batch[0]), len(batch)
        for job in batch:
            if (yield from self._attempt_alone(path, job, waiting, halvings)):
                if not (still_to_fit := still_to_fit - 1):
                    return
            else:
                # The job was at fault, and not the size of its batch.
                self._halvings[_length_class(job)] = usual[_length_class(job)]
                still_to_fit, job.error = patience, _TOO_LARGE
                del waiting[job]
                yield job

    def _attempt_alone(
        self, path: Path, job: Job, waiting: dict[Job, None], halvings: int
    ) -> Generator[Job, None, bool]:
        """No job fails for the memory that episodes' pasts take. They get less instead."""
        kept = self.router.sharing.pasts.nbytes if self.router.sharing else 0
        if (yield from self._attempt(path, [job], waiting, halvings)):
            return True
        if kept and (yield from self._attempt(path, [job], waiting, halvings)):
            self.budget = replace(self.budget, past_bytes=kept // 2)
            return True
        return False

    def _attempt(
        self, path: Path, batch: list[Job], waiting: dict[Job, None], halvings: int
    ) -> Generator[Job, None, bool]:
        """Takes jobs from `waiting` as they finish. Returns whether there was enough memory."""
        try:
            for job in _within(self._arithmetic, path.run(batch, self.budget.halved(halvings))):
                del waiting[job]
                yield job
        except (RuntimeError, MemoryError) as error:
            if not out_of_memory(error):
                raise
        else:
            return True
        self.forget_pasts()
        torch.cuda.empty_cache()
        for job in filter(waiting.__contains__, batch):
            job.restart()
        return False


def _auto_class(checkpoint: Checkpoint) -> str:
    config = checkpoint.settings("config.json")
    if config.get("is_encoder_decoder"):
        return "AutoModelForSeq2SeqLM"
    has_text_form = config.get("model_type") in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
    whole = checkpoint.sees or ("vision_config" in config and not has_text_form)
    return "AutoModelForImageTextToText" if whole else "AutoModelForCausalLM"


def _length_class(job: Job) -> int:
    """Jobs of one class are within a factor of two in length."""
    return reach_of(job).bit_length()


def _work_in(job: Job) -> int:
    steps = job.max_new_tokens if isinstance(job, Generation) else 0
    return job.prompt_tokens + _COST_OF_A_STEP * steps


def _has_plain_layers(model: Any) -> bool:
    """Neither quantised, nor wrapped in an adapter's."""
    return not (getattr(model, "is_quantized", False) or hasattr(model, "peft_config"))


def _within(context: AbstractContextManager[object], jobs: Iterator[Job]) -> Iterator[Job]:
    """The caller's own work between jobs stays outside the context."""
    while True:
        with context:
            job = next(jobs, None)
        if job is None:
            return
        yield job
