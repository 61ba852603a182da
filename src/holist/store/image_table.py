"""Each image once, by its digest, so that a store needs none of the original files."""

import hashlib
import sqlite3
from collections.abc import Iterable

from holist.core.evaluation import Item
from holist.core.models.images import Image
from holist.core.models.requests import Window
from holist.store.faults import DamageError


def images_of(items: Iterable[Item]) -> set[Image]:
    """A prompt also has its examples' images. An item's requests all show the same ones."""
    images: set[Image] = set()
    for item in items:
        if item.requests and not isinstance(first := item.requests[0], Window):
            images.update(item.instance.images, first.prompt.images)
    return images


def save_images(connection: sqlite3.Connection, items: Iterable[Item]) -> None:
    for image in images_of(items):
        known = connection.execute("SELECT 1 FROM images WHERE digest = ?", [image.digest])
        if not known.fetchone():
            connection.execute("INSERT INTO images VALUES (?, ?)", [image.digest, image.read()])


def read_image(connection: sqlite3.Connection, digest: str) -> bytes:
    row = connection.execute("SELECT body FROM images WHERE digest = ?", [digest]).fetchone()
    if not (row and isinstance(row[0], bytes) and hashlib.sha256(row[0]).hexdigest() == digest):
        raise DamageError("an image is missing or has changed")
    return row[0]
