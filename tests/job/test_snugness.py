import numpy as np
import pytest

from jigsaw_job.assembly.snugness import snug_pieces
from jigsaw_vision.table.gaps import Gaps


@pytest.mark.parametrize(("others", "snug"), [(0.05, {0, 1, 2, 3}), (0.3, set())])
def test_a_small_misfit_proves_nothing_where_seated_pieces_misfit_too(others, snug, monkeypatch):
    misfits = [(0.16, 0.05), *[(others, 0.05)] * 3, (0.7, 0.05), (0.0, np.inf)]
    monkeypatch.setattr(Gaps, "misfit", lambda _, piece: misfits[piece])
    assert snug_pieces(Gaps(), range(len(misfits))) == snug
