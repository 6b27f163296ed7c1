"""Views that look like the same piece, found by shape and colour alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jigsaw_core.geometry import Floats, Indices, Points
from jigsaw_vision.merging.views import View

_HARMONICS = np.array([-7, -6, -5, -4, -3, -2, -1, 2, 3, 4, 5, 6, 7, 8, 9])
_NEAREST = 6
_ALIKE = 0.04  # RMS difference of outlines, in piece radii


@dataclass(frozen=True, eq=False)
class Twins:
    """Pairs of views, each both ways round."""

    first: Indices
    second: Indices
    spin: Points  # turns and scales the first's outline onto the second's
    unlikeness: Floats
    start: Indices  # the point of the second's outline that is the first's first corner


def find_twins(views: Sequence[View], slack: float = 1) -> Twins:
    """Pair the views whose outlines are alike. `slack` multiplies the difference that is allowed."""
    from scipy.spatial import cKDTree  # slow to import, and one photo or a calibrated scan never needs it

    quarters = np.array([view.shape.quarters for view in views])
    spectra = _spectra([view.shape.outline for view in views], quarters)
    keys = (spectra[..., 1:] / spectra[..., :1]).astype(np.complex128).view(np.float64)
    tree = cKDTree(keys.reshape(4 * len(views), -1))
    distances, found = tree.query(keys[:, 0], _NEAREST + 1, distance_upper_bound=slack * _ALIKE)
    first, rank = np.nonzero(np.isfinite(distances) & (found // 4 != np.arange(len(views))[:, None]))
    second, corner = np.divmod(found[first, rank], 4)
    spins = spectra[second, corner, 0] / spectra[first, 0, 0]
    return Twins(first, second, spins, distances[first, rank], quarters[second, corner])


def _spectra(outlines: Sequence[Points], starts: Indices) -> Points:
    """Return (outlines, starts, harmonics): the first harmonic and a few more, counted from each start."""
    harmonics, lengths = np.append(1, _HARMONICS), np.array([[[len(each)]] for each in outlines])
    spectra = np.array([np.fft.fft(each)[None, harmonics] for each in outlines]) / lengths
    return spectra * np.exp(2j * np.pi * harmonics * starts[..., None] / lengths)
