"""The sprung suction cup: what it seals on, carries, presses home and lets fall."""

import cmath
import math

import numpy as np

from jigsaw_core.geometry import Pose, wrap_angle
from jigsaw_core.machine import Machine
from jigsaw_sim.mock.chance import Chance
from jigsaw_sim.mock.hidden import HiddenMachine
from jigsaw_sim.mock.state import IN_THE_AIR, HeadState
from jigsaw_sim.mock.surface import Landing, Surface
from jigsaw_sim.puzzles.puzzle import NO_PIECE

CUP_RADIUS = 3.0
_THICKNESS_SPREAD = 0.008  # σ as a share, from the reference robot's readings
_SLIDE_STEP = 0.05
_MAX_SLIDE_STEPS = 200
_BOUNCE = 0.15  # σ of where a falling piece lands, in mm for each mm of its fall
_SPIN = 0.01  # and of its turn, in radians
_NUDGE = (0.3, 1.2)
_NUDGE_SWING = 0.3  # σ in mm of what a nudge's turn does to the farthest piece
_HIGHEST_BUMP = 5  # in σ of the table's unevenness


class Cup:
    """A held piece is either in the air, at its grip, or down on the surface, at the pose listed there."""

    def __init__(
        self, machine: Machine, hidden: HiddenMachine, head: HeadState, surface: Surface, chance: Chance
    ) -> None:
        self._machine, self._hidden, self._head = machine, hidden, head
        self._surface, self._chance = surface, chance
        self.thickness = surface.puzzle.thickness or machine.piece_thickness
        spread = np.random.default_rng([machine.mock.seed, 5]).normal(
            1, _THICKNESS_SPREAD, len(surface.puzzle)
        )
        self._thicknesses = self.thickness * spread

    @property
    def axis(self) -> complex:
        """Where the gantry truly stands."""
        head = self._head
        return head.carriage + head.jitter + head.origin + self._hidden.gantry_error(head.carriage)

    @property
    def pose(self) -> Pose:
        """From the cup's frame to the table."""
        angle = self._head.angle
        return Pose(self.axis + self._hidden.geometry.cup_offset(angle), angle)

    @property
    def centre(self) -> complex:
        return self.pose.apply(self._hidden.eccentricity)

    @property
    def grip(self) -> Pose:
        return Pose(self._head.grip_shift, self._head.grip_angle)

    @property
    def carrying(self) -> bool:
        return self._head.held != NO_PIECE and self._surface.levels[self._head.held] == IN_THE_AIR

    @property
    def clear_height(self) -> float:
        """A z above which neither the cup nor its piece can touch anything."""
        layers = int(self._surface.levels.max()) + 1 + (self._head.held != NO_PIECE)
        return layers * float(self._thicknesses.max()) + _HIGHEST_BUMP * self._machine.mock.errors.unevenness

    def top_of(self, piece: int, landing: Landing | None = None) -> float:
        """Return the z of a piece's face under the cup, or of the bare table for NO_PIECE."""
        table = self._hidden.geometry.table.at(self.pose.shift)
        if piece == NO_PIECE:
            return table
        rise = landing.level - landing.sunk if landing else self._surface.rise(piece)
        return table + float(rise * self.thickness + self._thicknesses[piece])

    def contact_height(self) -> float:
        """Return the z at which the spring starts to give."""
        held = self._head.held
        if self.carrying:
            return self.top_of(held, self._surface.landing(held, self.grip.then(self.pose), self._head.askew))
        return self.top_of(held if held != NO_PIECE else self._surface.top_piece(self.centre, CUP_RADIUS))

    def follow(self, before: Pose) -> None:
        """Let the pieces answer a move of the cup from the pose `before` to where it now is."""
        head = self._head
        if head.held != NO_PIECE and not self.carrying:
            if head.z > self.top_of(head.held):
                self._lift_off(before)
            elif before != self.pose:
                self._slide(before)
        if self.carrying and head.z < self.clear_height:
            self._touch_down()
        elif head.held == NO_PIECE and head.vacuum:
            self._start_sealing()

    def finish_sealing(self) -> None:
        head = self._head
        if head.seconds >= head.seal_time:
            head.seal_time = np.inf
            if not self._chance.strikes("missed_pick"):
                head.held, head.just_picked = self._surface.top_piece(self.centre, CUP_RADIUS), True

    def finish_venting(self, within: float = 0.0) -> None:
        """Let go of the piece, if the vacuum is gone by now or `within` so many seconds."""
        head = self._head
        if head.seconds + within >= head.vent_time:
            head.vent_time = np.inf
            if head.held != NO_PIECE:
                self._release()

    def switch(self, on: bool) -> None:
        head = self._head
        was_on, head.vacuum = head.vacuum, on
        if on and not was_on:
            head.vent_time = np.inf
            if head.held == NO_PIECE:
                self._start_sealing()
        elif was_on and not on:
            head.seal_time = np.inf
            if head.held != NO_PIECE and not self._chance.strikes("stuck"):
                delay = self._hidden.roughness.vent_seconds * self._chance.rng.uniform(0.5, 1.5)
                head.vent_time = head.seconds + delay
                self.finish_venting()

    def drop(self, pose: Pose, height: float) -> None:
        """Let the carried piece fall from the cup at `pose`."""
        piece, fall = self._head.held, min(max(height - self.thickness, 0), self._machine.heights.travel)
        tumble = Pose(self._chance.offset(_BOUNCE * fall), self._chance.rng.normal(0, _SPIN * fall))
        self._surface.lay(piece, self._surface.landing(piece, self.grip.then(tumble).then(pose)))
        self._head.held, self._head.vent_time = NO_PIECE, np.inf

    def _start_sealing(self) -> None:
        head = self._head
        piece = self._surface.top_piece(self.centre, CUP_RADIUS) if head.z < self.clear_height else NO_PIECE
        touching = piece != NO_PIECE and head.z <= self.top_of(piece)
        if not touching or self._surface.depth_inside(piece, self.centre) < CUP_RADIUS:
            head.seal_time = np.inf
        elif head.seal_time == np.inf:
            head.seal_time = head.seconds + self._machine.mock.seal_seconds * self._chance.rng.uniform(
                0.5, 1.5
            )

    def _lift_off(self, before: Pose) -> None:
        head, errors = self._head, self._machine.mock.errors
        grip = self._surface.pose(head.held).then(before.inverse())
        if head.just_picked:
            twist = math.radians(self._chance.rng.normal(0, errors.slip_degrees))
            grip = grip.then(Pose(self._chance.offset(errors.slip), twist))
            head.askew, head.slipping = self._chance.strikes("will_not_seat"), self._chance.strikes("dropped")
            head.lifted_again += self._is_joined(head.held)
            head.just_picked = False
        head.grip_shift, head.grip_angle = grip.shift, grip.angle
        self._surface.lift(head.held)

    def _touch_down(self) -> None:
        piece = self._head.held
        landing = self._surface.landing(piece, self.grip.then(self.pose), self._head.askew)
        if self._head.z <= self.top_of(piece, landing):
            self._surface.lay(piece, landing)
            if landing.mates or self._machine.assembly.contains(self.centre):
                record = self._surface.pieces[piece]
                record["placed"] = True
                record["misses"] += landing.level > 0
            if landing.level and landing.mates:
                self._surface.push(landing.mates[0], Pose(self._chance.offset(self._hidden.roughness.shove)))

    def _slide(self, before: Pose) -> None:
        """A riding piece slides until it drops into place; from then on it drags its neighbours along."""
        piece, surface, after = self._head.held, self._surface, self.pose
        across, turn = after.shift - before.shift, wrap_angle(after.angle - before.angle)
        distance = abs(across) + abs(turn) * surface.puzzle.radii[piece]
        grip, reached = surface.pose(piece).then(before.inverse()), before
        for share in np.linspace(0, 1, min(int(distance / _SLIDE_STEP), _MAX_SLIDE_STEPS) + 2)[1:]:
            if surface.levels[piece] == 0:
                surface.push(piece, reached.inverse().then(after))
                return
            reached = Pose(before.shift + share * across, before.angle + share * turn)
            surface.lay(piece, surface.landing(piece, grip.then(reached), self._head.askew))

    def _release(self) -> None:
        piece = self._head.held
        if self.carrying:
            self.drop(self.pose, self._head.z)
        self._head.held = NO_PIECE
        if self._is_joined(piece) and self._chance.strikes("nudged"):
            self._nudge(piece)

    def _is_joined(self, piece: int) -> bool:
        return bool(self._surface.levels[piece] == 0) and len(self._surface.group(piece)) > 1

    def _nudge(self, piece: int) -> None:
        rng, centres = self._chance.rng, self._surface.centres[self._surface.group(piece)]
        middle = complex(centres.mean())
        reach = np.abs(centres - middle).max() + self._surface.puzzle.radii[piece]
        shove = cmath.rect(rng.uniform(*_NUDGE), rng.uniform(0, cmath.tau))
        self._surface.push(
            piece, Pose(-middle).then(Pose(middle + shove, rng.normal(0, _NUDGE_SWING / reach)))
        )
