"""Every feature's input at a given scale, its floor, and how each interface is asked for it."""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from box import tilted
from jigsaw_bringup.machines import MOCK_MACHINE, SHIPPED_MACHINES
from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.simulation import simulate_job
from jigsaw_bringup.mock.table import fit_machine, open_mock
from jigsaw_bringup.results import write_results
from jigsaw_core.area import Area
from jigsaw_core.batch import BATCH_NAME, read_batch
from jigsaw_core.calibration_target import BOARD, Target
from jigsaw_core.images import decode_image, list_images, read_image
from jigsaw_core.machine import Machine, load_machine, save_machine
from jigsaw_core.mock_settings import CutStyle, MockSettings
from jigsaw_core.solution import Grid, SolveOptions
from jigsaw_core.solution_file import load_solution
from jigsaw_core.stop import StopLatch
from jigsaw_job.calibration.procedure import calibrate_machine
from jigsaw_job.guided import solve_guided
from jigsaw_motion.drivers.controller import open_controller
from jigsaw_sim.calibration.target import target_table, tilted_photos
from jigsaw_sim.emulators.rig import emulate_machine
from jigsaw_sim.mock.devices import mock_devices
from jigsaw_sim.mock.hidden import random_machine
from jigsaw_sim.mock.table import MockTable
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_sim.puzzles.cutter import puzzle_for
from jigsaw_sim.puzzles.photo_set import write_photo_set
from jigsaw_solver.difficulty.estimate import estimate_difficulty
from jigsaw_solver.metrics.scores import compare
from jigsaw_solver.metrics.truth import read_truth
from jigsaw_solver.solve import solve
from jigsaw_vision.calibrate.lens import calibrate_lens
from jigsaw_vision.earlier import add_photos, load_earlier
from jigsaw_vision.inputs import read_inputs
from jigsaw_web.session import Session
from measure import ISOLATED, Cost, decode_all, measure_command, measure_jigsaw
from picture_sets import cut_tiles
from ros import through_ros, write_machine
from sheets import write_fronts_and_backs, write_half_built

ROS_REQUEST = Path(__file__).with_name("ros_request.py")
SERVED = Path(__file__).with_name("served.py")
DECOY_TILE = 160
PICTURE_TILE = 28


@dataclass(frozen=True)
class Case:
    """The floor and the library are plain calls, for a fresh process; the other two measure their own."""

    size: str
    floor: Callable[[], object]
    library: Callable[[], object]
    command_line: Callable[[], Cost] | None = None
    ros: Callable[[], Cost] | None = None


def solve_photos(scale: int, seed: int, folder: Path) -> Case:
    grid = (10, 10 * scale)
    _cut(grid, seed, folder)
    return _solving(f"{100 * scale} pieces", folder, grid)


def solve_free_form(scale: int, seed: int, folder: Path) -> Case:
    rows, cols = grid = (4, 6) if scale == 1 else (12, 20)
    _cut(grid, seed, folder, "free")
    return _solving(f"{rows * cols} pieces", folder)


def solve_with_backs(scale: int, seed: int, folder: Path) -> Case:
    rows, cols = grid = (5, 8) if scale == 1 else (16, 25)
    write_fronts_and_backs(puzzle_for(MockSettings(seed=seed, grid=grid)), folder, seed)
    return _solving(f"{rows * cols} pieces", folder, backs=folder / "backs")


def solve_half_built(scale: int, seed: int, folder: Path) -> Case:
    rows, cols = grid = (6, 8) if scale == 1 else (20, 24)
    write_half_built(puzzle_for(MockSettings(seed=seed, grid=grid)), folder, seed)
    return _solving(f"{rows * cols} pieces", folder)


