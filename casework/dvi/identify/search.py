"""The ways to fill families that miss too many people for all ways to be tried.

The victims are taken one at a time, the clearest first. Each is tried in every open place of every way that
is still held, with the victims of that way in the pedigree. Then the posterior of each way is found, given
the victims so far, and the hopeless ways are dropped. In the end, each victim is tried once more in each
place of the best assignment. That finds the good ways quickly, but proves nothing: several later victims
could redeem a way, and the weights are without linkage and theta. proof.py follows it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import inf, log10

from oobn.casework.dvi.identify.assignments import Assignments, Way, connected, extended
from oobn.casework.dvi.identify.weights import Weights
from oobn.errors import TooLarge

MOST_WAYS = 20_000
"""For one family. Each needs a likelihood of its own."""

Candidates = Mapping[int, Mapping[int, Sequence[int]]]
"""By family and victim, the missing people whom that victim may be."""


def every_way(places: Mapping[int, Sequence[int]], most: int) -> list[Way]:
    """For one family, from its candidates. Empty if it misses several people and has over `most` ways."""
    ways: list[Way] = [()]
    misses_one = len({target for targets in places.values() for target in targets}) == 1
    for victim, targets in places.items():
        ways += extended(ways[:1] if misses_one else ways, victim, targets)
        if len(ways) > most and not misses_one:
            return []
    return ways


def _one_move_from(way: Way, places: Mapping[int, Sequence[int]]) -> Iterator[Way]:
    """A victim goes to another place. Whoever was there leaves, or takes the place that they left."""
    place_of, victim_at = dict(way), {target: victim for victim, target in way}
    for victim, targets in places.items():
        for target in set(targets) - {place_of.get(victim)}:
            others = tuple(pair for pair in way if pair[0] != victim and pair[1] != target)
            [moved] = extended([others], victim, [target])
            yield moved
            if target in victim_at and place_of.get(victim) in places[victim_at[target]]:
                yield from extended([moved], victim_at[target], [place_of[victim]])


class Search:
    """`ways` are those that are held in the end, and `dropped` is the posterior of all others."""

    def __init__(self, candidates: Candidates, weights: Mapping[int, Weights], hopeless: float) -> None:
        self.weights, self.hopeless, self.dropped = weights, hopeless, 0.0
        self.ways: dict[int, dict[Way, float]] = {family: {(): 0.0} for family in candidates}
        self.tried = dict.fromkeys(candidates, 0)
        self.waiting: dict[int, list[tuple[float, int, int]]] = {}
        """By family, the weight, victim and missing person of each pair that is yet to be tried."""
        places: dict[int, dict[int, list[int]]] = {}
        possible: dict[int, dict[int, list[int]]] = {}
        for family, victims in candidates.items():
            alone: list[Way] = [((v, target),) for v, targets in victims.items() for target in targets]
            pairs = [(weight, *way[0]) for way, weight in self._weigh(family, alone).items()]
            possible[family] = {v: [t for w, u, t in pairs if u == v and w > -inf] for v in victims}
            self.waiting[family] = sorted((p for p in pairs if p[0] >= log10(hopeless)), reverse=True)
            self.dropped += sum(10**weight for weight, _, _ in pairs if weight < log10(hopeless))
        everything = [(*pair, family) for family, pairs in self.waiting.items() for pair in pairs]
        for _, victim, target, family in sorted(everything, reverse=True):
            places.setdefault(victim, {}).setdefault(family, []).append(target)
        for victim, by_family in places.items():
            for family, targets in by_family.items():
                self._try(victim, family, targets)
            held = {family: {v for way in ways for v, _ in way} for family, ways in self.ways.items()}
            for rivals in connected(held):
                if not by_family.keys().isdisjoint(rivals):
                    self._drop_hopeless(rivals)
        seen: list[tuple[Way, ...]] = []
        while (better := Assignments(list(self.ways.values())).best(1)[0][0]) not in seen:
            seen.append(better)
            for (family, victims), way in zip(possible.items(), better, strict=True):
                self._reconsider(family, way, victims)
            self._drop_hopeless(list(candidates))

    def _reconsider(self, family: int, best: Way, places: Mapping[int, Sequence[int]]) -> None:
        """A victim who looked hopeless at first may fit now that the others are in place."""
        fewer = [tuple(pair for pair in best if pair != gone) for gone in best]
        moved = self._weigh(family, list(_one_move_from(best, places)))
        least = self.ways[family][best] + log10(self.hopeless)
        self.ways[family] |= self._weigh(family, fewer) | {w: x for w, x in moved.items() if x >= least}

    def _weigh(self, family: int, ways: Sequence[Way]) -> dict[Way, float]:
        return dict(zip(ways, self.weights[family].rough(ways), strict=True))

    def _try(self, victim: int, family: int, targets: list[int]) -> None:
        longer = extended(self.ways[family], victim, targets)
        self.tried[family] += len(longer)
        if self.tried[family] > MOST_WAYS:
            raise TooLarge("There are too many ways to fill one family.")
        self.ways[family] |= self._weigh(family, longer)
        self.waiting[family] = [pair for pair in self.waiting[family] if pair[1] != victim]

    def _drop_hopeless(self, rivals: list[int]) -> None:
        now = Assignments([self.ways[family] for family in rivals])
        ahead = Assignments([self._with_promise(family) for family in rivals])
        for family, posteriors, hopes in zip(rivals, now.posteriors, ahead.posteriors, strict=True):
            kept = {}
            for way, weight in self.ways[family].items():
                if max(posteriors.get(way, 0), hopes.get(way, 0)) >= self.hopeless:
                    kept[way] = weight
                else:
                    self.dropped += posteriors.get(way, 0)
            self.ways[family] = kept

    def _with_promise(self, family: int) -> dict[Way, float]:
        """The weights if waiting victims filled the open places, each by their own ratio.

        This keeps a place open for a later victim, also against a relative of theirs who came first.
        """
        strong = [pair for pair in self.waiting[family] if pair[0] > 0]
        weights = dict(self.ways[family])
        for way in weights:
            victims, filled = set(), {target for _, target in way}
            for weight, victim, target in strong:
                if victim not in victims and target not in filled:
                    victims.add(victim)
                    filled.add(target)
                    weights[way] += weight
        return weights
