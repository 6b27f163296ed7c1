"""The page as one file, with its styles and scripts inside it."""

import secrets
from pathlib import Path

import jinja2

from jigsaw_web.document import Document
from jigsaw_web.uploads import MAX_UPLOAD_BYTES

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True
)
_templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "check_circular": False}


def render_report(document: Document) -> bytes:
    return _render(title=document["summary"], document=document)


def render_app(has_machine: bool) -> bytes:
    return _render(title="Jigsaw", max_upload_bytes=MAX_UPLOAD_BYTES, has_machine=has_machine)


def _render(**context: object) -> bytes:
    page = _templates.get_template("page.html").render(nonce=secrets.token_urlsafe(), **context)
    return page.encode(errors="replace")  # a file's name need not be valid Unicode
