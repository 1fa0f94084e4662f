"""Sums over all assignments of victims to missing persons. Victims, missing persons and families are numbers.

An assignment takes one way to fill each family, with no victim twice, and weighs the product of its ways.
The families are taken in turn. All that the later ones need to know of the earlier is which of their own
candidates are used up, so partial assignments that agree in this are summed at once.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from heapq import nlargest
from math import inf, log10
from typing import NamedTuple, TypeVar

from oobn.errors import TooLarge

MOST_STEPS = 500_000
"""A step tries one way to fill a family after one set of used victims."""
_LOOK_AHEAD = 30
"""The next family of a group is chosen among so many."""

Key = TypeVar("Key")
Pair = tuple[int, int]
"""A victim, and the missing person who they are."""
Way = tuple[Pair, ...]
"""Some pairs of one family, in the order of its missing people."""


class _Step(NamedTuple):
    before: int
    after: int
    """The victims who are used up and whom a later family could want, as bits."""
    way: Way
    weight: float


class Assignments:
    """`families` hold log10 of the weight of each way. A family may stay empty if () is among its ways.

    >>> both = Assignments([{(): 0, ((0, 0),): log10(3)}, {(): 0, ((0, 1),): log10(4)}])
    >>> both.count, round(both.posteriors[1][(0, 1),], 6)  # 4 / (1 + 3 + 4)
    (3, 0.5)
    """

    def __init__(self, families: Sequence[Mapping[Way, float]]) -> None:
        bit: dict[int, int] = {}
        needs = [
            {way: sum(1 << bit.setdefault(victim, len(bit)) for victim, _ in way) for way in ways}
            for ways in families
        ]
        wanted_later = [0] * len(families)
        for i in range(len(families) - 1, 0, -1):
            wanted_later[i - 1] = wanted_later[i]
            for victims in needs[i].values():
                wanted_later[i - 1] |= victims
        self._steps: list[list[_Step]] = []
        states, tried = {0}, 0
        for ways, need, wanted in zip(families, needs, wanted_later, strict=True):
            tried += len(states) * len(ways)
            if tried > MOST_STEPS:
                raise TooLarge("There are too many assignments to weigh.")
            steps = [
                _Step(used, (used | need[way]) & wanted, way, weight)
                for used in states
                for way, weight in ways.items()
                if not used & need[way]
            ]
            self._steps.append(steps)
            states = {step.after for step in steps}
        for i in range(len(families) - 1, 0, -1):  # some beginnings leave a later family no way at all
            live = {step.before for step in self._steps[i]}
            self._steps[i - 1] = [step for step in self._steps[i - 1] if step.after in live]
        if not states:
            raise TooLarge("No assignment is left among the ways that could be held.")

    @property
    def count(self) -> int:
        counts = {0: 1}
        for steps in self._steps:
            before, counts = counts, {}
            for step in steps:
                counts[step.after] = counts.get(step.after, 0) + before[step.before]
        return counts[0]

    @cached_property
    def _completions(self) -> list[dict[int, float]]:
        """Before each family, log10 of the total weight of all that can follow."""
        sums = [{0: 0.0}]
        for steps in reversed(self._steps):
            later = sums[-1]
            sums.append(_log_sums((step.before, step.weight + later[step.after]) for step in steps))
        return sums[::-1]

    @property
    def log10_total(self) -> float:
        return self._completions[0][0]

    @cached_property
    def _log10_posteriors(self) -> list[dict[Way, float]]:
        found = []
        earlier = {0: -self.log10_total}
        for steps, later in zip(self._steps, self._completions[1:], strict=True):
            found.append(_log_sums((s.way, earlier[s.before] + s.weight + later[s.after]) for s in steps))
            earlier = _log_sums([(step.after, earlier[step.before] + step.weight) for step in steps])
        return found

    @cached_property
    def posteriors(self) -> list[dict[Way, float]]:
        """For each family, the posterior of each way that is in some assignment."""
        return [{way: 10**share for way, share in shares.items()} for shares in self._log10_posteriors]

    @property
    def log10_without(self) -> list[float]:
        """For each family, the total of the others alone. Each must have the empty way, with a weight."""
        empty = [next(step.weight for step in steps if not step.way) for steps in self._steps]
        return [
            self.log10_total + shares[()] - weight
            for shares, weight in zip(self._log10_posteriors, empty, strict=True)
        ]

    def best(self, count: int) -> list[tuple[tuple[Way, ...], float]]:
        """The likeliest assignments that are possible, best first, each with its posterior."""
        leading: dict[int, list[tuple[float, tuple[Way, ...]]]] = {0: [(-self.log10_total, ())]}
        best_after = [{0: 0.0}]
        for steps in reversed(self._steps):
            bests: dict[int, float] = {}
            for before, after, _, weight in steps:
                bests[before] = max(bests.get(before, -inf), weight + best_after[-1][after])
            best_after.append(bests)
        for steps, later in zip(self._steps, best_after[-2::-1], strict=True):
            longer = [
                (total + step.weight, (*ways, step.way), step.after)
                for step in steps
                for total, ways in leading.get(step.before, ())
            ]
            leading = {}
            for total, ways, after in nlargest(count, longer, lambda each: each[0] + later[each[2]]):  # noqa: B023
                leading.setdefault(after, []).append((total, ways))
        return [(ways, 10**total) for total, ways in leading[0] if total > -inf]


def log_sum(terms: Sequence[float]) -> float:
    """log10 of the sum of the numbers whose log10 is given."""
    top = max(terms, default=-inf)
    if len(terms) == 1 or abs(top) == inf:
        return top
    return top + log10(sum([10 ** (term - top) for term in terms]))


def _log_sums(terms: Iterable[tuple[Key, float]]) -> dict[Key, float]:
    """For each key, log10 of the sum of the numbers whose log10 is given."""
    by_key: defaultdict[Key, list[float]] = defaultdict(list)
    for key, term in terms:
        by_key[key].append(term)
    return {key: log_sum(some) for key, some in by_key.items()}


def extended(ways: Iterable[Way], victim: int, targets: Sequence[int]) -> list[Way]:
    """Each way with this victim added as each of these missing persons whom it leaves open."""
    longer = []
    for way in ways:
        filled = {target for _, target in way}
        for target in targets:
            if target not in filled:
                longer.append(tuple(sorted([*way, (victim, target)], key=lambda pair: pair[1])))
    return longer


def connected(victims_of: Mapping[int, Iterable[int]]) -> list[list[int]]:
    """The families in groups that share no victim.

    A group's order keeps few victims open between its earlier and later families, as each doubles the sum.
    """
    wanted_by: dict[int, dict[int, None]] = {}
    for family, victims in victims_of.items():
        for victim in victims:
            wanted_by.setdefault(victim, {})[family] = None
    groups, seen, met = [], set(), set[int]()

    def opens(family: int) -> int:
        """By how many it would raise the number of open victims."""
        return sum((len(wanted_by[victim]) > 1) - (victim in met) for victim in victims_of[family])

    for first in victims_of:
        if first in seen:
            continue
        group, waiting = [], [first]
        seen.add(first)
        while waiting:
            group.append(family := min(waiting[:_LOOK_AHEAD], key=opens))
            waiting.remove(family)
            for victim in victims_of[family]:
                del wanted_by[victim][family]
                if victim not in met:
                    met.add(victim)
                    waiting += [other for other in wanted_by[victim] if other not in seen]
                    seen.update(wanted_by[victim])
        groups.append(group)
    return groups
