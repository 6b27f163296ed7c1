"""The plan for a solution, and a forecast of what carrying it out will take."""

from dataclasses import dataclass, replace

from jigsaw_core.area import Area
from jigsaw_core.contacts import find_contacts
from jigsaw_core.machine import Machine
from jigsaw_core.solution import Solution
from jigsaw_job.records import Solved
from jigsaw_job.supply import Supply, by_batch, table_capacity
from jigsaw_motion.plan import Plan, plan_assembly

# For each piece: commands, finding its seat, and its share of the photos and of the check.
OVERHEAD_SECONDS = 1.0


@dataclass(frozen=True)
class Forecast:
    pieces: int
    area: Area
    seconds: float  # of the machine, from the first pick, without the refills
    refills: int

    def __str__(self) -> str:
        (left, right), (bottom, top) = self.area.x, self.area.y
        return (
            f"{self.pieces} pieces go at x = {left:.0f} to {right:.0f}, y = {bottom:.0f} to {top:.0f}, "
            f"in about {max(1, round(self.seconds / 60))} min"
            + f" and {self.refills} refill{'s' * (self.refills > 1)}"
            * bool(self.refills)
        )


def make_plan(solution: Solution, solved: Solved, machine: Machine) -> tuple[Plan, Forecast]:
    plan = plan_assembly(solution, machine)
    area, pieces, sizes = plan.area(solution), solution.findings.pieces, solved.batch_sizes
    on_table = pieces[len(pieces) - sizes[-1] :] if sizes else pieces
    in_the_way = machine.shares_table and any(area.contains(piece.grip) for piece in on_table)
    refills = 0
    if len(sizes) > 1 or in_the_way:
        plan, refills = _with_refills(plan, solution, solved, machine, in_the_way)
    return plan, Forecast(len(plan.order), area, _seconds(plan, solution, machine), refills)


def cycle_seconds(machine: Machine, fetch: complex, carry: complex) -> float:
    """Estimate the time to fetch one piece from so far, and to carry it so far to its seat."""
    speeds = machine.speeds
    lift = speeds.move_seconds(0j, machine.heights.travel - machine.heights.press)
    moves = speeds.move_seconds(fetch) + speeds.move_seconds(carry) + 4 * lift
    return moves + speeds.vacuum_dwell + speeds.vent_dwell + OVERHEAD_SECONDS


def _seconds(plan: Plan, solution: Solution, machine: Machine) -> float:
    moves = {
        placed.piece.id: (placed.piece.grip, placed.pose.then(frame).apply(placed.piece.grip))
        for assembly, frame in plan.assemblies(solution)
        for placed in assembly.placements
    }
    seconds, head = 0.0, moves[plan.order[0]][0]
    for pick, place in map(moves.__getitem__, plan.order):
        seconds, head = seconds + cycle_seconds(machine, pick - head, place - pick), place
    return seconds


def _with_refills(
    plan: Plan, solution: Solution, solved: Solved, machine: Machine, in_the_way: bool
) -> tuple[Plan, int]:
    """Start the largest puzzle where that saves refills, and count them."""
    neighbours, orders = dict[int, list[int]](), []
    for assembly, _ in plan.assemblies(solution):
        ids = [placed.piece.id for placed in assembly.placements]
        touching = find_contacts([placed.layout_outline for placed in assembly.placements]).neighbours
        neighbours |= {own: [ids[row] for row in rows] for own, rows in zip(ids, touching, strict=True)}
        orders.append(sorted(ids, key=plan.order.index))
    pieces, last = solution.findings.pieces, len(solved.batch_sizes)
    capacity = table_capacity(pieces, solved.batch_sizes, plan.area(solution))
    supply, batches = (
        Supply(neighbours, {order[0] for order in orders}, capacity),
        by_batch(solved.batch_of(), range(len(pieces))),
    )
    on_table = last + in_the_way  # no batch has that number, as none can be used as it lies
    usual = plan.order[0]
    first = usual if machine.strips else supply.best_start(usual, orders[0], batches, on_table)
    refills = replace(supply, starts=supply.starts - {usual} | {first}).count_refills(
        set(), batches, on_table
    )
    return replace(plan, order=(first, *(piece for piece in plan.order if piece != first))), refills
