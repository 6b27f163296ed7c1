"""The machine files that ship with jigsaw."""

from pathlib import Path

SHIPPED_MACHINES = {name: Path(__file__).with_name(f"{name}.yaml") for name in ("reference", "grbl", "mock")}
MOCK_MACHINE = SHIPPED_MACHINES["mock"]


def find_machine(given: str) -> Path:
    """Take a shipped machine's name, or a path."""
    return SHIPPED_MACHINES.get(given, Path(given))
