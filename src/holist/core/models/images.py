"""Images in a text. The first `MARK` stands for the first image, and so on."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from holist.core.errors import UsageError

MARK = "\ufffc"
"""Unicode's stand-in for an embedded object. It is no letter, so perturbations leave it alone."""
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


@dataclass(frozen=True, slots=True)
class Image:
    """A PNG or a JPEG, known by its content. It may stay on disk until it is read."""

    digest: str
    """The SHA-256 of its bytes."""
    width: int
    height: int
    read: Callable[[], bytes] = field(compare=False, repr=False)

    @classmethod
    def holding(cls, data: bytes, width: int, height: int) -> "Image":
        return cls(hashlib.sha256(data).hexdigest(), width, height, partial(bytes, data))

    def __reduce__(self) -> tuple[Callable[..., "Image"], tuple[bytes, int, int]]:
        """It travels with its bytes, since another machine has neither the file nor the store."""
        return Image.holding, (self.read(), self.width, self.height)


def media_type(data: bytes) -> str:
    return "image/png" if data.startswith(PNG_SIGNATURE) else "image/jpeg"


def without_marks(text: str) -> str:
    """For text that goes beside images. Copying from a document can leave marks in it."""
    return text.replace(MARK, "\ufffd")


def check_marks(marks: int, images: int, where: str) -> None:
    if marks != images:
        raise UsageError(
            f"{where} has {marks} places for its {images} images. A place is the character "
            "U+FFFC: a strategy or a perturbation must keep each, and no other text may hold one."
        )


def numbered(text: str, numbers: Iterator[int] | None = None) -> str:
    """For a reader who gets the images apart from the text: `<image 1>`, `<image 2>`..."""
    numbers = numbers or count(1)
    first, *rest = text.split(MARK)
    return first + "".join(f"<image {next(numbers)}>{piece}" for piece in rest)
