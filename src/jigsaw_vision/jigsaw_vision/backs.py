"""Taking each piece's shape from a scan of its back, which has no print to hide its edge."""

from dataclasses import replace

import numpy as np

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Points, fit_pose
from jigsaw_vision.outlines.corners import find_corners
from jigsaw_vision.outlines.curves import inward_normals, respace
from jigsaw_vision.segmentation.shapes import Shape
from jigsaw_vision.survey import Survey

# Lengths are fractions of a piece's breadth.
_REACH = 1.5  # how far a piece may move as it is turned over
_MISFIT = 0.018  # the median distance between a front's outline and its own back's
_DISTANCE_COST = 0.01  # misfit that is worth one breadth of movement
_RING, _STARTS, _STEPS = 128, 4, 4


def with_back(front: Survey, back: Survey) -> Survey:
    """Return a front's survey with the outlines of the backs that lie in the same places."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    faces = [
        shape
        for shape in (*front.pieces, *front.others)
        if shape in front.cuttings and shape.kind != "section"
    ]
    zoom = abs(front.extent) / abs(back.extent)
    costs, fits = np.full((len(faces), len(back.pieces)), 1.0), {}
    for row, face in enumerate(faces):
        for col, shape in enumerate(back.pieces):
            moved = abs(face.outline.mean() - zoom * shape.outline.mean()) / face.side
            if moved < _REACH:
                fits[row, col], misfit = _laid_on(zoom * shape.outline[::-1].conj(), face.outline)
                if misfit < _MISFIT * face.side:
                    costs[row, col] = misfit / face.side + _DISTANCE_COST * moved
    pairs = [pair for pair in zip(*linear_sum_assignment(costs), strict=True) if costs[pair] < 1]
    if 2 * len(pairs) < len(front.pieces):
        raise InputError(f"{back.name} does not show the pieces of {front.name} turned over in place")
    better = {faces[row]: Shape(fits[row, col], "piece", find_corners(fits[row, col])) for row, col in pairs}
    pieces = [better.get(shape, shape) for shape in faces if shape in better or shape.kind == "piece"]
    return replace(
        front,
        pieces=pieces,
        others=[shape for shape in front.others if shape not in better],
        cuttings={better.get(shape, shape): cutting for shape, cutting in front.cuttings.items()},
    )


def _laid_on(outline: Points, target: Points) -> tuple[Points, float]:
    """Return an outline moved rigidly onto another, by iterated closest points, and their median distance."""
    ring, goal, dense = respace(outline, _RING), respace(target, _RING), respace(target, 2 * _RING)
    normals = inward_normals(dense)
    match = np.abs(np.fft.ifft(np.fft.fft(ring - ring.mean()).conj() * np.fft.fft(goal - goal.mean())))
    peaks = np.flatnonzero((match >= np.roll(match, 1)) & (match >= np.roll(match, -1)))
    fits = []
    for start in peaks[np.argsort(-match[peaks])[:_STARTS]]:
        pose = fit_pose(ring, np.roll(goal, -start))
        for _ in range(_STEPS):
            points = pose.apply(ring)
            nearest = np.abs(points[:, None] - dense).argmin(axis=1)
            apart = ((dense[nearest] - points) * normals[nearest].conj()).real
            close = np.abs(apart) <= np.percentile(np.abs(apart), 80)
            pose = fit_pose(ring[close], (points + 1.5 * apart * normals[nearest])[close])
        fits.append((pose.apply(outline), apart))
    # A back is a little larger all round, which says nothing of which way a nearly symmetric piece lies.
    laid, apart = min(fits, key=lambda fit: np.abs(fit[1] - np.median(fit[1])).mean())
    return laid, float(np.median(np.abs(apart)))
