"""A schedule: a straight list of pairwise contractions, with a backward pass if marginals are wanted.

A factor has an axis for each variable of its scope and a last one for the cases, which may have length 1.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from math import prod
from string import ascii_letters
from typing import NamedTuple

import numpy as np

from oobn.inference.arithmetic import PLAIN, Plain
from oobn.inference.contraction.order import Path, Scope, pair_cost, quick_path, rival_paths
from oobn.inference.contraction.pairs import Pair, Pairs, roles
from oobn.inference.contraction.refinement import refined
from oobn.inference.costs import ORDERING_COST
from oobn.inference.problem import Query
from oobn.nodes import Array

MANY_CASES = 128
"""From this many, small products are fastest with the cases as their innermost loop."""
REFINING_COST = 3e6
MOST_SEARCH = 2e9
SEARCH_BEFORE_REFUSAL = 5e8
"""For each of the two kinds of search, while the best schedule is still past the limit."""


class Stack(NamedTuple):
    """A pair as a stack of matrix products."""

    left_axes: Scope
    left_shape: Scope
    right_axes: Scope
    right_shape: Scope
    shape: Scope


@dataclass(frozen=True, eq=False)
class Schedule:
    """Factors are numbered: the given ones, then a row of ones for each of `padding`, then the results."""

    scopes: list[Scope]
    sizes: Mapping[int, int]
    padding: list[Scope]
    pairs: list[Pair]
    total: int
    """The factor that is left when all are contracted. Its scope is the joint query's, or empty."""
    marginals: dict[int, int]
    derivatives: list[tuple[int, Scope]] = field(default_factory=list)
    """For each given factor, the one that is the total's derivative by it, and how to transpose that."""
    _stacks: dict[int, Stack] = field(default_factory=dict)

    def cells(self, scope: Iterable[int]) -> int:
        return prod(map(self.sizes.__getitem__, scope))

    def resized(self, sizes: Mapping[int, int]) -> Schedule:
        """The same order for other numbers of states."""
        return replace(self, sizes=sizes, _stacks={})

    @cached_property
    def _cells(self) -> list[int]:
        return list(map(self.cells, self.scopes))

    @cached_property
    def cost(self) -> float:
        """Time for one case."""
        return sum(pair_cost(self.scopes[a], self.scopes[b], scope, self.sizes) for a, b, scope in self.pairs)

    @cached_property
    def rank(self) -> int:
        """The most variables in one product."""
        return max(len({*self.scopes[a], *self.scopes[b]}) for a, b, _ in self.pairs)

    @cached_property
    def peak(self) -> int:
        """The most cells held at once for one case, counting the copies that a transposition makes."""
        cells = self._cells
        first = len(cells) - len(self.pairs)
        held = peak = sum(cells[:first])
        for new, ((a, b, _), spent) in enumerate(zip(self.pairs, self._spent, strict=True), first):
            held += cells[new]
            peak = max(peak, held + cells[a] + cells[b])
            held -= sum(cells[i] for i in spent)
        return peak

    @cached_property
    def _spent(self) -> list[list[int]]:
        """For each pair, the factors that nothing needs after it."""
        last = {factor: i for i, pair in enumerate(self.pairs) for factor in pair[:2]}
        spent: list[list[int]] = [[] for _ in self.pairs]
        for factor, i in last.items():
            if factor != self.total:
                spent[i].append(factor)
        return spent

    @cached_property
    def _kernels(self) -> list[tuple[int, int, str, list[int]]]:
        """Each pair's factors; its subscripts for einsum, if it is small; and what to free after it."""
        kernels, scopes, cells = [], self.scopes, self._cells
        for (left, right, scope), spent in zip(self.pairs, self._spent, strict=True):
            a, b = scopes[left], scopes[right]
            work = cells[left] * self.cells([v for v in b if v not in a])
            subscripts = ""
            if work <= 256 or work <= 16 * self.cells([v for v in scope if v in a and v in b]):
                letter = dict(zip({*a, *b}, ascii_letters, strict=False)).__getitem__
                subscripts = "".join(
                    [*map(letter, a), "...,", *map(letter, b), "...->", *map(letter, scope), "..."]
                )
            kernels.append((left, right, subscripts, spent if work > 256 else []))
        return kernels

    @cached_property
    def _padding_shapes(self) -> list[tuple[int, ...]]:
        return [(*map(self.sizes.__getitem__, scope), 1) for scope in self.padding]

    def _stack(self, i: int) -> Stack:
        if i not in self._stacks:
            left, right, scope = self.pairs[i]
            a, b, cells = self.scopes[left], self.scopes[right], self.cells
            shared, rows, summed, columns = roles(a, b, scope)
            self._stacks[i] = Stack(
                (len(a), *map(a.index, shared + rows + summed)),
                (-1, cells(shared), cells(rows), cells(summed)),
                (len(b), *map(b.index, shared + summed + columns)),
                (-1, cells(shared), cells(summed), cells(columns)),
                (-1, *[self.sizes[v] for v in scope]),
            )
        return self._stacks[i]

    def run(self, factors: Sequence[Array], arithmetic: Plain, keep_all: bool = False) -> list[Array]:
        """The values of all factors. Those that are spent are emptied, unless `keep_all`."""
        values = [*factors, *[_filled(shape, arithmetic.one) for shape in self._padding_shapes]]
        is_plain, einsum, empty = arithmetic is PLAIN, np.einsum, np.empty(0)
        for step, (left, right, subscripts, spent) in enumerate(self._kernels):
            a, b = values[left], values[right]
            if is_plain and subscripts:
                if a.shape[-1] >= MANY_CASES and a.strides[-1] > a.itemsize:
                    a = np.ascontiguousarray(a)
                if b.shape[-1] >= MANY_CASES and b.strides[-1] > b.itemsize:
                    b = np.ascontiguousarray(b)
                values.append(einsum(subscripts, a, b))
            else:
                a_axes, a_shape, b_axes, b_shape, shape = self._stack(step)
                a, b = a.transpose(a_axes).reshape(a_shape), b.transpose(b_axes).reshape(b_shape)
                stacked = arithmetic.times(a, b) if a_shape[3] == 1 else arithmetic.matmul(a, b)
                values.append(stacked.reshape(shape).transpose(*range(1, len(shape)), 0))
            if spent and not keep_all:
                for i in spent:
                    values[i] = empty
        return values


