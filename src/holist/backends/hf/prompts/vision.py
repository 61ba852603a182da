"""A vision-language model's processor, which turns images into tokens and pixel values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from holist.backends.hf.jobs import ImageError, common_prefix
from holist.backends.hf.prompts.text import TextCodec
from holist.core.errors import UsageError, first_line
from holist.core.models.images import Image
from holist.data.checkpoints import Checkpoint
from holist.data.image_files import decoded
from holist.data.pretrained import load_processor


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
        # Pixel values are large, and a prompt's requests come one after another.
        self._processed = lru_cache(maxsize=1)(self._process)

    def see(self, rendered: str, images: Sequence[Image]) -> Seen:
        return self._processed(rendered, tuple(images))

    def tokens(self, rendered: str, images: Sequence[Image], answer: str) -> list[int]:
        """The conversation, then the start of the answer."""
        seen = self.see(rendered, images)
        if not answer:
            return seen.tokens
        # The processor only lengthens the images' places, so the ending can be redone without it.
        before, after = map(self._codec.marked_up, (rendered, rendered + answer))
        shared = common_prefix(before, after)
        return seen.tokens[: len(seen.tokens) - len(before) + shared] + after[shared:]

    def forget(self) -> None:
        self._processed.cache_clear()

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
