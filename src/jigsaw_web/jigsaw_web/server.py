"""The page and its requests over HTTP."""

import secrets
import socket
from collections.abc import Sequence
from contextlib import ExitStack

import flask
from waitress.server import create_server

from jigsaw_core.errors import InputError
from jigsaw_web.access import guard
from jigsaw_web.console import Console
from jigsaw_web.machine_routes import machine_commands, machine_views
from jigsaw_web.page import render_app
from jigsaw_web.requests import field, refusal
from jigsaw_web.session import Session
from jigsaw_web.uploads import MAX_UPLOAD_BYTES

_THREADS = 16  # so that a stop never waits behind uploads


class Server:
    def __init__(
        self, session: Session, console: Console | None, addresses: Sequence[str], port: int
    ) -> None:
        """Listen at once. With port 0 the system chooses one."""
        token, sockets = secrets.token_urlsafe(16), []
        with ExitStack() as opened:
            for address in addresses:
                try:
                    sockets.append(opened.enter_context(socket.create_server((address, port))))
                except OSError as error:
                    raise InputError(f"cannot listen on {address}:{port}; choose another --port") from error
                port = sockets[0].getsockname()[1]
            opened.pop_all()
        self.urls = [f"http://{address}:{port}/{token}/" for address in addresses]
        app = flask.Flask(__name__, static_folder=None)
        guard(app, token, addresses)
        app.register_error_handler(Exception, refusal)
        app.register_blueprint(_puzzle_routes(session), url_prefix=f"/{token}")
        app.add_url_rule(f"/{token}/", "page", lambda: render_app(has_machine=console is not None))
        for routes in (machine_views(console), machine_commands(console)) if console else ():
            app.register_blueprint(routes, url_prefix=f"/{token}/machine")
        self._server = create_server(
            app, sockets=sockets, threads=_THREADS, max_request_body_size=MAX_UPLOAD_BYTES + 1
        )

    def run(self) -> None:
        """Serve for ever."""
        self._server.run()


def _puzzle_routes(session: Session) -> flask.Blueprint:
    routes = flask.Blueprint("puzzle", __name__)

    @routes.get("/puzzle")
    def puzzle() -> flask.Response:
        return flask.Response(session.document, mimetype="application/json")

    @routes.get("/state")
    def state() -> dict:
        return session.state()

    @routes.post("/laid")
    def laid() -> dict:
        session.set_laid(field("piece", int), field("laid", bool))
        return {}

    @routes.post("/turn")
    def turn() -> dict:
        session.set_turn(field("title", str)[:1000], field("quarters", int))
        return {}

    @routes.post("/verdict")
    def verdict() -> dict:
        session.set_verdict(field("first", int), field("second", int), field("fits", bool | None))
        return {}

    @routes.post("/<any(photo, box, identify):use>")
    def upload(use: str) -> dict:
        take = {"photo": session.add_photo, "box": session.set_box, "identify": session.identify}[use]
        return {"piece": take(flask.request.get_data(), flask.request.args.get("name", "photo"))}

    return routes
