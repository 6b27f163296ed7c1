"""Guesses at how a photo shows the box's picture."""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.optimize import least_squares

from jigsaw_core.geometry import (
    Floats,
    Points,
    apply_homography,
    as_pairs,
    as_points,
    bounds,
    contains,
    signed_area,
)
from jigsaw_core.images import as_grey
from jigsaw_core.pieces import Image
from jigsaw_core.solution import Grid
from jigsaw_vision.box.matching import Plane, affine_matrix, affine_terms
from jigsaw_vision.box.patches import COARSE, DRAWN, FINE, Patch, to_lab

SQUARE = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
_MOST_ACROSS = 110  # piece sizes, in a plane
_FEWEST_PIECES, _MOST_PIECES, _SIZE_STEP = 6, 4000, 1.12
_FEATURE_PIXELS = (750_000, 3_000_000)  # SIFT needs 250 bytes a pixel, and a small puzzle few pixels
_LOWE_RATIO = 0.8
_FOCAL_LENGTH = 0.65  # of a photo's diagonal, as in a phone's main camera

Sighting = tuple[Patch, Points]  # and where the corners of `SQUARE` about its centre are in the photo


@dataclass(frozen=True, eq=False)
class BoxView:
    matrix: Floats  # from the photo's pixels to piece sizes
    region: Points  # the corners of the part of the photo that holds the picture
    is_blind: bool = False  # its scale is one of many that are tried


def whole_photo(photo: Image) -> BoxView:
    return BoxView(np.eye(3), as_points(as_pairs(SQUARE + 0.5 + 0.5j) * photo.shape[1::-1]))


def rectify(photo: Image, guess: BoxView) -> tuple[Plane, Floats]:
    """Return what a view sees, and the homography from the photo to that plane."""
    view, pixels = guess.matrix, np.linspace(guess.region, guess.region.mean(), 10).ravel()
    depths = view[2] @ [pixels.real, pixels.imag, np.ones(len(pixels))]
    seen = apply_homography(view, pixels[depths / np.median(depths) > 0.4])  # short of the horizon
    middle = np.median(as_pairs(seen), axis=0)
    kept = as_pairs(seen).clip(middle - _MOST_ACROSS / 2, middle + _MOST_ACROSS / 2)
    low, high = bounds(as_points(kept))
    # The margin keeps a border piece's template from wrapping round.
    view = affine_matrix(0.5 + 0.5j - low, 1) @ view
    size = np.ceil(as_pairs(high - low) + 1).astype(int) * FINE
    shrink = min(1.0, 1.5 * math.sqrt(size.prod() / signed_area(guess.region)))
    small = (
        cv2.resize(photo, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA) if shrink < 1 else photo
    )
    warp = (
        affine_matrix(-0.5 - 0.5j, FINE) @ view @ affine_matrix((0.5 / shrink - 0.5) * (1 + 1j), 1 / shrink)
    )
    return Plane(
        to_lab(cv2.warpPerspective(small, warp, size.tolist(), borderMode=cv2.BORDER_REPLICATE))
    ), view


def guess_views(photo: Image, patches: Sequence[Patch], grid: Grid | None) -> Iterator[BoxView]:
    """Yield views, the likeliest first: from shared features, then the lid or the photo at each scale."""
    height, width = photo.shape[:2]
    whole = whole_photo(photo)
    frames = [*_lids(photo), whole]
    for shrink in sorted({min(1.0, math.sqrt(pixels / (width * height))) for pixels in _FEATURE_PIXELS}):
        if not (sightings := _sight_by_features(photo, patches, shrink)):
            continue
        centres = np.array([square.mean() for _, square in sightings])
        # Searching only the lid is quicker, but a quadrilateral may also be a part of the picture.
        on_lid = len(sightings) >= len(patches) / 2 and contains(frames[0].region, centres).all()
        yield fit_view(sightings, frames[0] if on_lid else whole)
    most = min(_MOST_PIECES, width * height / COARSE**2)
    counts = [math.prod(grid)] if grid else []
    counts += np.exp(np.arange(math.log(_FEWEST_PIECES), math.log(most), 2 * math.log(_SIZE_STEP))).tolist()
    for tried, count in enumerate(counts):
        for frame in frames:
            scale = math.sqrt(count / signed_area(apply_homography(frame.matrix, frame.region)))
            yield BoxView(
                affine_matrix(0, scale) @ frame.matrix, frame.region, is_blind=tried > 0 or not grid
            )


