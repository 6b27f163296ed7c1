"""Files as users bring them, and the answers to photos that are of no use."""

import cv2
import numpy as np
import PIL.Image
import pytest

from jigsaw_core.errors import Cancelled, InputError, NoPiecesFound
from jigsaw_sim.drawing.paint import coverage
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_vision import finder
from jigsaw_vision.finder import find_pieces
from support.scenes import Look, errors, photograph

IMAGE, SIDES = photograph(cut_puzzle(2, 2, 1), Look(side=70))
GREY = cv2.cvtColor(IMAGE, cv2.COLOR_BGR2GRAY)
ALPHA = (255 * coverage(SIDES[..., :-1].reshape(4, -1), *GREY.shape[::-1])).round().astype(np.uint8)
NOISE = np.random.default_rng(0).integers(256, size=(600, 800, 3), dtype=np.uint8)


def saved(path, image):
    if isinstance(image, PIL.Image.Image):
        image.save(path)
    else:
        cv2.imwrite(str(path), image)
    return path


FILES = {
    "colour.webp": IMAGE,
    "grey.png": GREY,
    "grey16.png": GREY.astype(np.uint16) * 257,
    "colour16.tiff": IMAGE.astype(np.uint16) * 257,
    "palette.png": PIL.Image.fromarray(IMAGE).quantize(64),
    "bilevel.png": PIL.Image.fromarray(ALPHA > 127),
    "black on white.jpg": 255 - ALPHA,
    "opaque.png": np.dstack([IMAGE, np.full_like(GREY, 255)]),
    "clear margin.png": np.dstack([IMAGE, np.pad(np.full_like(GREY, 255)[4:-4, 4:-4], 4)]),
    "background removed.png": np.dstack([np.full_like(IMAGE, 90), ALPHA]),
}


@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_file_gives_the_same_pieces(tmp_path, name):
    findings = find_pieces([saved(tmp_path / name, FILES[name])])
    assert len(findings.pieces) == 4
    assert errors(findings, SIDES)[0].max() < 0.5
    assert (findings.pieces[0].face is None) == (name in ("bilevel.png", "black on white.jpg"))


def test_cut_outs_are_pieces_even_if_cropped_tight_and_alike(tmp_path):
    _, labels, boxes, _ = cv2.connectedComponentsWithStats((ALPHA > 0).astype(np.uint8))
    paths = []
    for number, label in enumerate([1, 2, 3, 4, 4]):
        left, top, width, height, _ = boxes[label]
        cut_out = np.dstack([IMAGE, ALPHA * (labels == label)])[top : top + height, left : left + width]
        paths.append(saved(tmp_path / f"{number}.png", cut_out))
    findings = find_pieces(paths)
    assert [sum(piece.straight) for piece in findings.pieces] == [2] * 5
    assert all(piece.face is not None for piece in findings.pieces)


@pytest.mark.parametrize(
    "image",
    [
        NOISE,
        cv2.GaussianBlur(NOISE, (0, 0), 6),
        (NOISE[..., 0] > 127).astype(np.uint8) * 255,
        np.zeros((600, 800), np.uint8),
        np.full((600, 800, 3), (90, 140, 200), np.uint8),
        np.zeros((600, 800, 4), np.uint8),
        paint_picture(800, 600, 1),
        NOISE[:1, :1],
        NOISE[:3],
        NOISE[:9, :9],
    ],
    ids=["noise", "blotches", "static", "black", "blank", "clear", "picture", "pixel", "line", "icon"],
)
def test_a_photo_with_no_pieces_says_so(tmp_path, image):
    with pytest.raises(NoPiecesFound, match=r"no jigsaw piece was found in .*photo\.png: \w+"):
        find_pieces([saved(tmp_path / "photo.png", image)])


def test_pieces_that_are_too_small_are_said_to_be(tmp_path):
    image = photograph(cut_puzzle(5, 5, 1), Look(side=12, blur=0.4))[0]
    with pytest.raises(NoPiecesFound, match="too small"):
        find_pieces([saved(tmp_path / "photo.png", image)])


def test_an_unreadable_photo_is_skipped_unless_it_is_the_only_one(tmp_path):
    broken = tmp_path / "broken.jpg"
    broken.write_text("not a photo")
    findings = find_pieces([broken, saved(tmp_path / "good.png", IMAGE)])
    assert (len(findings.pieces), [each.photo for each in findings.skipped]) == (4, [str(broken)])
    with pytest.raises(InputError, match=r"broken\.jpg is not a readable"):
        find_pieces([broken])


def test_a_photo_that_shows_no_piece_is_named_among_good_ones(tmp_path):
    findings = find_pieces([saved(tmp_path / "good.png", IMAGE), saved(tmp_path / "noise.png", NOISE)])
    (skipped,) = findings.skipped
    assert len(findings.pieces) == 4
    assert "no jigsaw piece was found in" in skipped.reason
    assert skipped.photo.endswith("noise.png")


def test_too_many_pieces_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(finder, "MAX_PIECES", 3)
    with pytest.raises(InputError, match="more than the limit of 3 pieces"):
        find_pieces([saved(tmp_path / "photo.png", IMAGE)])


def test_cancelling_leaves_most_photos_unread(tmp_path, monkeypatch):
    def cancel(phase, done, total):
        raise Cancelled("stopped")

    path, read = saved(tmp_path / "photo.png", IMAGE), []
    monkeypatch.setattr(finder, "read_bytes", lambda path: read.append(path) or path.read_bytes())
    with pytest.raises(Cancelled):
        find_pieces([path] * 200, progress=cancel)
    assert len(read) < 100


@pytest.mark.parametrize("name", ["1.png", "2.png", "10.png", "19.png"])
def test_parts_of_a_picture_that_happen_to_have_corners_are_no_pieces(real_data, name):
    with pytest.raises(NoPiecesFound):
        find_pieces([real_data / "mit-432" / name])


def test_a_square_cut_out_on_black_is_no_marker(tmp_path):
    alpha = np.pad(np.full((150, 150), 255, np.uint8), 2)
    for socket in (77, 19), (19, 77):
        cv2.circle(alpha, socket, 20, 0, -1)
    image = alpha // 255 * np.uint8(130)
    image[110:] = image[110:].clip(max=60)
    assert len(find_pieces([saved(tmp_path / "piece.png", np.dstack([image] * 3 + [alpha]))]).pieces) == 1