def solve_with_box(scale: int, seed: int, folder: Path) -> Case:
    rows, cols = grid = (8, 10) if scale == 1 else (25, 32)
    _cut(grid, seed, folder)
    scan, lid = folder / "scan", folder / "lid.jpg"
    cv2.imwrite(str(lid), tilted(puzzle_for(MockSettings(seed=seed, grid=grid)).picture.image)[0])
    return Case(
        f"{rows * cols} pieces",
        partial(_decode_folder, folder),
        partial(_solve_with_box, scan, lid),
        partial(measure_jigsaw, "solve", scan, "--box", lid, "--out", folder / "out"),
    )


def add_photo(scale: int, seed: int, folder: Path) -> Case:
    _cut((10, 10 * scale), seed, folder)
    (*photos, last), earlier = list_images([folder / "scan"]), folder / "earlier"
    measure_jigsaw("solve", *photos, "--out", earlier)
    return Case(
        f"{100 * scale} pieces",
        partial(load_solution, earlier),
        partial(_carry_on, earlier, last),
        partial(measure_jigsaw, "solve", earlier, last, "--out", folder / "out"),
    )


def serve(scale: int, seed: int, folder: Path) -> Case:
    """The library opens a result for the page. The command is sent every photo, and solves them."""
    _cut((10, 10 * scale), seed, folder)
    photos, solved = list_images([folder / "scan"]), folder / "solved"
    measure_jigsaw("solve", *photos, "--out", solved)
    return Case(
        f"{100 * scale} pieces",
        partial(load_solution, solved),
        partial(Session, solved, write_results),
        partial(measure_command, sys.executable, SERVED, folder / "out", *photos),
    )


def solve_tiles(scale: int, seed: int, folder: Path) -> Case:
    grid = (18, 24) if scale == 1 else (54, 80)
    return _solving(_write_tiles(_painted_tiles(grid, PICTURE_TILE, seed), folder, seed), folder, grid)


def solve_decoys(scale: int, seed: int, folder: Path) -> Case:
    grid = (3, 3) if scale == 1 else (9, 10)
    tiles = _painted_tiles(grid, DECOY_TILE, seed) + _painted_tiles(grid, DECOY_TILE, seed + 1)[::3]
    return _solving(_write_tiles(tiles, folder, seed), folder, grid)


def difficulty(scale: int, seed: int, folder: Path) -> Case:
    rows, cols = grid = (10, 10) if scale == 1 else (25, 40)
    picture = folder / "picture.jpg"
    cv2.imwrite(str(picture), paint_picture(80 * cols, 80 * rows, seed))
    return Case(
        f"{rows * cols} pieces",
        partial(decode_all, [picture]),
        partial(_rate, picture, grid),
        partial(measure_jigsaw, "difficulty", picture, "--grid", _typed(grid), "--out", folder / "out"),
        partial(_ask_nodes, "difficulty", picture, "--grid", _typed(grid)),
    )


def score(scale: int, seed: int, folder: Path) -> Case:
    solved, truth = folder / "out", folder / "truth.json"
    solve_photos(scale, seed, folder).command_line()
    return Case(
        f"{100 * scale} pieces",
        partial(load_solution, solved),
        partial(_score, solved, truth),
        partial(measure_jigsaw, "compare", solved, truth),
    )


def cut(scale: int, seed: int, folder: Path) -> Case:
    grid = (10, 10 * scale)
    _cut(grid, seed, folder)
    return Case(
        f"{100 * scale} pieces",
        partial(_encode_all, [read_image(path) for path in list_images([folder / "scan"])]),
        partial(_cut, grid, seed, folder / "library"),
        partial(measure_jigsaw, "cut", "--grid", _typed(grid), "--seed", seed, "--out", folder / "out"),
    )


def mock_job(scale: int, seed: int, folder: Path, dry_run: bool = False) -> Case:
    rows, cols = grid = (4, 5) if scale == 1 else (10, 20)
    file = write_machine(folder, grid, seed, load_machine(MOCK_MACHINE).mock.pixels_per_mm)
    in_ros = partial(through_ros, file, folder / "ros", "solve.launch.py", f"dry_run:={str(dry_run).lower()}")
    return replace(_running(f"{rows * cols} pieces", file, dry_run), ros=in_ros)


