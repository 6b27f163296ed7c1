"""Pieces that photos with no positions show more than once."""

from jigsaw_vision.views import View


def drop_repeats(views: list[View]) -> list[View]:
    return views
