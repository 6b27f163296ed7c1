"""The pip install and the colcon packages are declared apart, so each is checked against the source."""

import ast
import configparser
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest

PROJECT = Path(__file__).resolve().parents[1]
PACKAGES = sorted(path.parent for path in PROJECT.glob("src/*/setup.cfg"))
# By module: its name on PyPI and its rosdep key, where they are not NAME and python3-NAME.
PYPI = {"cv2": "opencv-python-headless", "PIL": "pillow", "serial": "pyserial", "yaml": "pyyaml"}
ROSDEP = {"cv2": "python3-opencv", "PIL": "python3-pil", "tf2_ros": "tf2_ros_py"}
COME_WITH_OTHERS = {"builtin_interfaces", "markupsafe", "werkzeug"}
NOT_IN_ROSDEP = {"pillow_heif"}


def imported_by(files):
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names - COME_WITH_OTHERS


@pytest.mark.parametrize("package", PACKAGES, ids=lambda path: path.name)
def test_a_manifest_names_all_that_its_package_imports(package):
    declared = {each.text for each in ElementTree.parse(package / "package.xml").iter("exec_depend")}
    modules = imported_by((package / package.name).rglob("*.py")) - {package.name} - NOT_IN_ROSDEP
    assert [name for name in modules if not declared & {ROSDEP.get(name, name), f"python3-{name}"}] == []


def test_pip_installs_all_that_is_imported_without_ros():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())
    declared = {each.partition(">=")[0] for each in project["project"]["dependencies"]}
    wheel = [PROJECT / path for path in project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]]
    assert wheel == [package / package.name for package in PACKAGES]
    files = [file for top in wheel for file in top.rglob("*.py") if "ros" not in file.relative_to(top).parts]
    modules = imported_by(files) - {package.name for package in PACKAGES}
    assert {PYPI.get(name, name.replace("_", "-")) for name in modules} == declared


@pytest.mark.parametrize("package", PACKAGES, ids=lambda path: path.name)
def test_colcon_installs_every_data_file(package):
    setup = configparser.ConfigParser()
    setup.read(package / "setup.cfg")
    sections = setup["options.package_data"].values() if "options.package_data" in setup else []
    patterns = [pattern.strip() for listed in sections for pattern in listed.split(",")]
    files = [path for path in (package / package.name).rglob("*.*") if path.suffix not in (".py", ".pyc")]
    assert [path for path in files if not any(map(path.match, [*patterns, "py.typed"]))] == []


def test_the_scaling_benchmark_starts():
    """It imports from every package, so a renamed function breaks it first."""
    subprocess.run([sys.executable, PROJECT / "benchmarks" / "scaling.py", "--help"], check=True)
