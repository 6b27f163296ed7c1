"""Who may use the server: whoever has its token, calls it by its own address and comes from its own page."""

import ipaddress
import secrets
import socket
from collections.abc import Collection

import flask
import psutil

LOOPBACK = "127.0.0.1"


def lan_addresses() -> list[str]:
    """Return this computer's private IPv4 addresses, likeliest first. A public one is never listened on."""
    running = {name for name, status in psutil.net_if_stats().items() if status.isup}
    found = [
        ipaddress.IPv4Address(each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in running and each.family == socket.AF_INET
    ]
    private = {each for each in found if each.is_private and not each.is_loopback and not each.is_link_local}
    # Containers' bridges take 172.16/12, where home networks seldom are.
    return [str(each) for each in sorted(private, key=lambda each: (each.packed[0] == 172, -int(each)))]


def guard(app: flask.Flask, token: str, addresses: Collection[str]) -> None:
    """Refuse all other requests. The token is the path's first part, so no cookie takes it to other ports."""

    @app.before_request
    def check() -> None:
        request = flask.request
        # Another name for this address is how DNS rebinding gives a foreign page the same origin.
        if request.host.partition(":")[0] not in {"localhost", *addresses}:
            flask.abort(403, "use the address that jigsaw serve printed")
        if request.headers.get("Origin") not in (None, f"http://{request.host}"):
            flask.abort(403, "requests from other sites are refused")
        if not secrets.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            flask.abort(403, "open the whole address that jigsaw serve printed; it is new at each start")

    @app.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers.update(
            {
                "Cache-Control": "no-store",
                "Content-Security-Policy": "frame-ancestors 'none'",
                "Cross-Origin-Opener-Policy": "same-origin",
                "Cross-Origin-Resource-Policy": "same-origin",
                "Referrer-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
            }
        )
        return response
