"""A vision-language model's processor, which turns images into tokens and pixel values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from holist.backends.hf.jobs import ImageError
from holist.backends.hf.prompts.text import LONE_SURROGATE, TextCodec
from holist.backends.hf.tree import common_prefix
from holist.core.errors import UsageError, first_line
from holist.core.models.images import Image
from holist.core.models.requests import Prompt
from holist.data.checkpoints import Checkpoint
from holist.data.image_files import decoded
from holist.data.pretrained import load_processor

_WORD_JOINER = "\u2060"


@dataclass(frozen=True, eq=False)
class Seen:
    """A prompt as the model takes it."""

    tokens: list[int]
    tensors: dict[str, Any]
    """Pixel values, and whatever else the processor gives beside the tokens."""
    digests: tuple[str, ...]


class Vision:
    def __init__(self, checkpoint: Checkpoint, codec: TextCodec, splitting: bool | None) -> None:
        self._processor, self._codec = load_processor(checkpoint), codec
        if splitting is not None:
            if not hasattr(self._processor.image_processor, "do_image_splitting"):
                raise UsageError(f"'{checkpoint.name}' has no image_splitting= setting. Remove it.")
            self._processor.image_processor.do_image_splitting = splitting
        self._specials = re.compile("|".join(map(re.escape, codec.specials)))
        # Pixel values are large, and a prompt's requests come one after another.
        self._processed = lru_cache(maxsize=1)(self._process)

    def see(self, prompt: Prompt, text: str, system: str) -> Seen:
        return self._processed(self._render(prompt, text, system), tuple(prompt.shown(text)))

    def tokens(self, prompt: Prompt, text: str, system: str, answer: str) -> list[int]:
        """The conversation, then the start of the answer."""
        seen = self.see(prompt, text, system)
        if not answer:
            return seen.tokens
        # The processor only lengthens the images' places, so the ending can be redone without it.
        rendered = self._render(prompt, text, system)
        before, after = map(self._codec.marked_up, (rendered, rendered + self._as_text(answer)))
        shared = common_prefix(before, after)
        return seen.tokens[: len(seen.tokens) - len(before) + shared] + after[shared:]

    def forget(self) -> None:
        self._processed.cache_clear()

    def _render(self, prompt: Prompt, text: str, system: str) -> str:
        turns = [
            (role, [self._as_text(part) if isinstance(part, str) else part for part in parts])
            for role, parts in prompt.turns(text)
        ]
        return self._codec.template.render(turns, self._as_text(system))

    def _as_text(self, text: str) -> str:
        """A processor would take `<image>` in a question for an image. An unseen mark stops it."""
        text = LONE_SURROGATE.sub("\ufffd", text)
        return self._specials.sub(lambda found: found[0][0] + _WORD_JOINER + found[0][1:], text)

    def _process(self, rendered: str, images: Sequence[Image]) -> Seen:
        pictures = [decoded(image.read()) for image in images]
        opening = self._codec.opening
        opened = self._codec.marked_up(rendered)[: len(opening)] == opening
        try:
            tensors = dict(
                self._processor(
                    text=[rendered],
                    images=[pictures],
                    add_special_tokens=not opened,
                    return_tensors="pt",
                )
            )
        except ValueError as error:
            raise ImageError(first_line(error)) from error
        tokens = tensors.pop("input_ids")[0].tolist()
        marker = getattr(self._processor, "image_token_id", None)
        if isinstance(marker, int) and tokens.count(marker) < len(images):
            raise ImageError("its chat template leaves images out")
        tensors.pop("attention_mask", None)
        return Seen(tokens, tensors, tuple(image.digest for image in images))
