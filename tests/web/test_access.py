import socket
from types import SimpleNamespace
from urllib.parse import urlsplit

import cv2
import numpy as np
import psutil
import pytest

from jigsaw_bringup.commands.serve import show_to_phones
from jigsaw_web.access import lan_addresses
from jigsaw_web.uploads import MAX_UPLOAD_BYTES
from support.served import ask, serving


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("served"), "--machine", "mock") as address:
        yield address


@pytest.mark.parametrize(("path", "body"), [("", None), ("puzzle", None), ("machine/home", {"stops": 0})])
def test_only_the_page_itself_is_answered(url, path, body):
    root = f"http://{urlsplit(url).netloc}"
    assert ask(f"{root}/{path}", body)[0] == ask(f"{url[:-2]}/{path}", body)[0] == 403
    for headers in ({"Origin": "http://example.org"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1"}):
        assert ask(url + path, body, **headers)[0] == 403
    assert ask(url + path, body, Host="example.org", Origin="http://example.org")[0] == 403
    assert ask(url + path, body, Origin=root)[0] == 200


def test_it_listens_on_loopback_only(url):
    listening = [each for child in psutil.Process().children() for each in child.net_connections()]
    assert {each.laddr.ip for each in listening if each.laddr.port == urlsplit(url).port} == {"127.0.0.1"}


def test_bad_requests_are_refused_with_their_cause(url):
    assert ask(f"{url}photo", b"", **{"Content-Length": str(MAX_UPLOAD_BYTES + 1)})[0] == 413
    assert ask(f"{url}laid", {"piece": 0, "laid": True}) == (
        400,
        b"there is no such piece, or pair of pieces",
    )
    for mm in ("1", float("nan"), 101):
        assert ask(f"{url}machine/jog", {"stops": 0, "axis": "x", "mm": mm})[0] == 400


def test_the_lan_is_only_private_networks_that_are_up(monkeypatch):
    given = {
        "lo": "127.0.0.1",
        "docker": "172.17.0.1",
        "wifi": "192.168.1.5",
        "wan": "8.0.0.1",
        "off": "10.0.0.2",
    }
    addresses = {name: [SimpleNamespace(family=socket.AF_INET, address=each)] for name, each in given.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(
        psutil, "net_if_stats", lambda: {name: SimpleNamespace(isup=name != "off") for name in given}
    )
    assert lan_addresses() == ["192.168.1.5", "172.17.0.1"]


def test_the_qr_code_reads_as_the_address(capsys):
    address = "http://192.168.1.5:8000/0123456789abcdefghijkl/"
    show_to_phones([address])
    lines = capsys.readouterr().out.splitlines()[:-1]
    lit = np.array([[each in blocks for each in line] for line in lines for blocks in ("█▀", "█▄")])
    picture = np.pad(255 * np.kron(lit, np.ones((8, 8))).astype(np.uint8)[:-8], 32, constant_values=255)
    assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == address
