"""Searches for an order in which to contract factors, two at a time. Only scopes and sizes matter here."""

from __future__ import annotations

import heapq
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import combinations
from math import log, prod
from random import Random

Scope = tuple[int, ...]
Path = list[tuple[int, int]]
"""Pairs of factors to contract. Each result takes the next free number."""
PRODUCTS_PER_MOVE = 16
"""BLAS multiplies this many cells in the time that it takes to move one."""


def pair_cost(a: Scope, b: Scope, result: Scope, sizes: Mapping[int, int]) -> int:
    size = sizes.__getitem__
    moved = prod(map(size, a)) + prod(map(size, b)) + prod(map(size, result))
    return moved + prod(map(size, {*a, *b})) // PRODUCTS_PER_MOVE


def path_of_tree(pairs: Mapping[int, tuple[int, int]], root: int) -> Path:
    """`pairs` has the two factors of each product. The given factors and the `root` keep their numbers."""
    products, waiting = [], [root]
    while waiting:
        if (node := waiting.pop()) in pairs:
            products.append(node)
            waiting += pairs[node]
    number = {node: i for i, node in enumerate(reversed(products), root + 1 - len(products))}
    return [(number.get(a, a), number.get(b, b)) for a, b in map(pairs.__getitem__, number)]


def quick_path(scopes: Sequence[Scope], sizes: Mapping[int, int], keep: Scope) -> Path:
    """Eliminate first the variable that leaves the smallest table. Linear in the size of a sparse network."""
    return _path(scopes, sizes, keep, _elimination(scopes, sizes, keep, by_fill=False))


def rival_paths(scopes: Sequence[Scope], sizes: Mapping[int, int], keep: Scope) -> Iterator[Path]:
    """Further candidates without end, for as long as the caller finds the search worth while."""
    # Siblings' alleles can make a smaller table than their parents' do, which no greedy step sees.
    roots = {scope[0] for scope in scopes if len(scope) == 1 and sizes[scope[0]] > 2}
    yield _path(scopes, sizes, keep, _elimination(scopes, sizes, keep, by_fill=False, early=roots))
    yield _path(scopes, sizes, keep, _elimination(scopes, sizes, keep, by_fill=True))
    from opt_einsum.paths import ssa_greedy_optimize

    names = {variable: chr(200 + i) for i, variable in enumerate(sizes)}
    inputs = [frozenset(names[v] for v in scope) for scope in scopes]
    found = ssa_greedy_optimize(
        inputs, {names[v] for v in keep}, {names[v]: size for v, size in sizes.items()}
    )
    if all(len(pair) == 2 for pair in found):
        yield [(a, b) for a, b in found]
    random = Random(0)
    while True:
        for by_fill in (True, True, False):
            yield _path(scopes, sizes, keep, _elimination(scopes, sizes, keep, by_fill, random))


def _elimination(
    scopes: Sequence[Scope],
    sizes: Mapping[int, int],
    keep: Scope,
    by_fill: bool,
    random: Random | None = None,
    early: Container[int] = (),
) -> Iterator[int]:
    near: dict[int, set[int]] = {variable: set() for variable in sizes}
    for scope in scopes:
        for variable in scope:
            near[variable].update(scope)
    for variable, others in near.items():
        others.discard(variable)
    # Whole numbers, so that adding and taking away a neighbour leaves no rounding error.
    bits = {variable: round(1000 * log(size)) for variable, size in sizes.items()}
    bits_of = bits.__getitem__
    weight = {variable: sum(map(bits_of, others)) for variable, others in near.items()}

    def score(variable: int) -> tuple[float, int]:
        noise = random.uniform(1, 1.5 if by_fill else 1.15) if random else 1
        others = near[variable]
        if not by_fill:
            return (weight[variable] - 2 * bits[variable] * (variable in early)) * noise, 0
        if len(others) > 60:
            return float("inf"), weight[variable]
        fill = sum(bits[a] * (sum(map(bits_of, others - near[a])) - bits[a]) for a in others)
        return fill * noise, weight[variable]

    scores = {variable: score(variable) for variable in near if variable not in keep}
    heap = [(value, variable) for variable, value in scores.items()]
    heapq.heapify(heap)
    while heap:
        value, variable = heapq.heappop(heap)
        if scores.get(variable) != value:
            continue
        del scores[variable]
        yield variable
        others = near.pop(variable)
        changed = set(others)
        for other in others:
            mine = near[other]
            mine.remove(variable)
            added = others - mine - {other}
            mine |= added
            weight[other] += sum(map(bits_of, added)) - bits[variable]
            if by_fill:
                changed.update(*(mine & near[v] for v in added))
        for other in sorted(changed):
            if other in scores:
                scores[other] = score(other)
                heapq.heappush(heap, (scores[other], other))


def _path(scopes: Sequence[Scope], sizes: Mapping[int, int], keep: Scope, order: Iterator[int]) -> Path:
    """Turn an elimination order into pairs: the factors of each variable in turn, small results first."""
    live = {i: frozenset(scope) for i, scope in enumerate(scopes)}
    holders: dict[int, set[int]] = {variable: set() for variable in sizes}
    for i, scope in live.items():
        for variable in scope:
            holders[variable].add(i)
    kept = set(keep)
    path: Path = []

    def result(a: int, b: int) -> frozenset[int]:
        ended = [v for v in live[a] & live[b] if len(holders[v]) == 2 and v not in kept]
        return (live[a] | live[b]).difference(ended)

    def size(scope: frozenset[int]) -> int:
        return prod(map(sizes.__getitem__, scope))

    def contract_all(bucket: list[int]) -> None:
        if len(bucket) > 2:
            bucket.sort(key=lambda i: (-size(live[i]), i))
        while len(bucket) > 1:
            last = bucket[-5:]
            a, b = min(combinations(last, 2), key=lambda pair: size(result(*pair))) if len(last) > 2 else last
            new, scope = len(scopes) + len(path), result(a, b)
            for i in (a, b):
                for variable in live.pop(i):
                    holders[variable].remove(i)
            live[new] = scope
            for variable in scope:
                holders[variable].add(new)
            path.append((a, b))
            bucket[-5:] = [*(i for i in last if i not in (a, b)), new]

    for variable in order:
        contract_all(sorted(holders[variable]))
    contract_all(list(live))
    return path
