"""From requests to jobs: tokenised, fitted to the window and split at the right token."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any

from holist.adapters.window import Fitted, PromptTooLongError, document_windows, fit_prompt
from holist.backends.hf.jobs import Generation, Job, Scoring, common_prefix
from holist.backends.hf.options import LocalOptions
from holist.backends.hf.prompts.chat import ChatTemplate, Turns
from holist.backends.hf.prompts.text import TextCodec
from holist.backends.hf.prompts.thinking import opened_thinking, opening_after
from holist.backends.hf.prompts.tools import ToolTemplate
from holist.backends.hf.prompts.vision import Seen, Vision
from holist.core.errors import UsageError, listed
from holist.core.models.messages import USER, Message, as_pairs
from holist.core.models.requests import Fit, Generate, Prompt, Request, Score, Window
from holist.data.checkpoints import Checkpoint
from holist.data.pretrained import load_config, load_tokenizer

_WINDOW_WHEN_UNSTATED = 2048
_THINKING_TOKENS = 2048
_CUE_TOKENS = 32


class Encoder:
    def __init__(
        self,
        tokenizer: Any,
        config: Any,
        options: LocalOptions,
        ends: set[int],
        seeing: Checkpoint | None = None,
    ) -> None:
        """`seeing` is the checkpoint, if it is that of a vision-language model."""
        template = ChatTemplate(tokenizer, seeing is not None, options.template_arguments)
        self._codec = codec = TextCodec(tokenizer, template)
        self.tools = ToolTemplate(tokenizer, codec)
        self._seeing, self._image_splitting = seeing, options.image_splitting
        self._system = options.system
        self._two_stacks = bool(config.is_encoder_decoder)
        self._window = _window(config, tokenizer, options.window)
        # A decoder predicts its last token without being fed it.
        self._limit = self._window + (not self._two_stacks)
        chats = bool(tokenizer.chat_template) and options.chat is not False
        end_of_turn = template.end_of_turn() if chats else None
        self._end_of_answer = codec.end_of_text if end_of_turn is None else end_of_turn
        self._end_tokens = frozenset(
            token for token in (*ends, codec.end_of_text, end_of_turn) if token is not None
        )
        self._gap = template.gap() if chats and seeing else ""
        self.thinking_tokens = options.thinking_tokens
        """None until the model is known to think."""
        if chats and (opened_thinking(template.render([(USER, "?")])) or template.thinks):
            self.allow_thinking()
        self._fitted = lru_cache(maxsize=4)(self._fit)

    @classmethod
    def load(cls, checkpoint: Checkpoint, options: LocalOptions) -> "Encoder":
        ends: set[Any] = set()
        for file in ("config.json", "generation_config.json"):
            named = checkpoint.settings(file).get("eos_token_id")
            ends |= set(named if isinstance(named, list) else [named]) - {None}
        tokenizer, seeing = load_tokenizer(checkpoint), checkpoint if checkpoint.sees else None
        if seeing:
            tokenizer.chat_template = checkpoint.processor_template or tokenizer.chat_template
        own = checkpoint.adapter_template
        tokenizer.chat_template = options.chat_template or own or tokenizer.chat_template
        return cls(tokenizer, load_config(checkpoint), options, ends, seeing)

    def allow_thinking(self) -> None:
        if self.thinking_tokens is None:
            self.thinking_tokens = _THINKING_TOKENS

    def job(self, request: Request) -> Job:
        if isinstance(request, Generate):
            return self._generation(request)
        if isinstance(request, Score):
            return self._scoring(request)
        tokens = list(request.tokens)
        return Scoring(tokens[: request.context], tokens[request.context :], wants_top=True)

    def forget(self) -> None:
        """Drops remembered prompts, so that a timed request pays for its own tokenising."""
        self._fitted.cache_clear()
        if "_vision" in vars(self):
            self._vision.forget()

    def seen(self, prompt: Prompt, fit: Fit | None) -> Seen:
        text = prompt.text(fit)
        return self._vision.see(self._rendered(prompt, text), prompt.shown(text))

    @cached_property
    def _vision(self) -> Vision:
        assert self._seeing
        return Vision(self._seeing, self._codec, self._image_splitting)

    def windows(self, document: str) -> list[Window]:
        opening, anchor = self._codec.opening, self._codec.anchor
        tokens, ends = self._codec.with_ends(document)
        tokens, ends = [anchor[-1], *tokens], [0, *ends[:-1], len(document)]
        windows = []
        for start, first, end in document_windows(len(tokens), self._limit - len(opening)):
            # A model that is trained with a start token needs it in every window.
            before = opening if start else anchor[:-1]
            text = document[ends[first - 1] : ends[end - 1]]
            windows.append(Window((*before, *tokens[start:end]), len(before) + first - start, text))
        return windows

    def _generation(self, request: Generate) -> Generation:
        prompt = request.prompt
        fitted = self._fitted(prompt, 0 if self._two_stacks else request.max_tokens)
        # Whether a template opens it can depend on any message.
        thinking_opened = opened_thinking(self._end_of(fitted)) if _is_chat(prompt) else ""
        room = self._window if self._two_stacks else self._limit - len(fitted.tokens)
        return Generation(
            fitted.tokens,
            request,
            self._codec.decode,
            self._end_tokens | self.tools.end_tokens if prompt.tools else self._end_tokens,
            max_new_tokens=min(request.max_tokens + (self.thinking_tokens or 0), room),
            thinking_opened=thinking_opened,
            continues_inputs=not self._two_stacks,
            fit=fitted.fit,
            read_calls=partial(self.tools.read, prompt.tools) if prompt.tools else None,
        )

    def _end_of(self, fitted: Fitted) -> str:
        return self._codec.decode(fitted.tokens[-_CUE_TOKENS:])

    def _scoring(self, request: Score) -> Scoring:
        prompt, continuation = request.prompt, request.continuation
        ends_with_token = request.complete and (prompt.chat or self._two_stacks)
        if request.complete and not ends_with_token:
            continuation += "\n"
        room = request.room or len(self._codec.plain(continuation)) + 1
        cue = self._codec.template.answer_opening(self._system_for(prompt)) if prompt.chat else ""
        room += len(self._codec.marked_up(cue)) if cue else 0
        fitted = self._fitted(prompt, 0 if self._two_stacks else room)
        cue = opening_after(self._end_of(fitted), cue) if prompt.chat else ""
        fit = fitted.fit and replace(fitted.fit, max_tokens=None)
        fit = None if fit == Fit(len(prompt.preamble.examples)) else fit
        text = prompt.text(fit)

        spaced = None
        if self._two_stacks:
            context, targets = fitted.tokens, self._codec.plain(continuation.lstrip(" "))
        elif not text and not request.anchored:
            tokens = self._codec.opening + self._codec.plain(continuation)
            tokens = tokens if len(tokens) > 1 else self._codec.anchor + tokens
            context, targets = tokens[:1], tokens[1:]
            spaced = len(self._codec.plain(f" {continuation}"))
        else:
            context, targets = self._split(prompt, text, cue, continuation)
        if (ends_with_token or not targets) and self._end_of_answer is not None:
            targets = [*targets, self._end_of_answer]
        if not self._two_stacks and len(context) + len(targets) > self._limit:
            raise PromptTooLongError("the question and its option exceed the model's window")
        return Scoring(context, targets, fit, spaced)

    def _split(
        self, prompt: Prompt, text: str, cue: str, continuation: str
    ) -> tuple[list[int], list[int]]:
        """Tokenises both parts together, as the model would meet them. A token that spans the
        join is scored."""
        if prompt.chat:
            context = self._chat(prompt, text, cue)
            answer = ("" if cue else self._gap) + continuation.lstrip(" ")
            whole = self._chat(prompt, text, cue, answer)
        else:
            context = self._codec.opening + self._codec.plain(text.rstrip(" "))
            whole = self._codec.opening + self._codec.plain(text + continuation)
        shared = common_prefix(context, whole)
        return whole[:shared] or self._codec.anchor, whole[shared:]

    def _fit(self, prompt: Prompt, max_tokens: int) -> Fitted:
        encode = self._prompt_encoder(prompt)
        if prompt.input_may_be_cut:
            return fit_prompt(prompt, encode, self._limit, max_tokens)
        # What is too long is seldom the question, so only the examples may go.
        output = min(max_tokens, self._limit // 2)
        uncut = replace(prompt, prefix=prompt.prefix + prompt.input, input="")
        with suppress(PromptTooLongError):
            fitted = fit_prompt(uncut, encode, self._limit, max_tokens)
            if len(fitted.tokens) + output <= self._limit:
                return fitted
        parts = {"tools": prompt.tools, "passages": prompt.passages, "later turns": prompt.later}
        raise PromptTooLongError(
            f"with its {listed([name for name, held in parts.items() if held])}, it leaves no room "
            f"for a reply of {output:,} tokens in the model's window of {self._window:,}"
        )

    def _prompt_encoder(self, prompt: Prompt) -> Callable[[str], list[int]]:
        codec = self._codec
        if _is_chat(prompt):
            return lambda text: self._chat(prompt, text)
        closing = codec.closing if self._two_stacks else []
        return lambda text: codec.opening + codec.plain(text) + closing or codec.anchor

    def _chat(self, prompt: Prompt, text: str, cue: str = "", answer: str = "") -> list[int]:
        codec = self._codec
        if not (prompt.images or prompt.tools or prompt.later):
            turns = [*prompt.history, Message(USER, text)]
            return codec.chat(turns, self._system_for(prompt), cue, answer)
        rendered, answer = self._rendered(prompt, text), cue + codec.as_text(answer)
        if prompt.images:
            return self._vision.tokens(rendered, prompt.shown(text), answer)
        return codec.opened(codec.marked_up(rendered + answer))

    def _rendered(self, prompt: Prompt, text: str) -> str:
        as_text = self._codec.as_text
        turns: Turns
        if prompt.images:
            turns = [
                (role, [as_text(part) if isinstance(part, str) else part for part in parts])
                for role, parts in prompt.turns(text)
            ]
        else:
            said = [*as_pairs(prompt.history), (USER, text)]
            turns = [(role, as_text(words)) for role, words in said]
        system = as_text(self._system_for(prompt))
        if prompt.tools or prompt.later:
            return self.tools.render(turns, system, prompt.tools, prompt.later)
        return self._codec.template.render(turns, system)

    def _system_for(self, prompt: Prompt) -> str:
        return "\n\n".join(filter(None, [self._system, prompt.system]))


def _is_chat(prompt: Prompt) -> bool:
    return bool(prompt.chat or prompt.tools or prompt.later)


def _window(config: Any, tokenizer: Any, asked: int | None) -> int:
    config = config.get_text_config()
    names = ("max_position_embeddings", "n_positions", "max_seq_len", "context_length")
    stated = [size for name in names if (size := getattr(config, name, None) or 0) > 0]
    if asked and stated and asked > stated[0] and not config.is_encoder_decoder:
        raise UsageError(f"window={asked} is more than the model's {stated[0]} tokens. Lower it.")
    # A tokenizer with no limit reports a huge one.
    fallback = tokenizer.model_max_length if tokenizer.model_max_length < 1 << 30 else None
    return int(asked or next(iter(stated), fallback or _WINDOW_WHEN_UNSTATED))
