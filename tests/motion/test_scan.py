import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_core.area import Area
from jigsaw_core.errors import InputError
from jigsaw_motion.scan import along_move, serpentine

VIEW = Area((-75, 75), (-55, 55))
POINTS = st.complex_numbers(max_magnitude=900)


@given(st.floats(45, 900), st.floats(45, 900), st.floats(0, 1), st.floats(0, 1))
def test_every_piece_is_whole_in_some_photo(width, height, across, up):
    piece = complex(across * (width - 45), up * (height - 45)) + np.array([0, 45 + 45j])
    spots = serpentine(Area((0, width), (0, height)), VIEW, 45)
    assert any(VIEW.grown(1e-6).encloses(piece - spot).all() for spot in spots)
    assert abs(np.diff(spots)).max(initial=0) <= 105 + 1e-6


def test_a_view_smaller_than_a_piece_is_refused():
    with pytest.raises(InputError, match="too little"):
        serpentine(Area((0, 500), (0, 500)), VIEW, 120)


@given(POINTS, POINTS)
def test_photos_along_a_move_show_its_whole_line(start, end):
    spots, line = along_move(start, end, VIEW, 10), np.linspace(start, end, 200)
    assert np.any([VIEW.grown(0.1).encloses(line - spot) for spot in spots], axis=0).all()
    assert len(spots) <= 4 + abs(end - start) / 35
