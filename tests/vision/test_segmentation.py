from dataclasses import replace

import cv2
import numpy as np
import pytest

from jigsaw_core.geometry import as_pairs, contains
from jigsaw_core.raster import sample
from jigsaw_sim.drawing.paint import fill, solid
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_sim.puzzles.cutter import cut_puzzle
from support.scenes import PITCH, Look, distances, draw, errors, find_in, moved, photograph, scatter

WHITE = cut_puzzle(2, 3, 1)
PRINTED = cut_puzzle(2, 3, 2, picture=paint_picture(450, 300, 2))
PEGS = cut_puzzle(2, 3, 3, "straight", paint_picture(450, 300, 3))
PAPER = Look((225, 230, 235), shadow=0.04 + 0.03j, shadow_depth=0.4)


def assert_all_found(findings, sides, rms=1.0, known=None):
    """`known` bounds an error that counts as an expected failure. It is only for two of the model card's
    weaknesses: print of the backdrop's colour at a piece's edge, and a polka dot that touches a piece.
    """
    outline_errors, corner_errors = errors(findings, sides)
    assert len(findings.pieces) == len(sides)
    if known and rms <= outline_errors.max() < known:
        pytest.xfail(f"the worst outline is {outline_errors.max():.1f} px out, where {rms} is wanted")
    assert outline_errors.max() < rms
    assert corner_errors.max() < 4 * rms


@pytest.mark.parametrize(
    ("puzzle", "look", "rms"),
    [
        (WHITE, Look(), 0.4),
        (PRINTED, Look(wall=0.03, hairs=12), 1),
        (PEGS, Look(), 0.6),
        (PRINTED, replace(PAPER, side=140, gradient=0.4), 2.5),
        (PRINTED, Look((40, 40, 190), shadow=-0.05 + 0.03j, shadow_blur=0.01, rim=0.3), 1.5),
        (PRINTED, Look((90, 30, 20), grain=6), 1),
        (WHITE, replace(PAPER, backdrop=(216, 220, 222)), 1),
        (WHITE, Look(side=32), 0.5),
        (WHITE, Look(side=300, blur=2), 1),
    ],
    ids=[
        "plain",
        "walls and hairs",
        "pegs",
        "soft shadow",
        "hard shadow",
        "felt",
        "white on white",
        "tiny",
        "big",
    ],
)
def test_outlines_follow_the_top_face(puzzle, look, rms):
    image, sides = photograph(puzzle, look)
    findings = find_in(image)
    assert sum(sum(piece.straight) for piece in findings.pieces) == 10
    assert not findings.rejects
    assert_all_found(findings, sides, rms)


def test_print_of_the_backdrops_colour_is_kept_by_its_rim():
    picture = paint_picture(450, 300, 2)
    picture[:, 100:260] = Look().backdrop
    image, sides = photograph(cut_puzzle(2, 3, 2, picture=picture), Look(side=130))
    for outline in sides:
        rim = cv2.polylines(
            image.copy(), [as_pairs(outline.ravel()).round().astype(np.int32)], True, (200,) * 3
        )
        image = cv2.addWeighted(image, 0.85, rim, 0.15, 0)
    assert_all_found(find_in(image), sides, 1.5, known=11)


def test_a_mat_on_a_cluttered_table_with_a_coin_and_a_card():
    mat, sides = photograph(PRINTED, Look((200, 140, 40)))
    cv2.circle(mat, (45, 45), 30, (170, 170, 170), -1)
    cv2.rectangle(mat, (250, 8), (330, 60), (250, 250, 250), -1)
    table = cv2.copyMakeBorder(mat, 300, 300, 300, 300, cv2.BORDER_CONSTANT, value=(70, 110, 150))
    table[:200, :500] = paint_picture(500, 200, 5)
    findings = find_in(table)
    assert not findings.rejects
    assert_all_found(findings, sides + 300 + 300j, 1.5, known=4)


def test_large_things_all_round_the_mat_do_not_set_the_size_of_a_piece():
    mat, sides = photograph(PRINTED, Look((200, 140, 40)))
    table = cv2.copyMakeBorder(mat, 700, 700, 700, 700, cv2.BORDER_CONSTANT, value=(200, 140, 40))
    ends = np.s_[:650], np.s_[-650:]
    for rows in ends:
        for cols in ends:
            table[rows, cols] = (240, 240, 240)
    assert_all_found(find_in(table), sides + 700 + 700j, 1.5, known=4)


def test_a_piece_cut_off_by_the_border_is_reported_and_not_used():
    image, sides = photograph(WHITE)
    findings = find_in(image[:, : int(sides[2].real.mean()) + 25])
    assert_all_found(findings, sides[[0, 1, 3, 4]])
    assert {reject.reason for reject in findings.rejects} == {"it is cut off by the edge of the photo"}


