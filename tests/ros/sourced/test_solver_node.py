import cv2
import pytest

from jigsaw_core.errors import InputError
from jigsaw_core.solution import SolveOptions
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_solver.difficulty.estimate import estimate_difficulty
from support.launches import launched

TILE = 40


@pytest.fixture(scope="module", autouse=True)
def launch(network, tmp_path_factory):
    with launched(tmp_path_factory.mktemp("launch"), role="vision"):
        yield


def tile_of(picture, row, col):
    return picture[row * TILE : (row + 1) * TILE, col * TILE : (col + 1) * TILE]


def test_a_picture_is_split_into_tiles_and_solved_with_feedback(client, tmp_path):
    cv2.imwrite(str(tmp_path / "picture.png"), paint_picture(5 * TILE, 4 * TILE))
    phases = []
    solution = client.solve(
        [tmp_path / "picture.png"],
        SolveOptions((4, 5), True),
        (TILE, TILE),
        lambda phase, *_: phases.append(phase),
    )
    cells = {
        (placed.row, placed.col): placed.piece.photo_corners.mean()
        for placed in solution.assemblies[0].placements
    }
    assert len(cells) == 20 and phases
    assert all((centre.imag // TILE, centre.real // TILE) == cell for cell, centre in cells.items())


def test_decoys_come_out_loose(client, tmp_path):
    picture, other = paint_picture(3 * TILE, 3 * TILE), paint_picture(3 * TILE, 3 * TILE, seed=1)
    for index in range(9):
        cv2.imwrite(str(tmp_path / f"tile{index}.png"), tile_of(picture, *divmod(index, 3)))
    for index in range(3):
        cv2.imwrite(str(tmp_path / f"decoy{index}.png"), tile_of(other, index, index))
    solution = client.solve([tmp_path], SolveOptions((3, 3), upright=True))
    assert {loose.piece.photo for loose in solution.loose} == set(map(str, tmp_path.glob("decoy*")))


def test_difficulty_is_the_librarys(client, tmp_path):
    picture = paint_picture(200, 200)
    cv2.imwrite(str(tmp_path / "picture.png"), picture)
    result = client.estimate_difficulty(tmp_path / "picture.png", (3, 4), seed=2)
    expected = estimate_difficulty(picture, (3, 4), seed=2)
    assert (result.attempts, result.exponent) == (expected.attempts, expected.exponent)
    assert (result.order_map.height, result.order_map.width) == (3, 4)


def test_bad_input_comes_back_by_name(client, tmp_path):
    with pytest.raises(InputError, match="holds no JPEG"):
        client.solve([tmp_path])
    cv2.imwrite(str(tmp_path / "front.png"), paint_picture(TILE, TILE))
    with pytest.raises(InputError, match="backs does not exist"):
        client.solve([tmp_path], backs=tmp_path / "backs")
