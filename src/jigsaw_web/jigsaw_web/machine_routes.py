"""The Machine tab's requests."""

import cv2
import flask

from jigsaw_core.images import as_bgr, decode_image, encode_image
from jigsaw_web.console import Console
from jigsaw_web.requests import field

_FRAME_WIDTH = 1280


def machine_views(console: Console) -> flask.Blueprint:
    routes = flask.Blueprint("machine_views", __name__)
    routes.add_url_rule("/state", view_func=console.state)
    routes.add_url_rule("/table", view_func=console.table.layout)

    @routes.get("/frame")
    def frame() -> flask.Response:
        image = as_bgr(decode_image(console.frame or flask.abort(404), "the camera's photo"))
        scale = min(1.0, _FRAME_WIDTH / image.shape[1])
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return flask.Response(encode_image(image, ".jpg"), mimetype="image/jpeg")

    @routes.get("/report")
    def report() -> flask.Response:
        return flask.send_from_directory(console.last_job or flask.abort(404), "report.html")

    return routes


def machine_commands(console: Console) -> flask.Blueprint:
    routes = flask.Blueprint("machine_commands", __name__)

    @routes.post("/<any(stop, cancel, pause, skip, look):name>")
    def harmless(name: str) -> dict:
        getattr(console, name)()
        return {}

    @routes.post("/<any(home, park, resume, check, calibrate):name>")
    def moving(name: str) -> dict:
        getattr(console, name)(field("stops", int))
        return {}

    @routes.post("/vacuum")
    def vacuum() -> dict:
        console.set_vacuum(field("stops", int), field("on", bool))
        return {}

    @routes.post("/jog")
    def jog() -> dict:
        console.jog(field("stops", int), field("axis", str), field("mm", int | float))
        return {}

    @routes.post("/job")
    def job() -> dict:
        resume, dry_run, pieces = field("resume", bool), field("dryRun", bool), field("pieces", int)
        console.run_job(field("stops", int), resume=resume, dry_run=dry_run, pieces=pieces)
        return {}

    return routes
