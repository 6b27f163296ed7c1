"""The print just inside every side, and how well it continues across a seam."""

from collections.abc import Sequence

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Indices, Points
from jigsaw_core.pieces import Face, Piece
from jigsaw_core.raster import sample
from jigsaw_solver.matching.curves import Curves, smooth
from jigsaw_solver.matching.fitting import PROBES

TRIAL_DEPTHS = np.arange(0.0125, 0.056, 0.005)  # inside the outline, in piece sizes
TRIAL_PIECES = 60
CLEAN_STEP = 2.0  # the print is clean where it changes with depth at most this much faster than deep inside
DEEPER = 0.02  # from the near strip to the far one
LEAST_DEPTH = 1.0  # in pixels of the face
NORMAL_SMOOTHING = 2.0
EXTENSION = 0.75  # how far towards the seam a slope is carried on, in distances between the strips
GRAIN = 0.1  # the variance, in Lab units, of a print that has no detail
SKETCH_POINTS = 24
LIGHTING = 0.7  # the share of a side's mean lightness that is put down to the lighting
PLAIN_VARIATION = 5.0  # in Lab units
GREY = 128

# The planes of the strips: L, a and b near the rim, then the same further in.
NEAR, FAR, LIGHT, NEAR_TINT, FAR_TINT = slice(0, 3), slice(3, 6), slice(0, 1), slice(1, 3), slice(4, 6)


def read_strips(pieces: Sequence[Piece], curves: Curves) -> Floats | None:
    """Return (planes, sides, points) colours, or None for silhouettes and plain pieces."""
    if 2 * sum(piece.face is not None for piece in pieces) <= len(pieces):
        return None
    trial = _read_at(pieces[:TRIAL_PIECES], curves, TRIAL_DEPTHS)
    if _is_plain(trial[-1]):
        return None
    depth = _clean_depth(trial)
    strips = _read_at(pieces, curves, np.array([depth, depth + DEEPER]))
    return np.ascontiguousarray(strips.transpose(0, 3, 1, 2)).reshape(-1, *curves.points.shape)


def sketch_strips(strips: Floats) -> tuple[Floats, Floats]:
    """Return each side's colours, and its pattern of light and dark, as (sides, SKETCH_POINTS, channels)."""
    planes = np.concatenate([strips[LIGHT], strips[FAR_TINT]]).transpose(1, 2, 0)
    colours = cv2.resize(
        np.ascontiguousarray(planes), (SKETCH_POINTS, len(planes)), interpolation=cv2.INTER_AREA
    )
    mean = colours[..., :1].mean(axis=1, keepdims=True)
    pattern = colours[..., :1] - mean
    colours[..., :1] -= LIGHTING * mean
    return colours, pattern / np.sqrt(pattern.var(axis=1, keepdims=True) + GRAIN)


def colour_costs(strips: Floats, seams: Indices, matched: Indices) -> list[Floats]:
    """Return each seam's mismatch by the colour cues, in their order."""
    own = strips.take(seams[:, 0], axis=1)[:, :, PROBES]
    other = strips.reshape(len(strips), -1).take(seams[:, 1:] * strips.shape[2] + matched, axis=1)
    step = own - other
    lighting = step[NEAR].mean(axis=2, keepdims=True)
    own_slope, other_slope = _centred(own[NEAR] - own[FAR]), _centred(other[NEAR] - other[FAR])
    # Each print is carried on to the middle of the seam, where the two should then agree.
    extended = step[NEAR] + EXTENSION * (own_slope - other_slope)
    busyness = cv2.blur(_power(own_slope) + _power(other_slope), (5, 1)) + 10 * GRAIN
    return [
        _typical(_power(step[FAR_TINT])),
        _typical(_power(step[NEAR_TINT])),
        _broad(extended[LIGHT]),
        _broad(step[FAR_TINT]),
        _typical(_power(extended[LIGHT])),
        _typical(_power(extended - lighting) / busyness),
        _typical(busyness),
        _unlikeness(_centred(own[NEAR]), _centred(other[NEAR])),
        _unlikeness(*(strip[LIGHT, :, 2:] - strip[LIGHT, :, :-2] for strip in (own, other))),
    ]


def _power(planes: Floats) -> Floats:
    return np.einsum("cij,cij->ij", planes, planes)


def _centred(planes: Floats) -> Floats:
    return planes - planes.mean(axis=2, keepdims=True)


def _typical(squares: Floats) -> Floats:
    """Return the geometric mean along each seam, which a glint or an edge in the print barely moves."""
    return np.exp(np.log(squares + np.float32(GRAIN)).mean(axis=1))


def _broad(steps: Floats) -> Floats:
    """Return the mismatch of a seam's thirds, averaged first so that even a clear sky's shading shows."""
    thirds = np.stack([part.mean(axis=2) for part in np.array_split(steps, 3, axis=2)], axis=2)
    return _power(thirds).mean(axis=1)


def _unlikeness(own: Floats, other: Floats) -> Floats:
    """Return 0 for equal signals and about 1 for unrelated or blank ones, whatever their contrast."""
    total = (_power(own) + _power(other)).mean(axis=1)
    return (_power(own - other).mean(axis=1) + 3 * GRAIN) / (total + 3 * GRAIN)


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
