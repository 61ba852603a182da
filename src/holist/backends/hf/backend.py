"""The `hf` provider. torch is imported only when there is something to compute."""

import gc
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

from holist.adapters.window import PromptTooLongError
from holist.backends.hf.energy import start_meter
from holist.backends.hf.jobs import Generation, ImageError, Job, RenderError
from holist.backends.hf.options import LocalOptions, parse_options
from holist.backends.hf.prompts.source import check_arguments, was_misread
from holist.backends.registry import ModelSpec
from holist.core.errors import UsageError, missing_extra
from holist.core.hashing import digest
from holist.core.long_context import DOES_NOT_FIT
from holist.core.models.backend import Capabilities, ModelInfo
from holist.core.models.requests import Finish, Generate, Prompt, Reply, Request, Window, failure
from holist.core.process import lasting_imports
from holist.data.checkpoints import Checkpoint, find_checkpoint

if TYPE_CHECKING:
    from holist.backends.hf.executor import Executor
    from holist.backends.hf.prompts.encoding import Encoder

_WELL_KNOWN = (
    "openai-community/gpt2",
    "distilbert/distilgpt2",
    "EleutherAI/pythia-70m",
    "HuggingFaceTB/SmolLM2-135M",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google/flan-t5-small",
    "google/flan-t5-base",
    "Qwen/Qwen3-0.6B",
)


def connect(spec: ModelSpec, concurrency: int | None) -> "LocalModel":
    options = parse_options(spec.options)
    if advice := missing_extra("local"):
        raise UsageError(f"{spec.label} {advice}")
    checkpoint = find_checkpoint(spec.name, options.revision, like=_WELL_KNOWN)
    return LocalModel(spec.label, checkpoint, options, concurrency)


