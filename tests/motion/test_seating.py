import numpy as np
import pytest

from jigsaw_core.area import Area
from jigsaw_core.offset import Offset
from jigsaw_motion.search import SeatSearch
from jigsaw_motion.tracking import FrameTracker

CORNERS = np.array([-12 - 12j, -12 + 12j, 12 + 12j])
PHOTO = np.diag([0.03, 0.03, 0.001]) ** 2


def search_for(seat, aim, tolerance=0.2):
    search = SeatSearch(aim, CORNERS, 2)
    while search.tries < 100:
        tried = search.next_try()
        x, y, angle = seat - tried
        search.record(tried, seated := abs(x + 1j * (y + angle * CORNERS)).max() < tolerance)
        if seated:
            break
    return search


def test_a_near_miss_is_found_in_few_tries():
    aim = Offset(np.zeros(3), PHOTO)
    seats = 0.25 * np.exp(1j * np.linspace(0, 6, 12))
    tries = [search_for(np.array([seat.real, seat.imag, 0]), aim).tries for seat in seats]
    assert min(tries) > 1
    assert np.median(tries) < 6


def test_seating_alone_teaches_the_drift():
    tracker, random = FrameTracker(Area((0, 960), (0, 600)), 24, 0j), np.random.default_rng(0)
    tries = []
    for point in np.linspace(0, 900 + 550j, 150):
        drift = point * (0.0005 + 0.002j)
        seat = np.array([drift.real, drift.imag, 0.002]) + random.normal(0, [0.05, 0.05, 0.002])
        search = search_for(seat, tracker.aim(point, 0.0))
        tracker.learn_from_seating(point, 0.0, search.learnt_aim())
        tries.append(search.tries)
    assert abs(drift) > 2
    assert tracker.aim(point, 0.0).mean[:2] == pytest.approx([drift.real, drift.imag], abs=0.15)
    assert np.mean(tries) < 1.6


def test_a_photo_tells_a_nudge_from_drift():
    tracker = FrameTracker(Area((0, 240), (0, 240)), 24, 0j)
    assert not tracker.learn_from_photo(50j, Offset(np.array([0.05, 0, 0]), PHOTO))
    assert tracker.learn_from_photo(50j, Offset(np.array([1.0, -0.5, 0]), PHOTO))
    assert tracker.drift(100 + 100j).mean[:2] == pytest.approx([1.0, -0.5], abs=0.1)
