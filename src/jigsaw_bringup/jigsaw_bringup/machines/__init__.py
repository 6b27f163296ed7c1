"""The machine files that ship with jigsaw."""

from pathlib import Path

_NAMES = "reference", "grbl", "marlin", "klipper", "lumenpnp", "mock"
SHIPPED_MACHINES = {name: Path(__file__).with_name(f"{name}.yaml") for name in _NAMES}
MOCK_MACHINE = SHIPPED_MACHINES["mock"]


def find_machine(given: str) -> Path:
    """Take a shipped machine's name, or a path."""
    return SHIPPED_MACHINES.get(given, Path(given))
