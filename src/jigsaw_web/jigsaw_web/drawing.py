"""Pictures of pieces: the assembled puzzle, and the table as it was scanned."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from jigsaw_core.geometry import Points, Pose, bounds
from jigsaw_core.images import as_bgr
from jigsaw_core.pieces import Face, Image, Piece
from jigsaw_core.raster import fill, stroke
from jigsaw_core.solution import Solution

BACKDROP = (52, 46, 42)
PLAIN_FACE = (228, 234, 236)
SEAM = (24, 22, 20)
CAPTION = (200, 200, 200)
LOOSE_TITLE = "Loose: no place yet"
MAX_PIXELS = 12_000_000
MAX_LENGTH = 16_000
PIECE_PIXELS = 200  # across a piece, where the picture has the room

Laid = tuple[Piece, Pose]


@dataclass(frozen=True)
class Drawing:
    canvas: Face
    poses: dict[int, Pose]  # of each piece, by id

    def pixels(self, piece: Piece, points: Points) -> Points:
        """Return where points of a piece were drawn."""
        return self.canvas.to_pixels(self.poses[piece.id].apply(points))


def assembly_title(index: int) -> str:
    """Letter the assemblies, so that none is mistaken for a piece's number."""
    letters = ""
    while index >= 0:
        index, letters = index // 26 - 1, chr(ord("A") + index % 26) + letters
    return f"Group {letters}"


def draw_solution(solution: Solution) -> Drawing:
    """Draw the assemblies in rows, largest first, and the loose pieces apart in a last block."""
    groups = [[(placed.piece, placed.pose) for placed in each.placements] for each in solution.assemblies]
    if solution.loose:
        groups.append(_shelve([[(each.piece, _squared_up(each.piece))] for each in solution.loose], 0.3))
    return _draw(_shelve(groups, 1.0))


def captioned(drawing: Drawing, solution: Solution) -> Image:
    """Return the picture with a title under each block, unless it is one assembly."""
    blocks = {
        assembly_title(index): [placed.piece for placed in assembly.placements]
        for index, assembly in enumerate(solution.assemblies)
    }
    if solution.loose:
        blocks[LOOSE_TITLE] = [each.piece for each in solution.loose]
    elif len(blocks) == 1:
        return drawing.canvas.image
    height = max(round(solution.findings.pieces[0].size / abs(drawing.canvas.step) / 5), 6)
    image = cv2.copyMakeBorder(drawing.canvas.image, 0, 2 * height, 0, 0, cv2.BORDER_CONSTANT, value=BACKDROP)
    font, thickness = cv2.FONT_HERSHEY_SIMPLEX, max(height // 12, 1)
    scale = cv2.getFontScaleFromHeight(font, height, thickness)
    for title, pieces in blocks.items():
        low, high = bounds(np.concatenate([drawing.pixels(piece, piece.outline) for piece in pieces]))
        start = round(low.real), round(high.imag + 1.3 * height)
        cv2.putText(image, title, start, font, scale, CAPTION, thickness, cv2.LINE_AA)
    return image


def draw_table(pieces: Sequence[Piece]) -> Drawing:
    return _draw([(piece, Pose()) for piece in pieces])


def _squared_up(piece: Piece) -> Pose:
    return Pose(0j, -cmath.phase(piece.corners[1] - piece.corners[0]))


def _extent(group: Sequence[Laid]) -> tuple[complex, complex]:
    """Return the top-left corner, and the width and height as one complex number."""
    low, high = bounds(np.concatenate([pose.apply(piece.outline) for piece, pose in group]))
    return complex(low.real, high.imag), high - low


def _shelve(groups: Sequence[Sequence[Laid]], gap: float) -> list[Laid]:
    """Lay groups in rows, `gap` piece sizes apart."""
    spacing = gap * groups[0][0][0].size * (1 + 1j)
    boxes = [(corner, extent + spacing) for corner, extent in map(_extent, groups)]
    area = sum(extent.real * extent.imag for _, extent in boxes)
    width = max(1.1 * math.sqrt(area), *(extent.real for _, extent in boxes))
    laid: list[Laid] = []
    x = y = shelf_height = 0.0
    for group, (corner, extent) in zip(groups, boxes, strict=True):
        if x + extent.real > width:
            x, y, shelf_height = 0.0, y - shelf_height, 0.0
        laid += [(piece, pose.then(Pose(complex(x, y) - corner))) for piece, pose in group]
        x, shelf_height = x + extent.real, max(shelf_height, extent.imag)
    return laid


def _draw(laid: Sequence[Laid]) -> Drawing:
    corner, extent = _extent(laid)
    sample = laid[0][0]
    # Tiles keep their own pixels, with no margin or seams, so that the picture comes out as it was cut.
    tiles = sample.is_tile
    margin = 0.0 if tiles else sample.size / 4
    corner, extent = corner + margin * (-1 + 1j), extent + 2 * margin * (1 + 1j)
    finest = abs(sample.face.step) if tiles and sample.face else sample.size / PIECE_PIXELS
    step = max(finest, math.sqrt(extent.real * extent.imag / MAX_PIXELS), abs(extent) / MAX_LENGTH)
    image = np.empty((max(round(extent.imag / step), 1), max(round(extent.real / step), 1), 3), np.uint8)
    cv2.rectangle(image, (0, 0), image.shape[1::-1], BACKDROP, cv2.FILLED)
    canvas = Face(image, corner + step / 2 * (1 - 1j), complex(step))
    outlines = [canvas.to_pixels(pose.apply(piece.outline)) for piece, pose in laid]
    for (piece, pose), outline in zip(laid, outlines, strict=True):
        _paint(canvas, piece, pose, outline)
    if not tiles:
        stroke(image, outlines, SEAM)
    return Drawing(canvas, {piece.id: pose for piece, pose in laid})


def _paint(canvas: Face, piece: Piece, pose: Pose, outline: Points) -> None:
    if piece.face is None:
        fill(canvas.image, outline, PLAIN_FACE)
        return
    left, top = (max(math.ceil(axis.min()), 0) for axis in (outline.real, outline.imag))
    window = canvas.image[top : math.floor(outline.imag.max()) + 1, left : math.floor(outline.real.max()) + 1]
    if not window.size:
        return
    offset = complex(left, top)
    face = piece.face
    origin = canvas.to_pixels(pose.apply(complex(face.origin))) - offset
    right = (face.step * cmath.rect(1, pose.angle) / canvas.step).conjugate()
    matrix = np.array([[right.real, -right.imag, origin.real], [right.imag, right.real, origin.imag]])
    warped = cv2.warpAffine(as_bgr(face.image), matrix, window.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    mask = np.zeros(window.shape[:2], np.uint8)
    fill(mask, outline - offset, 1)
    cv2.copyTo(warped, mask, window)
