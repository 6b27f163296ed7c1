"""The parameter that names a node's machine."""

from dataclasses import dataclass
from pathlib import Path

from jigsaw_core.errors import InputError
from jigsaw_core.machine import Machine, load_machine
from jigsaw_core.settings import setting


@dataclass(frozen=True)
class MachineParameters:
    machine: str = setting("the machine file", "")

    def load_machine(self) -> Machine:
        if not self.machine:
            raise InputError("set the parameter `machine` to a machine file")
        return load_machine(Path(self.machine))
