"""Photos that show only a built part, from the finder to each piece's place."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from jigsaw_core.mock_settings import MockSettings
from jigsaw_sim.drawing.look import BACKDROP
from jigsaw_sim.drawing.paint import WHITE, fill, solid
from jigsaw_sim.puzzles.built_part import TABLE, HandCamera, write_built_part
from jigsaw_sim.puzzles.cutter import PITCH, puzzle_for
from jigsaw_sim.puzzles.photo_set import PIXELS_PER_MM, write_photo_set
from jigsaw_solver.solve import solve
from jigsaw_vision.built import parts
from jigsaw_vision.earlier import add_photos
from jigsaw_vision.finder import find_pieces

HOLES = [13, 28, 41, 55, 66]


def photograph(folder, built, printed=True, tilt=0.35, table=TABLE, **view):
    """Return the loose pieces' photos, the built part's, and their true places in that."""
    puzzle = puzzle_for(MockSettings(seed=2, grid=(8, 10), printed=printed))
    write_photo_set(replace(puzzle, cells=puzzle.cells[~built], sides=puzzle.sides[~built]), folder)
    camera = replace(HandCamera.showing(puzzle.outlines, 4, tilt, np.random.default_rng(0)), **view)
    write_built_part(puzzle, built, camera, folder / "built.jpg", table=table)
    places = camera.project(puzzle.outlines[~built]).mean(axis=1)
    return sorted((folder / "scan").iterdir()), folder / "built.jpg", places


def filled(solution, places):
    """Return how many of the true places got a piece, having checked that no piece went elsewhere."""
    distances = np.abs(places - [[spot.centre] for spot in solution.goes_at.values()])
    assert distances.min(axis=1).max() < np.sort(np.abs(places - places[0]))[1] / 4
    assert len(set(distances.argmin(axis=1))) == len(distances)
    return len(distances)


def test_the_photos_do_not_depend_on_the_number_of_threads(tmp_path):
    before, files = cv2.getNumThreads(), []
    for threads in (1, 3):
        cv2.setNumThreads(threads)
        loose, photo, _ = photograph(tmp_path / str(threads), np.arange(80) < 54)
        files.append([path.read_bytes() for path in (*loose, photo)])
    cv2.setNumThreads(before)
    assert files[0] == files[1]


@pytest.mark.parametrize("printed", [True, False])
def test_holes_are_found_and_filled(tmp_path, printed):
    loose, photo, places = photograph(tmp_path, ~np.isin(np.arange(80), HOLES), printed)
    findings = find_pieces([*loose, photo])
    assert len(findings.pieces) == len(HOLES)
    assert [each.kind for each in findings.rejects] == ["section"]
    assert filled(solve(findings), places) == len(HOLES)


def test_a_built_part_that_is_added_later_takes_the_earlier_scale(tmp_path):
    loose, photo, places = photograph(tmp_path, np.arange(80) < 54)
    findings = add_photos(solve(find_pieces(loose)), [photo])
    assert filled(solve(findings), places) == 26


def test_the_edge_of_a_close_up_is_no_seam(tmp_path):
    view = {"target": PITCH * (5 - 4.2j), "extent": 1100 + 800j, "pixels_per_mm": 7}
    loose, photo, places = photograph(tmp_path, np.arange(80) < 54, tilt=0.2, **view)
    findings = find_pieces([*loose, photo])
    (section,) = findings.sections
    assert not section.photo_outline.imag[section.photo_outline.imag < 10].any()
    assert filled(solve(findings), places) >= 6


def test_a_part_whose_seams_do_not_show_is_placed_by_its_rim(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "find_cells", lambda *_: np.zeros((0, 4), complex))
    loose, photo, places = photograph(tmp_path, np.arange(80) < 54, tilt=0)
    assert filled(solve(find_pieces([*loose, photo])), places) == 26


def test_a_loose_piece_that_touches_a_part_is_not_built_in(tmp_path):
    loose, photo, _ = photograph(tmp_path, np.arange(80) < 79, tilt=0, table=BACKDROP)
    apart = find_pieces([*loose, photo])
    (piece,), (section,) = apart.pieces, apart.sections
    # Its topmost point meets the middle of the lower border.
    rim, outline = section.photo_outline, piece.to_photo(piece.outline) * 4 / PIXELS_PER_MM
    foot = rim[np.abs(rim - complex(rim.real.mean(), rim.imag.max())).argmin()]
    image = cv2.copyMakeBorder(cv2.imread(str(photo)), 0, 100, 0, 0, cv2.BORDER_REFLECT)
    fill(image, outline - outline[outline.imag.argmin()] + foot - 1j, solid(WHITE))
    cv2.imwrite(str(photo), image)
    findings = find_pieces([photo])
    assert (len(findings.pieces), len(findings.sections)) == (1, 1)


def test_loose_pieces_beside_a_large_part_are_still_found(tmp_path):
    loose, photo, _ = photograph(
        tmp_path, ~np.isin(np.arange(80), HOLES), tilt=0, table=BACKDROP, pixels_per_mm=6, extent=1700 + 1400j
    )
    built, sheet = cv2.imread(str(photo)), cv2.imread(str(loose[0]))
    count = len(find_pieces(loose[:1]).pieces)
    sheet = cv2.copyMakeBorder(sheet, 0, len(built) - len(sheet), 60, 0, cv2.BORDER_REPLICATE)
    cv2.imwrite(str(photo), np.hstack([built, sheet]))
    findings = find_pieces([photo])
    assert len(findings.pieces) == count
    assert len(solve(findings).goes_at) == count
