"""Every side as a curve in a frame of its own, so that two sides can be compared directly."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from jigsaw_core.geometry import Floats, Indices, Points, outward_normals, spread_evenly

SMOOTHING = 1.0  # Gaussian σ, in points of a side


@dataclass(frozen=True)
class Curves:
    """Sides grown to the middle of the cut and measured in piece sizes.

    Each is centred and runs along +x with its piece below it, so its partner is itself reversed and negated.
    """

    points: Points  # (sides, n), evenly spaced
    normals: Points  # (sides, n), outward
    centres: Points  # (sides,) where each frame's origin lies among the pieces
    axes: Points  # (sides,) each frame's unit x among the pieces
    gap: float  # between outlines, in piece sizes; each side was grown by half of it
    size: float  # of a typical piece, in the pieces' units

    def on_pieces(self, sides: Indices, points: Points) -> Points:
        """Take a row of points for each side from its own frame to the pieces'."""
        return points * self.axes[sides, None] + self.centres[sides, None]


def trace_curves(sides: Points, size: float, gap: float, smoothing: float = SMOOTHING) -> Curves:
    """Return the curves of (sides, n) outlines that stand `gap` piece sizes apart when assembled."""
    middles = sides.mean(axis=1)
    points = ((sides - middles[:, None]) / size).astype(np.complex64)
    points = smooth(points, smoothing) if smoothing else points
    normals = outward_normals(points)
    points += normals * (gap / 2)
    # The corners move outwards too, along the side as well as across it.
    points[:, 0] += normals[:, 0] * (0.5j * gap)
    points[:, -1] -= normals[:, -1] * (0.5j * gap)
    points = spread_evenly(points, points.shape[1]).astype(np.complex64)
    offsets = points.mean(axis=1)
    points -= offsets[:, None]
    headings = np.exp(1j * np.angle(points @ np.linspace(-1, 1, points.shape[1], dtype=np.float32)))
    points *= headings.conj()[:, None]
    return Curves(points, outward_normals(points), middles + offsets * size, headings * size, gap, size)


def smooth(curves: Points, sigma: float) -> Points:
    """Blur each row of complex64 points along itself, leaving its ends where they are."""
    reach = int(np.ceil(3 * sigma))
    padded = np.pad(curves, ((0, 0), (reach, reach)), "reflect", reflect_type="odd")
    pairs = padded.view(np.float32).reshape(*padded.shape, 2)
    blurred = cv2.GaussianBlur(pairs, (2 * reach + 1, 1), sigma).view(np.complex64)[..., 0]
    return np.ascontiguousarray(blurred[:, reach:-reach])


def filtered(rows: Floats, kernel: ArrayLike) -> Floats:
    """Correlate the last axis with a kernel."""
    flat = np.ascontiguousarray(rows).reshape(-1, rows.shape[-1])
    return cv2.filter2D(flat, -1, np.reshape(kernel, (1, -1)), borderType=cv2.BORDER_REPLICATE).reshape(
        rows.shape
    )
