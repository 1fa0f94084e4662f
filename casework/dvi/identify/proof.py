"""A proof that the ways which a search holds have all but a known share of the weight. docs/dvi.md has it.

The ways to fill a family form a tree, with a level for each candidate. A branch is cut where a ceiling on
the weight of all its ways is negligible, and every way that is not cut off is weighed exactly.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from math import inf, log10
from typing import NamedTuple

import numpy as np

from oobn.casework.dvi.identify.assignments import Assignments, Way, extended, log_sum
from oobn.casework.dvi.identify.search import Candidates
from oobn.casework.dvi.identify.weights import Weights
from oobn.errors import TooLarge

_OVERHEAD = 1e-4
"""The seconds that a way takes outside the engine."""
_SPARED = 10
"""Ceilings seldom spare more than nine ways in ten, so a larger tree is not begun."""
_ROUNDS = 3

Held = dict[int, dict[Way, float]]
"""By family, log10 of the exact weight of some ways."""


class Proven(NamedTuple):
    held: Held
    error: float
    """No posterior from these ways is further than this from that of all ways."""


def proven(
    group: Candidates, weights: Mapping[int, Weights], found: Held, tolerance: float, seconds: float
) -> Proven:
    """The ways `found`, and all others that could matter. Raises TooLarge past `seconds` for one family."""
    trees = {
        family: Tree(places, weights[family], found[family], seconds) for family, places in group.items()
    }
    lower = Assignments(list(found.values()))
    upper = Assignments([{(): 0.0} | ways for ways in found.values()])
    for _ in range(_ROUNDS):  # what one family may lose depends on the ways that the others turn out to have
        for tree, others in zip(trees.values(), upper.log10_without, strict=True):
            tree.grow(log10(tolerance / len(trees)) + lower.log10_total - others)
        lower = Assignments([tree.held for tree in trees.values()])
        # What was cut off counts as one more way that takes no victim, and so fits with any of the others.
        upper = Assignments([tree.held | {(): log_sum([tree.cut, 0.0])} for tree in trees.values()])
        error = max(0.0, 1 - 10 ** (lower.log10_total - upper.log10_total))
        if error <= tolerance:
            break
    return Proven({family: tree.held for family, tree in trees.items()}, error)


class Tree:
    """Of one family. All its ways that are not `held` weigh no more together than `cut`, in log10."""

    def __init__(
        self,
        places: Mapping[int, Sequence[int]],
        weights: Weights,
        found: Mapping[Way, float],
        seconds: float,
    ) -> None:
        self.weights, self.held, self.cut = weights, dict(found), inf
        self.most = seconds / (weights.seconds() + _OVERHEAD)
        """The ways that may be tried."""
        pairs: list[Way] = [((victim, target),) for victim, targets in places.items() for target in targets]
        alone = dict(zip(pairs, weights.rough(pairs), strict=True))
        # A pair that is impossible is so in any company, and whatever theta and linkage are.
        possible = {v: [t for t in targets if alone[(v, t),] > -inf] for v, targets in places.items()}
        clearest_first = sorted(filter(lambda way: alone[way] > -inf, pairs), key=lambda way: -alone[way])
        self.places = {victim: possible[victim] for [(victim, _)] in clearest_first}
        if not self.most or _has_more_ways(self.places, _SPARED * self.most):
            raise TooLarge("There are too many ways to fill one family.")

    def grow(self, negligible: float) -> None:
        """Until the ceilings of the branches that are cut add up to less than `negligible`."""
        victims, each = list(self.places), negligible - log10(self.most)
        gains = np.array([self.weights.gain(victim) for victim in victims])
        bounds: dict[Way, float] = {(): 0.0}
        cut, tried = [], 1
        for level, victim in enumerate(victims, 1):
            longer = extended(bounds, victim, self.places[victim])
            if (tried := tried + len(longer)) > self.most:
                raise TooLarge("There are too many ways to fill one family.")
            bounds.update(zip(longer, self.weights.at_most(longer), strict=True))
            later = {v: self.places[v] for v in victims[level:]}
            room: dict[frozenset[int], float] = {}
            for way, bound in list(bounds.items()):
                if (filled := frozenset(target for _, target in way)) not in room:
                    room[filled] = _completions(later, gains[level:].tolist(), filled)
                ceiling = bound + room[filled] if bound > -inf else -inf
                if ceiling < each:
                    cut.append(ceiling)
                    del bounds[way]
        if new := [way for way in bounds if way not in self.held]:
            self.held.update(zip(new, self.weights.exact(new), strict=True))
        self.cut = log_sum(cut)


def _completions(
    places: Mapping[int, Sequence[int]], gains: Sequence[float], filled: frozenset[int]
) -> float:
    """log10 of a bound on the sum, over all ways to add some of these victims, of their gains' product.

    Each victim takes one open place or none. So too, each open place takes one victim or none.
    """
    by_victim: dict[int, list[float]] = {}
    by_target: dict[int, list[float]] = {}
    for (victim, targets), gain in zip(places.items(), gains, strict=True):
        for target in set(targets) - filled:
            by_victim.setdefault(victim, [0.0]).append(gain)
            by_target.setdefault(target, [0.0]).append(gain)
    return min(sum(map(log_sum, choices.values())) for choices in (by_victim, by_target))


def _has_more_ways(places: Mapping[int, Sequence[int]], most: float) -> bool:
    counts: Counter[frozenset[int]] = Counter([frozenset()])
    for targets in places.values():
        for filled, count in list(counts.items()):
            for target in set(targets) - filled:
                counts[filled | {target}] += count
        if counts.total() > most:
            return True
    return False
