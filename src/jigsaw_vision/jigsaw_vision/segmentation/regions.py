"""From the mask network's maps to single pieces, built sections and clumps, as rough outlines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from jigsaw_core.geometry import Flags, Floats, Points, as_points
from jigsaw_vision.model.networks import Maps
from jigsaw_vision.outlines.curves import from_contour
from jigsaw_vision.segmentation.thresholds import DUST, FRAGMENT, LARGE_PIECE, LARGEST_PIECE, LIKELY, SURE

_CORE_LEVELS = (0.5, 0.7, 0.85, 0.95)  # of `Maps.interior`, at which the watershed seeks its seeds
_LONG_CONTACT = 0.85  # of a side; pieces that merely touch share less
_NEIGHBOURS = 9  # their median size is the usual one at a place
_ZOOM = 3  # outlines are traced on a finer grid than the maps'

Arrangement = Literal["alone", "touching", "joined", "on top", "covered"]


@dataclass(frozen=True, eq=False)
class Region:
    outline: Points
    holes: Sequence[Points]
    side: float  # of the usual piece hereabouts
    arrangement: Arrangement
    certainty: float  # the mean probability of a top face
    ambiguity: float  # the share of it that may as well be backdrop, or that may be missing from it


def whole_faces(maps: Maps) -> tuple[Points, Floats, Floats]:
    """Return the centre, the size and the certainty of each face that lies clear of the border."""
    inner = maps.interior > 0.5
    count, labels, boxes, centres = cv2.connectedComponentsWithStats(np.uint8(inner), connectivity=4)
    left, top, width, height, area = boxes.T
    certainty = np.bincount(labels[inner], maps.face[inner], count) / np.maximum(area, 1)
    inside = (left > 0) & (top > 0) & (left + width < labels.shape[1]) & (top + height < labels.shape[0])
    seen = inside & (certainty > SURE)
    return as_points(centres[seen]), np.sqrt(area[seen]), certainty[seen]


def find_regions(maps: Maps, usual: float, zoom: complex) -> Iterator[Region]:
    """Yield regions in the pixels of a photo that is `zoom.real` times as wide and `zoom.imag` as high.

    `usual` is the pieces' side in the maps' pixels. It is adjusted to their neighbours', for tilted photos.
    """
    centres, sizes, _ = whole_faces(maps)
    alike = np.abs(np.log((sizes / usual) ** 2)) < np.log(2)
    centres, sizes = centres[alike], sizes[alike]
    _, labels, boxes, middles = cv2.connectedComponentsWithStats(np.uint8(maps.face > 0.5))
    ambiguous = cv2.dilate(
        cv2.erode(np.uint8(np.abs(maps.face - 0.5) < SURE - 0.45), None), None, iterations=2
    )
    areas = boxes[:, cv2.CC_STAT_AREA]
    # A tab whose neck the network missed is a small face of its own, just beside the piece.
    detached = cv2.dilate(np.float32(areas * (areas < FRAGMENT * usual**2)).take(labels), None, iterations=5)
    for label in 1 + np.flatnonzero(areas[1:] > DUST * usual**2):
        nearest = np.argsort(np.abs(centres - complex(*middles[label])))[:_NEIGHBOURS]
        side = float(np.sort(sizes[nearest])[_NEIGHBOURS // 2]) if len(nearest) == _NEIGHBOURS else usual
        left, top = np.maximum(boxes[label, :2] - 1, 0)
        window = np.s_[top : top + boxes[label, 3] + 2, left : left + boxes[label, 2] + 2]
        local, mask = maps.within(window), labels[window] == label
        for part, arrangement in _arranged(split_at_contacts(mask, local, side), local, side):
            rims = _rims(np.where(part | (local.face <= 0.5), local.face, 0), side)
            outline, *holes = (_scaled(rim + complex(left, top), zoom) for rim in rims)
            certainty = float(local.face[part].mean())
            ambiguity = float(ambiguous[window][part].mean() + detached[window][part].max() / side**2)
            yield Region(outline, holes, side * zoom.real, arrangement, certainty, ambiguity)


def split_at_contacts(
    mask: Flags, maps: Maps, side: float, levels: Sequence[float] = _CORE_LEVELS
) -> list[Flags]:
    """Split a mask among its cores, heeding ever weaker contacts while a part is too large for a piece."""
    if not levels or np.count_nonzero(mask) < (LARGEST_PIECE if levels[0] > 0.5 else LARGE_PIECE) * side**2:
        return [mask]
    interior = maps.interior
    _, cores, boxes, _ = cv2.connectedComponentsWithStats(
        np.uint8(mask & (interior > levels[0])), connectivity=4
    )
    large = 1 + np.flatnonzero(boxes[1:, cv2.CC_STAT_AREA] > FRAGMENT * side**2)
    parts = [mask]
    if len(large) > 1:
        owners = _flooded((cores * np.isin(cores, large)).astype(np.float32), mask, interior)
        parts = [owners == core for core in large]
    return [each for part in parts for each in split_at_contacts(part, maps, side, levels[1:])]


def _flooded(owners: Floats, mask: Flags, interior: Floats) -> Floats:
    """Flood a mask from its cores, the surest pixels first, so that they meet at the contacts."""
    for level in (*_CORE_LEVELS[::-1], 0.3, -1):
        free = mask & (interior > level) & (owners == 0)
        while (reached := free & ((wider := cv2.dilate(owners, None)) > 0)).any():
            owners[reached] = wider[reached]
            free &= ~reached
    return owners


def _arranged(parts: list[Flags], maps: Maps, side: float) -> Iterator[tuple[Flags, Arrangement]]:
    """Parts with a long contact are one piece that was split in error, a built section, or a pile."""
    groups = _in_long_contact(parts, maps, side)
    apart: Arrangement = "touching" if len(groups) > 1 else "alone"
    built = np.zeros_like(parts[0])
    for group in groups:
        whole = np.logical_or.reduce(group)
        if np.count_nonzero(whole) < LARGEST_PIECE * side**2:
            yield whole, apart
        elif maps.joined[whole].mean() > max(maps.covered[whole].mean(), 0.3):
            built |= whole
        elif len(group) == 1:
            yield whole, apart
        else:  # in a pile, something is underneath
            below = [maps.covered[part].mean() > 0.4 for part in group]
            if any(below):
                yield from (
                    (part, "covered" if flag else "on top") for part, flag in zip(group, below, strict=True)
                )
            elif maps.joined[whole].mean() > maps.covered[whole].mean():
                built |= whole
            else:
                yield whole, "covered"
    if built.any():  # a faint seam leaves no long contact, so sections that touch are one
        count, labels = cv2.connectedComponents(np.uint8(built))
        yield from ((labels == label, "joined") for label in range(1, count))


def _in_long_contact(parts: list[Flags], maps: Maps, side: float) -> list[list[Flags]]:
    if len(parts) == 1:
        return [parts]
    owners = np.zeros(parts[0].shape, np.float32)
    for number, part in enumerate(parts, 1):
        owners[part] = number
    beside = cv2.dilate(owners, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    meeting = (owners > 0) & (beside > owners)
    pairs, lengths = np.unique(
        np.array([owners[meeting], beside[meeting]], np.intp) - 1, axis=1, return_counts=True
    )
    group = np.arange(len(parts))
    joined = np.array([maps.joined[part].mean() for part in parts])
    for first, second in pairs.T[(lengths > _LONG_CONTACT * side) | (joined[pairs].min(axis=0) > LIKELY)]:
        group[group == group[second]] = group[first]
    return [[parts[each] for each in np.flatnonzero(group == label)] for label in np.unique(group)]


def _rims(face: Floats, side: float) -> list[Points]:
    """Return the outline and then the holes of a map's one face, where its probability is one half."""
    left, top, width, height = cv2.boundingRect(np.uint8(face > 0.5))
    own = cv2.copyMakeBorder(face, 1, 1, 1, 1, cv2.BORDER_CONSTANT)[
        top : top + height + 2, left : left + width + 2
    ]
    fine = cv2.resize(own, None, fx=_ZOOM, fy=_ZOOM) > 0.45  # the contour runs just inside the mask
    contours, links = cv2.findContours(np.uint8(fine), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    areas = np.array([cv2.contourArea(contour) for contour in contours])
    outer = areas.argmax()
    holes = np.flatnonzero((links[0, :, 3] == outer) & (areas > (side * _ZOOM) ** 2 / 2))
    corner = complex(left - 1, top - 1)
    return [corner + _scaled(from_contour(contours[each]), (1 + 1j) / _ZOOM) for each in (outer, *holes)]


def _scaled(points: Points, zoom: complex) -> Points:
    return (points.real + 0.5) * zoom.real - 0.5 + 1j * ((points.imag + 0.5) * zoom.imag - 0.5)
