"""Calibration files. Both kinds open as standard ROS camera info; a machine's adds a `machine` section."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import yaml

from jigsaw_core.calibration import (
    COEFFICIENT_COUNTS,
    RUNOUT_HARMONICS,
    Calibration,
    DistortionModel,
    HeightMap,
    Lens,
)
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Floats, as_pairs, as_points
from jigsaw_core.machine import Machine
from jigsaw_core.settings import parse_settings, read_yaml, setting
from jigsaw_core.storage import check_format, write_atomically

FORMAT = 1
_HEIGHT_DECIMALS = 3
_PHOTO_Z_TOLERANCE = 0.01

Section = TypeVar("Section")


@dataclass(frozen=True)
class _Matrix:
    rows: int = setting("of the matrix", low=1)
    cols: int = setting("of the matrix", low=1)
    data: tuple[float, ...] = setting("row by row")

    @staticmethod
    def of(values: Floats) -> "_Matrix":
        rows, cols = np.atleast_2d(values).shape
        return _Matrix(rows, cols, tuple(values.ravel().tolist()))

    def shaped(self, name: str, rows: int, cols: int) -> Floats:
        if len(self.data) != rows * cols:
            raise InputError(f"{name}.data must hold {rows * cols} numbers, not {len(self.data)}")
        return np.reshape(self.data, (rows, cols))


@dataclass(frozen=True)
class _Version:
    format: int = setting("of the file; ROS's own tools write none", FORMAT)


@dataclass(frozen=True)
class _CameraInfo:
    image_width: int = setting("pixels", low=1)
    image_height: int = setting("pixels", low=1)
    camera_matrix: _Matrix = setting("focal lengths and principal point")
    distortion_model: DistortionModel = setting("as in sensor_msgs/CameraInfo")
    distortion_coefficients: _Matrix = setting("see Lens")

    def lens(self) -> Lens:
        matrix = self.camera_matrix.shaped("camera_matrix", 3, 3)
        if min(matrix[0, 0], matrix[1, 1]) <= 0:
            raise InputError("camera_matrix must have positive focal lengths")
        count = COEFFICIENT_COUNTS[self.distortion_model]
        distortion = self.distortion_coefficients.shaped("distortion_coefficients", 1, count)[0]
        return Lens(self.image_width, self.image_height, matrix, distortion, self.distortion_model)


@dataclass(frozen=True)
class _MachineSection:
    photo_z: float = setting("the head's height for photos")
    piece_thickness: float = setting("for which the homography and camera_height hold")
    homography: _Matrix = setting("see Calibration")
    camera_centre: tuple[float, float] = setting("see Calibration")
    camera_height: float = setting("see Calibration", low=1)
    backlash: tuple[float, float] = setting("see Calibration")
    runout: _Matrix = setting("x and y of each harmonic")
    table_origin: tuple[float, float] = setting("the height map's first node")
    table_pitch: float = setting("between its nodes", low=0.1)
    table_heights: _Matrix = setting("rows along +y")

    def calibration(self, lens: Lens) -> Calibration:
        homography = self.homography.shaped("machine.homography", 3, 3)
        if np.linalg.matrix_rank(homography) < 3:
            raise InputError("machine.homography cannot be inverted")
        heights = self.table_heights
        return Calibration(
            lens,
            homography,
            complex(*self.camera_centre),
            self.camera_height,
            complex(*self.backlash),
            as_points(self.runout.shaped("machine.runout", len(RUNOUT_HARMONICS), 2)),
            HeightMap(
                complex(*self.table_origin),
                self.table_pitch,
                heights.shaped("machine.table_heights", heights.rows, heights.cols),
            ),
            self.piece_thickness,
        )


def load_lens(path: Path) -> Lens:
    document = read_yaml(path)
    try:
        return _parse_lens(document)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def load_calibration(machine: Machine) -> Calibration:
    """Read the machine's calibration, adapted to the thickness of its pieces."""
    path = machine.calibration
    if not path.exists():
        raise InputError(f"the calibration {path} does not exist; make it with `jigsaw calibrate machine`")
    document = read_yaml(path)
    try:
        lens = _parse_lens(document)
        if "machine" not in document:
            raise InputError("it describes only a lens; run `jigsaw calibrate machine`")
        section = parse_settings(_MachineSection, document["machine"], "machine.")
        if abs(section.photo_z - machine.heights.photo) > _PHOTO_Z_TOLERANCE:
            raise InputError(
                f"it is for photos at z = {section.photo_z:g}, but heights.photo is "
                f"{machine.heights.photo:g}; set that back or calibrate again"
            )
        return section.calibration(lens).for_thickness(machine.piece_thickness)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def save_lens(lens: Lens, path: Path) -> None:
    _write(_camera_info(lens), path)


def save_calibration(calibration: Calibration, machine: Machine, path: Path) -> None:
    def pair(point: complex) -> tuple[float, float]:
        return float(point.real), float(point.imag)

    section = _MachineSection(
        machine.heights.photo,
        float(calibration.piece_thickness),
        _Matrix.of(calibration.homography),
        pair(calibration.camera_centre),
        float(calibration.camera_height),
        pair(calibration.backlash),
        _Matrix.of(as_pairs(calibration.runout)),
        pair(calibration.table.origin),
        float(calibration.table.pitch),
        _Matrix.of(calibration.table.heights.round(_HEIGHT_DECIMALS)),
    )
    _write(_camera_info(calibration.lens) | {"machine": asdict(section)}, path)


def _parse_lens(document: Any) -> Lens:
    if not isinstance(document, dict):
        raise InputError("it is not a calibration file")
    check_format(_parse_known(_Version, document).format, FORMAT, "the file")
    return _parse_known(_CameraInfo, document).lens()


def _parse_known(kind: type[Section], document: dict) -> Section:
    """Read the keys that `kind` declares, since camera info from other tools carries more."""
    names = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    return parse_settings(kind, {name: value for name, value in document.items() if name in names})


def _camera_info(lens: Lens) -> dict:
    info = _CameraInfo(
        lens.width, lens.height, _Matrix.of(lens.matrix), lens.model, _Matrix.of(lens.distortion)
    )
    return {
        "format": FORMAT,
        "camera_name": "camera",
        **asdict(info),
        "rectification_matrix": asdict(_Matrix.of(np.eye(3))),
        "projection_matrix": asdict(_Matrix.of(lens.matrix @ np.eye(3, 4))),
    }


def _write(document: dict, path: Path) -> None:
    write_atomically(
        path, yaml.safe_dump(document, default_flow_style=None, sort_keys=False, width=110).encode()
    )
