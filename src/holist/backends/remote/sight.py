"""What images may cost, and finding out whether a server looks at them."""

import math
import re
from collections.abc import Awaitable, Callable

from holist.core.models.endpoint import EndpointError, Fault
from holist.core.models.images import MARK, Image
from holist.core.models.requests import Generate, Prompt
from holist.data.image_files import encoded

_PIXELS_PER_TOKEN = 750
_USUAL_TOKENS, _MOST_TOKENS = (256, 1600), (4096, 32768)
_FEWEST_TOKENS_FOR_THE_PROBE = 16
"""A server that ignores an image may still leave a short tag in its place."""
_REFUSED = re.compile(
    r"not a multi-?modal|only supported by certain models|required for image input"
    r"|(?:not|n't|no endpoints found that) support (?:image(?:s| input)|vision|multi-?modal)"
    r"|(?:image|multi-?modal) input(?:s| modality)? (?:is |are )?not (?:supported|enabled)",
    re.IGNORECASE,
)
_FIX = "Add images=false to the model, to run it on the scenarios that have none"


def tokens_for(image: Image, model: str, at_most: bool) -> int:
    """Every model has its own rule. Most come near this one, and the bound is well above them."""
    if "gpt-4o-mini" in model:
        return 2833 + 5667 * (8 if at_most else _tiles(image))
    tokens = image.width * image.height // _PIXELS_PER_TOKEN
    fewest, most = _MOST_TOKENS if at_most else _USUAL_TOKENS
    return min(max(3 * tokens if at_most else tokens, fewest), most)


def _tiles(image: Image) -> int:
    short, long = sorted((image.width, image.height))
    scale = min(1, 2048 / long, 768 / short)
    return math.ceil(round(short * scale) / 512) * math.ceil(round(long * scale) / 512)


def refusal_of_images(error: EndpointError) -> EndpointError | None:
    if not _REFUSED.search(str(error)):
        return None
    return EndpointError(Fault.MISCONFIGURED, f"{str(error).rstrip('.')}. {_FIX}.")


async def ignores_images(count: Callable[[Generate], Awaitable[int | None]]) -> bool:
    """Whether an image adds nothing to the prompt's tokens, which `count` asks the server for."""
    import PIL.Image

    image = encoded(PIL.Image.new("RGB", (448, 448), "teal"), photo=False)
    with_image = await count(Generate(Prompt(f"{MARK}Hello", chat=True, images=(image,)), 1))
    without = await count(Generate(Prompt("Hello", chat=True), 1))
    return bool(with_image and without and with_image - without < _FEWEST_TOKENS_FOR_THE_PROBE)


def images_ignored() -> EndpointError:
    return EndpointError(
        Fault.MISCONFIGURED,
        f"The server ignores images: one added nothing to its count of a prompt's tokens. {_FIX}, "
        "or images=true if the count is wrong.",
    )
