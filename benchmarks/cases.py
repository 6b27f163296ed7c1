"""What a topic contributes to `scaling.py`."""

from collections.abc import Callable
from dataclasses import dataclass

from measure import Cost


@dataclass(frozen=True)
class Case:
    """One feature, through one interface, on an input that is already made."""

    feature: str
    interface: str  # "command line", "library" or "ROS"
    size: str  # such as "48 pieces"
    run: Callable[[], Cost]
    floor: Callable[[], Cost]  # the work that nothing can avoid, such as decoding the images