def job_in_batches(scale: int, seed: int, folder: Path) -> Case:
    """The table holds about half of the pieces. Under ROS nobody refills the mock, so that is left out."""
    (rows, cols), size = ((3, 4), 210 + 110j) if scale == 1 else ((10, 12), 560 + 320j)
    file = write_machine(folder, (rows, cols), seed, load_machine(MOCK_MACHINE).mock.pixels_per_mm)
    bed = Area.between(300 + 300j, 300 + 300j + size)
    save_machine(replace(load_machine(file), staging=bed, assembly=bed), file)
    return _running(f"{rows * cols} pieces", file)


def machine_calibration(scale: int, seed: int, folder: Path) -> Case:
    """A machine has one target, so here the camera grows."""
    pixels_per_mm = load_machine(MOCK_MACHINE).mock.pixels_per_mm * scale**0.5
    file = write_machine(folder, (4, 5), seed, pixels_per_mm)
    machine = load_machine(file)
    megapixels = decode_image(target_table(machine).photograph(), "photo").shape[:2]
    return Case(
        f"{np.prod(megapixels) / 1e6:.1f} MP",
        partial(_decode_folder, folder / "library"),
        partial(_calibrate, machine, folder / "library"),
        partial(measure_jigsaw, "calibrate", "machine", "--machine", file, "--out", folder / "out"),
        partial(through_ros, file, folder / "ros", "calibrate.launch.py"),
    )


def lens_calibration(scale: int, seed: int, folder: Path) -> Case:
    machine = random_machine(load_machine(MOCK_MACHINE), seed)
    for number, photo in enumerate(tilted_photos(machine, 10 * scale)):
        (folder / f"{number}.jpg").write_bytes(photo)
    return Case(
        f"{10 * scale} photos",
        partial(_decode_folder, folder),
        partial(calibrate_lens, list_images([folder]), BOARD, Target.square),
        partial(measure_jigsaw, "calibrate", "lens", folder, "--out", folder / "lens.yaml"),
    )


def driver(name: str, scale: int, seed: int, _folder: Path) -> Case:
    """Moves go over a pseudo-terminal to the emulator, whose time is included."""
    machine = load_machine(SHIPPED_MACHINES[name])
    machine = replace(machine, mock=replace(machine.mock, printed=False))
    rng, area, moves = np.random.default_rng(seed), machine.staging, 200 * scale
    targets = (rng.uniform(*area.x, moves) + 1j * rng.uniform(*area.y, moves)).tolist()
    return Case(f"{moves} moves", partial(_move_table, machine, targets), partial(_drive, machine, targets))


FEATURES: dict[str, Callable[[int, int, Path], Case]] = {
    "photos": solve_photos,
    "free-form": solve_free_form,
    "backs": solve_with_backs,
    "half-built": solve_half_built,
    "box": solve_with_box,
    "add-photo": add_photo,
    "serve": serve,
    "tiles": solve_tiles,
    "decoys": solve_decoys,
    "difficulty": difficulty,
    "compare": score,
    "cut": cut,
    "job": mock_job,
    "dry-run": partial(mock_job, dry_run=True),
    "batches": job_in_batches,
    "calibrate-machine": machine_calibration,
    "calibrate-lens": lens_calibration,
    "reference-driver": partial(driver, "reference"),
    "grbl-driver": partial(driver, "grbl"),
    "marlin-driver": partial(driver, "marlin"),
    "klipper-driver": partial(driver, "klipper"),
}


def _solving(size: str, folder: Path, grid: Grid | None = None, backs: Path | None = None) -> Case:
    scan = folder / "scan"
    options = [*(["--grid", _typed(grid)] if grid else []), *(["--backs", backs] if backs else [])]
    return Case(
        size,
        partial(_decode_folder, folder),
        partial(_solve, scan, grid, backs),
        partial(measure_jigsaw, "solve", scan, *options, "--out", folder / "out"),
        partial(_ask_nodes, "solve", scan, *options),
    )


