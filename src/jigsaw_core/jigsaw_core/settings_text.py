"""Settings written as YAML for people, each with its description as a comment."""

import dataclasses
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import yaml

COMMENT_COLUMN = 31


def commented_yaml(settings: Any, shown: Collection[str] = (), hidden: Collection[str] = ()) -> str:
    """Leave out the `hidden` names, and whatever is at its default unless it is to be `shown`."""
    return "".join(f"{line}\n" for line in _lines(settings, shown, hidden, "")).lstrip()


def _lines(settings: Any, shown: Collection[str], hidden: Collection[str], indent: str) -> Iterator[str]:
    for field in dataclasses.fields(settings):
        value = getattr(settings, field.name)
        if field.name in hidden or (value == field.default and field.name not in shown):
            continue
        is_section = dataclasses.is_dataclass(value)
        entry = f"{indent}{field.name}:" + ("" if is_section else f" {_flow(value)}")
        gap = "\n" * (not indent)
        yield f"{gap}{entry:<{COMMENT_COLUMN - 2}}  # {field.metadata['description']}"
        if is_section:
            yield from _lines(value, shown, hidden, f"{indent}  ")


def _flow(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_flow, value))}]"
    if isinstance(value, float):
        return f"{value + 0.0:.10g}"
    plain = str(value) if isinstance(value, Path) else value
    quotes = '"' if isinstance(plain, str) and not plain.isprintable() else None
    listed = yaml.safe_dump(
        [plain], default_flow_style=True, default_style=quotes, allow_unicode=True, width=float("inf")
    )
    return listed.strip()[1:-1]