def fit_view(sightings: Sequence[Sighting], guess: BoxView) -> BoxView:
    """Return the view in which the patches are most nearly unit size, unsheared and square to the axes.

    The first sighting must be the most trusted. Where they tell little, the view is from straight above.
    """
    squares = np.array([square for _, square in sightings])
    on_grid = np.array([patch.on_grid for patch, _ in sightings])
    middle, reach = squares.mean(), abs(guess.region[2] - guess.region[0])
    spin = squares[0] @ SQUARE.conj() / 2

    def view_of(numbers: Floats) -> Floats:
        scale, skew, tilt = as_points(numbers.reshape(3, 2))
        perspective = np.array([[1, 0, 0], [0, 1, 0], [tilt.real / reach, tilt.imag / reach, 1]])
        return (
            affine_matrix(0, cmath.exp(scale), cmath.exp(scale) * skew)
            @ perspective
            @ affine_matrix(-middle, 1)
        )

    def misfits(numbers: Floats) -> Floats:
        seen = apply_homography(view_of(numbers), squares)
        spins, skews = seen @ SQUARE.conj() / 2, seen @ SQUARE / 2
        shears = as_pairs(skews / np.abs(spins)).ravel()
        angles = np.append(np.angle(spins[on_grid] ** 4) / 4, numbers[1] / 20)
        return np.concatenate([np.log(np.abs(spins)) / 0.05, shears / 0.03, angles / 0.06, numbers[2:] / 0.3])

    start = [-math.log(abs(spin)), -cmath.phase(spin**4) / 4 * on_grid[0], 0, 0, 0, 0]
    return replace(guess, matrix=view_of(least_squares(misfits, start, loss="cauchy", f_scale=2).x))


def _sight_by_features(photo: Image, patches: Sequence[Patch], shrink: float) -> list[Sighting]:
    """Match SIFT features, which need no scale or angle. The best supported patches come first."""
    sift = cv2.SIFT_create(contrastThreshold=0.02)
    small = cv2.resize(as_grey(photo), None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    keys, descriptors = sift.detectAndCompute(small, None)
    supported = []
    for patch in patches if len(keys) > 1 else ():
        image, mask = patch.drawn()
        grey = as_grey(image)
        own_keys, own = sift.detectAndCompute(
            np.where(grey > 0, grey, np.uint8(cv2.mean(grey, mask)[0])), mask
        )
        nearest = cv2.BFMatcher().knnMatch(own, descriptors, 2) if own_keys else []
        pairs = {
            keys[best.trainIdx].pt: own_keys[best.queryIdx].pt
            for best, second in nearest
            if best.distance < _LOWE_RATIO * second.distance
        }
        if len(pairs) < 3:
            continue
        there, here = np.array(list(pairs)) / shrink, (np.array(list(pairs.values())) - len(mask) / 2) / DRAWN
        motion, agree = cv2.estimateAffinePartial2D(there, here, ransacReprojThreshold=0.1)
        agree = agree.ravel() > 0
        if motion is None or agree.sum() < 3 or np.ptp(here[agree], axis=0).max() < 0.25:
            continue
        terms = np.vstack([affine_terms(as_points(here[agree])), [0, 0, 0.2]])  # the last row damps the skew
        square = affine_terms(SQUARE) @ np.linalg.lstsq(terms, np.append(as_points(there[agree]), 0), None)[0]
        if abs(square[1] - square[0]) > COARSE:
            supported.append((agree.sum(), (patch, square)))
    supported.sort(key=lambda each: -each[0])
    return [sighting for count, sighting in supported if 4 * count > supported[0][0]]


def _lids(photo: Image) -> list[BoxView]:
    """Return the view from straight above of the largest quadrilateral, if there is one."""
    height, width = photo.shape[:2]
    shrink = 640 / max(width, height)
    small = cv2.GaussianBlur(
        cv2.resize(photo, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA), None, 1
    )
    quads = []
    for threshold in (30, 60, 120):
        edges = cv2.morphologyEx(
            cv2.Canny(small, threshold / 2, threshold), cv2.MORPH_CLOSE, np.ones((5, 5), "u1")
        )
        for hull in map(cv2.convexHull, cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]):
            quad = cv2.approxPolyDP(hull, 0.02 * cv2.arcLength(hull, True), True)
            if len(quad) == 4 and 0.1 < cv2.contourArea(quad) / edges.size < 0.9:
                quads.append(as_points(quad[:, 0]) / shrink)
    if not quads:
        return []
    quad = max(quads, key=signed_area)
    quad = np.roll(quad, -(quad.real + quad.imag).argmin())
    to_photo = cv2.getPerspectiveTransform(*(as_pairs(each).astype(np.float32) for each in (SQUARE, quad)))
    # With the camera taken out, the homography's first columns are the lid's edges in space.
    camera = affine_matrix(complex(width, height) / 2, _FOCAL_LENGTH * math.hypot(width, height))
    across, down = np.linalg.norm(np.linalg.solve(camera, to_photo)[:, :2], axis=0)
    return [BoxView(np.diag([across, down, 1]) @ np.linalg.inv(to_photo), quad)]
