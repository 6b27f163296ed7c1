"""Taking touching pieces off a clump one at a time, by cutting the necks between facing notches."""

from dataclasses import dataclass, field, replace

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices, Points
from jigsaw_vision.outlines.curves import peaks, perimeter, respace, shifted, smooth, turning
from jigsaw_vision.segmentation.regions import Region

# Lengths are fractions of a piece's breadth, and angles radians.
_SPACING = 0.012
_NOTCH_ARM = 4  # points
_NOTCH_TURN = 0.7
_CUSP_TURN = 2.2  # where a tab meets a neighbour
_BLUNT_NOTCH = 0.15  # added to a neck's width for each radian less
_ROUND_NOTCH = 0.68  # a notch that makes less of its turn in half the arm may be a socket's curve
_FACING = 0.2  # least cosine between a neck and the way that each of its notches bites
_NARROW = 0.33  # only a neck this narrow may lie between round notches
_WIDEST = 1.0
_WIDEST_BRIDGE = 0.6  # to a pocket of backdrop that the clump surrounds
_CORNER_WEIGHT = 0.05  # of a part's corner cost, against its neck's width
_LEAST_LOBE = 2.2  # a cut must leave this much outline on both sides, or it would only take off a tab
_LEAST_CLUMP = 1.1
_PIECE_BREADTHS = (0.7, 1.4)
_SURELY_ONE, _REGULAR_COST = 1.2, 5.0
_PINCH = 0.25  # a cusp this near the far rim is a neck, even with no notch there
_MAX_NOTCHES = 600

Neck = tuple[int, int]


@dataclass(frozen=True)
class Split:
    parts: list[Region] = field(default_factory=list)  # the pieces, and last whatever is left
    alternatives: list[Region] = field(default_factory=list)  # the pieces that other cuts would give


def split_clump(clump: Region, size: float) -> Split:
    """Cut off every part that is a piece about `size` photo pixels broad."""
    if clump.breadth < _LEAST_CLUMP * size:
        return Split()
    rims = _Rims(clump, size)
    pieces: list[Region] = []
    while not (pieces and rims.is_one_piece()):
        cuts = rims.possible_cuts()
        if rims.open_pocket(min([_WIDEST_BRIDGE, *(rims.necks[neck] for neck, _ in cuts)])):
            continue
        if not cuts:
            break
        neck, piece = min(cuts, key=lambda cut: rims.necks[cut[0]] + _oddness(cut[1], size))
        pieces.append(piece)
        rims.cut(neck)
    if not pieces:
        return Split()
    others = [part for part in rims.tried if part.corners and part not in pieces]
    return Split([*pieces, rims.rest()], [replace(part, second_best=True) for part in others])


def _oddness(part: Region, size: float) -> float:
    return _CORNER_WEIGHT * part.corner_cost + 2 * max(0, part.breadth / size - _SURELY_ONE)