def _running(size: str, file: Path, dry_run: bool = False) -> Case:
    machine, folder = load_machine(file), file.parent
    return Case(
        size,
        partial(_photograph_again, machine, folder / "library" / "scan"),
        partial(_run, machine, folder / "library", dry_run),
        partial(measure_jigsaw, "run", "--machine", file, *["--dry-run"] * dry_run, "--out", folder / "out"),
    )


def _typed(grid: Grid) -> str:
    return "{}x{}".format(*grid)


def _painted_tiles(grid: Grid, size: int, seed: int) -> list[np.ndarray]:
    return cut_tiles(paint_picture(grid[1] * size, grid[0] * size, seed), size)


def _write_tiles(tiles: list[np.ndarray], folder: Path, seed: int) -> str:
    """Write tiles shuffled and turned, one a file, and say how many."""
    (folder / "scan").mkdir()
    rng = np.random.default_rng(seed)
    for number, index in enumerate(rng.permutation(len(tiles))):
        cv2.imwrite(str(folder / "scan" / f"{number:05}.png"), np.rot90(tiles[index], rng.integers(4)).copy())
    return f"{len(tiles)} tiles"


def _ask_nodes(*arguments: object) -> Cost:
    return measure_command(*ISOLATED, sys.executable, ROS_REQUEST, *arguments)


def _decode_folder(folder: Path) -> None:
    images = (path for path in folder.rglob("*") if path.suffix in (".jpg", ".png"))
    decode_all(path for path in images if path.parent != folder / "out")


def _encode_all(images: list[np.ndarray]) -> None:
    for image in images:
        cv2.imencode(".jpg", image)


def _cut(grid: Grid, seed: int, folder: Path, style: CutStyle = "curved") -> None:
    write_photo_set(puzzle_for(MockSettings(seed=seed, grid=grid, style=style)), folder, seed)


def _solve(scan: Path, grid: Grid | None, backs: Path | None) -> None:
    solve(read_inputs([scan], backs=backs), SolveOptions(grid))


def _solve_with_box(scan: Path, lid: Path) -> None:
    solve_guided(read_inputs([scan]), box=read_image(lid))


def _carry_on(folder: Path, photo: Path) -> None:
    earlier = load_earlier(folder)
    solve_guided(add_photos(earlier, [photo]), earlier=earlier)


def _run(machine: Machine, folder: Path, dry_run: bool) -> None:
    folder.mkdir()
    with open_mock(machine, MockPuzzle(), folder) as mock:
        simulate_job(mock, folder, dry_run=dry_run)


def _rate(picture: Path, grid: Grid) -> None:
    estimate_difficulty(read_image(picture), grid)


def _score(solved: Path, truth: Path) -> None:
    solution = load_solution(solved)
    compare(solution, read_truth(truth, solution.findings))


def _photograph_again(machine: Machine, scan: Path) -> None:
    """Render and decode the photos that the job took, which no job on the mock can avoid."""
    table = MockTable.create(fit_machine(machine, MockPuzzle()), in_batches=True)
    for name, position in read_batch(scan / BATCH_NAME).items():
        table.move(position, machine.heights.photo)
        decode_image(table.photograph(), name)


def _calibrate(machine: Machine, folder: Path) -> None:
    folder.mkdir()
    calibrate_machine(machine, mock_devices(target_table(machine)), folder)


def _move_table(machine: Machine, targets: list[complex]) -> None:
    table = MockTable.create(machine)
    for xy in targets:
        table.move(xy, machine.heights.travel)


def _drive(machine: Machine, targets: list[complex]) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        emulate_machine(machine, MockTable.create(machine), Path(folder)) as emulation,
        open_controller(emulation.machine.controller, StopLatch()) as controller,
    ):
        controller.gantry.home()
        for xy in targets:
            controller.gantry.move_to(xy, machine.heights.travel)
