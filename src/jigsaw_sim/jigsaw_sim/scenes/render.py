"""A photo of pieces on a table, with side walls, shadows, glare and a camera's faults."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from jigsaw_core.geometry import Flags, Floats, Points, as_pairs, bounds
from jigsaw_core.pieces import Image
from jigsaw_sim.drawing.paint import coverage
from jigsaw_sim.scenes.clutter import add_clutter
from jigsaw_sim.scenes.layout import Group, lay_out
from jigsaw_sim.scenes.textures import log_uniform, noise, random_backdrop, random_colour, random_print


@dataclass(frozen=True, eq=False)
class TablePhoto:
    image: Image
    side: float  # the root of a typical piece's area, in pixels
    groups: list[Group]  # the outlines of the top faces
    clutter: Flags  # the pixels of the table that other things cover


@dataclass(frozen=True)
class _Look:
    """How one scene's pieces are made and lit. Lengths and directions are in pixels."""

    wall: complex  # from a top face to its underside
    wall_colour: Floats
    shadow: complex
    shadow_blur: float
    shadow_depth: float
    shadow_tint: Floats  # of the light that reaches a shadow
    bevel: float
    relief: float  # the shading of the bevel
    gloss: float
    glint: float  # the slope of the bevel that mirrors the lamp, as a share of the steepest
    bounce: float  # how much the walls take on the colour of the table
    rim: float  # how much the bevel is darkened or, when negative, worn pale
    kerf: float


def render_photo(seed: int, size: int, side: float) -> TablePhoto:
    """Render a square photo."""
    rng = np.random.default_rng(seed)
    table = random_backdrop(size, side, rng)
    ground = table.mean(axis=(0, 1))
    bare = table[..., 0].copy()
    if rng.random() < 0.38:
        add_clutter(table, side, rng)
    clutter = table[..., 0] != bare
    groups = lay_out(size, side, rng) if rng.random() < 0.95 else []
    prints = [random_print(size, side, rng) for _ in range(rng.integers(1, 3))]
    if rng.random() < 0.4:  # print that is partly like the table, or like a shadow on it
        patches = noise(size, side * rng.uniform(0.5, 1.5), rng, int(rng.integers(1, 4)))
        share = ((patches - rng.uniform(-0.4, 0.9)) * log_uniform(rng, 1, 20)).clip(0, rng.uniform(0.85, 1))
        prints[0] += (_colour_like(ground, rng) - prints[0]) * share
    look = _random_look(side, rng)
    if rng.random() < 0.25:  # a flash casts a shadow as sharp as the piece
        look = replace(look, shadow_blur=side * rng.uniform(0.002, 0.01), shadow_depth=rng.uniform(0.25, 0.7))
    for on_top in (False, True):
        if layer := [group for group in groups if group.on_top == on_top]:
            cover, colours = _top_faces(layer, prints, look.kerf, rng)
            if rng.random() < 0.25:
                _print_stripes(colours, layer, ground, side, rng)
            _draw_layer(table, cover, colours, look)
    return TablePhoto(_photograph(table, side, rng), side, groups, clutter)


def _colour_like(colour: Floats, rng: Generator) -> Floats:
    shade = rng.uniform(0.6, 1) if rng.random() < 0.2 else 1
    return (colour * shade + rng.normal(0, log_uniform(rng, 2, 25), 3)).clip(0, 255).astype(np.float32)


def _print_stripes(colours: Floats, layer: list[Group], ground: Floats, side: float, rng: Generator) -> None:
    """Print a frame round the puzzle, or lines along its rows and columns. Both look much like side walls."""
    widths = np.sort(rng.uniform(0.05, 0.2, rng.integers(1, 3)))[::-1]
    inks = [_colour_like(ground, rng) if rng.random() < 0.45 else random_colour(rng) for _ in widths]
    framed = rng.random() < 0.65
    for group in layer:
        if framed:
            points, border = group.outlines.ravel(), group.border.ravel()
            steps = np.column_stack([points[:-4:4], points[4::4]])[border[:-4:4] & border[4::4]]
            lines = steps[np.abs(steps[:, 0] - steps[:, 1]) < side / 4]
        else:
            offset = rng.uniform(0.35, 0.65) * 1j + np.array([[-0.6, 0.6]])
            lines = group.outlines.mean() + side * offset * group.across * 1j ** rng.integers(4)
        for width, ink in zip(widths, inks, strict=True):
            pen = max(1, round(side * width * (2 if framed else 0.7)))
            cv2.polylines(colours, np.int32(as_pairs(lines) * 16), False, ink.tolist(), pen, shift=4)


def _random_look(side: float, rng: Generator) -> _Look:
    def towards(length: float) -> complex:
        return complex(side * length * np.exp(2j * np.pi * rng.random()))

    solid = 1 if rng.random() < 0.8 else 0.15  # in flat light from straight above, thickness hardly shows

    def sometimes(chance: float, most: float) -> float:
        return rng.uniform(0, most) * (rng.random() < chance * solid)

    card = np.array([0.6, 0.8, 1], np.float32) ** rng.uniform(-0.6, 1.3) * rng.uniform(32, 210)
    return _Look(
        wall=towards(sometimes(0.7, 0.06)),
        wall_colour=card if rng.random() < 0.93 else random_colour(rng),
        shadow=towards(rng.uniform(0.01, 0.09) * rng.choice([1, 1, 1, 1.7])),
        shadow_blur=side * log_uniform(rng, 0.003, 0.06),
        shadow_depth=rng.random() ** 0.8 * 0.8 * (rng.random() < 0.4 + 0.5 * solid),
        shadow_tint=np.exp(rng.normal(0, rng.uniform(0, 0.14), 3)).astype(np.float32),
        bevel=max(0.5, side * log_uniform(rng, 0.006, 0.035)),
        relief=sometimes(0.7, 0.7),
        gloss=sometimes(0.5, 1.3),
        glint=rng.uniform(0.35, 1.1),
        bounce=sometimes(0.5, 0.7),
        rim=sometimes(0.5, 0.6) if rng.random() < 0.75 else -rng.uniform(0.03, 0.5),
        kerf=side * log_uniform(rng, 0.002, 0.014),
    )


