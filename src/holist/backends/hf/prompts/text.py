"""Text to tokens and back, with exactly one start token and with users' text kept as text."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from holist.backends.hf.prompts.chat import ChatTemplate
from holist.core.errors import UsageError
from holist.core.models.messages import Message, as_pairs

_PLACEHOLDER = "\u2042\u2042"
_WORD_JOINER = "\u2060"
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class TextCodec:
    def __init__(self, tokenizer: Any, template: ChatTemplate) -> None:
        self._tokenizer, self.template = tokenizer, template
        bare, full = self.plain("a"), tokenizer.encode("a")
        position = next(i for i in range(len(full) + 1) if full[i : i + len(bare)] == bare)
        self.opening: list[int] = full[:position]
        """The start token, if the tokenizer wants one."""
        self.closing: list[int] = full[position + len(bare) :]
        self.specials = [t.content for t in tokenizer.added_tokens_decoder.values() if t.special]
        self.end_of_text: int | None = tokenizer.eos_token_id

    @property
    def anchor(self) -> list[int]:
        """What precedes a text that has no other context."""
        for token in (*self.opening, self._tokenizer.bos_token_id, self.end_of_text):
            if token is not None:
                return self.opening or [token]
        raise UsageError("The tokenizer has no start or end token to put before an empty prompt.")

    def plain(self, text: str) -> list[int]:
        """No token is added, and text that looks like a special token is not taken for one."""
        return list(self._encode(text, split_special_tokens=True)["input_ids"])

    def marked_up(self, text: str) -> list[int]:
        """For what a template wrote, in which special tokens count."""
        return list(self._encode(text, split_special_tokens=False)["input_ids"])

    def chat(
        self, turns: Sequence[Message], system: str, cue: str = "", answer: str = ""
    ) -> list[int]:
        """A conversation in the chat template, more markup as a `cue`, and an answer's start."""
        texts = [*(each.text for each in turns), answer]
        if not any(special in text for special in self.specials for text in texts):
            tokens = self.marked_up(self.template.render(as_pairs(turns), system) + cue + answer)
        else:
            frame = (
                self.template.render([(each.role, _PLACEHOLDER) for each in turns], system) + cue
            )
            tokens = []
            for markup, text in zip(frame.rsplit(_PLACEHOLDER, len(turns)), texts, strict=False):
                tokens += self.marked_up(markup) + self.plain(text)
        return self.opened(tokens)

    def opened(self, tokens: list[int]) -> list[int]:
        """With the start token, unless the template has written it."""
        return tokens if tokens[: len(self.opening)] == self.opening else self.opening + tokens

    def as_text(self, text: str) -> str:
        """For text that is tokenised with markup. An unseen mark breaks each special token."""
        text = _LONE_SURROGATE.sub("\ufffd", text)
        return self._special.sub(lambda found: found[0][0] + _WORD_JOINER + found[0][1:], text)

    @cached_property
    def _special(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, self.specials)) or "(?!)")

    def with_ends(self, text: str) -> tuple[list[int], list[int]]:
        """A text's tokens, and the character position at which each ends."""
        encoded = self._encode(text, split_special_tokens=True, return_offsets_mapping=True)
        return encoded["input_ids"], [end for _, end in encoded["offset_mapping"]]

    def decode(self, tokens: Sequence[int]) -> str:
        text: str = self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
        return text

    def _encode(self, text: str, **settings: bool) -> Any:
        text = _LONE_SURROGATE.sub("\ufffd", text)
        return self._tokenizer(text, add_special_tokens=False, verbose=False, **settings)
