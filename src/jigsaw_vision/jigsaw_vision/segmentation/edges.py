"""Moving rough outlines onto the pieces' true edges, to a fraction of a pixel."""

import cv2
import numpy as np

from jigsaw_core.geometry import Floats, Points
from jigsaw_vision.outlines.curves import smooth, tidy
from jigsaw_vision.pyramid import Pyramid
from jigsaw_vision.segmentation.backdrop import Backdrop, brightness, magnitude
from jigsaw_vision.segmentation.fringe import fringe_odds
from jigsaw_vision.segmentation.strips import Strips, best_paths, on_path, peaks_near

# Counts of samples along a strip.
_SILHOUETTE_REACH = 6
_OUTSIDE, _SEEK_INSIDE, _FACE_INSIDE = 12, 20, 28
_CLEAR_OF_EDGE = 10
_WIDEST_WALL = 12
_FAR_MOVED = 3  # if a tenth of the points did, the shadows may be wider than a strip

_BLUR_PIXELS, _EDGE_PIXELS = 0.6, 2.5
_GUIDE_SMOOTHING = 2.5  # points, so that neighbouring strips seldom cross
_FAINT_SLOPE = 3.0  # grey levels a pixel

# A path gains about 1 at each point on a clear edge.
_SEEK_STIFFNESS, _FACE_STIFFNESS = 0.05, 0.12
_SHADOW_WEIGHT = 0.35  # of a slope that only darkens the backdrop
_LEFT_OUT = 0.15  # cost of each sample of a piece's colour outside the path
_SURELY_FOREIGN = 1.5
_FRINGE_GAIN = 0.14  # for each sample of shadow or wall outside it
_HOLD = 0.15  # cost of each sample that a path strays, where pieces touch
_SNAP = 0.1  # cost of moving a pixel from there to a steeper slope

# The doubt in a breadth of outline, as fitted to photos of known pieces. A clear edge counts in favour.
_CLEAR_DOUBT, _FAINT_DOUBT, _NO_EDGE_DOUBT, _SPILL_DOUBT = -7.0, 6.5, 6.0, 3.3


def trace_silhouettes(pyramid: Pyramid, outlines: Points, size: float, bright: bool) -> Points:
    """Put the edge where it leaves as much white outside as black inside."""
    reach = _SILHOUETTE_REACH
    strips = Strips.across(outlines, size, reach, reach)
    cover = strips.read(pyramid) / 255
    cover = cover if bright else 1 - cover
    # A neighbour, or the far side of a sharp corner, must not count.
    cover[..., :reach] = np.minimum.accumulate(cover[..., reach - 1 :: -1], axis=-1)[..., ::-1]
    cover[..., reach:] = np.maximum.accumulate(cover[..., reach:], axis=-1)
    return strips.moved_to(2 * reach + 0.5 - cover.sum(axis=-1))


def seek_edges(pyramid: Pyramid, backdrop: Backdrop, outlines: Points, size: float) -> tuple[Points, Floats]:
    """Move each point to the clearest edge with little but backdrop outside. Add the doubt at each."""
    strips = Strips.across(smooth(outlines, _GUIDE_SMOOTHING), size, _OUTSIDE, _SEEK_INSIDE)
    pixels, behind, change = _read(pyramid, backdrop, strips)
    slopes, foreign = magnitude(change), backdrop.contrast(pixels, behind).foreign
    edge_width = np.ones((1, round(_EDGE_PIXELS * strips.per_pixel) + 1), np.uint8)
    ahead = cv2.dilate(foreign, edge_width, anchor=(0, 0))
    weights = np.where(brightness(change) > 0, 1, ahead.clip(_SHADOW_WEIGHT, 1))
    left_out = np.maximum(2 * foreign / np.maximum(ahead, _SURELY_FOREIGN) - 1, 0)
    gains = _gains(slopes * weights) + _for_leaving_out(-_LEFT_OUT * left_out, foreign)
    path = best_paths(gains, len(outlines), _SEEK_STIFFNESS)
    spill = on_path(foreign, path - max(_CLEAR_OF_EDGE, round(4 * strips.per_pixel))).clip(0, 1)
    slope = on_path(slopes, path)
    doubts = (
        _CLEAR_DOUBT
        + _FAINT_DOUBT / (1 + slope / 4)
        + _NO_EDGE_DOUBT / (1 + slope**2)
        + _SPILL_DOUBT * spill**2
    )
    return strips.points_at(peaks_near(slopes, path)), doubts.reshape(outlines.shape)


def trace_faces(pyramid: Pyramid, backdrop: Backdrop, outlines: Points, size: float) -> Points:
    """Move outlines inside the shadows and side walls, onto the edge of the top face."""
    for wall_end in (_OUTSIDE + _WIDEST_WALL, _OUTSIDE):
        guides = smooth(np.array([tidy(outline) for outline in outlines]), _GUIDE_SMOOTHING)
        strips = Strips.across(guides, size, _OUTSIDE, _FACE_INSIDE)
        pixels, behind, change = _read(pyramid, backdrop, strips)
        slopes = magnitude(change)
        gains, foreign = _gains(slopes), backdrop.contrast(pixels, behind).foreign
        fringe = fringe_odds(pixels, behind, foreign, strips.normals, wall_end)
        path = best_paths(
            gains + _for_leaving_out(_FRINGE_GAIN * fringe, foreign), len(outlines), _FACE_STIFFNESS
        )
        away = (np.arange(gains.shape[1]) - path[:, None]).astype(np.float32) / strips.per_pixel
        path = best_paths(gains - _SNAP * away**2, len(outlines), _FACE_STIFFNESS)
        outlines = strips.moved_to(peaks_near(slopes, path))
        if np.percentile(path, 90) < _OUTSIDE + _FAR_MOVED:
            break
    return np.array([tidy(outline) for outline in outlines])


def _read(pyramid: Pyramid, backdrop: Backdrop, strips: Strips) -> tuple[Floats, Floats, Floats]:
    """Return the pixels, the backdrop's colour and the change a pixel inwards, as (strips, samples, 3)."""
    pixels = cv2.GaussianBlur(strips.read(pyramid), (0, 0), _BLUR_PIXELS * strips.per_pixel, sigmaY=1)
    behind = np.repeat(backdrop.at(strips.outlines).reshape(-1, 1, 3), pixels.shape[1], axis=1)
    return pixels, behind, cv2.Sobel(pixels, cv2.CV_32F, 1, 0, ksize=1, scale=strips.per_pixel / 2)


def _for_leaving_out(gains: Floats, foreign: Floats) -> Floats:
    """Sum the gains of the samples outside each place on a strip, which may start on a neighbouring piece.

    The neighbour's samples are out of bounds. Where no backdrop shows between the two, the outline holds.
    """
    bare = foreign[:, : _OUTSIDE + _CLEAR_OF_EDGE] < _SURELY_FOREIGN
    places = np.arange(gains.shape[1], dtype=np.float32)
    beyond = places < bare.argmax(axis=1)[:, None]
    sums = np.where(beyond & (places < _OUTSIDE - 2), _HOLD, gains).cumsum(axis=1)
    sums[~bare.any(axis=1)] = -_HOLD * np.abs(places - _OUTSIDE)
    return sums


def _gains(slopes: Floats) -> Floats:
    """A faint edge must be able to hold a path against a strong one in the print beside it."""
    return np.log(1 + slopes / _FAINT_SLOPE) / 2
