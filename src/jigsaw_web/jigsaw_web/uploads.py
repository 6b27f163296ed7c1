"""Keeping a photo that a browser sent."""

import re
from itertools import count
from pathlib import Path

from jigsaw_core.errors import InputError
from jigsaw_core.images import decode_image, encode_image
from jigsaw_core.storage import write_atomically

PHOTOS_FOLDER = "photos"
MAX_UPLOAD_BYTES = 64_000_000
MAX_UPLOADS = 2000  # in one folder
_MAX_NAME_BYTES = 120


def store_photo(data: bytes, name: str, folder: Path) -> str:
    """Store a photo upright and without its EXIF data, and return its name in `folder`. Not thread-safe."""
    stem = re.sub(r"[\x00-\x1f\x7f]", "", re.split(r"[/\\]", name)[-1]).rsplit(".", 1)[0].lstrip(". ")
    stem = stem.encode(errors="ignore")[:_MAX_NAME_BYTES].decode(errors="ignore") or "photo"
    folder.mkdir(exist_ok=True)
    taken = {path.name for path in folder.iterdir()}
    if len(taken) >= MAX_UPLOADS:
        raise InputError(f"this puzzle already has the limit of {MAX_UPLOADS} photos")
    image = decode_image(data, name)
    suffix = ".png" if data.startswith(b"\x89PNG") or image.shape[2:] == (4,) else ".jpg"
    # A phone gives every photo the same name.
    names = (f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    stored = next(each for each in names if each not in taken)
    write_atomically(folder / stored, encode_image(image, suffix, quality=97))
    return stored
