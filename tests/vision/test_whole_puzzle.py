"""What only several pieces or photos can show: repeats, face-down pieces, backs and free-form cuts."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import as_pairs
from jigsaw_core.pieces import Piece
from jigsaw_sim.drawing.paint import coverage, fill, solid
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.scenes.textures import noise
from jigsaw_vision.backs import _laid_on
from jigsaw_vision.finder import find_pieces
from jigsaw_vision.merging.mending import with_true_borders
from jigsaw_vision.outlines.curves import inward_normals
from support.scenes import PITCH, Look, distances, draw, errors, find_in, photograph, scatter


def busy_picture(seed):
    rng = np.random.default_rng(seed)
    return np.uint8((np.dstack([noise(400, 40, rng) for _ in range(3)]) * 50 + 160).clip(70, 255))


PRINTED = cut_puzzle(3, 4, 1, picture=busy_picture(1))
LOOK = Look(side=70)


def part_of(puzzle, pieces):
    return replace(puzzle, cells=puzzle.cells[pieces], sides=puzzle.sides[pieces])


@pytest.mark.parametrize("puzzle", [PRINTED, cut_puzzle(3, 4, 1)], ids=["printed", "white"])
def test_pieces_laid_out_afresh_and_photographed_from_nearer_count_once(puzzle):
    shuffled = part_of(puzzle, np.random.default_rng(0).permutation(12))
    findings = find_in(photograph(puzzle, LOOK)[0], photograph(shuffled, Look(side=100), 1)[0])
    assert [piece.photo for piece in findings.pieces] == ["1.jpg"] * 12


def test_a_close_up_of_one_piece_replaces_it_at_the_others_scale():
    table = photograph(PRINTED, LOOK)[0]
    findings = find_in(table, photograph(part_of(PRINTED, [5]), Look(side=200), 3)[0])
    assert [piece.photo for piece in findings.pieces] == ["0.jpg"] * 11 + ["1.jpg"]
    size = np.abs(PRINTED.sides[5, :, -1] - PRINTED.sides[5, :, 0]).mean() / PITCH
    assert findings.pieces[-1].size == pytest.approx(size * LOOK.side, rel=0.02)


def test_two_pictures_from_one_die_stay_apart():
    other = cut_puzzle(3, 4, 1, picture=busy_picture(2))
    assert len(find_in(photograph(PRINTED, LOOK)[0], photograph(other, LOOK)[0]).pieces) == 24


def test_close_ups_taken_by_hand_get_one_scale():
    puzzle = cut_puzzle(3, 4, 1, "ribbon", busy_picture(1))
    sides = {0: 70, 1: 110, 5: 160, 6: 220}
    images = [photograph(part_of(puzzle, [piece]), Look(side=side))[0] for piece, side in sides.items()]
    sizes = [piece.size for piece in find_in(*images).pieces]
    assert len(sizes) == 4
    assert max(sizes) < 1.1 * min(sizes)


def test_a_bitten_border_side_is_still_straight_but_a_gentle_curve_is_not():
    along = np.linspace(0, 1, 96)
    bite, curve = 0.1 * np.exp(-(((along - 0.72) / 0.1) ** 2)), 0.1 * np.sin(np.pi * along)
    tops = [along + 1j * (1 - depths) for depths in (bite, curve, -curve, 0 * along)]
    others = [1 + 1j - 1j * along, 1 - along, 1j * along]
    pieces = [Piece(0, "", np.zeros(4), np.array([top, *others]), (True,) * 4, 0j) for top in tops]
    assert [piece.straight[0] for piece in with_true_borders(pieces)] == [True, False, False, True]


def test_a_blank_back_is_face_down():
    image, sides = photograph(PRINTED, LOOK)
    fill(image, sides[6].ravel(), solid((95, 110, 120)))
    (down,) = (piece for piece in find_in(image).pieces if piece.face_down)
    assert abs(down.photo_corners.mean() - sides[6, :, 0].mean()) < 3


def test_a_plain_part_of_the_picture_is_not_face_down():
    picture = busy_picture(1)
    picture[:190] = (150, 160, 170)
    pieces = find_in(photograph(cut_puzzle(3, 4, 1, picture=picture), LOOK)[0]).pieces
    assert [piece.face_down for piece in pieces] == [False] * 12


def test_a_figure_is_a_closed_outline_with_its_own_corner_candidates():
    turn = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    star = (60 + 70 * np.abs((turn * 7 / np.pi) % 2 - 1) ** 3) * np.exp(1j * turn) * (1 + 0.1j)
    star = star.real * 1.9 + 0.6j * star.imag + 300 + 150j
    (piece,) = find_in(np.uint8(255 * coverage(star, 600, 300)), suffix=".png").pieces
    assert not piece.four_sided
    assert len(piece.corner_candidates) == 7
    assert np.median(np.abs(distances(piece.to_photo(piece.outline), star))) < 0.3


def test_a_free_form_cut_keeps_every_outline_as_seen():
    turn = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    star = (60 + 70 * np.abs((turn * 7 / np.pi) % 2 - 1) ** 3) * np.exp(1j * turn)
    clovers = [(70 + (18 + at) * np.cos(4 * turn)) * np.exp(1j * turn) for at in range(8)]
    shapes = [*clovers, *((star.real * (1.2 + at / 20) + 0.45j * star.imag) for at in range(4))]
    outlines = np.array(
        [each + complex(at % 4 * 400 + 200, at // 4 * 250 + 125) for at, each in enumerate(shapes)]
    )
    pieces = find_in(np.uint8(255 * coverage(outlines, 1600, 750)), suffix=".png").pieces
    assert [piece.four_sided for piece in pieces] == [False] * 12
    seen = np.array([piece.to_photo(piece.outline) for piece in pieces])
    for clover in outlines[:8]:  # their lobes pass for corners
        assert np.abs(distances(seen[np.abs(seen.mean(axis=1) - clover.mean()).argmin()], clover)).max() < 0.5


@pytest.fixture
def scans(tmp_path):
    """Fronts of which one has a corner as dark as the lid, and the same pieces turned over in place."""
    look = Look(side=90)
    size, places = scatter(PRINTED, look)
    front, sides = draw(PRINTED, look, size, places)
    cv2.circle(front, as_pairs(sides[5, 0, 0]).astype(int).tolist(), 22, look.backdrop, -1)
    turned = [
        lambda points, place=place, centre=centre: place(centre + 1 + np.conj(points - centre))
        for place, centre in zip(scatter(PRINTED, look, 1)[1], PRINTED.centres, strict=True)
    ]
    back = draw(replace(PRINTED, picture=None), look, size, turned)[0]
    other = photograph(cut_puzzle(3, 4, 2, "straight"), look)[0]
    for name, image in {"front": front, "back": back, "other": other}.items():
        cv2.imwrite(str(tmp_path / f"{name}.png"), image)
    return tmp_path, sides


def test_backs_give_the_shapes_and_fronts_the_print(scans):
    folder, sides = scans
    assert errors(find_pieces([folder / "front.png"]), sides)[1][5] > 5
    findings = find_pieces([folder / "front.png"], backs=[folder / "back.png"])
    assert len(findings.pieces) == 12
    assert errors(findings, sides)[1].max() < 2.5
    assert all(piece.photo.endswith("front.png") and piece.face.image.std() > 20 for piece in findings.pieces)


@pytest.mark.parametrize("phase", range(6))
def test_a_larger_back_lies_the_right_way_round_on_a_nearly_symmetric_piece(phase):
    turn = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    radius = 70 + 14 * np.cos(2 * turn) + 8 * np.sin(4 * turn) + 1.2 * np.cos(3 * turn + phase)
    front = radius * np.exp(1j * turn)
    laid, _ = _laid_on(1j * (front - 3 * inward_normals(front)), front)
    assert np.abs(laid - front).max() < 10


def test_backs_that_do_not_belong_are_refused(scans):
    folder, _ = scans
    with pytest.raises(InputError, match=r"other\.png does not show the pieces of .*front\.png"):
        find_pieces([folder / "front.png"], backs=[folder / "other.png"])
    with pytest.raises(InputError, match="one scan for each of the 1 photos, but has 2"):
        find_pieces([folder / "front.png"], backs=[folder / "back.png"] * 2)


def test_a_piece_seen_again_with_a_flawed_outline_is_still_one_piece():
    puzzle = cut_puzzle(3, 3, 4, picture=paint_picture(450, 450, 2))
    (first, _), (second, sides) = (photograph(puzzle, Look(side=110), seed) for seed in (0, 1))
    cv2.circle(second, as_pairs(sides[7, 0, 14]).round().astype(int).tolist(), 11, Look().backdrop, -1)
    assert len(find_in(first, second).pieces) == 9
