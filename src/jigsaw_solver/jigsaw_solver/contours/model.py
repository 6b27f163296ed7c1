"""Outlines as evenly spaced points, and the evidence that a point of one lies against another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from jigsaw_core.geometry import Flags, Floats, Indices, Points, resample_closed, signed_area
from jigsaw_core.pieces import Face
from jigsaw_core.raster import sample

SPACING = 1 / 48  # between points. Lengths are in piece sizes, the root of a typical piece's area.
PROBE_STRIDE = 3  # one point in this many is tested
REACH = 0.08  # outlines further apart say nothing of each other

_CHANCE_MISFIT = 12.0  # between outlines that follow each other by chance, in true misfits
_LEAST_CURVATURE = 0.7  # lines and gentle arcs fit each other anywhere, so only turning beyond this counts
_SPREAD = 0.2  # the length over which a turn makes the outline telling
_CORNER_CURVATURE = 4.0
_JUNCTION, _JUNCTION_SIZE = 5.0, 0.05  # the evidence of a radian of corner beside another, and how near
_MOST_MISFIT = 0.015
_SLIVER = -6.0  # the evidence of a unit length of gap that is too narrow for any piece
_OVERLAP = -60.0  # and of a unit length that lies REACH inside another piece
_STRAIGHT_BEND, _STRAIGHT_SAMPLES = 0.003, 6 * np.arange(-2, 3)
_COLOUR_DEPTH = 0.04
_COLOUR_NOISE, _MEDIAN_STEP = 1.5, 1.7  # in Lab units, and in units of the scale
_COLOUR_SHARE = 0.5  # of the shape's weight

Shape = tuple[Sequence[Points], Face | None]  # a clockwise outline and any anticlockwise holes, and the print


@dataclass(frozen=True)
class Contours:
    """The points of all outlines, each about its own piece's centre and grown to the middle of the cut."""

    points: Points
    normals: Points  # outward
    owners: Indices
    starts: Indices  # the first point of each point's own loop
    lengths: Indices  # and how many that has
    information: Floats  # the turning, in radians, that a probe here stands for
    sharpness: Floats  # the same, of a convex corner
    colours: Floats  # (points, Lab), or NaN
    centres: Points  # by piece, in the pieces' units
    size: float
    gap: float = 0.0
    misfit: float = 0.012  # the scale of true seams' errors
    colour_misfit: float = 7.0  # and of their steps in colour
    straight_contact: float = 0.0  # the evidence of a unit length that is straight on both pieces

    @property
    def tolerance(self) -> float:
        """How far apart two outlines may be, and touch."""
        return min(0.015 + 3 * self.misfit, 0.6 * REACH)

    def loosened(self, factor: float) -> "Contours":
        return replace(self, misfit=min(factor * self.misfit, max(self.misfit, _MOST_MISFIT)))

    def ahead(self, points: Indices, steps: Indices) -> Indices:
        return self.starts[points] + np.mod(points - self.starts[points] + steps, self.lengths[points])

    @cached_property
    def _chance_colour(self) -> float:
        points = np.arange(len(self.points))
        return max(self.colour_scale(points, np.roll(points, len(points) // 2)), self.colour_misfit)

    @cached_property
    def _is_straight(self) -> Flags:
        """By point: it lies in a long straight stretch, which is likelier the border than a seam."""
        along = self.ahead(np.arange(len(self.points))[:, None], _STRAIGHT_SAMPLES)
        heights = ((self.points[along] - self.points[:, None]) * self.normals[along[:, 2:3]].conj()).real
        return np.abs(np.diff(heights, 2)).max(axis=1) < _STRAIGHT_BEND

    def colour_scale(self, own: Indices, other: Indices) -> float:
        """Return the scale of the steps in colour between pairs of points."""
        return float(np.median(np.nan_to_num(self._colour_steps(own, other)))) / _MEDIAN_STEP + _COLOUR_NOISE

    def _colour_steps(self, own: Indices, other: Indices) -> Floats:
        return np.linalg.norm(self.colours[own] - self.colours[other], axis=-1)

    def support(
        self, own: Indices, other: Indices, depths: Floats, facing: Flags, distances: Floats
    ) -> Floats:
        """Return the evidence of probes that lie `depths` inside the outline at the nearest other points."""
        fit = _log_student(depths, self.misfit, 1) - _log_student(0 * depths, _CHANCE_MISFIT * self.misfit, 1)
        steps, true, chance = self._colour_steps(own, other), self.colour_misfit, self._chance_colour
        colour = np.nan_to_num(_log_student(steps, true, 3) - _log_student(steps, chance, 3)).clip(-4, 4)
        information = np.minimum(self.information[own], self.information[other])
        fit = information * (fit.clip(-2) + _COLOUR_SHARE * colour)
        beyond = (np.abs(depths) - self.tolerance).clip(0) / (REACH - self.tolerance)
        misfit = np.where(depths > 0, _OVERLAP * beyond, _SLIVER * facing * (beyond > 0))
        misfit += self.straight_contact * (facing & self._is_straight[own] & self._is_straight[other])
        # Cuts meet at junctions, so a corner is seldom beside another by chance.
        nearness = np.exp(-((distances / _JUNCTION_SIZE) ** 2))
        junction = np.minimum(self.sharpness[own], self.sharpness[other]) * nearness
        return _JUNCTION * junction + fit * (facing & (beyond == 0)) + misfit * PROBE_STRIDE * SPACING


def trace_contours(shapes: Sequence[Shape], piece_count: int, zoom: float = 1.0) -> Contours:
    """The first shapes are single pieces, which give the unit of length. `zoom` enlarges the others."""
    size = float(np.sqrt(np.median([abs(signed_area(loops[0])) for loops, _ in shapes[:piece_count]])))
    centres, rows, start = np.array([loops[0].mean() for loops, _ in shapes]), [], 0
    for owner, (loops, face) in enumerate(shapes):
        unit = size if owner < piece_count else size / zoom
        for loop in loops:
            perimeter = np.abs(loop - np.roll(loop, 1)).sum() / unit
            count = PROBE_STRIDE * max(round(perimeter / SPACING / PROBE_STRIDE), 4)
            points = gaussian_filter1d(resample_closed(loop, 2 * count), 1.0, mode="wrap")[::2]
            normals = np.exp(1j * np.angle(1j * (np.roll(points, -1) - np.roll(points, 1))))
            turning = np.angle(np.roll(normals, -1) / np.roll(normals, 1)) / 2
            turning = gaussian_filter1d(turning, 2.0, mode="wrap")
            information = (np.abs(turning) - _LEAST_CURVATURE * SPACING).clip(0) * PROBE_STRIDE
            information = gaussian_filter1d(information, _SPREAD / SPACING, mode="wrap")
            sharpness = (-turning - _CORNER_CURVATURE * SPACING).clip(0) * PROBE_STRIDE
            colours = _read_colours(face, points - _COLOUR_DEPTH * unit * normals)
            numbers = np.full((3, count), [[owner], [start], [count]])
            points = (points - centres[owner]) / unit
            rows.append((points, normals, *numbers, information, sharpness, colours))
            start += count
    points, normals, owners, starts, lengths, information, sharpness, colours = map(
        np.concatenate, zip(*rows, strict=True)
    )
    return Contours(points, normals, owners, starts, lengths, information, sharpness, colours, centres, size)


def _read_colours(face: Face | None, points: Points) -> Floats:
    if face is None:
        return np.full((len(points), 3), np.nan, np.float32)
    colours = sample(face.image, face.to_pixels(points[None])).astype(np.float32) / 255
    return gaussian_filter1d(cv2.cvtColor(colours, cv2.COLOR_BGR2Lab)[0], 1.5, axis=0, mode="wrap")


def _log_student(errors: Floats, scale: float, dimensions: int) -> Floats:
    """Return the log density, but for a constant, of Student's distribution with 3 degrees of freedom."""
    return -dimensions * np.log(scale) - (3 + dimensions) / 2 * np.log1p((errors / scale) ** 2 / 3)
