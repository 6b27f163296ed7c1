"""What the search needs to know about a kind of piece."""

from typing import Protocol

from jigsaw_core.geometry import Flags, Floats, Indices

IMPOSSIBLE = -100.0  # a log ratio


class SeamModel(Protocol):
    """Measures how badly pairs of sides disagree, by several cues. `Evidence` learns what that means."""

    straight: Flags  # by side: it looks like part of the border
    hides_border: bool  # any side may lie on the border or inside, as among squares
    twins: Flags  # by piece: it is the very same as another, so either is right in their places
    tops: Indices | None  # each piece's side that faces up, if no piece is turned
    usual_weights: Floats  # by cue, before a puzzle has taught better
    resolutions: Floats  # by cue, the mismatch below which it says nothing more
    noise_share: float  # of true seams, which fit so well that their mismatch is only noise

    def shortlist(self, sides: Indices, count: int) -> Indices:
        """Return seams among `sides`: about the `count` likeliest of each."""

    def measure(self, seams: Indices) -> Floats:
        """Return positive (seams, cues) mismatches."""

    def log_prior(self, seams: Indices) -> Floats:
        """Return what is known of seams apart from their fit, such as that the border is never inside."""

    def adapted(self, seams: Indices) -> "SeamModel":
        """Return the model refitted to these true seams, or itself if that would gain little."""
