"""Feeling for the table without trusting its height."""

from collections.abc import Callable

FIRM_LIFT = 0.5  # mm


def descend_until_touch(
    move_z: Callable[[float], None], cup_lift: Callable[[], float], z: float, lowest: float, step: float
) -> tuple[float, float]:
    """Go down from `z` in steps, so that a wrong height cannot crush the cup. Return the last z and lift."""
    lift = cup_lift()
    while lift < FIRM_LIFT and z > lowest:
        z = max(z - step, lowest)
        move_z(z)
        lift = cup_lift()
    return z, lift
