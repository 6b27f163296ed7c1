"""Where a patch is on a box picture that is seen square on and to scale.

Masked normalised cross-correlation by FFT (Padfield, 2012) proposes places. Each is aligned by an affine
motion that maximises the correlation (Evangelidis and Psarakis, 2008), and the best must leave much less
unexplained than the next best. Its fine texture must agree too, as a look-alike shares only bold shapes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy import fft

from jigsaw_core.geometry import Floats, Points, as_points
from jigsaw_core.raster import sample
from jigsaw_vision.box.patches import COARSE, FINE, Patch, reduced

LEAST_CORRELATION = 0.85
_CLOSE_CORRELATION = 0.96
# Of the variance that the best and the next best place leave unexplained. A close likeness needs less margin.
_MOST_RATIO, _MOST_CLOSE_RATIO = 0.5, 0.7
_LEAST_TEXTURE = 0.7  # correlation
_TEXTURE_OUTLIER = 5  # times the median shortfall from 1; true places on real boxes reach 4
_TEXTURE_BLUR, _TEXTURE_NOISE = 2.0, 2.0  # in fine pixels, and in Lab units
_CANDIDATES = 40
_STRETCHES = ((1.0, 0.0), (0.9, 0.0), (1.0, 0.07), (1.0, -0.07), (1.1, 0.0))  # scale and skew
_STEPS = 10
_FREE_ANGLES = 24
_NOISE = 2.5  # in Lab units; a flatter print correlates with nothing
_STRAIN = 0.06  # the usual error of a patch's scale, shear and angle
_INDEPENDENT_SAMPLES = 40
_OUTLIERS = 0.1
_SAME_PLACE = 0.4


@dataclass(frozen=True, eq=False)
class Match:
    """The motion z → shift + spin·z + skew·z̄ from a patch to the plane."""

    motion: Points  # shift, spin and skew
    correlation: float
    ratio: float = 1.0
    texture_agrees: bool = True  # tested only if all else does

    @property
    def is_sure(self) -> bool:
        most = _MOST_CLOSE_RATIO if self.correlation > _CLOSE_CORRELATION else _MOST_RATIO
        return self.correlation > LEAST_CORRELATION and self.ratio < most and self.texture_agrees

    def apply(self, points: Points) -> Points:
        return affine_terms(points) @ self.motion


def affine_terms(points: Points) -> Points:
    return np.stack([np.ones_like(points), points, points.conj()], axis=-1)


def affine_matrix(shift: complex, spin: complex, skew: complex = 0) -> Floats:
    across, down = complex(spin + skew), 1j * (spin - skew)
    return np.array([[across.real, down.real, shift.real], [across.imag, down.imag, shift.imag], [0, 0, 1]])


class Plane:
    """The box's colours at `FINE` pixels a piece size."""

    def __init__(self, lab: Floats) -> None:
        self._fine = reduced(lab, FINE)
        self._coarse = reduced(lab, COARSE)
        self._coarse -= self._coarse.mean(axis=(0, 1))
        self._least_texture = _LEAST_TEXTURE
        self._shape = [fft.next_fast_len(length, real=True) for length in self._coarse.shape[:2]]

    def find(self, patch: Patch, stretching: bool = True) -> Match:
        """Return the best place. Until one is sure, try the patch stretched, as a close-up's may be."""
        motions, correlations = np.empty((0, 3), complex), np.empty(0)
        for stretch in _STRETCHES if stretching else _STRETCHES[:1]:
            more, better = self._align(patch, self._propose(patch, *stretch))
            motions, correlations = np.vstack([motions, more]), np.append(correlations, better)
            best = correlations.argmax()
            elsewhere = np.abs(motions[:, :2] - motions[best, :2]).max(axis=1) > _SAME_PLACE
            rival = correlations[elsewhere].max(initial=0.0)
            match = Match(motions[best], correlations[best], (1 - correlations[best] ** 2) / (1 - rival**2))
            if match.is_sure:
                agrees = self._texture_correlation(patch, match) > self._least_texture
                match = replace(match, texture_agrees=agrees)
            if match.is_sure:
                break
        return match

    def align(self, patch: Patch, motion: Points) -> Match:
        motions, correlations = self._align(patch, motion[None])
        return Match(motions[0], correlations[0])

    def calibrate(self, known: Mapping[Patch, Points]) -> None:
        """Learn from patches with known motions how well a true place's texture agrees in this photo.

        A piece whose place is hidden has no rival but look-alikes, and only this tells it from them.
        """
        textures = [
            self._texture_correlation(patch, self.align(patch, each)) for patch, each in known.items()
        ]
        if textures:
            self._least_texture = max(_LEAST_TEXTURE, 1 - _TEXTURE_OUTLIER * (1 - float(np.median(textures))))

    def _texture_correlation(self, patch: Patch, match: Match) -> float:
        """Correlate the high frequencies, with faint ones counting as much as bold ones."""
        colours, cover = patch.templates[FINE]
        along, inside = (np.arange(len(cover)) - (len(cover) - 1) / 2) / FINE, cover > 0.75
        seen = sample(self._fine, match.apply(along + 1j * along[:, None]) * FINE - (0.5 + 0.5j))
        share = cv2.GaussianBlur(inside.astype("f4"), None, _TEXTURE_BLUR)[inside, None]

        def texture(image: Floats) -> Floats:
            ripples = (
                image[inside]
                - cv2.GaussianBlur(image * inside[..., None], None, _TEXTURE_BLUR)[inside] / share
            )
            levelled = ripples / np.sqrt((ripples**2).sum(axis=1, keepdims=True) + _TEXTURE_NOISE**2)
            return levelled.ravel() / np.linalg.norm(levelled)

        return float(texture(colours) @ texture(seen))

    @cached_property
    def _spectra(self) -> Points:
        """Those of the three channels, and of their energy."""
        layers = np.moveaxis(self._coarse, 2, 0)
        return fft.rfft2(np.concatenate([layers, (layers**2).sum(axis=0, keepdims=True)]), self._shape)

    def _propose(self, patch: Patch, scale: float, skew: float) -> Points:
        colours, cover = patch.templates[COARSE]
        layers = np.pad(np.dstack([colours, cover]), [(len(cover) // 5,) * 2] * 2 + [(0, 0)])
        middle = (len(layers) - 1) / 2
        angles, proposals = 4 if patch.on_grid else _FREE_ANGLES, []
        for turn in np.exp(2j * np.pi * np.arange(angles) / angles):
            motion, pivot = (scale * turn, skew * turn), middle * (1 + 1j)
            warp = affine_matrix(pivot, *motion) @ affine_matrix(-pivot, 1)
            scores = self._correlate(cv2.warpAffine(layers, warp[:2], layers.shape[:2]))
            rows, cols = np.nonzero(scores == cv2.dilate(scores, np.ones((5, 5), np.uint8)))
            for peak in np.argsort(-scores[rows, cols])[:_CANDIDATES]:
                pixel = (np.array([cols[peak], rows[peak]]) + middle) % self._shape[::-1]
                shift = complex(*(pixel + 0.5)) / COARSE
                proposals.append((scores[rows[peak], cols[peak]], [shift, *motion]))
        proposals.sort(key=lambda each: -each[0])
        return np.array([motion for _, motion in proposals[:_CANDIDATES]])

    def _correlate(self, layers: Floats) -> Floats:
        """Return the correlation by the place of the template's top left pixel."""
        weights = layers[..., 3] * (layers[..., 3] > 0.5)
        weights /= max(weights.sum(), 1)
        centred = layers[..., :3] - np.tensordot(weights, layers[..., :3], 2)
        kernels = np.moveaxis(np.dstack([centred * weights[..., None], weights]), 2, 0)
        # Transforming the short rows first spares the padding's.
        spectra = fft.fft(fft.rfft(kernels, self._shape[1]), self._shape[0], axis=1).conj()
        covariance = fft.irfft2((spectra[:3] * self._spectra[:3]).sum(axis=0), self._shape)
        moments = fft.irfft2(spectra[3] * self._spectra, self._shape)
        variance = np.maximum(moments[3] - (moments[:3] ** 2).sum(axis=0), 0) + _NOISE**2
        return covariance / np.sqrt(variance * ((weights[..., None] * centred**2).sum() + _NOISE**2))

    def _align(self, patch: Patch, motions: Points) -> tuple[Points, Floats]:
        """Improve several motions at once by Gauss-Newton steps, and return them with their correlations."""
        points, colours = patch.samples
        terms = affine_terms(points)
        lighting = np.linalg.qr(np.column_stack([np.ones(len(points)), points.real, points.imag]))[0].astype(
            "f4"
        )

        def unlit(values: Floats) -> Floats:
            """Take an even gradient of light out of each channel, and string the channels together."""
            values = values - lighting @ (lighting.T @ values)
            return values.reshape(*values.shape[:-2], -1)

        # The template's own gradients serve for every candidate and step (Baker and Matthews, 2004).
        fine, cover = patch.templates[FINE]
        pixels = points[None] * FINE + (len(cover) - 1) / 2 * (1 + 1j)
        down, right = (FINE * sample(np.gradient(fine, axis=axis), pixels)[0] for axis in (0, 1))
        ways = np.concatenate([terms.T, 1j * terms.T])[..., None]
        wanted, floor = unlit(colours), _NOISE**2 * len(points)
        length = np.sqrt(wanted @ wanted + floor)
        wanted, slopes = wanted / length, unlit((ways.real * right + ways.imag * down).astype("f4")) / length
        stiffness = np.tile([0.0, 1, 1], 2) / _STRAIN**2 / _INDEPENDENT_SAMPLES
        start, strain = motions[:, 1:2] / np.abs(motions[:, 1:2]), np.zeros((len(motions), 6))
        motions = motions.copy()
        for step in range(_STEPS + 1):
            seen = unlit(sample(self._fine, (motions @ terms.T) * FINE - (0.5 + 0.5j)))
            seen /= np.sqrt((seen**2).sum(axis=1, keepdims=True) + floor)
            correlations = seen @ wanted
            if step == _STEPS:
                break
            prior = np.outer(1 - correlations**2, stiffness)
            gain = np.maximum(correlations, 0.5)[:, None]
            normal = gain[..., None] ** 2 * (slopes @ slopes.T) + (prior + 1e-4)[..., None] * np.eye(6)
            pull = gain * ((correlations[:, None] * wanted - seen) @ slopes.T) - prior * strain
            change = np.linalg.solve(normal, pull[..., None])[..., 0].clip(-0.1, 0.1)
            strain += change
            motions += start * as_points(np.stack([change[:, :3], change[:, 3:]], axis=-1))
        return motions, _trimmed_correlations(
            seen.reshape(len(seen), -1, 3), wanted.reshape(-1, 3), correlations
        )


def _trimmed_correlations(seen: Floats, wanted: Floats, correlations: Floats) -> Floats:
    """Correlate again without each candidate's worst samples, such as glare or backdrop inside an outline."""
    misfits = ((wanted - correlations[:, None, None] * seen) ** 2).sum(axis=2)
    kept = misfits <= np.quantile(misfits, 1 - _OUTLIERS, axis=1, keepdims=True)
    weights = (kept / kept.sum(axis=1, keepdims=True))[..., None]
    pair = [each - (weights * each).sum(axis=1, keepdims=True) for each in (seen, wanted)]
    # The part of each one's unit length that is missing is the noise floor's.
    floors = [(1 - (each**2).sum(axis=(-2, -1))) / len(wanted) for each in (seen, wanted)]
    one, other = (
        (weights * each**2).sum(axis=(1, 2)) + floor for each, floor in zip(pair, floors, strict=True)
    )
    return (weights * pair[0] * pair[1]).sum(axis=(1, 2)) / np.sqrt(one * other)
