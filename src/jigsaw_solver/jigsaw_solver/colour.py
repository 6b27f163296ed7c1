"""The print just inside every side, and how well it continues across a seam."""

from collections.abc import Sequence

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Points, as_pairs
from jigsaw_core.pieces import Face, Piece
from jigsaw_solver.curves import Curves, smooth
from jigsaw_solver.fitting import PROBES
from jigsaw_solver.loops import Indices

# The rim of a piece is bevelled and blends into the backdrop, so the print is read at two depths inside it.
DEPTHS = np.array([0.02, 0.05])  # in piece sizes
LEAST_DEPTHS = np.array([1.5, 3.0])  # in pixels of the face
NORMAL_SMOOTHING = 2.0
GRAIN = 2.0  # the variance, in Lab units, of a print that has no detail
SKETCH_POINTS = 16
SKETCH_LIGHTING = 0.7  # the share of a side's mean lightness that is put down to the lighting
GREY = 128


def read_strips(pieces: Sequence[Piece], curves: Curves) -> Floats | None:
    """Return (depths × Lab, sides, points) colours, or None for silhouettes."""
    if 2 * sum(piece.face is not None for piece in pieces) <= len(pieces):
        return None
    every = np.arange(len(curves.points))
    inward = -smooth(curves.normals, NORMAL_SMOOTHING)
    rims = curves.on_pieces(every, curves.points + inward * max(curves.gap / 2, 0)).reshape(len(pieces), -1)
    inward = (inward * curves.axes[:, None]).reshape(len(pieces), -1)
    strips = np.stack(
        [
            _sample(piece.face, rim, step, curves.size)
            for piece, rim, step in zip(pieces, rims, inward, strict=True)
        ],
        axis=1,
    )
    lab = cv2.cvtColor(
        strips.reshape(-1, curves.points.shape[1], 3).astype(np.float32) / 255, cv2.COLOR_BGR2Lab
    )
    lab = cv2.GaussianBlur(lab, (5, 1), 1.0).reshape(len(DEPTHS), *curves.points.shape, 3)
    return np.ascontiguousarray(lab.transpose(0, 3, 1, 2)).reshape(-1, *curves.points.shape)


def sketch_strips(strips: Floats) -> Floats:
    """Return (sides, SKETCH_POINTS, 3) colours, few enough to compare every side with every other."""
    near = np.ascontiguousarray(strips[:3].transpose(1, 2, 0))
    sketch = cv2.resize(near, (SKETCH_POINTS, len(near)), interpolation=cv2.INTER_AREA)
    sketch[..., 0] -= SKETCH_LIGHTING * sketch[..., 0].mean(axis=1, keepdims=True)
    return sketch


def colour_costs(strips: Floats, seams: Indices, matched: Indices) -> list[Floats]:
    """Return each seam's mismatch in tint, lightness, level of detail, pattern and gradient."""
    own = (
        strips[:, :, PROBES].take(seams[:, 0], axis=1)
        if len(seams) > strips.shape[1]
        else strips[:, seams[:, 0], PROBES]
    )
    other = strips.reshape(len(strips), -1).take(seams[:, 1:] * strips.shape[2] + matched, axis=1)
    step = own[:3] - other[:3]
    offset = step.mean(axis=2, keepdims=True)
    detail = _power(step - offset)
    contrast = own[:3].var(axis=2).sum(axis=0) + other[:3].var(axis=2).sum(axis=0)
    # A slope that runs on across the seam rises towards one rim and falls towards the other.
    own_slope, other_slope = own[:3] - own[3:], other[:3] - other[3:]
    own_slope -= own_slope.mean(axis=2, keepdims=True)
    other_slope -= other_slope.mean(axis=2, keepdims=True)
    slopes = (_power(own_slope) + _power(other_slope)).mean(axis=1)
    return [
        np.sqrt(_power(step[1:])).mean(axis=1) ** 2,
        offset[0, :, 0] ** 2,
        np.sqrt(detail).mean(axis=1) ** 2,
        (detail.mean(axis=1) + GRAIN) / (contrast + GRAIN),
        np.sqrt(_power(step - offset + 0.5 * (own_slope - other_slope))).mean(axis=1) ** 2,
        (_power(own_slope + other_slope).mean(axis=1) + GRAIN) / (slopes + GRAIN),
    ]


def _power(channels: Floats) -> Floats:
    return np.einsum("cij,cij->ij", channels, channels)


def _sample(face: Face | None, rim: Points, inward: Points, size: float) -> Floats:
    if face is None:
        return np.full((len(DEPTHS), len(rim), 3), GREY, np.uint8)
    depths = np.maximum(DEPTHS, LEAST_DEPTHS * abs(face.step) / size)
    pixels = as_pairs(face.to_pixels(rim + inward * depths[:, None])).astype(np.float32)
    return cv2.remap(face.image, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
