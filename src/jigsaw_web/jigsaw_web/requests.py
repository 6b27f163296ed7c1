"""Reading a request, and answering one that fails."""

import logging
from types import UnionType
from typing import Any

import flask
from werkzeug.exceptions import HTTPException

from jigsaw_core.errors import InputError, explain


def field(name: str, kind: type | UnionType) -> Any:
    """Return a field of the request's JSON."""
    body = flask.request.get_json()
    if not isinstance(body, dict) or name not in body or not isinstance(body[name], kind):
        raise InputError(f"the request has no usable {name!r}")
    return body[name]


def refusal(error: Exception) -> tuple[flask.Response, int]:
    if isinstance(error, HTTPException):
        text, status = str(error.description), error.code or 400
    elif known := explain(error):
        text, status = str(known), 400 if isinstance(known, InputError) else 409
    else:
        logging.getLogger(__name__).error("a request failed", exc_info=error)
        text, status = "that failed; the terminal has the details", 500
    return flask.Response(text.encode(errors="replace"), mimetype="text/plain"), status
