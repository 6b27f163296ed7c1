import json

import pytest

from jigsaw_vision.inputs import read_inputs


@pytest.mark.parametrize(
    "name", ["blue-card-54", "paper-49", "green-16", "tray-24", "flatbed-48", "backs-77", "fronts-208"]
)
def test_a_real_set_gives_every_piece_and_every_border_side(real_data, name):
    truth = json.loads((real_data / name / "truth.json").read_text())
    pieces = read_inputs([real_data / name / "scan"]).pieces
    assert len(pieces) == truth["rows"] * truth["cols"]
    assert sum(sum(piece.straight) for piece in pieces) == 2 * (truth["rows"] + truth["cols"])
