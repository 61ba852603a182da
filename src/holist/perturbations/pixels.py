"""What befalls an image on its way to a model. Each is mild, so that the answer should stay."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from holist.core.evaluation import Category
from holist.core.instances import Instance
from holist.core.models.images import Image
from holist.data.image_files import decoded, encoded
from holist.perturbations.base import Perturbation, rng_for

if TYPE_CHECKING:
    from PIL.Image import Image as Picture


class ImagePerturbation(Perturbation):
    def prepare(self, entries: Any, seed: int) -> Callable[[Instance], Instance | None]:
        def perturb(instance: Instance) -> Instance | None:
            if not instance.images:
                return None
            rng = rng_for(instance, seed)
            copies = {
                image: degraded(image, rng, **self.settings)
                for image in dict.fromkeys(instance.images)
            }
            return replace(instance, images=tuple(copies[image] for image in instance.images))

        return perturb


def degraded(
    image: Image,
    rng: random.Random,
    *,
    degrees: float = 0,
    brightness: float = 1,
    blur: float = 0,
    scale: float = 1,
    noise: float = 0,
    quality: int = 90,
) -> Image:
    """`blur` is a share of the longer side, and `noise` a standard deviation out of 255."""
    import PIL.Image
    from PIL import ImageEnhance, ImageFilter

    picture = decoded(image.read())
    if degrees:
        angle, smooth = rng.choice([-degrees, degrees]), PIL.Image.Resampling.BICUBIC
        picture = picture.rotate(angle, smooth, expand=True, fillcolor="white")
    if brightness != 1:
        picture = ImageEnhance.Brightness(picture).enhance(brightness)
    if blur:
        picture = picture.filter(ImageFilter.GaussianBlur(blur * max(picture.size)))
    if scale != 1:
        width, height = (max(round(side * scale), 1) for side in picture.size)
        picture = picture.resize((width, height))
    return encoded(_noisy(picture, noise, rng) if noise else picture, True, quality)


def _noisy(picture: "Picture", deviation: float, rng: random.Random) -> "Picture":
    import PIL.Image

    pixels = np.asarray(picture)
    noise = np.random.default_rng(rng.getrandbits(64)).standard_normal(pixels.shape, np.float32)
    return PIL.Image.fromarray((pixels + deviation * noise).round().clip(0, 255).astype(np.uint8))


def _named(name: str, **settings: float) -> ImagePerturbation:
    return ImagePerturbation(f"image_{name}", Category.ROBUSTNESS, settings=settings)


IMAGE_MIX = _named("mix", degrees=2, brightness=0.85, blur=0.001, quality=50)
_SINGLE = (
    _named("blur", blur=0.003),
    _named("jpeg", quality=15),
    _named("noise", noise=16),
    _named("rotation", degrees=5),
    _named("dim", brightness=0.5),
    _named("shrink", scale=0.5),
)
IMAGE_SETS: dict[str, tuple[Perturbation, ...]] = {
    "image_all": _SINGLE,
    **{each.name: (each,) for each in (IMAGE_MIX, *_SINGLE)},
}


def suited(chosen: Sequence[Perturbation], has_images: bool) -> list[Perturbation]:
    """Where there are images, the default mix for text brings along the one for images."""
    if not has_images:
        return [each for each in chosen if not isinstance(each, ImagePerturbation)]
    names = {each.name for each in chosen}
    return [*chosen, *([IMAGE_MIX] if "mild_mix" in names and IMAGE_MIX.name not in names else [])]
