"""A mock table, and a hand that knows where everything truly is."""

from dataclasses import replace

from jigsaw_bringup.machines import SHIPPED_MACHINES
from jigsaw_core.geometry import Pose, wrap_angle
from jigsaw_core.machine import load_machine
from jigsaw_core.mock_settings import MockErrors
from jigsaw_motion.head import Head
from jigsaw_sim.mock.devices import mock_devices
from jigsaw_sim.mock.hidden import hidden_machine
from jigsaw_sim.mock.table import MockTable
from jigsaw_sim.puzzles.curves import inland_points

STEADY = MockErrors(repeatability=0, slip=0, slip_degrees=0)
FRAME = Pose(400 + 1100j)


def mock_machine(**settings):
    machine = load_machine(SHIPPED_MACHINES["mock"])
    defaults = {"grid": (2, 3), "printed": False, "computing": "none", "errors": STEADY, "table": "ideal"}
    return replace(machine, mock=replace(machine.mock, **(defaults | settings)))


class Hand:
    def __init__(self, machine, calibration=None, folder=None):
        self.machine, self.table = machine, MockTable.create(machine, folder=folder)
        self.calibration = calibration or hidden_machine(machine).geometry
        self.devices = mock_devices(self.table)
        self.gripper = self.devices.gripper
        self.head = Head(machine, self.devices, self.calibration.backlash)
        self.grips = inland_points(self.table.puzzle.sides)
        self.head.home()

    def pick(self, piece, dwell=1.0):
        self.piece, self.lay = piece, self.table.surface.pose(piece)
        self._press(self.lay.apply(self.grips[piece]), 0.0)
        self.gripper.set_vacuum(True)
        self.devices.clock.sleep(dwell)
        self.head.lift()

    def press(self, miss=0j, frame=FRAME, instead_of=None):
        """Set the held piece down, and return how many pieces lie under the cup."""
        spot = frame.apply(self.grips[self.piece if instead_of is None else instead_of]) + miss
        self._press(spot, wrap_angle(frame.angle - self.lay.angle))
        return round((self.gripper.cup_lift() + self.head.z) / self.machine.piece_thickness)

    def release(self):
        self.gripper.set_vacuum(False)
        self.head.lift()

    def place(self, *pieces, **where):
        for piece in pieces:
            self.pick(piece)
            self.press(**where)
            self.release()
        return self.table.verdict()

    def _press(self, spot, angle):
        self.head.travel(spot - self.calibration.cup_offset(angle), self.machine.heights.press, angle)
