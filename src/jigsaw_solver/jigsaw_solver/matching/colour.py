"""The print just inside every side, and how well it continues across a seam."""

from collections.abc import Sequence

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Indices, Points
from jigsaw_core.pieces import Face, Piece
from jigsaw_core.raster import sample
from jigsaw_solver.matching.curves import Curves, filtered, smooth
from jigsaw_solver.matching.fitting import PROBES

TRIAL_DEPTHS = np.arange(0.0125, 0.056, 0.005)  # inside the outline, in piece sizes
TRIAL_PIECES = 60
CLEAN_STEP = 2.0  # the print is clean where it changes with depth at most this much faster than deep inside
DEPTHS = np.array([0, 0.02, 0.075])  # of the near, far and deep strips, beyond the first clean depth
LEAST_DEPTH = 1.0  # in pixels of the face
NORMAL_SMOOTHING = 2.0
MAX_SLANT = 1.5  # probes sideways, from the far strip to the near one
GRAIN = 0.1  # the variance, in Lab units, of a print that has no detail
SKETCH_POINTS = 16
SKETCH_WEIGHTS = np.array([0.15, 1, 1], np.float32)  # lightness depends most on the lighting
LIGHTING = 0.7  # the share of a side's mean lightness that is put down to the lighting
PLAIN_VARIATION = 5.0  # in Lab units
GREY = 128
_BLUR = cv2.getGaussianKernel(5, 1.0)
_SHARPEN = np.eye(11)[5] - cv2.getGaussianKernel(11, 2.0).ravel()

# The planes of the strips: L, a and b near the rim, then the same further in, and deep inside.
NEAR, FAR, DEEP = slice(0, 3), slice(3, 6), slice(6, 9)
NEAR_TINT, FAR_TINT = slice(1, 3), slice(4, 6)


def read_strips(pieces: Sequence[Piece], curves: Curves) -> Floats | None:
    """Return (planes, sides, points) colours, or None for silhouettes and plain pieces."""
    if 2 * sum(piece.face is not None for piece in pieces) <= len(pieces):
        return None
    trial = _read_at(pieces[:TRIAL_PIECES], curves, TRIAL_DEPTHS)
    if _is_plain(trial[-1]):
        return None
    strips = _read_at(pieces, curves, _clean_depth(trial) + DEPTHS)
    return np.ascontiguousarray(strips.transpose(0, 3, 1, 2)).reshape(-1, *curves.points.shape)


def sketch_strips(strips: Floats) -> tuple[Floats, Floats]:
    """Return each side's colours, and its pattern whatever its contrast, as (sides, SKETCH_POINTS, Lab)."""
    planes = np.ascontiguousarray((strips[NEAR] + strips[FAR]).transpose(1, 2, 0))
    colours = cv2.resize(planes, (SKETCH_POINTS, len(planes)), interpolation=cv2.INTER_AREA)
    pattern = colours - colours.mean(axis=1, keepdims=True)
    contrast = np.sqrt(pattern.var(axis=1).sum(axis=1) + 3 * GRAIN)
    return colours * SKETCH_WEIGHTS, pattern / contrast[:, None, None]


def colour_costs(strips: Floats, seams: Indices, matched: Indices) -> list[Floats]:
    """Return each seam's mismatch by the colour cues, in their order."""
    own = strips[:, :, PROBES][:, seams[:, 0]]
    other = strips.reshape(len(strips), -1).take(seams[:, 1:] * strips.shape[2] + matched, axis=1)
    both = np.stack([own, other], axis=1)  # (planes, 2, seams, probes)
    patterns = _centred(both[: FAR.stop])
    near, outwards = patterns[NEAR], patterns[NEAR] - patterns[FAR]
    along = filtered(near + patterns[FAR], [-0.25, 0, 0.25])
    slants = filtered(_dot(along, outwards), _BLUR) / (filtered(_dot(along, along), _BLUR) + 1)
    slants = slants.clip(-MAX_SLANT, MAX_SLANT)
    # Lines in the print are carried on at their slant to the middle of the seam, where they should meet.
    carried = near + (slants - slants[::-1]) / 2 * filtered(near, [-0.5, 0, 0.5])
    tints = (own[NEAR_TINT] - np.roll(other[NEAR_TINT], shift, axis=2) for shift in (-1, 0, 1))
    return [
        _typical(_power(own[FAR_TINT] - other[FAR_TINT])),
        _typical(np.minimum.reduce(list(map(_power, tints)))),
        _typical(_power(own[DEEP] - other[DEEP])),
        _typical(_power(carried[:, 0] - carried[:, 1])),
        _typical(filtered(_power(outwards).sum(axis=0), [0.2] * 5) + 10 * GRAIN),
        _mean(_power(near).sum(axis=0)),
        _unlikeness(patterns[FAR]),
        _unlikeness(patterns[NEAR_TINT]),
        _unlikeness(filtered(carried, _SHARPEN)),
        _unlikeness(np.stack([3 * slants[0], -3 * slants[1]])[None]),
    ]


