"""The mock table: a gantry, a cup, a camera and the pieces, with every imperfection that they have."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np

from jigsaw_core.area import Area
from jigsaw_core.geometry import Pose, wrap_angle
from jigsaw_core.machine import Machine, trapezoid_seconds
from jigsaw_core.pieces import Image
from jigsaw_sim.drawing.film import Film
from jigsaw_sim.drawing.look import look_of
from jigsaw_sim.drawing.overview import draw_overview
from jigsaw_sim.drawing.scene import Scene
from jigsaw_sim.mock.chance import Chance
from jigsaw_sim.mock.clock import MockClock
from jigsaw_sim.mock.cup import Cup
from jigsaw_sim.mock.heap import boxed_pieces, tumble
from jigsaw_sim.mock.hidden import hidden_machine
from jigsaw_sim.mock.refills import area_to_keep_bare, refill
from jigsaw_sim.mock.scatter import scatter, scatter_some, slide_into_contact
from jigsaw_sim.mock.state import IN_THE_AIR, TableState
from jigsaw_sim.mock.strips import TrueStrips
from jigsaw_sim.mock.surface import Surface
from jigsaw_sim.mock.sweep import first_struck, path
from jigsaw_sim.mock.verdict import Verdict, judge
from jigsaw_sim.puzzles.puzzle import NO_PIECE, Puzzle

_HOMING_SPEED = 31.15  # mm/s, one axis at a time, as on the reference robot
_HOMING_DELAY = 4.8
_ENCODER_NOISE = 0.01
_WIGGLE = 5.0  # mm that a held piece may move over its neighbours to find its seat
_TRANSIT = 20.0  # mm; a shorter move shakes no piece off
_SHOVE = 2.0  # mm that a dragged piece is pushed
_SECONDS_TO_TURN_OVER = 4.0
_SECONDS_TO_MOVE = 1.0  # a piece on or off the table, by hand
_LONGEST_VENT = 60.0
_SHAKE = (1.5, 4.0)  # mm of blur


class MockTable:
    """Obeys any command, as bare firmware does, and keeps count of the harm. Safe to call from any thread."""

    def __init__(self, machine: Machine, puzzle: Puzzle, state: TableState) -> None:
        self.machine, self.puzzle = machine, puzzle
        self._state, self._head = state, state.head
        self._hidden = hidden_machine(machine)
        strips = None
        if machine.strips:
            corner = machine.strips.point + machine.strips.accuracy * self._hidden.strips_error
            strips = TrueStrips(corner + self._hidden.gantry_error(corner), machine.assembly)
        self.chance = Chance(machine.mock, state)
        self.surface = Surface(
            puzzle, state.pieces, strips, machine.mock.seed, self._hidden.roughness, self.chance.offset
        )
        self._cup = Cup(machine, self._hidden, self._head, self.surface, self.chance)
        self.clock = MockClock(state, machine.mock)

    @classmethod
    def create(
        cls,
        machine: Machine,
        puzzle: Puzzle | None = None,
        folder: Path | None = None,
        poses: Sequence[Pose] | None = None,
        in_batches: bool = False,
    ) -> "MockTable":
        """Lay a puzzle out, by default the machine file's and at random. A table in a folder outlives us.

        With `in_batches`, the pieces that do not fit stay in the box.
        """
        puzzle = puzzle or boxed_pieces(machine.mock)
        rng = np.random.default_rng([machine.mock.seed, 7])
        bare = area_to_keep_bare(machine, puzzle)
        if in_batches and not poses:
            laid = scatter_some(puzzle, np.arange(len(puzzle)), machine.staging, rng, bare)
        else:
            laid = dict(enumerate(poses or scatter(puzzle, machine.staging, rng, bare)))
        in_box = [Pose(bare.centre - complex(centre)) for centre in puzzle.centres]
        state = TableState.fresh(machine.travel, [laid.get(*each) for each in enumerate(in_box)])
        state.pieces["batch"][list(laid)] = 1
        state.pieces["level"][state.pieces["batch"] == 0] = IN_THE_AIR
        table = cls(machine, puzzle, state)
        for piece in range(len(puzzle)):
            state.pieces["damaged"][piece] = table.chance.strikes("damaged")
            if table.chance.strikes("touching") and piece in laid:
                slide_into_contact(table.surface, piece)
        tumble(table.surface, machine.mock)
        if folder is not None:
            state.keep_in(folder, puzzle)
        table.clock = MockClock(state, machine.mock)  # laying the table takes none of the machine's time
        return table

    @classmethod
    def open(cls, machine: Machine, folder: Path) -> "MockTable":
        """Return the folder's table as it was left, or a new one if it has none."""
        if TableState.exists_in(folder):
            return cls(machine, *TableState.reopen(folder))
        return cls.create(machine, folder=folder)

    def move(self, xy: complex, z: float) -> None:
        with self._command():
            travel = self.machine.travel
            reachable = travel.clamp(xy), min(max(z, travel.z[0]), travel.z[1])
            self._head.limit_breaches += bool(reachable != (xy, z))
            self._move(*reachable)

    def home(self, share: float = 1.0) -> None:
        """Lift the head, and cover a share of the way home."""
        with self._command():
            travel, start = self.machine.travel, self._head.commanded
            end = travel.low + (start - travel.low) * (1 - share)
            self._move(start, travel.z[1])
            self._move(end, travel.z[1], seconds=self.homing_seconds() * share)
            self._head.origin = self.chance.offset(self._hidden.roughness.homing)

    def turn_over(self, spots: Sequence[complex]) -> None:
        """Do as a person would, who is asked to turn over the face-down pieces at these spots."""
        with self.clock.running(_SECONDS_TO_TURN_OVER * len(spots)):
            for spot in spots:
                piece = self.surface.top_piece(spot, 0.0)
                if piece != NO_PIECE and self.surface.pieces["face_down"][piece]:
                    self.surface.turn_over(piece)

    def refill(self, batch: int, reused: Sequence[int], bare: Area | None) -> None:
        """Do as a person would, who is asked for a refill."""
        with self.clock.running(0):
            self.clock.advance(_SECONDS_TO_MOVE * refill(self.surface, self.machine, batch, reused, bare))

    def take_over(self, earlier: "MockTable") -> None:
        """Stand where another table's head does, and keep its count of the harm."""
        xy, z = earlier.position()
        self.move(xy, self.position()[1])
        self.move(xy, z)
        self._head.drags, self._head.limit_breaches = earlier._head.drags, earlier._head.limit_breaches

    def count_crash(self) -> None:
        """Note that an axis was driven into its hard stop."""
        with self.clock.lock:
            self._head.limit_breaches += 1

    def homing_seconds(self) -> float:
        across = self._head.commanded - self.machine.travel.low
        return (abs(across.real) + abs(across.imag)) / _HOMING_SPEED + _HOMING_DELAY

    def position(self) -> tuple[complex, float]:
        """Return what the controller believes: the last position commanded."""
        with self.clock.lock:
            return self._head.commanded, self._head.z

    def start_turn(self, angle: float) -> None:
        with self._command():
            self._head.goal_angle = angle

    def finish_turn(self) -> None:
        with self._command():
            self.clock.advance(abs(wrap_angle(self._head.goal_angle - self._head.angle)) / self._turn_rate)
            before, self._head.angle = self._cup.pose, self._head.goal_angle
            self._cup.follow(before)

    def angle(self) -> float:
        return self._head.angle

    def set_vacuum(self, on: bool) -> None:
        with self._command():
            self._cup.switch(on)

    def power_cut(self) -> None:
        self.set_vacuum(False)
        with self._command():
            self._cup.finish_venting(within=_LONGEST_VENT)

    def cup_lift(self) -> float:
        with self._command():
            return max(
                0.0, self._cup.contact_height() - self._head.z + self.chance.rng.normal(0, _ENCODER_NOISE)
            )

    def sealed(self) -> bool:
        with self._command():
            head = self._head
            return head.held != NO_PIECE and (head.vacuum or head.vent_time < np.inf)

    def surface_height(self) -> float:
        """Return the z at which the cup, or its piece, touches down here."""
        with self.clock.lock:
            return self._cup.contact_height()

    def photograph(self, share: float = 1.0) -> bytes:
        """The machine stands still for this share of a photo's time."""
        with self._command():
            head, mock = self._head, self.machine.mock
            self.clock.advance(share * mock.photo_seconds)
            head.photos += 1
            shake = self.chance.rng.uniform(*_SHAKE) if self.chance.strikes("blurred_photo") else 0.0
            return self._film.develop(self._scene.render(self._cup.axis, head.z), shake * mock.pixels_per_mm)

    def cup_position(self) -> complex:
        """Return where the cup's centre truly is."""
        with self.clock.lock:
            return self._cup.centre

    def verdict(self) -> Verdict:
        with self.clock.lock:
            return judge(self.surface, self._state)

    def overview(self) -> Image:
        with self.clock.running(0):
            return draw_overview(self.surface, look_of(self.machine.mock).table)

    @cached_property
    def _scene(self) -> Scene:
        return Scene(self.machine, self._hidden.geometry, self.surface, self._cup.thickness)

    @cached_property
    def _film(self) -> Film:
        lens = self._hidden.geometry.lens
        return Film(lens.width, lens.height, np.random.default_rng([self.machine.mock.machine_seed, 8]))

    @property
    def _turn_rate(self) -> float:
        return math.radians(self.machine.speeds.turn_degrees_per_second)

    @contextmanager
    def _command(self) -> Iterator[None]:
        with self.clock.running(self.machine.mock.command_seconds):
            self._head.commands += 1
            self._cup.finish_sealing()
            self._cup.finish_venting()
            before = self._cup.pose
            if self._keep_turning():
                self._cup.follow(before)
            yield

    def _keep_turning(self) -> bool:
        """Bring the cup's angle up to the present, and say whether it changed."""
        head = self._head
        left, possible = (
            wrap_angle(head.goal_angle - head.angle),
            (head.seconds - head.angle_time) * self._turn_rate,
        )
        head.angle = head.goal_angle if abs(left) <= possible else head.angle + math.copysign(possible, left)
        head.angle_time = head.seconds
        return left != 0

    def _move(self, xy: complex, z: float, seconds: float | None = None) -> None:
        head, before = self._head, self._cup.pose
        across, rise = xy - head.commanded, z - head.z
        if rise > 0 and head.vent_time < np.inf and not self._cup.carrying:
            self._cup.finish_venting(within=self._seconds_to_lift_off(rise))
        self._check_drag(across, rise)
        if head.slipping and self._cup.carrying and abs(across) > _TRANSIT:
            self._drop_on_the_way(across, rise)
        self.clock.advance(seconds or self.machine.speeds.move_seconds(across, rise))
        slack, noise = (
            self._hidden.geometry.backlash / 2,
            self.chance.offset(self.machine.mock.errors.repeatability),
        )
        head.carriage = Area.between(xy - slack, xy + slack).clamp(head.carriage)
        head.jitter = complex(
            (noise if across.real else head.jitter).real, (noise if across.imag else head.jitter).imag
        )
        head.commanded, head.z = xy, z
        self._keep_turning()
        self._cup.follow(before)
        self._cup.finish_venting()

    def _seconds_to_lift_off(self, rise: float) -> float:
        """The spring keeps a piece down for the first part of a rise, while the head still speeds up."""
        speeds, pressed = self.machine.speeds, max(self._cup.contact_height() - self._head.z, 0.0)
        return trapezoid_seconds(min(2 * pressed, rise), speeds.z_speed, speeds.z_acceleration) / 2

    def _check_drag(self, across: complex, rise: float) -> None:
        head = self._head
        allowed = 0.0 if head.held == NO_PIECE else _WIGGLE
        if abs(across) > allowed and min(head.z, head.z + rise) < self._cup.clear_height:
            offsets, heights = path(self.machine.speeds, across, rise)
            struck = first_struck(self.surface, self._cup, head.held, offsets, head.z + heights)
            if struck != NO_PIECE:
                head.drags += 1
                self.surface.push(struck, Pose(across * min(1, _SHOVE / abs(across))))

    def _drop_on_the_way(self, across: complex, rise: float) -> None:
        offsets, heights = path(self.machine.speeds, across, rise)
        moment, pose = self.chance.rng.integers(len(offsets)), self._cup.pose
        angle = pose.angle + wrap_angle(self._head.goal_angle - pose.angle) * moment / len(offsets)
        self._cup.drop(Pose(pose.shift + offsets[moment], angle), self._head.z + heights[moment])
