import dataclasses

import numpy as np
import pytest
from hypothesis import given, strategies
from jigsaw_msgs import msg
from rclpy.serialization import deserialize_message, serialize_message

from jigsaw_core.errors import Cancelled, Fault, InputError, MachineFault
from jigsaw_core.ros.findings_messages import from_findings, to_findings
from jigsaw_core.ros.messages import from_point, raise_error, to_error, to_point
from jigsaw_core.ros.solution_messages import from_solution, to_solution
from jigsaw_core.solution import Spot
from jigsaw_job.events import Phase
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_solver.solve import solve
from support.squares import three_of_four


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


def assert_same(received, original):
    if dataclasses.is_dataclass(original):
        for field in dataclasses.fields(original):
            assert_same(getattr(received, field.name), getattr(original, field.name))
    elif isinstance(original, tuple):
        for pair in zip(received, original, strict=True):
            assert_same(*pair)
    elif isinstance(original, dict):
        assert_same(tuple(received.items()), tuple(original.items()))
    elif isinstance(original, np.ndarray | complex | float):
        np.testing.assert_allclose(received, original, atol=1e-8)
    else:
        assert received == original


def in_units(units):
    solution = three_of_four()
    findings = dataclasses.replace(solution.findings, units=units, on_table=units == "mm")
    goes_at = {3: Spot("photos/a.png", 50 + 60j, (40 + 50j, 60 + 50j, 60 + 70j, 40 + 70j))}
    return dataclasses.replace(solution, findings=findings, complete=True, notes=("a note",), goes_at=goes_at)


@pytest.mark.parametrize("units", ["mm", "px"])
def test_every_field_of_a_solution_survives_the_wire(units):
    solution = in_units(units)
    findings = from_findings(sent(to_findings(solution.findings)))
    assert_same(from_solution(sent(to_solution(solution)), findings), solution)


def test_an_assembly_with_no_grid_survives_the_wire():
    solution = solve(simulate_findings(cut_puzzle(2, 3, style="free"))[0])
    assert [(each.has_grid, len(each.placements)) for each in solution.assemblies] == [(False, 6)]
    findings = from_findings(sent(to_findings(solution.findings)))
    assert_same(from_solution(sent(to_solution(solution)), findings), solution)


def test_lengths_travel_as_metres_and_pixels_as_pixels():
    piece = to_findings(in_units("mm").findings).pieces[0]
    assert (piece.grip.x, piece.sides[0].x[0], piece.photo_corners.x[0]) == pytest.approx((0.015, 0.005, 5))


@given(strategies.decimals(-5000, 5000, places=4))
def test_a_length_from_a_machine_file_comes_back_exactly(length):
    assert from_point(sent(to_point(np.float64(length)))) == float(length)


def test_malformed_findings_are_refused():
    renumbered, ragged = (to_findings(three_of_four().findings) for _ in range(2))
    renumbered.pieces[1].id = 7
    ragged.pieces[1].sides[2] = msg.Curve()
    for message in (renumbered, ragged):
        with pytest.raises(InputError):
            from_findings(message)


def test_faults_and_phases_have_the_librarys_names():
    assert all(getattr(msg.Error, fault.name) == fault for fault in Fault)
    assert all(getattr(msg.JobStatus, phase.name) == phase for phase in Phase)


@pytest.mark.parametrize("error", [InputError("a"), Cancelled("b"), MachineFault(Fault.ALARM, "c")])
def test_an_error_is_raised_again_as_it_was(error):
    with pytest.raises(type(error), match=str(error)) as raised:
        raise_error(sent(to_error(error)))
    assert vars(raised.value) == vars(error)
