"""The colours and the light of a mock table."""

import cmath
from dataclasses import dataclass

import numpy as np

from jigsaw_core.mock_settings import MockSettings
from jigsaw_sim.drawing.paint import Colour
from jigsaw_sim.mock.roughness import roughness_of

BACKDROP = (15, 14, 14)
SHADE = (52, 60, 68)  # cardboard that no light reaches, as in a seam
CARDBOARD = (150, 165, 178)
_PALE_TABLES, _DARK_TABLES = (195, 225), (12, 50)
_TINT = 6  # grey levels either way, of each channel


@dataclass(frozen=True)
class Look:
    """The defaults are the ideal table's."""

    table: Colour = BACKDROP
    wall: Colour = SHADE
    shadow: complex = 0j  # mm, of one piece
    seam_contrast: float = 1.0
    glare: float = 0.0  # how far the lamp's reflection takes a face towards white
    glare_at: complex = 0j  # in shares of a photo's width and height


def look_of(mock: MockSettings) -> Look:
    if mock.table == "ideal":
        return Look()
    rng = np.random.default_rng([mock.seed, 15])
    grey = rng.uniform(*(_PALE_TABLES if rng.random() < 0.5 else _DARK_TABLES))
    blue, green, red = (grey + rng.uniform(-_TINT, _TINT, 3)).astype(int).tolist()
    return Look(
        table=(blue, green, red),
        wall=CARDBOARD,
        shadow=cmath.rect(roughness_of(mock).shadow, rng.uniform(0, cmath.tau)),
        seam_contrast=rng.uniform(0.15, 1.0),
        glare=rng.uniform(0.2, 0.6),
        glare_at=complex(*rng.uniform(0.1, 0.9, 2)),
    )
