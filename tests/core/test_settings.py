from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest

from jigsaw_core.errors import InputError
from jigsaw_core.settings import load_settings, parse_settings, setting


@dataclass(frozen=True)
class Axis:
    limits: tuple[float, float] = setting("ends", low=0, high=2000)
    steps: int = setting("steps", 1)


@dataclass(frozen=True)
class Example:
    axis: Axis = setting("an axis")
    driver: Literal["mock", "grbl"] = setting("driver", "mock")
    homed: bool = setting("homed", False)
    file: Path | None = setting("a file", None)


CLEAN = "axis:\n  limits: [0, 1000]\n  steps: 10\ndriver: grbl\nhomed: true\nfile: é.yaml\n"


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.yaml").write_bytes(text.encode(encoding))
    return load_settings(Example, tmp_path / "a.yaml")


@pytest.mark.parametrize(
    ("old", "new"),
    [("", ""), ("\n", "\r\n"), ("1000", '"1000"'), ("1000", "1e3"), (": 10", ": 010"), ("grbl", "GRBL")],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ordinary_forms_read_alike(tmp_path, old, new, encoding):
    expected = Example(Axis((0, 1000), 10), "grbl", True, tmp_path / "é.yaml")
    assert load(tmp_path, CLEAN.replace(old, new), encoding) == expected


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("steps", "stpes", "unknown setting axis.stpes; did you mean axis.steps"),
        ("  limits: [0, 1000]\n", "", "axis.limits is missing"),
        ("1000", "3000", "from 0 to 2000"),
        ("1000", "10 mm", "no unit"),
        ("1000", "1,5", "list of 2"),
        (": 10", ": 1.5", "whole number"),
        ("grbl", "marlin", "choose from mock, grbl"),
        ("homed", "driver", "line 5: driver is set twice"),
        ("  steps", "\tsteps", "line 3"),
        (CLEAN, "", "must hold"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, CLEAN.replace(old, new))


def test_an_empty_path_is_not_taken_for_the_folder():
    @dataclass(frozen=True)
    class Needy:
        file: Path = setting("a file")

    with pytest.raises(InputError, match="file needs a path"):
        parse_settings(Needy, {"file": ""})
