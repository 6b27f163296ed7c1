"""A calibration as tf transforms and `CameraInfo`."""

import numpy as np
from geometry_msgs.msg import Quaternion, Transform, Vector3
from scipy.linalg import orthogonal_procrustes
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header
from transforms3d.quaternions import axangle2quat, mat2quat

from jigsaw_core.calibration import Calibration, Lens
from jigsaw_core.geometry import Floats, apply_homography
from jigsaw_core.machine import Machine
from jigsaw_core.ros.messages import MM


def cup_in_gantry(calibration: Calibration, yaw: float) -> Transform:
    return _transform(calibration.cup_offset(yaw), 0.0, axangle2quat((0, 0, 1), yaw))


def camera_in_gantry(calibration: Calibration, machine: Machine) -> Transform:
    height = calibration.camera_height + machine.piece_thickness - machine.heights.photo
    return _transform(calibration.camera_centre, height, mat2quat(_camera_rotation(calibration)))


def camera_info(lens: Lens, header: Header) -> CameraInfo:
    return CameraInfo(
        header=header,
        width=int(lens.width),
        height=int(lens.height),
        distortion_model=lens.model,
        d=_floats(lens.distortion),
        k=_floats(lens.matrix),
        r=_floats(np.eye(3)),
        p=_floats(lens.matrix @ np.eye(3, 4)),
    )


def _camera_rotation(calibration: Calibration) -> Floats:
    """Return the rotation that best turns the rays of the image's corners onto their points on the table."""
    lens = calibration.lens
    pixels = np.array([0, lens.width, lens.height * 1j, lens.width + lens.height * 1j])
    rays = np.column_stack([pixels.real, pixels.imag, np.ones(4)]) @ np.linalg.inv(lens.matrix).T
    seen = apply_homography(calibration.homography, pixels) - calibration.camera_centre
    sights = np.column_stack([seen.real, seen.imag, np.full(4, -calibration.camera_height)])
    directions = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for vectors in (sights, rays))
    return orthogonal_procrustes(*directions)[0]


def _transform(xy: complex, z: float, quaternion: Floats) -> Transform:
    translation = Vector3(x=float(xy.real) * MM, y=float(xy.imag) * MM, z=float(z) * MM)
    # transforms3d puts w first.
    rotation = Quaternion(**dict(zip("wxyz", _floats(quaternion), strict=True)))
    return Transform(translation=translation, rotation=rotation)


def _floats(values: Floats) -> list[float]:
    return np.asarray(values, float).ravel().tolist()
