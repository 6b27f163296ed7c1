"""From given maps to regions, so that no network is involved."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jigsaw_core.geometry import signed_area
from jigsaw_sim.drawing.paint import coverage
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_vision.model.networks import Maps
from jigsaw_vision.pyramid import Pyramid
from jigsaw_vision.segmentation.regions import find_regions
from jigsaw_vision.segmentation.second_look import patterned_backdrop
from jigsaw_vision.segmentation.sizing import usual_side
from support.scenes import distances

SIDE, SIZE = 36, 200
BUILT = cut_puzzle(3, 3, 1, pitch=SIDE, gap=0).outlines.conj() + 40 + 40j


def maps_of(outlines, contact=1.0, joined=0.0, covered=()):
    masks = np.array([coverage(outline, SIZE, SIZE) for outline in outlines])
    near = np.array([cv2.dilate(np.uint8(mask > 0.5), np.ones((4, 4))) for mask in masks]).sum(axis=0) > 1
    under = np.zeros((SIZE, SIZE), np.float32)
    for index in covered:
        under = (masks[index] - np.delete(masks, index, axis=0).sum(axis=0)).clip(0)
    even = np.ones((SIZE, SIZE), np.float32)
    return Maps(masks.sum(axis=0).clip(0, 1), even * near * contact, even * joined, under, even * SIDE)


def arrangements(maps):
    return sorted(region.arrangement for region in find_regions(maps, SIDE, 1 + 1j))


@settings(max_examples=20, derandomize=True)
@given(st.integers(0, 8), st.floats(0, 6.3), st.floats(1, 9))
def test_an_outline_is_within_a_pixel_of_the_maps_at_any_turn_and_zoom(piece, angle, zoom):
    outline = (BUILT[piece] - BUILT[piece].mean()) * np.exp(1j * angle) + 90 + 90j
    (region,) = find_regions(maps_of([outline]), SIDE, zoom * (1 + 1j))
    found = (region.outline + 0.5 + 0.5j) / zoom - 0.5 - 0.5j
    assert np.abs(distances(found, outline)).max() < 1
    assert signed_area(found) == pytest.approx(abs(signed_area(outline)), rel=0.03)


@pytest.mark.parametrize("contact", [1.0, 0.2])
def test_pieces_that_meet_at_a_corner_are_split_even_by_a_weak_contact(contact):
    assert arrangements(maps_of([BUILT[0], BUILT[4] - 3 - 3j], contact)) == ["touching", "touching"]


def test_a_built_frame_is_one_region_with_its_hole():
    (region,) = find_regions(maps_of(np.delete(BUILT, 4, axis=0), joined=0.9), SIDE, 1 + 1j)
    assert region.arrangement == "joined"
    assert np.abs(distances(region.holes[0], BUILT[4])).max() < 1


def test_a_pile_has_a_top_piece_and_a_covered_one():
    maps = maps_of([BUILT[4], BUILT[4] + 28 + 5j], contact=0, covered=[1])
    rim = cv2.morphologyEx(
        np.uint8(coverage(BUILT[4], SIZE, SIZE) > 0.5), cv2.MORPH_GRADIENT, np.ones((3, 3))
    )
    maps.contact[:] = rim * cv2.dilate(maps.covered, np.ones((5, 5))).round()
    assert arrangements(maps) == ["covered", "on top"]


def test_a_line_of_print_does_not_split_one_large_piece():
    maps = maps_of([(BUILT[4] - BUILT[4].mean()) * 1.1 + 90 + 90j])
    maps.contact[78:82] = 1
    assert arrangements(maps) == ["alone"]


def test_the_usual_size_is_that_of_the_many_and_not_of_the_largest():
    centred = BUILT - BUILT.mean(axis=1, keepdims=True)
    small = [outline / 2 + complex(20 + 35 * at, 25) for at, outline in enumerate(centred[:5])]
    assert usual_side(maps_of([*small, centred[5] * 1.6 + 100 + 120j])) == pytest.approx(SIDE / 2, rel=0.1)
    assert usual_side(maps_of([BUILT[0] + 1000])) is None


def test_a_pattern_is_told_from_a_plain_backdrop_and_from_the_pieces_own_print():
    y, x = np.indices((SIZE, 2 * SIZE))
    checks = (x // 5 + y // 5) % 2
    face = np.float32(np.hypot(x % SIZE - 100, y - 100) < 20)
    grey = np.uint8(60 + 120 * checks * np.maximum(face, x > SIZE))
    patterned = patterned_backdrop(Pyramid(np.dstack([grey] * 3)), face)
    assert (patterned[100, 100], patterned[100, 300]) == (False, True)
