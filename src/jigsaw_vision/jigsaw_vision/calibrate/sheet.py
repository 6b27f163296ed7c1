"""The target as a file to print, at true size."""

import io

import PIL.Image
import PIL.ImageDraw

from jigsaw_core.calibration_target import Target

_PIXELS_A_SQUARE = 200
_MM_PER_INCH = 25.4
_BORDER = 1  # squares of paper around the line to cut along
_CUT_LINE = 0.02  # its width, in squares


def draw_svg(target: Target) -> bytes:
    unit = Target(1)
    page = unit.size + 2 * _BORDER * (1 + 1j)
    squares = "".join(f"M{corner.real:g} {corner.imag:g}h1v1h-1z" for corner in unit.dark_squares)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{page.real * target.square:g}mm" '
        f'height="{page.imag * target.square:g}mm" '
        f'viewBox="{-_BORDER} {-_BORDER} {page.real:g} {page.imag:g}">\n'
        f'<rect width="{unit.size.real:g}" height="{unit.size.imag:g}" fill="white" stroke="black" '
        f'stroke-width="{_CUT_LINE}"/>\n<path d="{squares}"/>\n</svg>\n'
    ).encode()


def draw_pdf(target: Target) -> bytes:
    """Draw a bitmap whose pixels divide the squares exactly."""
    drawn = Target(_PIXELS_A_SQUARE)
    border = _BORDER * _PIXELS_A_SQUARE * (1 + 1j)

    def box(corner: complex, size: complex) -> tuple[float, ...]:
        first, last = border + corner, border + corner + size - (1 + 1j)
        return first.real, first.imag, last.real, last.imag

    page = drawn.size + 2 * border
    image = PIL.Image.new("1", (int(page.real), int(page.imag)), "white")
    pen = PIL.ImageDraw.Draw(image)
    pen.rectangle(box(0j, drawn.size), outline="black", width=round(_CUT_LINE * _PIXELS_A_SQUARE))
    for corner in drawn.dark_squares:
        pen.rectangle(box(corner, _PIXELS_A_SQUARE * (1 + 1j)), fill="black")
    encoded = io.BytesIO()
    image.save(encoded, "PDF", resolution=_PIXELS_A_SQUARE / target.square * _MM_PER_INCH)
    return encoded.getvalue()
