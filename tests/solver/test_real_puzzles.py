import json

import pytest

from jigsaw_solver.solve import solve
from jigsaw_vision.inputs import read_inputs


@pytest.mark.parametrize("name", ["white-1000", "blue-card-54", "green-16"])
def test_a_real_box_fills_its_grid(real_data, name):
    truth = json.loads((real_data / name / "truth.json").read_text())
    solution = solve(read_inputs([real_data / name / "scan"]))
    (assembly,) = solution.assemblies
    assert sorted((assembly.rows, assembly.cols)) == sorted((truth["rows"], truth["cols"]))
    assert solution.complete
    assert not solution.loose
