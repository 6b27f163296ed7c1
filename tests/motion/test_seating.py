import cmath
from itertools import pairwise

import numpy as np
import pytest

from jigsaw_core.area import Area
from jigsaw_core.offset import Offset
from jigsaw_motion.guard import MAX_SLIDE
from jigsaw_motion.search import Seating, SeatModel, SeatSearch, blind_path
from jigsaw_motion.tracking import Carry, FrameTracker

REACH = 17
PHOTO = np.diag([0.03, 0.03, 0.001]) ** 2
TRAVEL = Area((0, 1200), (0, 1200))


def tracker_for(*footprints):
    return FrameTracker(footprints, [each.low for each in footprints], 24, TRAVEL, -150 + 0j)


def misfits(seat, start, end):
    x, y, angle = (seat - np.linspace(start, end, 12)).T
    return np.hypot(x, y) + 0.7 * REACH * abs(angle)


def search_for(seat, aim, model, tolerance=0.2, shove=0j):
    """Return the search and its number of strokes."""
    search, seat = SeatSearch(model, aim, REACH), np.array(seat)
    at = aim.mean
    for strokes in range(60):
        place = search.next_place()
        assert np.hypot(*(place - at)[:2]) < MAX_SLIDE
        along, at = misfits(seat, at, place), place
        fit = (
            Seating.SEATED
            if along.min() < tolerance
            else Seating.PARTLY
            if along[-1] < 2 * tolerance
            else Seating.HIGH
        )
        search.record(place, fit)
        if fit is Seating.SEATED:
            break
        seat[:2] += np.array([shove.real, shove.imag]) * (strokes == 0)
    return search, strokes


def test_a_near_miss_is_slid_home_in_a_few_strokes():
    seats = 0.3 * np.exp(1j * np.linspace(0, 6, 12))
    strokes = [search_for([s.real, s.imag, 0], Offset(np.zeros(3), PHOTO), SeatModel())[1] for s in seats]
    assert min(strokes) > 0
    assert np.median(strokes) < 6


def test_a_piece_is_turned_only_where_it_cannot_drop_in():
    for angle in (-0.04, -0.025, 0.025, 0.04):
        search, seat = SeatSearch(SeatModel(), Offset(np.zeros(3), PHOTO), REACH, 0.3), (0.2, -0.1, angle)
        at = search.next_place()
        for _ in range(110):
            search.record(at, Seating.HIGH)
            at, before = search.next_place(), at
            assert at[2] == before[2] or np.hypot(*(at - seat)[:2]) > 0.6
            if misfits(seat, before, at).min() < 0.2:
                break
        else:
            pytest.fail(f"no seat was found at {angle} rad")


def learn(tolerance, shove):
    model, random = SeatModel(), np.random.default_rng(0)
    aim = Offset(np.zeros(3), np.diag([0.1, 0.1, 0.001]) ** 2)
    for _ in range(60):
        seat, push = random.normal(0, [0.13, 0.13, 0.001]), complex(*random.normal(0, shove, 2))
        search, _ = search_for(seat, aim, model, tolerance, push)
        search.conclude()
    return model


def test_a_tight_puzzle_is_told_from_a_loose_one():
    tight, loose = learn(0.12, 0.25), learn(0.25, 0.0)
    assert 0.07 < tight.tolerance.mean < 0.21 < loose.tolerance.mean < 0.43


def test_blind_strokes_pass_over_nearly_every_seat_and_end_at_the_aim():
    path = np.array([np.zeros(3), *blind_path(REACH, 40, None)])
    assert not path[-1].any() and not path[:, 2].any()
    seats = np.random.default_rng(0).normal(0, [0.25, 0.25, 0.002], (100, 3))
    nearest = [min(misfits(seat, *stroke).min() for stroke in pairwise(path)) for seat in seats]
    assert np.mean(np.array(nearest) < 0.15) > 0.95


def test_seating_alone_teaches_the_drift():
    tracker, model, random = tracker_for(Area((0, 960), (0, 600))), SeatModel(), np.random.default_rng(0)
    strokes = []
    for point in np.linspace(0, 900 + 550j, 150):
        carry, drift = Carry(750 + 900j, 600 + 900j, point, 0.0), point * (0.0005 + 0.002j)
        seat = np.array([drift.real, drift.imag, 0.002]) + random.normal(0, [0.04, 0.04, 0.001])
        search, count = search_for(seat, tracker.aim(carry), model)
        tracker.learn_from_seating(carry, search.conclude())
        strokes.append(count)
    assert abs(drift) > 2
    assert tracker.aim(carry).mean[:2] == pytest.approx([drift.real, drift.imag], abs=0.2)
    assert np.mean(strokes) < 1.5


def test_overlapping_photos_teach_the_gantrys_error():
    def error(at):
        return 0.1 * complex(np.sin(at.real / 64), np.cos(at.imag / 64))

    tracker, stands = (
        tracker_for(Area((0, 240), (0, 240))),
        np.add.outer(np.arange(300, 900, 110), 71j * np.arange(4, 12)),
    )
    for stand in stands.ravel():
        for other in (stand + 110, stand + 71j):
            tracker.learn_from_overlap(stand, other, error(other) - error(stand))
    carry = Carry(740 + 568j, 590 + 568j, 100 + 100j, 1.0)
    on_piece = (error(carry.pick) - error(carry.seen_from)) * cmath.rect(1, carry.turn)
    aim = complex(*tracker.aim(carry).mean[:2]) + tracker.axis_error(carry.place)
    assert abs(on_piece) > 0.08 and abs(aim - on_piece) < 0.03


def test_a_skew_that_the_scan_shows_is_expected_of_the_puzzle():
    tracker, skew = tracker_for(Area((0, 240), (0, 240))), 0.0035
    for stand in np.add.outer(np.arange(300, 900, 110), 71j * np.arange(4, 12)).ravel():
        for step in (110, 71j):
            tracker.learn_from_overlap(stand, stand + step, skew * step.imag)
    assert tracker.drift(240j).mean[0] - tracker.drift(0j).mean[0] == pytest.approx(-240 * skew, abs=0.2)


def test_a_photo_tells_a_nudge_from_drift_and_one_puzzle_from_another():
    tracker = tracker_for(Area((0, 240), (0, 240)), Area((600, 840), (0, 240)))
    assert not tracker.learn_from_photo(50j, 200 + 50j, Offset(np.array([0.05, 0, 0]), PHOTO))
    assert tracker.learn_from_photo(50j, 200 + 50j, Offset(np.array([1.0, -0.5, 0]), PHOTO))
    assert tracker.drift(100 + 100j).mean[:2] == pytest.approx([1.0, -0.5], abs=0.1)
    assert tracker.drift(700 + 100j).mean[:2] == pytest.approx([0, 0], abs=0.05)
