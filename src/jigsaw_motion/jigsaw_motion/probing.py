"""Feeling for the table without trusting its height."""

from collections.abc import Callable

FIRM_LIFT = 0.5  # mm
PICK_RESOLUTION = 0.08  # mm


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


def highest_pick(lifts_from: Callable[[float], bool], low: float, high: float) -> float:
    """Find a surface with no seat sensor, by bisection. No try presses by more than half of the range."""
    while high - low > PICK_RESOLUTION:
        middle = (low + high) / 2
        # A pick may miss by chance, but it never succeeds by chance.
        low, high = (middle, high) if lifts_from(middle) or lifts_from(middle) else (low, middle)
    return (low + high) / 2