_filled = lru_cache(maxsize=128, typed=True)(np.full)  # exact arithmetic has 1, and not 1.0


@lru_cache(maxsize=512)
def quick_schedule(scopes: tuple[Scope, ...], sizes: tuple[tuple[int, int], ...], query: Query) -> Schedule:
    """`sizes` pairs each variable with its number of states."""
    padding, joint = _padding(scopes, query)
    return _schedule(scopes, padding, dict(sizes), query, quick_path([*scopes, *padding], dict(sizes), joint))


def schedule_for(
    scopes: tuple[Scope, ...], sizes: tuple[tuple[int, int], ...], query: Query, cases: int, budget: float
) -> Schedule:
    """The search for a schedule takes longer the more `cases` will use it."""
    schedule = quick_schedule(scopes, sizes, query)
    if schedule.cost * cases <= 6 * ORDERING_COST * len(scopes) and schedule.cost <= budget:
        return schedule
    if schedule.cost > 1e6 * budget:  # no search will save a schedule that is this far off
        return schedule
    return _searched_schedule(scopes, sizes, query, _rounded(cases), _rounded(budget))


def _rounded(value: float) -> int:
    """Down to a power of 2, so that like calls share a schedule."""
    return 1 << max(0, int(min(value, 1e30)).bit_length() - 1)


@lru_cache(maxsize=512)
def _searched_schedule(
    scopes: tuple[Scope, ...], sizes: tuple[tuple[int, int], ...], query: Query, cases: int, budget: int
) -> Schedule:
    """The best schedule found in about a third of the time that running it on `cases` would, or may, take."""
    best = quick_schedule(scopes, sizes, query)
    padding, joint = _padding(scopes, query)
    paths = rival_paths([*scopes, *padding], best.sizes, joint)
    spent = one_try = ORDERING_COST * len(scopes)

    def allowance() -> float:
        most = MOST_SEARCH if best.cost <= 2 * budget else SEARCH_BEFORE_REFUSAL  # budget is rounded down
        return min(min(best.cost, budget) * cases / 6, max(most, one_try + 1))

    def better(path: Path) -> Schedule:
        return min(
            best, _schedule(scopes, padding, best.sizes, query, path), key=lambda schedule: schedule.cost
        )

    while spent < allowance():
        best, spent = better(next(paths)), spent + one_try
    if (tries := int(allowance() / REFINING_COST)) > 3:
        forward = [(a, b) for a, b, _ in best.pairs[: len(scopes) + len(padding) - 1]]
        best = better(refined(forward, best.scopes[: best.total + 1], best.sizes, tries))
    return best


def _padding(scopes: tuple[Scope, ...], query: Query) -> tuple[list[Scope], Scope]:
    """Ones for each variable that only one factor has, so that every sum is between two factors."""
    joint = () if query.separately else query.keep
    uses = Counter(variable for scope in (*scopes, joint) for variable in scope)
    return [*((variable,) for variable, count in uses.items() if count == 1), ()], joint


def _schedule(
    given: tuple[Scope, ...], padding: list[Scope], sizes: Mapping[int, int], query: Query, path: Path
) -> Schedule:
    made = Pairs([*given, *padding])
    scopes, joint = made.scopes, () if query.separately else query.keep
    uses = Counter(variable for scope in (*scopes, joint) for variable in scope)
    summed_in: dict[int, int] = {}
    for a, b in path:
        both = [variable for variable in scopes[a] if variable in scopes[b]]
        for variable in both:
            uses[variable] -= 1
            if uses[variable] == 1 and query.separately:
                summed_in[variable] = min(a, b, key=lambda i: prod([sizes[v] for v in scopes[i]]))
        made.add(a, b, {variable for variable in both if uses[variable] > 1})
    total, marginals = len(scopes) - 1, {}
    if query.separately:
        made.turn_back(total, weights=len(given) + len(padding) - 1)  # the last padding is the number 1
        marginals = {v: made.add(summed_in[v], made.outside(summed_in[v]), (v,)) for v in query.keep}
    return Schedule(scopes, sizes, padding, list(made.pairs.values()), total, marginals)


@lru_cache(maxsize=128)
def with_derivatives(forward: Schedule) -> Schedule:
    """A schedule for the probability of the findings, with a backward pass to every given factor."""
    scopes, first_result = list(forward.scopes), len(forward.scopes) - len(forward.pairs)
    made = Pairs(scopes, dict(enumerate(forward.pairs, first_result)))
    made.turn_back(forward.total, weights=first_result - 1)
    places = map(made.outside, range(first_result - len(forward.padding)))
    derivatives = [(place, (*map(scopes[place].index, scopes[i]), -1)) for i, place in enumerate(places)]
    return replace(
        forward, scopes=scopes, pairs=list(made.pairs.values()), derivatives=derivatives, _stacks={}
    )
