"""The page's pictures, each with the outlines of the pieces that it shows."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points, as_pairs, bounds
from jigsaw_core.images import encode_image, read_preview
from jigsaw_core.pieces import Findings, Image, Piece, Reject
from jigsaw_core.solution import Box, Spot
from jigsaw_web.diagnosis import left_out
from jigsaw_web.drawing import Drawing, draw_table

MAX_PHOTOS = 150  # more would make the page heavy; the page redraws the pieces of the others
MAX_PHOTOS_BESIDE_TABLE = 12
PIXELS_FOR_ALL_PHOTOS = 24_000_000
PIXELS_FOR_ONE_PHOTO = 3_000_000
UNITS_A_PIXEL = 4  # so that outlines are short whole numbers

Path2D = list[int]  # x, y, x, y, ...


@dataclass(frozen=True)
class Picture:
    url: str
    width: int  # in a sheet's units
    height: int


@dataclass
class Sheet:
    kind: Literal["group", "loose", "photo", "table", "box"]
    title: str
    picture: Picture | None  # None for a photo that is not included
    frame: Path2D  # the left, top, right and bottom of the part that is shown
    outlines: dict[int, Path2D]  # by piece id, each of its four sides with as many points
    rejects: list[tuple[Path2D, str]] = field(default_factory=list)
    goals: dict[int, Path2D] = field(default_factory=dict)  # places of pieces that lie elsewhere
    holes: list[dict[str, list[int]]] = field(default_factory=list)  # in a built section


def coarse_outline(piece: Piece) -> Points:
    return piece.sides[:, : -1 : 4 if piece.four_sided else 2].ravel()


def path(pixels: Points) -> Path2D:
    # SVG puts a pixel's corner, not its centre, at whole numbers.
    return np.rint(UNITS_A_PIXEL * (as_pairs(pixels) + 0.5)).astype(int).ravel().tolist()


def picture_of(image: Image, size: tuple[int, int] | None = None) -> Picture:
    """Encode afresh, which also drops a photo's EXIF data. `size` is the original's, if this is smaller."""
    width, height = size or image.shape[1::-1]
    data = base64.b64encode(encode_image(image, ".jpg", quality=80)).decode()
    return Picture(f"data:image/jpeg;base64,{data}", UNITS_A_PIXEL * width, UNITS_A_PIXEL * height)


def drawn_sheet(
    kind: Literal["group", "loose", "table"],
    title: str,
    drawing: Drawing,
    picture: Picture,
    pieces: Sequence[Piece],
) -> Sheet:
    outlines = {int(piece.id): drawing.pixels(piece, coarse_outline(piece)) for piece in pieces}
    margin = pieces[0].size / abs(drawing.canvas.step) / 5
    paths = {number: path(outline) for number, outline in outlines.items()}
    return Sheet(kind, title, picture, _frame(outlines.values(), margin), paths)


def table_sheet(findings: Findings) -> Sheet:
    drawing = draw_table(findings.pieces)
    sheet = drawn_sheet("table", "The table", drawing, picture_of(drawing.canvas.image), findings.pieces)
    sheet.rejects = [
        (path(drawing.canvas.to_pixels(each.outline[::2])), each.reason) for each in findings.rejects
    ]
    return sheet


def box_sheet(box: Box, pieces: Sequence[Piece]) -> Sheet:
    height, width = box.image.shape[:2]
    scale = min(1.0, (PIXELS_FOR_ONE_PHOTO / (width * height)) ** 0.5)
    small = cv2.resize(box.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    picture = picture_of(small, (width, height))
    goals = {int(number): outline_at(pieces[number], corners) for number, corners in box.corners.items()}
    return Sheet("box", "The box", picture, [0, 0, picture.width, picture.height], {}, goals=goals)


def outline_at(piece: Piece, corners: Points) -> Path2D:
    """Return a piece's outline in a picture that has its corners at these pixels."""
    return path(replace(piece, photo_corners=corners).to_photo(coarse_outline(piece)))


def spot_outline(piece: Piece, spot: Spot) -> Path2D:
    """Return a piece's outline at its place in a built section, or a ring if only its centre is known."""
    if spot.corners:
        return outline_at(piece, np.array(spot.corners))
    turns = np.linspace(0, 1, len(coarse_outline(piece)), endpoint=False)
    return path(spot.centre + 0.6 * piece.photo_corners.std() * np.exp(2j * np.pi * turns))


def photo_sheets(findings: Findings, names: Mapping[str, str]) -> dict[str, Sheet]:
    """Return, by path, the photos that hold a piece's best view or a reject, and those that gave nothing."""
    pieces, rejects = _by_photo(findings.pieces), _by_photo(findings.rejects)
    faulty = _by_photo(left_out(findings))
    barren = [each.photo for each in findings.skipped][:MAX_PHOTOS_BESIDE_TABLE]
    photos = included = list(dict.fromkeys([*pieces, *rejects, *barren]))
    if len(photos) > (MAX_PHOTOS_BESIDE_TABLE if findings.on_table else MAX_PHOTOS):
        fullest = sorted(
            rejects, key=lambda photo: -max(np.ptp(each.photo_outline.real) for each in rejects[photo])
        )
        included = fullest[:MAX_PHOTOS_BESIDE_TABLE]
    # The share changes only as the count doubles, so that a server can keep its previews.
    pixels = min(PIXELS_FOR_ALL_PHOTOS >> (len(included) - 1).bit_length(), PIXELS_FOR_ONE_PHOTO)
    with ThreadPoolExecutor() as pool:
        pictures = dict(zip(included, pool.map(lambda photo: preview(photo, pixels), included), strict=True))

    sheets = {}
    for photo in included if findings.on_table else photos:
        outlines = {int(piece.id): piece.to_photo(coarse_outline(piece)) for piece in pieces[photo]}
        if picture := pictures.get(photo):
            frame = [0, 0, picture.width, picture.height]
        elif outlines:
            frame = _frame(outlines.values(), np.abs(np.diff(pieces[photo][0].photo_corners)).mean() / 2)
        else:
            continue
        paths = {number: path(outline) for number, outline in outlines.items()}
        others = [(path(each.photo_outline[::2]), each.reason) for each in faulty[photo]]
        sheets[photo] = Sheet("photo", names[photo], picture, frame, paths, others)
    return sheets


def preview(photo: str, pixels: int) -> Picture | None:
    """Return None for a file that is damaged or no longer there."""
    try:
        return _preview(Path(photo), Path(photo).stat().st_mtime_ns, pixels)
    except (InputError, OSError):
        return None


@lru_cache(MAX_PHOTOS)
def _preview(photo: Path, changed: int, pixels: int) -> Picture:
    return picture_of(*read_preview(photo, pixels))


def _frame(outlines: Iterable[Points], margin: float) -> Path2D:
    low, high = bounds(np.concatenate(list(outlines)))
    return path(np.array([low - margin * (1 + 1j), high + margin * (1 + 1j)]))


def _by_photo(items: Iterable[Piece | Reject]) -> dict[str, list]:
    groups = defaultdict(list)
    for item in items:
        groups[item.photo].append(item)
    return groups
