"""Checks of the cup's encoder and vacuum, on a `bare` spot of the table."""

from jigsaw_job.selfcheck.bench import Bench
from jigsaw_job.selfcheck.results import Failed
from jigsaw_motion.probing import FIRM_LIFT, descend_until_touch

STEP = 0.5  # mm of each descent
FREE_LIFT = 0.1
MAX_SCALE_ERROR = 0.2
MAX_TABLE_ERROR = 1.0
TABLE_SETTING = "the table's height (table_z_counts or origin) in the machine file"


def check_encoder(bench: Bench, bare: complex) -> str:
    head, machine, gripper = bench.head, bench.machine, bench.devices.gripper
    lowest = max(machine.travel.z[0], -MAX_TABLE_ERROR - FIRM_LIFT - 2 * STEP)
    head.travel(bare, machine.heights.travel, angle=0.0)
    if (lift := gripper.cup_lift()) > FREE_LIFT:
        raise Failed(
            f"the cup is pushed up {lift:.2f} mm at travel height; free it, or correct {TABLE_SETTING}"
        )
    _, lift = descend_until_touch(head.move_z, gripper.cup_lift, head.z, lowest + STEP, STEP)
    table = head.z + lift
    head.move_z(head.z - STEP)
    scale = (gripper.cup_lift() - lift) / STEP
    head.lift()
    if lift < FIRM_LIFT:
        raise Failed(f"the cup felt nothing down to z = {lowest:g} mm; check its sensor, and {TABLE_SETTING}")
    if abs(scale - 1) > MAX_SCALE_ERROR:
        raise Failed(
            f"the cup reads {scale:.2f} mm for each mm pressed; check its spring and its sensor's scale"
        )
    if abs(table) > MAX_TABLE_ERROR:
        raise Failed(
            f"the cup landed at z = {table:.2f} mm; clear the assembly area, or correct {TABLE_SETTING}"
        )
    return f"table at z = {table:.2f} mm, {scale:.2f} mm read for each mm pressed"


def check_vacuum(bench: Bench, pick: complex, bare: complex) -> str:
    """Fetch the piece at `pick` and put it back. Pressing on bare table shows whether the cup holds it."""
    head, machine = bench.head, bench.machine

    def switch_on_piece(on: bool) -> None:
        head.travel(pick, machine.heights.press)
        bench.devices.gripper.set_vacuum(on)
        bench.devices.clock.sleep(machine.speeds.vacuum_dwell if on else machine.speeds.vent_dwell)

    def press_bare_table() -> float:
        head.travel(bare, max(machine.travel.z[0], -FIRM_LIFT))
        lift = bench.devices.gripper.cup_lift()
        head.lift()
        return lift

    with_piece = press_bare_table() + machine.piece_thickness / 2
    if bench.devices.gripper.holding():
        raise Failed("an empty cup reads as sealed; correct vacuum_switch or vacuum_gauge")
    switch_on_piece(True)
    picked = press_bare_table() > with_piece
    switch_on_piece(False)
    if press_bare_table() > with_piece:
        raise Failed("the piece stayed on the cup; clean the cup, and fit a valve that vents it")
    if not picked:
        raise Failed(
            "the cup did not lift a piece; check the pump, hose and output, or raise speeds.vacuum_dwell"
        )
    return "lifted a piece and put it back"
