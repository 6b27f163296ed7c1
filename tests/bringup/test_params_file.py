from pathlib import Path

import pytest

from jigsaw_bringup.ros.params_file import split_params_file
from jigsaw_core.errors import InputError

SHIPPED = Path(__file__).resolve().parents[2] / "src" / "jigsaw_bringup" / "config" / "jigsaw.yaml"
REAL = "{ros__parameters: {use_mock_hardware: false, joint_state_rate: 5.0}}"


def split(tmp_path, text, namespace=""):
    (tmp_path / "params.yaml").write_text(text)
    return split_params_file(tmp_path / "params.yaml", namespace)


@pytest.mark.parametrize(
    ("text", "namespace"),
    [
        (f"/**: {REAL}", "a/b"),
        (f"job: {REAL}", ""),
        (f"\ufeff/gantry: {REAL}\r\n", ""),
        (f"left: {{job: {REAL}}}", "left"),
        (f"/*/job: {REAL}", "left"),
        (f"/left/**: {REAL}\n/right/**: {{ros__parameters: {{use_mock_hardware: true}}}}", "left"),
    ],
)
def test_a_shared_setting_is_taken_from_any_section_of_this_robot(text, namespace, tmp_path):
    shared, rest = split(tmp_path, text, namespace)
    assert shared == {"use_mock_hardware": "false"}
    assert next(iter(rest.values())) == {"ros__parameters": {"joint_state_rate": 5.0}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"jbo: {REAL}", "/jbo, which is no node of this robot"),
        (f"/right/job: {REAL}", "no node of this robot"),
        (f"job: {REAL}\ngantry: {{ros__parameters: {{use_mock_hardware: true}}}}", "all nodes must agree"),
        ("job: {ros__parameters: {use_mock_hardwar: false}}", "did you mean use_mock_hardware"),
        ("job: {ros_parameters: {use_mock_hardware: false}}", "then ros__parameters"),
        ("use_mock_hardware: false", "then ros__parameters"),
        ("", "then ros__parameters"),
        ("job: [", "line 1"),
        ("piece_finder: {ros__parameters: {detections_width: }}", "detections_width must be a whole number"),
        ("job: {ros__parameters: {diagnostic_updater: 2.0}}", "diagnostic_updater must hold"),
    ],
)
def test_a_file_that_would_be_ignored_is_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        split(tmp_path, text)


@pytest.mark.parametrize("number", ["2", "'2.0'", "2e0"])
def test_a_number_reaches_its_node_as_the_type_that_ros_demands(number, tmp_path):
    _, rest = split(tmp_path, f"job: {{ros__parameters: {{diagnostic_updater: {{period: {number}}}}}}}")
    assert repr(rest["/job"]["ros__parameters"]["diagnostic_updater"]["period"]) == "2.0"


def test_the_shipped_file_overrides_no_launch_argument():
    shared, rest = split_params_file(SHIPPED, "left")
    assert not shared and rest["/**/gantry"] == {"ros__parameters": {"joint_state_rate": 20.0}}
