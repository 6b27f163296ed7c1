"""The true machine behind a mock, which robot code never sees."""

import cmath
import math
from dataclasses import dataclass, replace

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.calibration import RUNOUT_HARMONICS, Calibration, HeightMap, Lens, downward_homography
from jigsaw_core.geometry import Floats, apply_homography
from jigsaw_core.machine import Machine
from jigsaw_core.mock_settings import MockSettings
from jigsaw_sim.mock.roughness import WAVE_PERIOD, Roughness, roughness_of

_MAP_PITCH = 12.0
_WAVES = 16
_WAVELENGTHS = (250.0, 1500.0)  # mm; neighbouring cells then differ as on the reference robot's table
_DECENTRING = 0.015  # of the principal point, as a share of the photo's width
_PIXEL_ASPECT_ERROR = 0.0005
_FOURTH_ORDER_SHARE = 0.35  # of the distortion in the corners, in the reference robot's lens
_TANGENTIAL_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class HiddenMachine:
    geometry: Calibration  # what a faultless calibration would say
    eccentricity: complex  # the cup's centre from its axis, at angle 0
    strips_error: complex  # as a share of the strips' stated accuracy
    roughness: Roughness
    wave_phases: tuple[float, float]
    square_at: float  # the y at which skew adds nothing

    def gantry_error(self, xy: complex) -> complex:
        """Return how far beyond `xy` the axes stand, for reasons that no calibration models."""
        x, y = (
            math.sin(cmath.tau * along / WAVE_PERIOD + phase)
            for along, phase in zip((xy.real, xy.imag), self.wave_phases, strict=True)
        )
        return self.roughness.wave * complex(x, y) + self.roughness.skew * (xy.imag - self.square_at)


def hidden_machine(machine: Machine) -> HiddenMachine:
    """Give each of the mock's errors a direction, drawn from its `machine_seed`."""
    mock, errors = machine.mock, machine.mock.errors
    rng = np.random.default_rng(mock.machine_seed)
    lens = _lens(mock, rng)
    aim = math.radians(errors.tilt_degrees) * _direction(rng), math.radians(errors.rotation_degrees)
    middle = np.array(complex(lens.width - 1, lens.height - 1) / 2)
    lean = complex(apply_homography(downward_homography(lens, *aim, 0j, mock.lens_height), middle))
    centre = complex(*machine.camera_offset) + errors.offset * _direction(rng) - lean
    shares = rng.dirichlet(np.ones(len(RUNOUT_HARMONICS)))
    geometry = Calibration(
        lens,
        downward_homography(lens, *aim, centre, mock.lens_height),
        centre,
        mock.lens_height,
        errors.backlash * (1 + 1j),
        np.array([errors.runout * share * _direction(rng) for share in shares]),
        _uneven_table(machine.travel, errors.unevenness, rng),
        machine.piece_thickness,
    )
    eccentricity, strips_error = errors.runout * _direction(rng), rng.random() * _direction(rng)
    phases = rng.uniform(0, cmath.tau), rng.uniform(0, cmath.tau)
    return HiddenMachine(
        geometry, eccentricity, strips_error, roughness_of(mock), phases, machine.travel.centre.imag
    )


def random_machine(machine: Machine, seed: int) -> Machine:
    """Return the same layout, built as badly as calibration is meant to cope with."""
    rng = np.random.default_rng([seed, 1])
    errors = replace(
        machine.mock.errors,
        backlash=0.1 * _mostly_large(rng),
        runout=0.2 * _mostly_large(rng),
        tilt_degrees=_mostly_large(rng),
        rotation_degrees=_mostly_large(rng) * float(rng.choice([-1, 1])),
        distortion=rng.uniform(-0.06, 0.02),  # from a webcam's barrel to a telephoto's pincushion
        offset=3 * _mostly_large(rng),
    )
    mock = replace(
        machine.mock, seed=seed, machine_seed=seed, lens_height=rng.uniform(250, 600), errors=errors
    )
    return replace(machine, mock=mock)


def _mostly_large(rng: np.random.Generator) -> float:
    return math.sqrt(rng.random())


def _direction(rng: np.random.Generator) -> complex:
    return cmath.rect(1, rng.uniform(0, cmath.tau))


def _lens(mock: MockSettings, rng: np.random.Generator) -> Lens:
    width, height = (round(side * mock.pixels_per_mm) for side in mock.field)
    focal = mock.lens_height * mock.pixels_per_mm
    centre = complex(width - 1, height - 1) / 2 + _DECENTRING * width * _direction(rng)
    aspect = 1 + rng.normal(0, _PIXEL_ASPECT_ERROR)
    corner, bulge = math.hypot(width, height) / 2 / focal, mock.errors.distortion
    tangential = _TANGENTIAL_SHARE * min(abs(bulge), 0.01) / corner * _direction(rng)
    k1, k2 = (1 + _FOURTH_ORDER_SHARE) * bulge / corner**2, -_FOURTH_ORDER_SHARE * bulge / corner**4
    matrix = np.array([[focal, 0, centre.real], [0, focal * aspect, centre.imag], [0, 0, 1]])
    return Lens(width, height, matrix, np.array([k1, k2, tangential.real, tangential.imag, 0]))


def _uneven_table(travel: Area, sigma: float, rng: np.random.Generator) -> HeightMap:
    """Sum long waves, so that a spot's height does not depend on the size of the table."""
    waves = cmath.tau / rng.uniform(*_WAVELENGTHS, _WAVES) * np.exp(1j * rng.uniform(0, cmath.tau, _WAVES))
    phases = rng.uniform(0, cmath.tau, _WAVES)

    def along(span: tuple[float, float], rates: Floats) -> np.ndarray:
        return np.exp(1j * np.outer(np.arange(span[0], span[1] + _MAP_PITCH, _MAP_PITCH), rates))

    heights = (along(travel.y, waves.imag) * np.exp(1j * phases)) @ along(travel.x, waves.real).T
    return HeightMap(travel.low, _MAP_PITCH, heights.real * sigma * math.sqrt(2 / _WAVES))
