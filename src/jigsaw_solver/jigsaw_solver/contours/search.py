"""Assembling pieces of any cut: learn how well this puzzle's seams fit, then grow and repair."""

from dataclasses import replace

import numpy as np

from jigsaw_core.geometry import Flags, Floats, Indices
from jigsaw_core.progress import Progress
from jigsaw_solver.contours.arrangement import ContourArrangement
from jigsaw_solver.contours.trials import Trials
from jigsaw_solver.search.cuts import cut_margins, less_rivals
from jigsaw_solver.search.growth import LIKELY, Merges, grow, repair
from jigsaw_solver.verdicts import NO_VERDICTS

_LESSONS = 4
_TRIED = 600  # candidates that are learnt from
_LEAST_MISFIT = 0.0012
_MAD_TO_SCALE = 1.4
_LEAST_OPEN = 0.01
# Errors add up across a group, so each round allows more of them, and makes less likely merges.
_BOLDNESS = ((1, LIKELY), (2, -1.0), (3, -3.0))
_NEARLY_CLOSED = 0.15
_LEAST_RARE = 6.0
_TAIL = 40  # chance matches
_SCALE_PRIOR, _MOST_SCALE = 10.0, 2.0
_TRUE_SPREAD = 10.0


def learn(start: ContourArrangement) -> tuple[ContourArrangement, Merges]:
    """Return the start with what this puzzle teaches of its seams, and the matches between single pieces."""
    loose = replace(start, verdicts=NO_VERDICTS)
    loose.candidates[:] = [pairs := loose.search(3)]
    for _ in range(_LESSONS):
        loose = fitted(loose, pairs[:_TRIED], len(loose.group) // 3 + 1)[0]
    first = next(loose.merges())
    return calibrated(replace(start, contours=loose.contours), first), first


def assemble(
    grown: ContourArrangement, first: Merges, progress: Progress
) -> tuple[ContourArrangement, Floats]:
    """Return the best guess that follows from what `learn` gave, and the log odds of its seams."""
    contours = grown.contours
    for done, (slack, least) in enumerate(_BOLDNESS):
        progress("Growing", done, len(_BOLDNESS))
        grown = repair(grow(replace(grown, contours=contours.loosened(slack)), least))
    # As seams close, a piece has fewer other places to be, and its partners are likelier to be present.
    open_share = grown.open_share
    cost = grown.cost + 2 * np.log(np.clip(2 * open_share, _LEAST_OPEN, 1))
    grown = replace(grown, contours=contours.loosened(2 if open_share < _NEARLY_CLOSED else 1))
    holders = grown.seam_at(first.seams[:, :2].real.astype(int))
    rivals, cuts = holders[:, 0] != holders[:, 1], cut_margins(grown.pairs, grown.values, cost)
    return grown, less_rivals(cuts, holders[rivals], grown.scale * first.gains[rivals] - grown.cost)


def fitted(loose: ContourArrangement, pairs: Indices, count: int) -> tuple[ContourArrangement, Trials, Flags]:
    """Learn the gap and the misfits of shape and print from the `count` best trials. Mark their contacts."""
    (trials, distinct), contours = loose.tried(pairs), loose.contours
    order = np.flatnonzero(distinct)[np.argsort(-trials.scores[distinct])]
    if (best := np.isin(trials.trial, order[:count])).any():
        gap = float(np.median(trials.gaps[trials.trial[best]]))
        misfit = max(_MAD_TO_SCALE * float(np.median(np.abs(trials.depths[best]))), _LEAST_MISFIT)
        colour, points = contours.colour_scale(*trials.touching[best].T), contours.points
        contours = replace(contours, points=points + gap / 2 * contours.normals, gap=contours.gap + gap)
        contours = replace(contours, misfit=misfit, colour_misfit=colour)
    return replace(loose, contours=contours), trials, best


def calibrated(start: ContourArrangement, merges: Merges) -> ContourArrangement:
    """Scale the evidence by the matches that lose to a rival, which sample the tail of chance."""
    gains, best = merges.gains[merges.claimant], np.zeros(merges.claims.max(initial=0) + 1)
    np.maximum.at(best, merges.claims[:, 0], gains)
    loses = np.bincount(merges.claimant, gains < best[merges.claims[:, 0]], len(merges.gains)) > 0
    chance = np.sort(np.append(merges.gains[loses], 0))[::-1][:_TAIL]
    scale = min((len(chance) + _SCALE_PRIOR) / ((chance - chance[-1]).sum() + _SCALE_PRIOR), _MOST_SCALE)
    # Chance brings one match this good. The true ones above it are spread over some nats.
    rare = max(scale * chance[-1] + np.log(len(chance)), _LEAST_RARE)
    cost = rare - np.log(max(int((scale * merges.gains[~loses] > rare).sum()), 1) / _TRUE_SPREAD)
    return replace(start, scale=float(scale), cost=float(cost))
