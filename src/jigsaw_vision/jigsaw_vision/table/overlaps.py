"""Where neighbouring photos of a scan disagree about the same pieces, which measures the gantry."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from jigsaw_core.area import Area
from jigsaw_core.geometry import Points, as_pairs

SAME_PLACE = 1.0  # mm
SAME_AREA = 0.015  # share
WHOLE = 1.0  # mm from the edge of a photo


def disagreements(
    photos: Sequence[tuple[complex, Sequence[Points]]], field: Area
) -> Iterator[tuple[complex, complex, complex]]:
    """Given each photo's gantry position and outlines, yield two positions and the first's excess."""
    seen = [
        (number, *_centre_and_area(outline))
        for number, (gantry, outlines) in enumerate(photos)
        for outline in outlines
        if field.grown(-WHOLE).encloses(outline - gantry).all()
    ]
    apart = defaultdict(list)
    for pair in sorted(KDTree(as_pairs([centre for _, centre, _ in seen])).query_pairs(SAME_PLACE)):
        (first, here, area), (second, there, other_area) = (seen[index] for index in pair)
        if first != second and abs(area - other_area) < SAME_AREA * area:
            apart[first, second].append(here - there)
    for (first, second), shifts in apart.items():
        yield photos[first][0], photos[second][0], complex(*np.median(as_pairs(shifts), axis=0))


def _centre_and_area(outline: Points) -> tuple[complex, float]:
    moments = cv2.moments(as_pairs(outline - outline[0]).astype(np.float32))
    return outline[0] + complex(moments["m10"], moments["m01"]) / max(moments["m00"], 1e-9), moments["m00"]
