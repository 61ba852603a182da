"""A loaded model, run within the memory that there is."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import torch

from holist.backends.hf.cpu.tuning import speed_up
from holist.backends.hf.cpu.widening import arithmetic_for
from holist.backends.hf.equivalence import choose_path
from holist.backends.hf.jobs import Job, PassSize
from holist.backends.hf.options import LocalOptions
from holist.backends.hf.prompts.vision import Seen
from holist.backends.hf.seeing import SeeingPath
from holist.backends.hf.shared import SharedPath
from holist.data.checkpoints import Checkpoint
from holist.data.pretrained import choose_device, load_model, out_of_memory

_CPU_BUDGET = PassSize(tokens=512, rows=64, cache_bytes=2 << 30)
_ACCELERATOR_BUDGET = PassSize(tokens=4096, rows=256, cache_bytes=8 << 30)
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
        with torch.inference_mode(), self._arithmetic:
            self._path, reason = choose_path(model, share)
            # Other architectures may read a layer's weights directly, which packing would break.
            if isinstance(self._path, SharedPath) and _has_plain_layers(model):
                self._path.tree_attention = speed_up(model)
        self.notes = (f"Plain batching, with no prefix sharing: {reason}.",) if reason else ()
        self.loading_notes: tuple[str, ...] = ()
        budget = _CPU_BUDGET if model.device.type == "cpu" else _ACCELERATOR_BUDGET
        self.budget = replace(budget, rows=min(budget.rows, max_rows or budget.rows))

    @classmethod
    def load(
        cls, checkpoint: Checkpoint, options: LocalOptions, max_rows: int | None
    ) -> "Executor":
        two_stacks = checkpoint.settings("config.json").get("is_encoder_decoder")
        auto_class = "AutoModelForSeq2SeqLM" if two_stacks else "AutoModelForCausalLM"
        if checkpoint.sees:
            auto_class = "AutoModelForImageTextToText"
        model = load_model(checkpoint, auto_class, choose_device(options.device), options.dtype)
        executor = cls(model, options.share, max_rows)
        if checkpoint.quantisation and not getattr(model, "is_quantized", False):
            executor.loading_notes = (_DEQUANTISED,)
        if checkpoint.has_unused_adapter:
            executor.loading_notes += (_UNUSED_ADAPTER,)
        return executor

    @property
    def computed_tokens(self) -> int:
        return self._path.computed_tokens + (self._seeing.computed_tokens if self._seeing else 0)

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
        """Yields jobs as they finish. When memory runs out, the rest go on in smaller batches."""
        waiting = dict.fromkeys(jobs)
        while waiting:
            # At the smallest budget, jobs run singly so that only one that is too large fails.
            batch = [next(iter(waiting))] if self.budget.is_smallest else list(waiting)
            try:
                for job in _within(self._arithmetic, self._path.run(batch, self.budget)):
                    del waiting[job]
                    yield job
            except (RuntimeError, MemoryError) as error:
                if not out_of_memory(error):
                    raise
            else:
                continue
            torch.cuda.empty_cache()
            if self.budget.is_smallest:
                batch[0].error = _TOO_LARGE
                del waiting[batch[0]]
                yield batch[0]
            self.budget = self.budget.halved()
            for job in waiting:
                job.restart()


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
