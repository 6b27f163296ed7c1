PYTHON ?= python3
# A sourced ROS puts its own numpy and OpenCV on PYTHONPATH, ahead of the environment's.
unexport PYTHONPATH

.PHONY: demo test

demo: .venv/.installed
	.venv/bin/jigsaw demo

test: .venv/.test-tools-installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/lint-imports
	.venv/bin/mypy
	.venv/bin/pytest --numprocesses 2

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv/.test-tools-installed: .venv/.installed
	.venv/bin/pip install --quiet --editable '.[test]'
	touch $@
