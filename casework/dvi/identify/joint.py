"""Joint identification: posteriors over assignments, in each group of victims and families that compete."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf, log10, nan
from typing import NamedTuple

import numpy as np

from oobn.casework.dvi.identify.assignments import Assignments, Pair, Way, connected
from oobn.casework.dvi.identify.bounds import posterior_bounds
from oobn.casework.dvi.identify.proof import proven
from oobn.casework.dvi.identify.search import Candidates, Search, every_way
from oobn.casework.dvi.identify.weights import OneMissing, SeveralMissing, Weights
from oobn.errors import TooLarge
from oobn.nodes import Array

SMALL = 36
"""In an incident with no more pairs than this, all are candidates."""
LEAST_ODDS = 1e-4
"""In a larger one, a pair is a candidate if its own posterior odds reach this."""
TOLERANCES = (1e-6, 1e-4, 1e-3, 1e-2, 1e-1)
"""Candidates whose posterior is bounded below the first are left out; below the next if still too many."""
HOPELESS = 1e-6
"""A search drops a way whose posterior is below this share of the tolerance."""
MOST_ERROR = 1e-6
"""The share of the posterior that a proof aims to leave out at most."""
FEW_WAYS = 250
"""With no more ways than this to fill each family, all are tried."""
MOST_SHOWN = 50


class Weighed(NamedTuple):
    """One connected group. If it has too many assignments even at the last tolerance, `best` is empty."""

    posteriors: dict[Pair, float]
    best: list[tuple[tuple[Way, ...], float]]
    """The likeliest assignments, each with its posterior."""
    size: int
    tolerance: float
    error: float = 0.0
    """The share of the posterior that lies with the ways that a search has left out."""
    is_proven: bool = True
    """Whether that is a bound, and not only an estimate."""


@dataclass
class Joint:
    """`pairs` are the candidates, as `chunks.PAIR`. Each identification multiplies the prior by `odds`."""

    pairs: Array
    odds: float
    family_of: Sequence[int]
    """For each missing person."""
    relatives: Mapping[int, Collection[int]]
    fits: Callable[[int, int], bool]
    """Whether a victim's sex allows them to be a missing person."""
    several: Callable[[int, Sequence[int], bool], SeveralMissing]
    """Makes the weights of a family that misses several, from its candidates and `one_table`."""
    seconds: float
    """What a proof may take for one family."""

    def __post_init__(self) -> None:
        weights = self.pairs["log10_lr"] + log10(self.odds)
        victims, targets = self.pairs["victim"], self.pairs["target"]
        self.bounds = posterior_bounds(victims, targets, weights, np.array(self.family_of))
        self.members: dict[int, list[int]] = {}
        for target, family in enumerate(self.family_of):
            self.members.setdefault(family, []).append(target)
        self.alone: dict[Pair, float] = {}
        """The log10 ratio of each candidate by itself."""
        self.ratios: dict[Way, float] = {(): 0.0}
        """In log10, for each way that was weighed."""
        self.weights: dict[int, Weights] = {}
        """By family, those that were last used."""
        self.omitted: dict[Way, tuple[str, ...]] = {}
        """The references that the ratio of a way leaves out, if it does."""

    def groups(self, is_small: bool) -> list[Weighed]:
        tolerances = (0.0, *TOLERANCES) if is_small else TOLERANCES
        is_kept = self.bounds >= (-inf if is_small else log10(TOLERANCES[0]))
        pairs: list[Pair] = self.pairs[["victim", "target"]][is_kept].tolist()
        self.alone = dict(zip(pairs, self.pairs["log10_lr"][is_kept].tolist(), strict=True))
        bounds = dict(zip(pairs, (10 ** self.bounds[is_kept]).tolist(), strict=True))
        return list(self._split(bounds, tolerances))

    def slack(self, victims: Array, targets: Array, tolerances: Array) -> Array:
        """For each of some pairs, how much posterior its rivals that were left out can have had."""
        slack = np.zeros(len(victims))
        for tolerance in set(tolerances.tolist()) - {0.0}:
            lost = np.where(self.bounds < log10(tolerance), 10**self.bounds, 0)
            is_at = tolerances == tolerance
            for key, parties in ("victim", victims), ("target", targets):
                slack[is_at] += np.bincount(self.pairs[key], lost, parties.max() + 1)[parties[is_at]]
        return slack

    def _split(self, bounds: dict[Pair, float], tolerances: tuple[float, ...]) -> Iterator[Weighed]:
        tolerance, *coarser = tolerances
        candidates = self._candidates([pair for pair, bound in bounds.items() if bound >= tolerance])
        for families in connected(candidates):
            group = {family: candidates[family] for family in families}
            try:
                yield self._weighed(group, tolerance)
            except TooLarge:
                in_group = {pair: bounds[pair] for pair in _pairs_of(group) if pair in bounds}
                if coarser:
                    yield from self._split(in_group, tuple(coarser))
                else:
                    yield Weighed(dict.fromkeys(in_group, nan), [], 0, tolerance)

    def _candidates(self, pairs: list[Pair]) -> Candidates:
        """Where several are missing, one victim in place can show who the others are.

        So each candidate of such a family, and their relatives among the victims, may be any of them.
        """
        found: dict[int, set[int]] = {}
        for victim, target in pairs:
            found.setdefault(self.family_of[target], set()).add(victim)
        candidates = {}
        for family, victims in found.items():
            members = self.members[family]
            for _ in members[1:]:
                victims.update(*[self.relatives.get(victim, ()) for victim in victims])
            candidates[family] = {v: [t for t in members if self.fits(v, t)] for v in sorted(victims)}
        return candidates

    def _weights(self, family: int, candidates: Sequence[int], one_table: bool) -> Weights:
        if len(self.members[family]) == 1:
            return OneMissing(self.alone, self.odds)
        return self.several(family, candidates, one_table)

    def _weighed(self, group: Candidates, tolerance: float) -> Weighed:
        ways = {family: every_way(places, FEW_WAYS) for family, places in group.items()}
        is_searched, error, is_proven = not all(ways.values()), 0.0, True
        weights = {f: self._weights(f, list(places), is_searched) for f, places in group.items()}
        if is_searched:
            search = Search(group, weights, HOPELESS * max(tolerance, TOLERANCES[0]))
            ways = {family: list(held) for family, held in search.ways.items()}
        held = {f: dict(zip(some, weights[f].exact(some), strict=True)) for f, some in ways.items()}
        if is_searched:
            try:
                held, error = proven(group, weights, held, MOST_ERROR, self.seconds)
            except TooLarge:
                error, is_proven = search.dropped, False
        self.weights |= weights
        for family, some in held.items():
            self.ratios |= {way: weight - len(way) * log10(self.odds) for way, weight in some.items()}
            self.omitted |= weights[family].omitted
        assignments = Assignments(list(held.values()))
        posteriors = dict.fromkeys(_pairs_of(group), 0.0)
        for shares in assignments.posteriors:
            for way, share in shares.items():
                for pair in way:
                    posteriors[pair] = min(posteriors[pair] + share, 1.0)
        best = assignments.best(MOST_SHOWN)
        return Weighed(posteriors, best, assignments.count, tolerance, error, is_proven)


def _pairs_of(group: Candidates) -> list[Pair]:
    return [(v, target) for places in group.values() for v, targets in places.items() for target in targets]