class _Rims:
    """What is left of a clump's outline and of its pockets', as rings of indices into one array of points."""

    def __init__(self, clump: Region, size: float) -> None:
        self._clump, self._size = clump, size
        curves = [
            respace(rim, max(16, round(perimeter(rim) / (_SPACING * size))))
            for rim in (clump.contour, *(hole[::-1] for hole in clump.holes))
        ]
        self._points = np.concatenate(curves)
        self._outer, *self._pockets = np.split(
            np.arange(len(self._points)), np.cumsum([len(curve) for curve in curves[:-1]], dtype=int)
        )
        self.necks = _find_necks([curve / size for curve in curves])
        self._parts: dict[tuple[Neck, int], Region] = {}

    @property
    def tried(self) -> list[Region]:
        return list(self._parts.values())

    def rest(self) -> Region:
        return self._clump.part(
            self._points[self._outer], [self._points[ring][::-1] for ring in self._pockets]
        )

    def is_one_piece(self) -> bool:
        rest = self.rest()
        return rest.breadth < _SURELY_ONE * self._size and rest.corner_cost < _REGULAR_COST

    def possible_cuts(self) -> list[tuple[Neck, Region]]:
        """Return each neck that leaves a piece on one side, and that piece."""
        ring, places = self._outer, self._places()
        points = (self._points[ring] - self._points[0]) / self._size
        swept = np.append(0, (points.conj() * shifted(points, 1)).imag.cumsum() / 2)
        cuts = []
        for neck in self.necks:
            start, end = places[neck[0]], places[neck[1]]
            count = (end - start) % len(ring)
            if min(start, end) < 0 or min(count, len(ring) - count) * _SPACING < _LEAST_LOBE:
                continue
            area = (
                swept[end]
                - swept[start]
                + swept[-1] * (end < start)
                + (points[end].conj() * points[start]).imag / 2
            )
            if _PIECE_BREADTHS[0] ** 2 < area < _PIECE_BREADTHS[1] ** 2:
                if (neck, count) not in self._parts:
                    contour = self._points[shifted(ring, start)[: count + 1]]
                    self._parts[neck, count] = self._clump.part(contour)
                cuts.append((neck, self._parts[neck, count]))
        return [(neck, part) for neck, part in cuts if part.corners and not part.is_rectangle]

    def cut(self, neck: Neck) -> None:
        start, end = self._places()[list(neck)]
        self._outer = shifted(self._outer, end)[: (start - end) % len(self._outer) + 1]

    def open_pocket(self, widest: float) -> bool:
        """Join the nearest pocket to the outside, so that a ring of pieces becomes a chain."""
        places = self._places()
        for (outside, inside), width in self.necks.items():
            for index, pocket in enumerate(self._pockets if places[outside] >= 0 and width < widest else ()):
                if pocket[0] <= inside <= pocket[-1]:
                    self._outer = np.insert(
                        self._outer, places[outside] + 1, shifted(pocket, inside - pocket[0])
                    )
                    del self._pockets[index]
                    return True
        return False

    def _places(self) -> Indices:
        places = np.full(len(self._points), -1)
        places[self._outer] = np.arange(len(self._outer))
        return places


def _find_necks(rims: list[Points]) -> dict[Neck, float]:
    """Return the width of each neck, both ways round and narrowest first. Blunt notches count as width."""
    found = [_find_notches(rim) for rim in rims]
    starts = np.cumsum([0, *map(len, rims[:-1])])
    at = np.concatenate([start + notches[0] for start, notches in zip(starts, found, strict=True)])
    aims, turns, pointed = (np.concatenate(column) for column in list(zip(*found, strict=True))[1:])
    if len(at) > _MAX_NOTCHES:
        return {}
    everywhere = np.concatenate(rims)
    points = everywhere[at]
    spans = points - points[:, None]
    lengths = np.abs(spans)
    usable = ((spans * aims[:, None].conj()).real > _FACING * lengths) & (pointed | (lengths < _NARROW))
    bluntness = _BLUNT_NOTCH * np.maximum(_CUSP_TURN - turns, 0)
    widths = lengths + bluntness + bluntness[:, None]
    pairs = zip(*np.nonzero(usable & usable.T & (widths <= _WIDEST)), strict=True)
    necks = {(at[first], at[second]): widths[first, second] for first, second in pairs}
    for cusp, aim in zip(at[turns > _CUSP_TURN], aims[turns > _CUSP_TURN], strict=True):
        ahead = (everywhere - everywhere[cusp]) / aim
        reach = np.where(ahead.real > np.abs(ahead.imag) + _SPACING, np.abs(ahead), np.inf)
        if reach.min() < _PINCH:
            necks[cusp, reach.argmin()] = necks[reach.argmin(), cusp] = (
                reach.min() + _BLUNT_NOTCH * _CUSP_TURN
            )
    return dict(sorted(necks.items(), key=lambda neck: neck[1]))


def _find_notches(rim: Points) -> tuple[Indices, Points, Floats, Flags]:
    """Return the sharp concave points, the way that each bites, its turn, and whether it ends in a point."""
    outline = smooth(rim, 0.7)
    bend = -turning(outline, _NOTCH_ARM)
    at = peaks(bend, _NOTCH_ARM, _NOTCH_TURN)
    aims = (2 * outline - shifted(outline, _NOTCH_ARM) - shifted(outline, -_NOTCH_ARM))[at]
    pointed = -turning(outline, _NOTCH_ARM // 2)[at] > _ROUND_NOTCH * bend[at]
    return at, np.exp(1j * np.angle(aims)), bend[at], pointed
