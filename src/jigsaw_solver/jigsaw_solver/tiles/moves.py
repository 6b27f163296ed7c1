"""Ways to take the doubtful parts of a mosaic apart and build them again."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from jigsaw_core.geometry import Floats
from jigsaw_solver.grid.forest import Forest
from jigsaw_solver.grid.mosaic import Mosaic, connected_parts, lines_across, mosaic_of, mosaic_seams, plant
from jigsaw_solver.tiles.docking import dock
from jigsaw_solver.tiles.exchange import exchange
from jigsaw_solver.tiles.frame import Frame
from jigsaw_solver.tiles.growth import grow
from jigsaw_solver.tiles.matches import TIE, Matches
from jigsaw_solver.tiles.merging import Stage, merge_groups

_REGRET = 0.3  # a seam is suspect if one of its sides has a partner that is better by this
_BORDER_REGRET = 1.0  # the least mean along a line of seams that may be the picture's border
_MAX_REFRAMED = 2000  # tiles; regrowing more takes minutes, and so large a core is rarely misframed
# Each move draws from these ranges, so that no two fail in the same way.
_FIRM_SCORES = (-1.2, 0.2)
_DOCKING_TOLERANCES = (0.0, 1.0)
_MAX_NOISE = 0.3
_REACHES = (0, 1, 2, 4, 7)  # cells cleared around a suspect seam
_REMERGING = (Stage(16, 2, 0.3), Stage(32, 1, 0.4))
_SETTLING = (0.0,) * 3
_ANNEALING = (*np.linspace(3, 0, 24).tolist(), *_SETTLING)


class Attempt:
    """A mosaic, the scores of its seams, and moves that each propose another mosaic, or the same one."""

    def __init__(self, matches: Matches, mosaic: Mosaic, frame: Frame, rng: np.random.Generator) -> None:
        self.matches, self.mosaic, self.frame, self.rng = matches, mosaic, frame, rng
        self._cells, seams = mosaic_seams(mosaic)
        self._scores = matches.scores(seams)
        self._regrets = (self._scores - matches.best[seams].min(axis=1)).clip(min=0)
        self.total = float(self._scores.sum(dtype=float))
        self.suspect = self._regrets > _REGRET

    @property
    def is_sound(self) -> bool:
        return not self.suspect.any()

    def rebuild(self) -> Mosaic:
        """Keep only patches of firm seams, and put those together anew."""
        forest = Forest(self.matches.tile_count)
        for patch in self._patches(self.mosaic.keys() - self._around_suspects()):
            plant(forest, patch)
        merge_groups(self.matches, forest, _REMERGING)
        core, *patches = (mosaic_of(forest, group) for group in forest.groups())
        return self._regrow(self.frame.trim(core), patches, self.frame)

    def reframe(self) -> Mosaic:
        """Take a bad line of seams for the picture's true border, and move the frame there."""
        axis = complex(self.rng.choice([1, 1j]))
        regrets = {line: self._regrets[seams].mean() for line, seams in lines_across(self._cells, axis)}
        bad = [line for line, regret in regrets.items() if regret > _BORDER_REGRET]
        if not bad:
            return self.mosaic
        line = bad[self._draw(np.array([regrets[line] for line in bad]) ** 4, 1)[0]]
        first, last = min(regrets) - 0.5, max(regrets) + 0.5
        shift = line - last - 0.5 if line > (first + last) / 2 else line - first + 0.5
        window = {cell + shift * axis for cell in self.mosaic}
        inside, outside = (
            self._patches(self.mosaic.keys() & window),
            self._patches(self.mosaic.keys() - window),
        )
        if not inside or len(self.mosaic) - len(inside[0]) > _MAX_REFRAMED:
            return self.mosaic
        others = sorted(inside[1:] + outside, key=len, reverse=True)
        return self._regrow(inside[0], others, self.frame.covering(window))

    def mend(self) -> Mosaic:
        """Grow only the surroundings of some suspect seams again."""
        cleared = self._around_suspects()
        core = {cell: top for cell, top in self.mosaic.items() if cell not in cleared}
        return self._regrow(core, [], self.frame.covering(self.mosaic)) if core else self.mosaic

    def anneal(self) -> Mosaic:
        """Shuffle the tiles beside seams that are no better than chance."""
        weak = np.unique(self._cells[self.suspect | (self._scores > -TIE)]).tolist()
        return exchange(self.matches, self.mosaic, weak, _ANNEALING, self.rng)

    def _regrow(self, core: Mosaic, patches: list[Mosaic], frame: Frame) -> Mosaic:
        core = dock(self.matches, core, patches, frame, self.rng.uniform(*_DOCKING_TOLERANCES))
        grown = grow(self.matches, core, frame, self.rng, TIE + _MAX_NOISE * self.rng.random() ** 2)
        added = list(grown.keys() - core.keys())
        return exchange(self.matches, grown, added, _SETTLING, self.rng) if added else grown

    def _around_suspects(self) -> set[complex]:
        reach = self.rng.choice(_REACHES)
        count = self.rng.integers(self.suspect.sum()) // (reach * reach + 1) + 1
        centres = self._cells[self.suspect][self._draw(self._regrets[self.suspect] ** 2, count)]
        offsets = np.arange(-reach, reach + 1)
        return set((centres.reshape(-1, 1, 1) + offsets + 1j * offsets[:, None]).ravel().tolist())

    def _patches(self, cells: Collection[complex]) -> list[Mosaic]:
        """Return the parts of these cells that firm seams hold together, with two or more on each tile."""
        links = defaultdict(list)
        for first, second in self._cells[self._scores < self.rng.uniform(*_FIRM_SCORES)].tolist():
            links[first].append(second)
            links[second].append(first)
        parts = connected_parts((cell for cell in cells if len(links[cell]) > 1), links.__getitem__)
        return [{cell: self.mosaic[cell] for cell in part} for part in parts]

    def _draw(self, weights: Floats, count: int) -> np.ndarray:
        chances = weights.astype(float) + np.finfo(float).tiny
        return self.rng.choice(len(chances), count, p=chances / chances.sum())
