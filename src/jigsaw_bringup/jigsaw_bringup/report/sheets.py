"""The report's pictures, each with the places of its numbered pieces."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from jigsaw_bringup.report.drawing import Drawing
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points, as_pairs
from jigsaw_core.images import encode_image, read_preview
from jigsaw_core.pieces import Findings, Piece, Reject

MAX_PHOTOS = 150  # more would make the page heavy, and nobody leafs through them
MAX_PHOTOS_BESIDE_TABLE = 12
PIXELS_FOR_ALL_PHOTOS = 24_000_000
PIXELS_FOR_ONE_PHOTO = 3_000_000


@dataclass(frozen=True)
class Sheet:
    title: str
    width: int
    height: int
    image: str  # a data URL
    corners: dict[int, list]  # by piece id
    rejects: list[list] = field(default_factory=list)


def drawn_sheet(
    title: str, drawing: Drawing, pieces: Sequence[Piece], rejects: Sequence[Reject] = ()
) -> Sheet:
    height, width = drawing.canvas.image.shape[:2]
    corners = {piece.id: _polygon(drawing.pixels(piece, piece.corners)) for piece in pieces}
    outlines = [_polygon(drawing.canvas.to_pixels(reject.outline)) for reject in rejects]
    return Sheet(title, width, height, _data_url(drawing.canvas.image), corners, outlines)


def photo_sheets(findings: Findings, names: Mapping[str, str]) -> list[Sheet]:
    """Return the photos that hold a piece's best view or a reject; with no piece, also those left out."""
    pieces, rejects = _by_photo(findings.pieces), _by_photo(findings.rejects)
    photos = list(dict.fromkeys([*pieces, *rejects]))
    if len(photos) > (MAX_PHOTOS_BESIDE_TABLE if findings.on_table else MAX_PHOTOS):
        photos = list(rejects)[:MAX_PHOTOS_BESIDE_TABLE]
    if not findings.pieces:
        photos = [*photos, *(each.photo for each in findings.skipped)][:MAX_PHOTOS_BESIDE_TABLE]

    def sheet(photo: str) -> Sheet | None:
        try:
            image, size = read_preview(
                Path(photo), min(PIXELS_FOR_ALL_PHOTOS // len(photos), PIXELS_FOR_ONE_PHOTO)
            )
        except InputError:
            return None  # the report still names the photo
        corners = {piece.id: _polygon(piece.photo_corners) for piece in pieces[photo]}
        outlines = [_polygon(reject.photo_outline) for reject in rejects[photo]]
        return Sheet(names[photo], *size, _data_url(image), corners, outlines)

    with ThreadPoolExecutor() as pool:
        return [each for each in pool.map(sheet, photos) if each]


def _by_photo(items: Iterable[Piece | Reject]) -> dict[str, list]:
    groups = defaultdict(list)
    for item in items:
        groups[item.photo].append(item)
    return groups


def _polygon(pixels: Points) -> list:
    # SVG puts a pixel's corner, not its centre, at whole numbers.
    return (as_pairs(pixels) + 0.5).round(1).tolist()


def _data_url(image: np.ndarray) -> str:
    # Encoding afresh also drops the photo's EXIF data, with its location.
    return "data:image/jpeg;base64," + base64.b64encode(encode_image(image, ".jpg", quality=80)).decode()
