"""Node parameters, declared once as the fields of a settings dataclass."""

import dataclasses
import math
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from jigsaw_core.errors import InputError
from jigsaw_core.settings import Settings


def read_parameters(node: Node, kind: type[Settings]) -> Settings:
    """Declare each field of `kind` as a read-only parameter, and return the values that it was given."""
    values = {}
    for field in dataclasses.fields(kind):  # type: ignore[arg-type]
        try:
            if not node.has_parameter(field.name):
                node.declare_parameter(field.name, field.default, _describe(field))
            values[field.name] = node.get_parameter(field.name).value
        except ParameterException as error:
            raise InputError(str(error)) from error
    return kind(**values)


def _describe(field: dataclasses.Field[Any]) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=field.metadata["description"], read_only=True)
    low, high = field.metadata["low"], field.metadata["high"]
    if field.type is float:
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    elif field.type is int and math.isfinite(high - low):
        descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
    return descriptor
