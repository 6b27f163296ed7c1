import cv2
import numpy as np
import pytest

from jigsaw_job.selfcheck.photos import check_focus, check_lighting
from jigsaw_job.selfcheck.results import Failed, Skipped
from jigsaw_vision.cameras.quality import measure_quality


def scene(width=800, backdrop=30, piece=210, blur=0.001, gain=1.0):
    image = np.full((width * 3 // 4, width), backdrop, np.float32)
    for x, y in [(0.2, 0.2), (0.5, 0.4), (0.8, 0.25), (0.3, 0.6)]:
        cv2.circle(image, (round(x * width), round(y * width)), width // 12, piece, cv2.FILLED)
    image = cv2.GaussianBlur(image, (0, 0), blur * width) * gain
    return measure_quality(np.random.default_rng(0).normal(image, 2).clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("width", [640, 2000])
@pytest.mark.parametrize(("backdrop", "piece"), [(30, 210), (200, 120)])
def test_blur_is_measured_whatever_the_size_or_contrast(width, backdrop, piece):
    assert "blurred" in check_focus(scene(width, backdrop, piece), width)
    soft = scene(width, backdrop, piece, blur=0.003)
    assert soft.blur == pytest.approx(0.003, rel=0.25)
    with pytest.raises(Failed, match="focus on the pieces"):
        check_focus(soft, width)


def test_focus_is_not_judged_on_an_empty_view():
    with pytest.raises(Skipped):
        check_focus(scene(piece=30), 800)


@pytest.mark.parametrize(
    ("first", "second", "fix"),
    [
        ({"gain": 1.5}, {}, "shorten the exposure"),
        ({"gain": 0.1}, {}, "add light"),
        ({"piece": 40}, {}, "lay a few pieces"),
        ({"backdrop": 200, "piece": 120, "gain": np.linspace(0.3, 1, 800)}, {}, "diffuse"),
        ({}, {"gain": 0.9}, "lock the exposure"),
    ],
)
def test_bad_lighting_is_named_with_its_fix(first, second, fix):
    with pytest.raises(Failed, match=fix):
        check_lighting(scene(**first), scene(**second))