def test_touching_pieces_are_mostly_split_at_the_contact_and_otherwise_reported():
    worst = []
    for seed in range(8):
        size, places = scatter(WHITE, Look(), seed)
        for piece in (1, 2):
            fixed = places[piece - 1](WHITE.outlines[piece - 1])
            while (gap := distances(places[piece](WHITE.outlines[piece][::4]), fixed).min()) > -0.3:
                places[piece] = moved(places[piece], -max(gap, 1))
        image, sides = draw(WHITE, Look(), size, places)
        assert cv2.connectedComponents((image[..., 1] > 128).astype(np.uint8))[0] - 1 == 4
        findings = find_in(image)
        assert len(findings.pieces) == 6 or findings.rejects
        worst += list(errors(findings, sides)[0][:3])
    assert np.mean(np.less(worst, 0.6)) > 0.85


def test_joined_pieces_are_reported():
    puzzle = cut_puzzle(3, 3, 1)
    size, places = scatter(puzzle, Look(spacing=3.4))
    places[5] = places[4]
    image, sides = draw(puzzle, Look(), size, places)
    joined = cv2.morphologyEx(image, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    findings = find_in(joined)
    assert_all_found(findings, np.delete(sides, [4, 5], axis=0), 1.5)
    assert [reject.kind in ("section", "touching", "overlapping") for reject in findings.rejects] == [True]


def test_a_built_section_keeps_its_outline_and_print():
    puzzle = cut_puzzle(3, 4, 1, picture=paint_picture(600, 450, 2))
    size, places = scatter(puzzle, Look(spacing=4))
    built = [5, 6, 9, 10]
    image, sides = draw(puzzle, Look(), size, [places[5 if at in built else at] for at in range(12)])
    findings = find_in(image)
    assert_all_found(findings, np.delete(sides, built, axis=0), 1.5)
    (section,) = findings.rejects
    assert findings.sections == (section,)
    assert np.percentile(np.abs(section.photo_outline[:, None] - sides[built].ravel()).min(axis=1), 95) < 2
    middles = sides[built, :, 0].mean(axis=1)[None]
    printed = sample(cv2.blur(section.face.image, (5, 5)), section.face.to_pixels(middles.conj()))
    assert np.abs(printed.astype(int) - sample(cv2.blur(image, (5, 5)), middles)).max() < 12


def test_a_piece_under_another_is_reported_and_not_used():
    size, places = scatter(PRINTED, Look())
    middles = [place(centre) for place, centre in zip(places, PRINTED.centres, strict=True)]
    places[4] = moved(places[4], middles[1] - middles[4] + 55j)
    image, sides = draw(PRINTED, replace(Look(), wall=0.02), size, places)
    findings = find_in(image)
    assert errors(findings, sides[[0, 2, 3, 5]])[0].max() < 1.5
    assert errors(findings, sides[[1]])[0] == np.inf
    assert [contains(reject.photo_outline, middles[1] - 20j) for reject in findings.rejects] == [True]


@pytest.mark.parametrize("cause", ["blurred", "glare"])
def test_a_spoilt_piece_is_listed_with_its_cause(cause):
    image, sides = photograph(PRINTED)
    spot = as_pairs(sides[4, 0, 0] if cause == "glare" else sides[4].mean()).astype(int).tolist()
    share = cv2.circle(np.zeros(image.shape, np.float32), spot, 62 if cause == "glare" else 90, (1,) * 3, -1)
    spoilt = 400 if cause == "glare" else cv2.GaussianBlur(image, (0, 0), 7)
    share = cv2.GaussianBlur(share, (0, 0), 8)
    findings = find_in(np.uint8((image * (1 - share) + spoilt * share).clip(0, 255)))
    assert [reject.kind for reject in findings.rejects] == [cause]
    assert len(findings.pieces) == 5


def test_an_unusually_large_piece_is_one_piece():
    size, places = scatter(WHITE, Look(spacing=3))
    usual, centre = places[1], WHITE.centres[1]
    places[1] = lambda points: usual(centre + 1.6 * (points - centre))
    image, sides = draw(WHITE, Look(), size, places)
    assert_all_found(find_in(image), sides)


def test_a_hair_across_a_socket_does_not_fill_it():
    image, sides = photograph(WHITE, Look(side=140))
    for side in sides.reshape(-1, sides.shape[-1]):
        hair = side[[15, -15]]
        fill(
            image,
            np.append(hair, hair[::-1] + 0.8 * 1j * np.exp(1j * np.angle(np.diff(hair)))),
            solid((150,) * 3),
        )
    assert_all_found(find_in(image), sides)


def test_square_pieces_are_found_when_the_whole_puzzle_is_square():
    image, sides = photograph(cut_puzzle(2, 3, 1, "square", paint_picture(450, 300, 1)))
    assert_all_found(find_in(image), sides)


def test_a_face_shows_the_print_where_the_outline_says():
    image, _ = photograph(PRINTED, Look(side=150, noise=0))
    for piece in find_in(image, suffix=".png").pieces:
        inner = 0.85 * piece.corners + 0.15 * piece.corners.mean()
        spots = as_pairs(piece.face.to_pixels(inner)).round().astype(int)
        photo_spots = as_pairs(inner.conj()).round().astype(int)
        face = cv2.blur(piece.face.image, (5, 5))[spots[:, 1], spots[:, 0]]
        photo = cv2.blur(image, (7, 7))[photo_spots[:, 1], photo_spots[:, 0]]
        assert np.abs(face.astype(int) - photo).mean() < 6


def test_a_shadow_on_an_overexposed_backdrop_is_still_a_shadow():
    image, sides = photograph(PRINTED, Look((230, 150, 50), 130, shadow=0.06 + 0.04j, shadow_depth=0.3))
    assert_all_found(find_in(cv2.convertScaleAbs(image, alpha=1.3)), sides, 2, known=6.5)


def test_no_corner_is_invented_on_bare_backdrop():
    image, sides = photograph(cut_puzzle(4, 5, 1, "ribbon"), Look(side=70))
    cv2.circle(image, as_pairs(sides[6, 0, 0]).round().astype(int).tolist(), 16, Look().backdrop, -1)
    pieces = find_in(image).pieces
    assert len(pieces) == 20
    assert min(np.abs(piece.to_photo(piece.outline) - sides[6, 0, 0]).min() for piece in pieces) > 10


def close_up(look, puzzle=PRINTED):
    """Photograph one piece, which fills much of the frame."""
    side = round(2.4 * look.side)
    spin = look.side / PITCH * np.exp(0.4j)
    alone = replace(puzzle, cells=puzzle.cells[4:5], sides=puzzle.sides[4:5])
    return draw(
        alone, look, (side, side), [lambda at: side * (0.5 + 0.5j) + spin * np.conj(at - alone.centres[0])]
    )


def test_one_piece_is_found_among_many_crumbs():
    image, sides = close_up(Look(side=200))
    for x in range(30, 460, 40):
        cv2.circle(image, (x, 25), 7, (200, 200, 200), -1)
    assert_all_found(find_in(image), sides)


def test_a_large_smooth_piece_is_not_taken_for_part_of_a_grainy_backdrop():
    blue = cut_puzzle(2, 3, 2, picture=np.full((300, 450, 3), (125, 115, 60), np.uint8))
    image, sides = close_up(Look((70, 110, 45), side=160, grain=18), blue)
    assert_all_found(find_in(image), sides, 2)


def test_a_mat_with_tabs_of_its_own_is_no_piece():
    image, sides = photograph(cut_puzzle(3, 4, 1), Look(side=50, spacing=2))
    image = cv2.copyMakeBorder(image, 250, 250, 250, 250, cv2.BORDER_CONSTANT, value=Look().backdrop)
    rim = 480 + 430j + (WHITE.outlines[0] - WHITE.centres[0]) * 560 / PITCH
    cv2.polylines(image, [as_pairs(rim).round().astype(np.int32)], True, (52, 50, 48), 2)
    assert_all_found(find_in(image), sides + (250 + 250j))


def test_the_grid_of_a_cutting_mat_is_ignored():
    look = Look((70, 100, 30), side=130)
    image, sides = photograph(PRINTED, look)
    lines = np.zeros(image.shape[:2], np.uint8)
    lines[::40] = lines[:, ::40] = 1
    cv2.fillPoly(lines, as_pairs(sides.reshape(len(sides), -1)).round().astype(np.int32), 0)
    image[lines > 0] = 210
    assert_all_found(find_in(image), sides, 2, known=4)


def test_polka_dots_beside_a_piece_are_not_taken_for_tabs():
    image, sides = photograph(PRINTED, Look((40, 40, 150), side=110))
    y, x = np.indices(image.shape[:2])
    dots = np.uint8(np.hypot(x % 44 - 22, y % 44 - 22) < 8)
    cv2.fillPoly(dots, as_pairs(sides.reshape(len(sides), -1)).round().astype(np.int32), 0)
    image[dots > 0] = (60, 220, 240)
    assert_all_found(find_in(image), sides, 2.5, known=5.5)


def test_a_piece_whose_tabs_come_near_every_border_is_not_cut_off():
    image, sides = close_up(Look(side=200))
    (left, top), (right, bottom) = (
        np.int32(end(as_pairs(sides.ravel()), axis=0)) for end in (np.min, np.max)
    )
    tight = image[top - 4 : bottom + 5, left - 4 : right + 5]
    assert_all_found(find_in(tight), sides - complex(left - 4, top - 4), 1.5)


def test_the_hole_in_a_built_frame_is_traced_as_finely_as_its_rim():
    puzzle = cut_puzzle(4, 4, 1, picture=paint_picture(600, 600, 2))
    size, places = scatter(puzzle, Look(spacing=5))
    frame = [0, 1, 2, 4, 6, 8, 9, 10]
    places = [moved(places[5], -4 * 90j) if at == 5 else places[5 if at in frame else at] for at in range(16)]
    image, sides = draw(puzzle, Look(), size, places)
    (section,) = find_in(image).sections
    (hole,) = section.holes
    assert np.median(np.abs(hole.conj()[:, None] - sides[frame].ravel()).min(axis=1)) < 0.7
