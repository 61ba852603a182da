"""A data file's images: paths from the file's folder, or data URLs."""

import base64
import binascii
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from holist.core.instances import Instance
from holist.core.models.images import MARK, Image, without_marks
from holist.core.streams import mapped
from holist.data.image_files import SUFFIXES, image_at, image_of
from holist.data.tables.table import Row, Table, abbreviated, name_key
from holist.scenarios.files.cells import list_of, structured

_NAMES = "image images image_path image_file image_url photo picture img file_name".split()


def image_columns(table: Table, named: Sequence[str]) -> list[str]:
    """Those named, or else any with a usual name and an image in its first filled cell."""
    if named:
        return table.all_columns(named, "--image")

    def holds_images(column: str) -> bool:
        first = next((name for row in table.rows for name in _names(row, [column])), "")
        return first.startswith("data:image/") or first.lower().endswith(SUFFIXES)

    return [each for each in table.columns if name_key(each) in _NAMES and holds_images(each)]


def with_images(
    table: Table, columns: Sequence[str], instances: Sequence[Instance]
) -> Sequence[Instance]:
    """Each row's images go before its text."""
    folder, read = Path(table.name).expanduser().parent, cache(_image)

    def image(row: Row, name: str) -> Image:
        try:
            return read(name, folder)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise table.error(
                row,
                f"the image '{abbreviated(name)}' cannot be used: {cause}. Give the path of a PNG "
                "or JPEG file, from the data file's folder.",
            ) from error

    def shown(row: Row, instance: Instance) -> Instance:
        images = tuple(image(row, name) for name in _names(row, columns))
        if not images and not instance.input.strip():
            raise table.error(row, f"it has no {columns[0]}. Fill it in or remove the row.")
        text = MARK * len(images) + without_marks(instance.input)
        return replace(instance, input=text, images=images)

    return mapped(shown, table.rows, instances) if columns else instances


def _names(row: Row, columns: Sequence[str]) -> list[str]:
    return [name for each in columns for name in list_of(structured(row.cells.get(each, "")))]


def _image(name: str, folder: Path) -> Image:
    if name.startswith("data:"):
        try:
            return image_of(base64.b64decode(name.partition(",")[2]))
        except binascii.Error as error:
            raise ValueError("it is not base64") from error
    if "://" in name:
        raise ValueError("holist does not download the addresses in a data file")
    path = folder / Path(name).expanduser()
    # The file may have been saved on Windows.
    return image_at(path if path.exists() else folder / name.replace("\\", "/"))