def _dot(planes: Floats, others: Floats) -> Floats:
    return np.einsum("c...,c...->...", planes, others)


def _power(planes: Floats) -> Floats:
    return _dot(planes, planes)


def _mean(rows: Floats) -> Floats:
    """Average along each seam, as a product, which is several times as fast as `mean` on short rows."""
    return rows @ np.full(rows.shape[-1], 1 / rows.shape[-1], np.float32)


def _centred(planes: Floats) -> Floats:
    return planes - _mean(planes)[..., None]


def _typical(squares: Floats) -> Floats:
    """Return the geometric mean along each seam, which a glint or an edge in the print barely moves."""
    return np.exp(_mean(np.log(squares + np.float32(GRAIN))))


def _unlikeness(both: Floats) -> Floats:
    """Return 0 for two equal signals and about 1 for unrelated or blank ones, whatever their contrast."""
    total = _mean(_power(both)).sum(axis=0)
    return (_mean(_power(both[:, 0] - both[:, 1])) + 3 * GRAIN) / (total + 3 * GRAIN)


def _is_plain(strip: Floats) -> bool:
    """Say whether the sides differ by no more than uneven light would make them, which only misleads."""
    detail = np.sqrt(strip.var(axis=1).sum(axis=1))
    shades = np.linalg.norm(strip.mean(axis=1).std(axis=0) * [1 - LIGHTING, 1, 1])
    return bool(max(np.quantile(detail, 0.8), shades) < PLAIN_VARIATION)


def _clean_depth(trial: Floats) -> float:
    """Return the least depth clear of the rim, which is bevelled, shadowed or blurred into the backdrop."""
    steps = np.linalg.norm(trial[2:] - trial[:-2], axis=-1).mean(axis=(1, 2))
    return float(TRIAL_DEPTHS[np.argmax(steps <= CLEAN_STEP * steps[-1])])


def _read_at(pieces: Sequence[Piece], curves: Curves, depths: Floats) -> Floats:
    """Return the (depths, sides, points, Lab) colours of the first pieces."""
    sides = np.arange(4 * len(pieces))
    inward = -smooth(curves.normals[sides], NORMAL_SMOOTHING)
    rims = curves.on_pieces(sides, curves.points[sides] + inward * max(curves.gap / 2, 0))
    by_piece = (points.reshape(len(pieces), -1) for points in (rims, inward * curves.axes[sides, None]))
    samples = [
        _read_face(piece.face, rim, way, depths) for piece, rim, way in zip(pieces, *by_piece, strict=True)
    ]
    rows = np.stack(samples, axis=1).reshape(-1, rims.shape[1], 3).astype(np.float32) / 255
    lab = cv2.GaussianBlur(cv2.cvtColor(rows, cv2.COLOR_BGR2Lab), (5, 1), 1.0)
    return lab.reshape(len(depths), *rims.shape, 3)


def _read_face(face: Face | None, rim: Points, inward: Points, depths: Floats) -> Floats:
    if face is None:
        return np.full((len(depths), len(rim), 3), GREY, np.uint8)
    depths = depths + max(LEAST_DEPTH * abs(face.step / inward[0]) - depths[0], 0)
    return sample(face.image, face.to_pixels(rim + inward * depths[:, None]))
