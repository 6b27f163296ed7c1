"""Checks of focus and lighting."""

from jigsaw_job.selfcheck.results import Failed, Skipped
from jigsaw_vision.cameras.quality import MAX_BLUR, MIN_BRIGHTNESS, MIN_CONTRAST, PhotoQuality

MAX_SATURATED = 0.02
MAX_UNEVENNESS = 0.5
MAX_FLICKER = 0.05
FOCUS_ADVICE = "focus on the pieces at photo height, or raise camera.settle"


def check_focus(quality: PhotoQuality, width: int) -> str:
    if quality.contrast < MIN_CONTRAST:
        raise Skipped("needs a few well-lit pieces in view")
    found = f"edges are blurred by {quality.blur * width:.1f} px (limit {MAX_BLUR * width:.1f})"
    if quality.blur > MAX_BLUR:
        raise Failed(f"{found}; {FOCUS_ADVICE}")
    return found


def check_lighting(first: PhotoQuality, second: PhotoQuality) -> str:
    if first.saturated > MAX_SATURATED:
        raise Failed(
            f"{first.saturated:.0%} of the photo is burnt out; shorten the exposure or dim the light"
        )
    if first.contrast < MIN_CONTRAST:
        fix = (
            "add light or lengthen the exposure"
            if first.brightness < MIN_BRIGHTNESS
            else "lay a few pieces in the middle of the staging area, on a backdrop unlike them"
        )
        raise Failed(f"contrast is only {first.contrast:.0%}; {fix}")
    if first.unevenness > MAX_UNEVENNESS:
        raise Failed(
            f"the backdrop varies by {first.unevenness:.0%} of the contrast; diffuse and centre the light"
        )
    flicker = abs(second.brightness / first.brightness - 1)
    if flicker > MAX_FLICKER:
        raise Failed(
            f"two photos differ by {flicker:.0%} in brightness; lock the exposure and shut out daylight"
        )
    return f"contrast {first.contrast:.0%}, unevenness {first.unevenness:.0%}, flicker {flicker:.1%}"
