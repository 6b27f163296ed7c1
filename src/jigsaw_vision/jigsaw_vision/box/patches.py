"""Templates to look for on the box: a lone piece, or a few that are joined.

Positions here are in piece sizes, with y down.
"""

import cmath
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Points, Pose, as_pairs
from jigsaw_core.images import as_bgr
from jigsaw_core.pieces import Image, Piece
from jigsaw_core.raster import fill, sample

DRAWN, FINE, COARSE = 96, 32, 12  # pixels a piece size: for features, for alignment and for the search
_RIM = 0.035  # left out along a piece's edge, where the bevel shows
_PATCH_SIZE = 2
_LIGHTNESS_WEIGHT = 4  # two cameras and two printers agree far better on lightness than on hue

Laid = tuple[Piece, Pose]


def to_lab(image: Image) -> Floats:
    lab = cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_BGR2Lab)
    lab[..., 0] *= _LIGHTNESS_WEIGHT
    return lab


@dataclass(frozen=True, eq=False)
class Patch:
    laid: Sequence[Laid]
    centre: complex  # in its group
    size: float  # of a piece, in the pieces' frame

    @property
    def on_grid(self) -> bool:
        return all(piece.four_sided for piece, _ in self.laid)

    def points_of(self, pose: Pose, points: Points) -> Points:
        """Return where points of a piece are, from the patch's centre."""
        return pose.apply(points).conj() / self.size - self.centre

    def drawn(self) -> tuple[Image, Image]:
        """Return a square picture about the centre, and its mask."""
        outlines = [self.points_of(pose, piece.outline) for piece, pose in self.laid]
        reach = DRAWN // 4 * math.ceil(4 * np.abs(as_pairs(np.concatenate(outlines))).max())
        middle = (reach - 0.5) * (1 + 1j)
        image, mask = (
            np.zeros((2 * reach, 2 * reach, 3), np.uint8),
            np.zeros((2 * reach, 2 * reach), np.uint8),
        )
        rim = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(_RIM * DRAWN) + 1,) * 2)
        for (piece, pose), outline in zip(self.laid, outlines, strict=True):
            assert piece.face
            ends = self.points_of(pose, piece.face.origin + np.array([0, piece.face.step]))
            origin, right = DRAWN * ends[0] + middle, DRAWN * (ends[1] - ends[0])
            matrix = np.array([[right.real, -right.imag, origin.real], [right.imag, right.real, origin.imag]])
            inside = np.zeros_like(mask)
            fill(inside, DRAWN * outline + middle, 255)
            face = cv2.warpAffine(
                as_bgr(piece.face.image), matrix, mask.shape, borderMode=cv2.BORDER_REPLICATE
            )
            cv2.copyTo(face, inside, image)
            mask |= inside if piece.is_tile else cv2.erode(inside, rim)
        return image, mask

    @cached_property
    def templates(self) -> dict[int, tuple[Floats, Floats]]:
        """By resolution: the colours, blurred as the box's are, and the share of each pixel that is print."""
        image, mask = self.drawn()
        shrunk = (len(mask) * FINE // DRAWN,) * 2
        cover = cv2.resize(mask, shrunk, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
        colours = to_lab(cv2.resize(image, shrunk, interpolation=cv2.INTER_AREA)) * (cover > 0.9)[..., None]
        cover = (cover > 0.9).astype(np.float32)
        templates: dict[int, tuple[Floats, Floats]] = {}
        for resolution in (FINE, COARSE):
            sums, shares = (reduced(each, resolution) for each in (colours, cover))
            templates[resolution] = sums / np.maximum(shares, 1e-3)[..., None], shares
        return templates

    @cached_property
    def samples(self) -> tuple[Points, Floats]:
        """Points well inside the print, about 500 a piece, and their colours."""
        colours, cover = self.templates[FINE]
        rows, cols = np.nonzero(cover > 0.75)
        pixels = (cols + 1j * rows)[((rows + cols) % 2 == 0) & ((rows % 2 == 0) | (len(self.laid) == 1))]
        if not len(pixels):
            return pixels, np.empty((0, 3), np.float32)
        return (pixels - (len(cover) - 1) / 2 * (1 + 1j)) / FINE, sample(colours, pixels[None])[0]

    @cached_property
    def detail(self) -> float:
        """The print's gradient in its weakest direction, which is what fixes a position."""
        colours, cover = self.templates[COARSE]
        slopes = np.stack([np.gradient(colours, axis=axis)[cover > 0.75].ravel() for axis in (0, 1)])
        return math.sqrt(max(np.linalg.eigvalsh(slopes @ slopes.T)[0], 0) / max((cover > 0.75).sum(), 1))


def reduced(fine: Floats, resolution: int) -> Floats:
    """Resample a picture at `FINE`, and blur it enough to bear small misalignments."""
    size = [round(length * resolution / FINE) for length in fine.shape[1::-1]]
    blur = 1.0 if resolution == FINE else 0.6
    return cv2.GaussianBlur(cv2.resize(fine, size, interpolation=cv2.INTER_AREA), None, blur)


def squared_up(piece: Piece) -> Pose:
    """Return the turn that lays a piece's sides along the axes, as they are in a grid."""
    chords = np.roll(piece.corners, -1) - piece.corners
    return Pose(0j, -cmath.phase((chords * 1j ** np.arange(4)).sum()))


def split_group(group: Sequence[Laid], size: float, across: int = _PATCH_SIZE) -> list[Patch]:
    """Cut joined pieces into patches that are too small for perspective to bend."""
    centres = np.array([pose.apply(piece.corners).mean() for piece, pose in group]).conj() / size
    squares = (as_pairs(centres) - as_pairs(centres).min(axis=0) + 0.5) // across
    members = defaultdict(list)
    for index, square in enumerate(squares.tolist()):
        members[tuple(square)].append(index)
    return [Patch([group[at] for at in each], centres[each].mean(), size) for each in members.values()]
