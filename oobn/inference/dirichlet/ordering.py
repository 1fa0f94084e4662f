"""Finds an order of contraction by simulated annealing on its tree (Kalachev, Panteleev and Yung 2021).

Orders that eliminate one variable at a time miss most of what can be done before POINT enters.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import count
from math import log, prod
from random import Random
from typing import NamedTuple

from oobn.inference.contraction.order import Path, Scope, path_of_tree, quick_path
from oobn.inference.dirichlet.lifting import POINT

SWEEPS = 160
MOVE_COST = 1_500
MOST_TRIES = 24
HOPELESS = 1000
"""No search will save an order that takes this many times too long."""
FEW_SETTINGS = 9
"""A factor over two variables and this many settings of its indexes is small."""
HOT, COLD = 1.2, 0.04
"""A move that makes its two products dearer by this share is taken about half the time."""


class Effort(NamedTuple):
    """The search ends after a fifth of the time that the order's `uses` take, or after the time `most`."""

    uses: int
    most: float
    budget: float
    """The time that one use may take."""


@lru_cache(maxsize=256)
def searched_path(
    scopes: tuple[Scope, ...], given: tuple[tuple[int, int], ...], keep: Scope, apart: Scope, effort: Effort
) -> Path:
    """The best order found with that effort. `given` has each variable and its size.

    The indexes `apart` may turn out smaller than given, so they are not summed out before the search.
    """
    sizes = dict(given)
    path, live = _folded(scopes, sizes, keep, apart)
    folded, random = [tuple(sorted(scope)) for scope in live.values()], Random(0)
    sizes = {variable: sizes[variable] for variable in sorted({v for scope in folded for v in scope})}
    trees: list[_Tree] = []
    for tries in range(1, MOST_TRIES + 1):
        # To start from unlike orders, make the points seem few or the states many.
        seeming = {v: size ** (1 + tries // 2 % 2) if size > 3 else size for v, size in sizes.items()}
        seeming[POINT] = 2 if tries % 2 else sizes[POINT]
        trees.append(_Tree(folded, sizes, keep, quick_path(folded, seeming, keep)))
        trees[-1].anneal(random)
        least, spent = min(tree.cost for tree in trees), tries * SWEEPS * len(folded) * MOVE_COST
        if spent > min(effort.uses * least / 5, effort.most) or least > HOPELESS * effort.budget:
            break
    numbers = list(live)
    for a, b in min(trees, key=lambda tree: tree.cost).path():
        numbers.append(len(scopes) + len(path))
        path.append((numbers[a], numbers[b]))
    return path


def product_cost(a: float, b: float, result: float, products: float, stacked: float) -> float:
    """From the cells of two factors and their result, the multiplications, and the matrices in a stack."""
    return 3000 + a + b + result + products / 32 + 30 * stacked


def _folded(
    scopes: Sequence[Scope], sizes: Mapping[int, int], keep: Scope, apart: Scope
) -> tuple[Path, dict[int, frozenset[int]]]:
    """First sum out what leaves only small factors, which shortens the search. Gives those that are left."""
    path: Path = []
    live, numbers = dict(enumerate(map(frozenset, scopes))), count(len(scopes))
    holders: dict[int, set[int]] = {variable: set() for variable in sizes}
    for number, scope in live.items():
        for variable in scope:
            holders[variable].add(number)

    def multiply(a: int, b: int) -> int:
        path.append((a, b))
        new, scope = next(numbers), live.pop(a) | live.pop(b)
        for variable in scope:
            holders[variable] = holders[variable] - {a, b} | {new}
        live[new] = frozenset(v for v in scope if len(holders[v]) > 1 or v in keep)
        return new

    before = -1
    while len(path) > before:
        before = len(path)
        # States go first, or the small indexes that stand in for them would be lost.
        for variable in sorted(
            sizes.keys() - {*keep, *apart}, key=lambda v: (v < 0 or sizes[v] == 2, -abs(v))
        ):
            factors = sorted(holders[variable], key=lambda number: (len(live.get(number, ())), number))
            if len(factors) < 2:
                continue
            left = frozenset().union(*(live[number] for number in factors)) - {variable}
            indexes = [v for v in left if v < POINT or sizes[v] == 2]
            states = len(left) - len(indexes)
            most = FEW_SETTINGS if states == 2 and variable < 0 else 2 * FEW_SETTINGS
            if (
                POINT not in left
                and states <= 2
                and prod(min(sizes[v], FEW_SETTINGS) for v in indexes) <= most
            ):
                product, *others = factors
                for other in others:
                    product = multiply(product, other)
    for number in sorted(live, key=lambda number: len(live[number])):
        if number in live:
            around = [n for n in live if n != number and live[number] <= live[n] and POINT not in live[n]]
            if around:
                multiply(around[0], number)
    return path, live


class _Tree:
    """The leaves are the factors, and each other node is the product of two. Scopes are sets of bits."""

    def __init__(self, scopes: Sequence[Scope], sizes: Mapping[int, int], keep: Scope, path: Path) -> None:
        bits = {variable: 1 << i for i, variable in enumerate(sizes)}
        self._cells, self._point = _Cells(sizes, bits), bits[POINT]
        self._pairs = dict(enumerate(path, len(scopes)))
        self._scopes = masks = [sum(bits[variable] for variable in scope) for scope in scopes]
        for a, b in path:
            masks.append(masks[a] | masks[b])
        masks[-1] = sum(bits[variable] for variable in keep)
        for node, (a, b) in reversed(self._pairs.items()):
            masks[a] &= masks[b] | masks[node]
            masks[b] &= masks[a] | masks[node]
        self._costs = {n: self._cost(masks[a], masks[b], masks[n]) for n, (a, b) in self._pairs.items()}
        self.cost = sum(self._costs.values())

    def _cost(self, a: int, b: int, result: int) -> float:
        cells = self._cells
        stacked = cells[a & b & result] if a & b & ~result else 0
        products, varying = cells[a | b], a if a & self._point else b
        if not stacked and varying & result == self._point and varying.bit_count() == 3:
            products //= 2  # most often q times q, which is symmetric
        return product_cost(cells[a], cells[b], cells[result], products, stacked)

    def anneal(self, random: Random) -> None:
        """Each move turns (a b) c into (a c) b. The best tree that a sweep ends with is kept."""
        pairs, scopes, costs, cost_of = dict(self._pairs), self._scopes, self._costs, self._cost
        for sweep in range(SWEEPS):
            heat = HOT * (COLD / HOT) ** (sweep / SWEEPS)
            for node, (inner, c) in pairs.items():
                coins = random.getrandbits(2)
                if inner not in pairs or (coins & 1 and c in pairs):
                    inner, c = c, inner
                if inner not in pairs:
                    continue
                a, b = pairs[inner] if coins & 2 else pairs[inner][::-1]
                scope = (scopes[a] | scopes[c]) & (scopes[b] | scopes[node])
                below, above = cost_of(scopes[a], scopes[c], scope), cost_of(scope, scopes[b], scopes[node])
                ratio = (below + above) / (costs[inner] + costs[node])
                if ratio <= 1 or log(ratio) < heat * random.expovariate(1):
                    pairs[inner], pairs[node], scopes[inner] = (a, c), (inner, b), scope
                    costs[inner], costs[node] = below, above
            if sum(costs.values()) < self.cost:
                self._pairs, self.cost = dict(pairs), sum(costs.values())

    def path(self) -> Path:
        return path_of_tree(self._pairs, len(self._scopes) - 1)


class _Cells(dict[int, int]):
    """The number of cells of a table over a set of variables, which is found when it is first asked for."""

    def __init__(self, sizes: Mapping[int, int], bits: Mapping[int, int]) -> None:
        self.alike = [(size, sum(bits[v] for v in sizes if sizes[v] == size)) for size in set(sizes.values())]

    def __missing__(self, scope: int) -> int:
        cells = 1
        for size, variables in self.alike:
            cells *= size ** (scope & variables).bit_count()
        self[scope] = cells
        return cells
