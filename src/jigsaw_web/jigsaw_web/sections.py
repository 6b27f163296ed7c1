"""The parts that a person has built: their open holes, and the order in which pieces go into them."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from jigsaw_core.geometry import Points, apply_homography, as_pairs, contains, resample_closed, signed_area
from jigsaw_core.pieces import Piece, Reject
from jigsaw_core.solution import Solution

_POINTS = 128
_MOST_MISFIT = 0.12  # RMS, as a share of a hole's radius


def open_holes(solution: Solution) -> Iterator[tuple[str, Points, list[int]]]:
    """Yield each hole that no piece surely goes into: its photo, its outline there, and pieces by fit."""
    if not any(section.holes for section in solution.findings.sections):
        return
    pieces = [piece for piece in solution.findings.pieces if piece.id not in solution.goes_at]
    spectra = np.array([_spectrum(_printed_side(piece)) for piece in pieces]).reshape(-1, _POINTS)
    for section in solution.findings.sections:
        taken = np.array([spot.centre for spot in solution.goes_at.values() if spot.photo == section.photo])
        for hole, outline in zip(section.holes, _in_photo(section, section.holes), strict=True):
            if len(taken) and contains(outline, taken).any():
                continue
            # The best correlation over all starting points is the fit by any turn and scale (Procrustes).
            fits = np.abs(np.fft.fft(spectra * _spectrum(hole).conj())).max(axis=1)
            ranked = [at for at in np.argsort(-fits) if 1 - fits[at] ** 2 < _MOST_MISFIT**2]
            yield section.photo, outline, [int(pieces[at].id) for at in ranked]


def _printed_side(piece: Piece) -> Points:
    return piece.outline.conj() if piece.face_down else piece.outline


def _spectrum(outline: Points) -> Points:
    """Return an outline's Fourier descriptor, whatever its place, size and winding."""
    points = resample_closed(outline if signed_area(outline) > 0 else outline[::-1], _POINTS)
    spectrum = np.fft.fft(points - points.mean())
    return spectrum / np.linalg.norm(spectrum)


def _in_photo(section: Reject, curves: Sequence[Points]) -> list[Points]:
    view = cv2.findHomography(as_pairs(section.outline), as_pairs(section.photo_outline))[0]
    return [apply_homography(view, curve) for curve in curves]


def section_order(solution: Solution) -> list[int]:
    """Order the pieces that go into a built section, each the nearest to all that is laid by then."""
    order: list[int] = []
    for photo in dict.fromkeys(spot.photo for spot in solution.goes_at.values()):
        spots = {piece: spot for piece, spot in solution.goes_at.items() if spot.photo == photo}
        ids, centres = list(spots), np.array([spot.centre for spot in spots.values()])
        sections = [each for each in solution.findings.sections if each.photo == photo]
        rims = [curve for each in sections for curve in _in_photo(each, [each.outline, *each.holes])]
        edges = np.concatenate(rims or [centres[:1]])
        distances = np.array([np.abs(edges - centre).min() for centre in centres])
        waiting = np.ones(len(ids), bool)
        while waiting.any():
            nearest = np.where(waiting, distances, np.inf).argmin()
            order.append(ids[nearest])
            waiting[nearest] = False
            corners = np.array(spots[ids[nearest]].corners or [centres[nearest]])
            middles = (corners + np.roll(corners, 1)) / 2
            distances = np.minimum(distances, np.abs(centres[:, None] - middles).min(axis=1))
    return order
