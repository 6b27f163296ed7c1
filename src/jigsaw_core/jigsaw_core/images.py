"""Finding, decoding and encoding image files."""

import io
import re
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageFile
import PIL.ImageOps
import PIL.ImageSequence

from jigsaw_core.errors import InputError
from jigsaw_core.pieces import Image
from jigsaw_core.storage import damaged, read_bytes

MAX_PIXELS = 250_000_000
MAX_FILES = 100_000
SUFFIXES = {".bmp", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
_SUBFILE_TYPE, _THUMBNAIL = 254, 1  # a TIFF tag, and its flag
_JPEG = ("JPEG", "MPO")
_REDUCED = {2: cv2.IMREAD_REDUCED_COLOR_2, 4: cv2.IMREAD_REDUCED_COLOR_4, 8: cv2.IMREAD_REDUCED_COLOR_8}

PIL.Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS is checked below, with a message that names the file


def list_images(inputs: Iterable[Path]) -> list[Path]:
    """Return the files named and the images directly inside the folders named, each once, in name order."""
    paths: dict[Path, Path] = {}
    for given in inputs:
        if given.is_dir():
            found = [path for path in given.iterdir() if _is_image(path)]
            if not found:
                raise InputError(f"{given} holds no JPEG, HEIC, PNG, TIFF, WebP or BMP image")
        elif given.is_file():
            found = [given]
        else:
            raise InputError(f"{given} does not exist")
        paths |= {path.absolute(): path for path in sorted(found, key=_natural_order)}
    if len(paths) > MAX_FILES:
        raise InputError(f"{len(paths)} images are more than the limit of {MAX_FILES}")
    return list(paths.values())


def read_image(path: Path) -> Image:
    return decode_image(read_bytes(path), str(path))


def decode_image(data: bytes, name: str) -> Image:
    """Return 8-bit pixels, upright by the EXIF tag: (h, w) grey, (h, w, 3) BGR or (h, w, 4) BGRA."""
    header = _open_header(data, name)
    _check_whole(header, data, name)
    if header.has_transparency_data or header.format in ("HEIF", "WEBP"):  # OpenCV fails to read or turn them
        try:
            upright = PIL.ImageOps.exif_transpose(header).convert("RGBA")
        except (EOFError, OSError, RuntimeError, ValueError) as error:
            raise damaged(name) from error
        pixels = np.asarray(upright)
        return cv2.cvtColor(
            pixels, cv2.COLOR_RGBA2BGR if pixels[..., 3].min() == 255 else cv2.COLOR_RGBA2BGRA
        )
    return _decode(data, name, cv2.IMREAD_ANYCOLOR)


def read_preview(path: Path, pixels: int) -> tuple[Image, tuple[int, int]]:
    """Return a BGR copy with at most about `pixels`, and the upright width and height of the original."""
    data = read_bytes(path)
    header = _open_header(data, str(path))
    width, height = header.size
    scale = min(1.0, (pixels / (width * height)) ** 0.5)
    reduction = max((factor for factor in _REDUCED if factor * scale <= 1.2), default=None)
    if header.format in _JPEG and reduction:
        image = _decode(data, str(path), _REDUCED[reduction])
    else:
        image = as_bgr(decode_image(data, str(path)))
    if (image.shape[1] > image.shape[0]) != (width > height):
        width, height = height, width
    if image.shape[1] > scale * width:
        size = max(round(scale * width), 1), max(round(scale * height), 1)
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return image, (width, height)


def image_size(data: bytes, name: str) -> tuple[int, int]:
    """Return the stored width and height without decoding any pixel."""
    return _open_header(data, name).size


def without_exif(data: bytes, name: str) -> bytes:
    """Return a photo that can be stored without giving away where it was taken."""
    return encode_image(decode_image(data, name), ".png") if _open_header(data, name).getexif() else data


def suffix_for(data: bytes) -> str:
    """Return the extension to store a camera's photo under."""
    return ".png" if data.startswith(b"\x89PNG") else ".jpg"


def as_bgr(image: Image) -> Image:
    if image.ndim == 2:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    return np.ascontiguousarray(image[..., :3])


def as_grey(image: Image) -> Image:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def encode_image(image: Image, suffix: str, quality: int = 90) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix == ".jpg" else []
    return cv2.imencode(suffix, image, options)[1].tobytes()


def _decode(data: bytes, name: str, flags: int) -> Image:
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if image is None:
        raise damaged(name)
    return image


def _check_whole(header: PIL.ImageFile.ImageFile, data: bytes, name: str) -> None:
    """Look for the end marker, since OpenCV 4 fills a JPEG's missing rows with noise and says nothing."""
    if header.format in _JPEG:
        whole = data.find(b"\xff\xd9", header.fp.tell()) >= 0  # type: ignore[union-attr]
    elif header.format == "HEIF":  # a chain of boxes that each start with their length; 0 and 1 are special
        end = 0
        while (length := int.from_bytes(data[end : end + 4])) > 1:
            end += length
        whole = end <= len(data)
    else:
        whole = header.format != "PNG" or data.rfind(b"IEND") >= 0
    if not whole:
        raise damaged(name)


def _open_header(data: bytes, name: str) -> PIL.ImageFile.ImageFile:
    formats = _heif_format(name) if data[4:8] == b"ftyp" else ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
    try:
        header = PIL.Image.open(io.BytesIO(data), formats=formats)
    except (OSError, ValueError) as error:
        raise InputError(f"{name} is not a readable JPEG, HEIC, PNG, TIFF, WebP or BMP image") from error
    if header.width * header.height > MAX_PIXELS:
        raise InputError(
            f"{name} has {header.width}×{header.height} pixels; the limit is {MAX_PIXELS // 10**6} megapixels"
        )
    if header.format == "TIFF" and _count_pages(header, name) > 1:
        raise InputError(f"{name} has several pages; save each as a file of its own, as `tiffsplit` does")
    return header


def _heif_format(name: str) -> tuple[str, ...]:
    """Teach Pillow to read HEIC. The library has no rosdep key, so a ROS install lacks it."""
    try:
        import pillow_heif
    except ImportError as error:
        raise InputError(
            f"{name} is HEIC; `pip install pillow-heif` to read it, or export it as JPEG"
        ) from error
    pillow_heif.register_heif_opener()
    return ("HEIF",)


def _count_pages(tiff: PIL.ImageFile.ImageFile, name: str) -> int:
    """Count the pictures that are not thumbnails, and go back to the first."""
    try:
        kinds = [page.getexif().get(_SUBFILE_TYPE, 0) for page in PIL.ImageSequence.Iterator(tiff)]
        tiff.seek(0)
    except (OSError, SyntaxError, TypeError, ValueError) as error:
        raise damaged(name) from error
    return sum(not kind & _THUMBNAIL for kind in kinds)


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and not path.is_dir()


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name)
