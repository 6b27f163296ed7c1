"""Piece outlines as the few points that rviz needs."""

from functools import cached_property

import cv2
import numpy as np
from geometry_msgs.msg import Point
from scipy.spatial import Delaunay

from jigsaw_core.geometry import Floats, Points, as_pairs, as_points, contains
from jigsaw_core.ros.messages import to_point

TOLERANCE = 0.003  # of an outline's length; it leaves about 35 vertices


class MarkerOutline:
    """Its points are worked out when first drawn, so a job that nobody watches pays nothing for them."""

    def __init__(self, outline: Points) -> None:
        self._outline = outline

    @cached_property
    def lines(self) -> list[Point]:
        vertices = _as_messages(self._polygon())
        return [end for index in range(len(vertices)) for end in (vertices[index - 1], vertices[index])]

    @cached_property
    def triangles(self) -> list[Point]:
        polygon = self._polygon()
        vertices = _as_messages(polygon)
        triangles = Delaunay(polygon).simplices
        inside = contains(as_points(polygon), as_points(polygon[triangles].mean(axis=1)))
        return [vertices[index] for index in triangles[inside].ravel()]

    def _polygon(self) -> Floats:
        pairs = as_pairs(self._outline).astype(np.float32)
        return cv2.approxPolyDP(pairs, TOLERANCE * cv2.arcLength(pairs, True), True)[:, 0]


def _as_messages(polygon: Floats) -> list[Point]:
    return [to_point(vertex) for vertex in as_points(polygon).tolist()]