class LocalModel:
    def __init__(
        self, label: str, checkpoint: Checkpoint, options: LocalOptions, max_rows: int | None = None
    ) -> None:
        self._checkpoint, self._options, self._max_rows = checkpoint, options, max_rows
        self._executor: Executor | None = None
        self._computed_before_closing = 0
        self._last_timed: Request | None = None

        templates = [options.chat_template] if options.chat_template else checkpoint.chat_templates
        if options.chat and not templates:
            raise UsageError(f"{label} has no chat template. Remove chat=true.")
        chat = bool(templates) and options.chat is not False
        if options.system and not chat:
            raise UsageError(f"{label} is not used as a chat model, so system= cannot apply.")
        if options.chat_template and not chat:
            raise UsageError(f"{label} has chat=false, so chat_template= cannot apply.")
        if arguments := options.template_arguments or {}:
            if not chat:
                raise UsageError(
                    f"{label} is not used as a chat model, so no template reads "
                    f"'{next(iter(arguments))}'. Remove that option."
                )
            check_arguments(templates, arguments, label)
        if options.image_splitting is not None and not checkpoint.sees:
            raise UsageError(f"{label} cannot see images. Remove image_splitting=.")
        blind = "" if chat else "images need a chat template"
        decoder_only = not checkpoint.settings("config.json").get("is_encoder_decoder")
        resolved = replace(
            options, chat=chat, revision=checkpoint.revision, dtype=options.precision
        )
        self._settings = settings = {k: v for k, v in asdict(resolved).items() if v is not None}
        if chat and was_misread(templates[0], arguments, options.system):
            settings["thinking_read_by"] = "template"
        if checkpoint.base:
            settings["base"] = checkpoint.base.revision
        self.info = ModelInfo(
            label=label,
            name=f"hf/{checkpoint.name}",
            revision=checkpoint.revision,
            identity=digest(["hf", settings]),
            capabilities=Capabilities(
                chat=chat,
                scores_text=True,
                scores_documents=decoder_only,
                batches=True,
                blind=blind if checkpoint.sees else "this model cannot see images",
            ),
            access={True: "open", False: "closed", None: None}[checkpoint.public],
            parameters=checkpoint.parameters,
            request_digest=digest(arguments, 16) if arguments else "",
        )

    @property
    def has_open_precision(self) -> bool:
        return not self._options.dtype and bool(self._checkpoint.half_precision)

    def precision_for_device(self) -> str:
        """The checkpoint's own on a GPU. Empty on a CPU, where that would be no faster."""
        if (device := self._options.device) is None:
            with lasting_imports():
                from holist.data.devices import choose_device
            device = choose_device().type
        return "" if device == "cpu" else self._checkpoint.half_precision

    def use_precision(self, dtype: str) -> None:
        self._options = replace(self._options, dtype=dtype)
        self.info = replace(self.info, identity=digest(["hf", self._settings | {"dtype": dtype}]))

    @property
    def computed_tokens(self) -> int:
        current = self._executor.computed_tokens if self._executor else 0
        return self._computed_before_closing + current

    def run(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        """A model whose thinking its template does not show gets an allowance once it is seen."""
        again: list[int] = []
        for position, done in self._run(requests):
            if isinstance(done, Reply):
                yield position, done
            elif (
                isinstance(done, Generation)
                and done.lost_tokens_to_thinking
                and self._encoder.thinking_tokens is None
            ):
                again.append(position)
            else:
                yield position, replace(done.reply(), notes=self._notes(requests[position], done))
        if again:
            self._encoder.allow_thinking()
            for index, reply in self.run([requests[position] for position in again]):
                yield again[index], reply

    def _notes(self, request: Request, job: Job) -> tuple[str, ...]:
        executor = self._loaded()
        seeing = not isinstance(request, Window) and request.prompt.images
        return executor.loading_notes + (() if seeing else (executor.router.route(job).note,))

    def _run(self, requests: Sequence[Request]) -> Iterator[tuple[int, Job | Reply]]:
        """A request that cannot be asked gives its reply, and any other its finished job."""
        positions: dict[Job, int] = {}
        with_images: dict[Prompt, dict[int, Request]] = {}
        for position, request in enumerate(requests):
            if not isinstance(request, Window) and request.prompt.images:
                with_images.setdefault(request.prompt, {})[position] = request
                continue
            try:
                positions[self._encoder.job(request)] = position
            except (PromptTooLongError, RenderError) as error:
                yield position, _unasked(error)
        if positions:
            for job in self._loaded().run(list(positions)):
                yield positions[job], job
        for prompt, asked in with_images.items():
            yield from zip(asked, self._run_seeing(prompt, list(asked.values())), strict=True)

    def _run_seeing(self, prompt: Prompt, requests: Sequence[Request]) -> Sequence[Job | Reply]:
        executor = self._loaded()
        try:
            jobs = [self._encoder.job(request) for request in requests]
            for fit, alike in groupby(jobs, lambda job: job.fit):
                executor.run_seeing(list(alike), self._encoder.seen(prompt, fit))
        except (PromptTooLongError, RenderError) as error:
            return [_unasked(error)] * len(requests)
        except ImageError as error:
            return [failure(f"The model cannot take these images: {error}.")] * len(requests)
        return jobs

    def run_alone(self, request: Request) -> Reply:
        return self.run_as_one([request])[0]

    def run_as_one(self, requests: Sequence[Request]) -> list[Reply]:
        is_cold, executor = self._executor is None, self._loaded()
        if is_cold := executor.tune() or is_cold:
            # The first pass after loading is slow, which is no part of a model's latency.
            list(self.run(requests))
        # A timed step may use its own episode's past, as it would on a server, and no other.
        if is_cold or not _follows(requests[0], self._last_timed):
            executor.forget_pasts()
        self._last_timed = requests[0]
        self._encoder.forget()
        stop_meter = start_meter(executor.device)
        started = time.perf_counter()
        replies = dict(self.run(requests))
        latency = time.perf_counter() - started
        joules, basis = stop_meter()
        if replies[0].finish is not Finish.FAILED:
            replies[0] = replace(replies[0], latency=latency, joules=joules, energy_basis=basis)
        return [replies[position] for position in range(len(requests))]

    def windows(self, document: str) -> list[Window]:
        return self._encoder.windows(document)

    def why_no_tools(self) -> str:
        if self._options.chat is False:
            return "tools need a chat template. Remove chat=false."
        if not self.info.capabilities.chat:
            return "it has no chat template. Choose a chat model that was trained to call tools."
        return self._encoder.tools.why_unusable()

    def prompt_tokens(self, request: Request) -> int:
        try:
            return self._encoder.job(request).prompt_tokens
        except (PromptTooLongError, ImageError, RenderError):
            return 0

    def close(self) -> None:
        if self._executor:
            self._computed_before_closing, self._executor = self.computed_tokens, None
            gc.collect()

    @cached_property
    def _encoder(self) -> "Encoder":
        with lasting_imports():
            from holist.backends.hf.prompts.encoding import Encoder

            return Encoder.load(self._checkpoint, self._options)

    def _loaded(self) -> "Executor":
        if self._executor is None:
            with lasting_imports():
                from holist.backends.hf.executor import Executor

            # A tokenizer that cannot load should say so before the weights are downloaded.
            _ = self._encoder
            self._executor = Executor.load(self._checkpoint, self._options, self._max_rows)
        return self._executor


def _follows(request: Request, earlier: Request | None) -> bool:
    if not (isinstance(request, Generate) and isinstance(earlier, Generate) and earlier.goes_on):
        return False
    now, before = ((*each.prompt.history, *each.prompt.later) for each in (request, earlier))
    return len(now) > len(before) and now[: len(before)] == before


def _unasked(error: PromptTooLongError | RenderError) -> Reply:
    if isinstance(error, RenderError):
        return failure(f"The model cannot be asked: {error}.")
    return failure(f"{DOES_NOT_FIT}: {error}.")
