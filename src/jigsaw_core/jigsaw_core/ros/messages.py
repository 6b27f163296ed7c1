"""Lengths, images and errors as ROS messages.

Every number is cast here, because an int in a float field, or a numpy integer anywhere, aborts the process.
"""

from array import array
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from jigsaw_msgs.msg import Curve, Error, Progress
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from jigsaw_core.devices import Position
from jigsaw_core.errors import Cancelled, Fault, InputError, MachineFault, explain
from jigsaw_core.geometry import Points
from jigsaw_core.images import suffix_for

MM = 0.001  # in metres
PIXEL = 1.0  # pixels travel unscaled
EXACT_DIGITS = (
    9  # so that a height from the machine file comes back as written, and passes a check against it
)

TABLE_FRAME = "table"
GANTRY_FRAME = "gantry"
CUP_FRAME = "cup"
CAMERA_FRAME = "camera_optical"

_CODE_NAMES = {getattr(Error, name): name for name in dir(Error) if name.isupper() and name != "SLOT_TYPES"}


def from_ros_length(length: float, unit: float = MM) -> float:
    return round(length / unit, EXACT_DIGITS)


def to_point(xy: complex, z: float = 0.0, unit: float = MM) -> Point:
    return Point(x=float(xy.real) * unit, y=float(xy.imag) * unit, z=float(z) * unit)


def from_point(point: Point, unit: float = MM) -> complex:
    return complex(from_ros_length(point.x, unit), from_ros_length(point.y, unit))


def to_position(point: Point) -> Position:
    return from_point(point), from_ros_length(point.z)


def to_curve(points: Points, unit: float = MM) -> Curve:
    scaled = np.asarray(points, np.complex128) * unit
    return Curve(x=array("d", scaled.real.tobytes()), y=array("d", scaled.imag.tobytes()))


def from_curve(curve: Curve, unit: float = MM) -> Points:
    if len(curve.x) != len(curve.y):
        raise InputError(f"a curve has {len(curve.x)} x values but {len(curve.y)} y values")
    return (np.asarray(curve.x) + 1j * np.asarray(curve.y)) / unit


def to_compressed_image(data: bytes, header: Header | None = None) -> CompressedImage:
    kind = "png" if suffix_for(data) == ".png" else "jpeg"
    return CompressedImage(header=header or Header(), format=kind, data=array("B", data))


def to_progress(phase: str, done: int, total: int) -> Progress:
    return Progress(phase=str(phase), done=int(done), total=int(total))


def to_error(error: Exception) -> Error:
    if isinstance(problem := explain(error), MachineFault):
        return Error(code=int(problem.code), message=str(problem))
    if problem:
        code = Error.CANCELLED if isinstance(problem, Cancelled) else Error.BAD_INPUT
        return Error(code=code, message=str(problem))
    return Error(code=Error.INTERNAL, message=f"{type(error).__name__}: {error}")


def raise_error(error: Error) -> None:
    """Raise what `to_error` was given at the other end, if anything."""
    kinds = {Error.INTERNAL: RuntimeError, Error.BAD_INPUT: InputError, Error.CANCELLED: Cancelled}
    if error.code in kinds:
        raise kinds[error.code](error.message)
    if error.code != Error.NONE:
        raise MachineFault(
            Fault(error.code) if error.code in list(Fault) else Fault.BAD_RESULT, error.message
        )


def set_outcome(response: Any, error: Error) -> None:
    """Fill in one of our responses, or a standard one, whose text then starts with the code's name."""
    text = f"{_CODE_NAMES[error.code]}: {error.message}" if error.code else ""
    if hasattr(response, "error"):
        response.error = error
    elif hasattr(response, "error_string"):
        refused = error.code in (Error.BAD_INPUT, Error.OUT_OF_RANGE, Error.UNSAFE_MOVE, Error.BUSY)
        failure = response.INVALID_GOAL if refused else response.PATH_TOLERANCE_VIOLATED
        response.error_code, response.error_string = failure if error.code else response.SUCCESSFUL, text
    else:
        response.success, response.message = error.code == Error.NONE, text


def outcome_of(response: Any) -> Error:
    if hasattr(response, "error"):
        return response.error
    if getattr(response, "success", True) or not hasattr(response, "message"):
        return Error()
    name, _, message = response.message.partition(": ")
    if name in _CODE_NAMES.values() and name != "NONE":
        return Error(code=getattr(Error, name), message=message)
    return Error(code=Error.CONTROLLER_ERROR, message=response.message or "a request failed with no message")
