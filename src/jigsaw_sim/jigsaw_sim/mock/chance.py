"""The mock's luck."""

import numpy as np

from jigsaw_core.mock_settings import MockSettings
from jigsaw_sim.mock.state import FAULTS, TableState
from jigsaw_sim.puzzles.curves import scattered


class Chance:
    """Seeded noise and faults. A reopened table draws afresh, and does not replay its past."""

    def __init__(self, settings: MockSettings, state: TableState) -> None:
        self.rng = np.random.default_rng([settings.seed, 4, state.head.commands])
        self._rates, self._counts = settings.faults, state.faults

    def strikes(self, fault: str) -> bool:
        struck = self.rng.random() < getattr(self._rates, fault)
        self._counts[FAULTS.index(fault)] += struck
        return struck

    def offset(self, sigma: float) -> complex:
        return complex(scattered(self.rng, sigma))