def _top_faces(
    layer: list[Group], prints: list[Floats], kerf: float, rng: Generator
) -> tuple[Floats, Floats]:
    """Return the share of each pixel that top faces cover, and their colours."""
    size = len(prints[0])
    cover, colours = np.zeros((size, size), np.float32), prints[0].copy()
    back = random_colour(rng)
    for group in layer:
        low, high = bounds(group.outlines)
        left, top = max(int(low.real) - 1, 0), max(int(low.imag) - 1, 0)
        window = np.s_[top : max(int(high.imag) + 3, 0), left : max(int(high.real) + 3, 0)]
        height, width = cover[window].shape
        if not height * width:
            continue
        outlines = _inset(group.outlines, kerf) if len(group.outlines) > 1 else group.outlines
        share = coverage(outlines - complex(left, top), width, height).clip(0, 1)
        y, x = rng.integers(size - height + 1), rng.integers(size - width + 1)
        picture = np.rot90(prints[rng.integers(len(prints))], int(rng.integers(4)))[
            y : y + height, x : x + width
        ]
        np.copyto(
            colours[window],
            back if rng.random() < 0.04 else picture,
            where=(share > cover[window] + 1e-4)[..., None],
        )
        cover[window] = np.maximum(cover[window], share) if rng.random() < 0.5 else cover[window] + share
    return cover.clip(0, 1), colours


def _inset(outlines: Points, distance: float) -> Points:
    tangents = np.roll(outlines, -1, axis=1) - np.roll(outlines, 1, axis=1)
    return outlines + 1j * distance * tangents / np.abs(tangents)


def _shifted(mask: Floats, shift: complex) -> Floats:
    matrix = np.array([[1, 0, shift.real], [0, 1, shift.imag]])
    return cv2.warpAffine(mask, matrix, mask.shape, borderMode=cv2.BORDER_REPLICATE)


def _draw_layer(table: Floats, cover: Floats, colours: Floats, look: _Look) -> None:
    body = np.maximum.reduce([cover, *(_shifted(cover, look.wall * part) for part in (0.33, 0.67, 1))])
    cast = np.maximum(_shifted(body, look.shadow), _shifted(body, look.shadow / 2))
    darkening = 1 - (1 - look.shadow_depth) * look.shadow_tint ** min(1, 3 * look.shadow_depth)
    table *= 1 - darkening * cv2.GaussianBlur(cast, (0, 0), look.shadow_blur)[..., None]

    height = cv2.GaussianBlur(cover, (0, 0), look.bevel)
    slope = (cv2.Sobel(height, -1, 1, 0) + 1j * cv2.Sobel(height, -1, 0, 1)) * (look.bevel / 3)
    slope = (slope * (abs(look.shadow) / look.shadow)).astype(np.complex64)
    lit, glint = slope.real, np.exp(-((np.abs(slope - look.glint) / (0.45 * look.glint)) ** 2))
    edge = (2 - 2 * height).clip(0, 1)
    colours *= (1 + look.relief * lit - max(look.rim, 0) * edge)[..., None]
    colours += (255 - colours) * (look.gloss * glint + max(-look.rim, 0) * edge).clip(0, 1)[..., None]
    wall = (look.wall_colour + look.bounce * (0.7 * table - look.wall_colour)) * (1 + 0.5 * lit[..., None])
    table += (wall - table) * (body - cover)[..., None] + (colours - table) * cover[..., None]


def _photograph(scene: Floats, side: float, rng: Generator) -> Image:
    size = len(scene)
    scene *= np.exp(rng.uniform(0, 0.2) * noise(size, max(size, 5 * side), rng, 1))
    if rng.random() < 0.2:  # the shadow of a hand or a phone
        shade = noise(size, size * rng.uniform(0.5, 2), rng, 1) * log_uniform(rng, 3, 150)
        scene *= 1 - rng.uniform(0.15, 0.6) * shade.clip(0, 1)
    if rng.random() < 0.22:
        glare = (noise(size, side * rng.uniform(1.5, 8), rng, 2) * 0.6 + rng.uniform(-0.2, 0.7)).clip(0, 1)
        scene += (255 - scene) * glare * rng.uniform(0.3, 0.8)
    scene = cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.2, 0.6) + side * 0.013 * rng.random() ** 2)
    if rng.random() < 0.3:  # a phone smears colour more than brightness
        tint = scene - cv2.cvtColor(scene, cv2.COLOR_BGR2GRAY)[..., None]
        scene += cv2.GaussianBlur(tint, (0, 0), 0.3 + side * rng.uniform(0, 0.015)) - tint
    if rng.random() < 0.4:  # a phone's sharpening
        scene += rng.uniform(0.2, 1.2) * (
            scene - cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.7, 1.3 + side / 80))
        )
    scene = scene * log_uniform(rng, 0.6, 1.35) + log_uniform(rng, 0.3, 5) * noise(size, 1, rng)
    image = scene.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 98))]
        image = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR)
    return image
