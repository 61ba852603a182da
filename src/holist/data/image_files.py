"""Reading and checking images. Pillow is imported on first use."""

import base64
import hashlib
import io
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from holist.core.errors import DataError, first_line
from holist.core.models.images import Image, media_type

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff")
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")
_PHOTOS = ("JPEG", "MPO")
"""Phones write MPO: a JPEG, followed by a depth map or a preview."""
_THUMBNAIL_SIDE = 1280
_ORIENTATION = 0x0112
_DEEP_MODES = ("I", "I;16", "I;16B", "I;16L", "F")


def image_of(data: bytes) -> Image:
    """Raises `ValueError`, saying what is wrong with it.

    Not every server takes other formats or turns a photo upright, so that is done here for all.
    """
    import PIL.Image

    try:
        with warnings.catch_warnings(action="ignore"):
            picture = PIL.Image.open(io.BytesIO(data), formats=_FORMATS)
            photo, size = picture.format in _PHOTOS, picture.size
            if not photo and (frames := getattr(picture, "n_frames", 1)) > 1:
                raise ValueError(f"it has {frames} frames, and a model would see only one")
            if picture.mode in _DEEP_MODES:
                raise ValueError("it has more than 8 bits a channel")
            if picture.getexif().get(_ORIENTATION, 1) != 1 or picture.mode == "CMYK":
                return encoded(decoded(data), photo)
            if not photo and picture.format != "PNG":
                return encoded(decoded(data), photo=picture.format == "WEBP")
            # A JPEG that is cut short shows it at any scale, and the smallest is the quickest.
            picture.draft(None, (1, 1))
            picture.load()
    except PIL.UnidentifiedImageError:
        raise ValueError(f"it is not {', '.join(_FORMATS[:-1])} or {_FORMATS[-1]}") from None
    except (OSError, SyntaxError, EOFError, PIL.Image.DecompressionBombError) as error:
        raise ValueError(first_line(error).rstrip(".")) from error
    return Image.holding(data, *size)


def image_at(path: Path) -> Image:
    """As `image_of`, but a file that needs no converting stays on disk."""
    data = path.read_bytes()
    image = image_of(data)
    if image.read() != data:
        return image
    return replace(image, read=partial(_read_unchanged, path.absolute(), image.digest))


def _read_unchanged(path: Path, digest: str) -> bytes:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise DataError(f"{path} can no longer be read ({error.strerror}). Put it back.") from error
    if hashlib.sha256(data).hexdigest() != digest:
        raise DataError(f"{path} changed during the run. Run the command again.")
    return data


def decoded(data: bytes) -> "Picture":
    """Upright and in RGB. What is transparent is white, since diagrams are drawn in black."""
    import PIL.Image
    import PIL.ImageOps

    with warnings.catch_warnings(action="ignore"):
        picture = PIL.ImageOps.exif_transpose(PIL.Image.open(io.BytesIO(data), formats=_FORMATS))
    if picture.has_transparency_data:
        white = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert("RGB")


def encoded(picture: "Picture", photo: bool, quality: int = 95) -> Image:
    file = io.BytesIO()
    picture.info = {}
    picture.save(file, "JPEG" if photo else "PNG", quality=quality)
    return Image.holding(file.getvalue(), *picture.size)


def thumbnail(image: Image) -> Image:
    """Small enough for a page, large enough to read, and without a photo's metadata."""
    picture = decoded(image.read())
    picture.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    return encoded(picture, photo=True, quality=80)


def in_base64(image: Image) -> tuple[str, str]:
    """Its media type, and its bytes."""
    data = image.read()
    return media_type(data), base64.b64encode(data).decode()


def data_url(image: Image) -> str:
    return "data:{};base64,{}".format(*in_base64(image))
