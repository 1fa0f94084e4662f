"""The probability of the findings as a polynomial in the urns' unknown probabilities q, at many values of q.

Those values are the states of one more variable, POINT, which only the factors of the draws have. All that
can be contracted without them is done once for a case, and the rest is mostly products of large matrices.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from math import ceil, prod
from typing import NamedTuple

import numpy as np

from oobn.inference.batches import in_chunks
from oobn.inference.contraction.order import Path, Scope
from oobn.inference.contraction.pairs import Pairs, roles
from oobn.inference.dirichlet.lifting import POINT, Lifted
from oobn.inference.dirichlet.ordering import product_cost
from oobn.inference.problem import Problem
from oobn.inference.solving import keep_freed_memory
from oobn.nodes import Array

CHUNK_CELLS = 100_000
"""The points go in chunks whose largest factor is about this size, which stays in the processor's cache."""
FEWEST_POINTS = 48


class Operand(NamedTuple):
    """How a factor is seen as a stack of matrices."""

    factor: int
    axes: Scope
    rows_from: int
    columns_from: int

    def of(self, factors: Mapping[int, Array]) -> Array:
        values = factors[self.factor].transpose(self.axes)
        shape = values.shape
        return values.reshape(prod(shape[: self.rows_from]), -1, prod(shape[self.columns_from :]))


class Product(NamedTuple):
    """Two factors as stacks of matrices. The result's axes are `stacked`, `rows` and `columns`."""

    left: Operand
    right: Operand
    stacked: Scope
    rows: Scope
    summed: Scope
    columns: Scope

    @property
    def scope(self) -> Scope:
        return (*self.stacked, *self.rows, *self.columns)

    def of(self, left: Array, right: Array, sizes: Mapping[int, int]) -> Array:
        values: Array = left @ right if self.summed else np.multiply(left, right, order="C")
        return values.reshape([sizes[variable] for variable in self.scope])


class Demands(NamedTuple):
    once: float
    """The time for a case, apart from its points."""
    each: float
    """The time for a point."""
    cells: int


class Program:
    """The products for a network in one order. The result of each takes the next number among the factors.

    They run in four stages: those that no finding reaches, once for a batch; those without POINT, once for
    a case; those with it, for each chunk of points; and the end of a backward pass, once all are summed.
    """

    def __init__(self, network: Lifted, path: Path) -> None:
        made = Pairs(list(network.scopes))
        self.network, self.scopes = network, made.scopes
        self.priors = dict(enumerate(network.draws.values(), len(self.scopes) - len(network.draws)))
        """The urn of each factor that is just q."""
        self.squares: dict[int, int] = {}
        """The urn of each product that sums a factor without POINT over q times q. That is symmetric."""
        uses = Counter(variable for scope in (*self.scopes, (POINT, *network.joint)) for variable in scope)
        for a, b in path:
            uses.subtract(set(self.scopes[a]) & set(self.scopes[b]))
            if POINT not in self.scopes[a]:
                a, b = b, a
            self.total = made.add(a, b, {variable for variable in self.scopes[a] if uses[variable] > 1})
        self.joint = tuple(variable for variable in self.scopes[self.total] if variable != POINT)
        """The variables of a joint query, in the order that the products leave them in."""
        forward = len(self.scopes)
        if network.probes:
            self.scopes.append((POINT,))  # a backward pass starts from the weights of the points
            made.turn_back(self.total, weights=forward)
            first_prior = min(self.priors)
            self.derivatives = list(map(made.outside, range(first_prior - len(network.probes), first_prior)))
        self.products = {number: self._product(*pair) for number, pair in made.pairs.items()}
        if not network.probes:
            self._find_squares()
        self.for_batch: list[int] = []
        self.for_case: list[int] = []
        self.for_points: list[int] = []
        self.at_the_end: list[int] = []
        of_findings = set(network.of_findings)
        for number, product in self.products.items():
            operands = product.left.factor, product.right.factor
            if any(POINT in self.scopes[factor] for factor in operands):
                self.for_points.append(number)
            elif number > forward:
                self.at_the_end.append(number)
            elif of_findings.isdisjoint(operands):
                self.for_batch.append(number)
            else:
                self.for_case.append(number)
                of_findings.add(number)

    def _product(self, a: int, b: int, scope: Scope) -> Product:
        stacked, rows, summed, columns = roles(self.scopes[a], self.scopes[b], scope)
        operands = self._operand(a, stacked, rows, summed), self._operand(b, stacked, summed, columns)
        return Product(*operands, stacked, rows, summed, columns)

    def _operand(self, factor: int, stacked: Scope, rows: Scope, columns: Scope) -> Operand:
        axes = tuple(map(self.scopes[factor].index, (*stacked, *rows, *columns)))
        return Operand(factor, axes, len(stacked), len(stacked) + len(rows))

    def _find_squares(self) -> None:
        for number, product in list(self.products.items()):
            pair, other = self.products.get(product.left.factor), product.right.factor
            is_whole = product.rows == (POINT,) and len(product.summed) == 2 and not product.stacked
            if (
                pair
                and is_whole
                and self.priors.get(pair.left.factor, -1) == self.priors.get(pair.right.factor)
            ):
                self.squares[number] = self.priors[pair.left.factor]
                del self.products[product.left.factor]
                summed = tuple(v for v in self.scopes[other] if v in product.summed)
                right = self._operand(other, (), summed, product.columns)
                self.products[number] = product._replace(left=pair.left, right=right, summed=summed)

    def chunk(self, sizes: Mapping[int, int]) -> int:
        """How many points go together. Each chunk reads the factors without POINT again."""
        by_point = fixed = 1
        for number in self.for_points:
            product = self.products[number]
            for factor in number, product.left.factor, product.right.factor:
                cells = prod(sizes[variable] for variable in self.scopes[factor] if variable != POINT)
                if POINT in self.scopes[factor]:
                    by_point = max(by_point, cells)
                else:
                    fixed = max(fixed, cells)
        return max(FEWEST_POINTS, max(CHUNK_CELLS, min(fixed, 10 * CHUNK_CELLS)) // by_point)

    def demands(self, widths: tuple[int, ...]) -> Demands:
        """At most: a case whose findings are alike has smaller indexes."""
        sizes = self.network.sizes(widths)
        chunk = sizes[POINT] = self.chunk(sizes)

        def cells(scope: Scope) -> int:
            return prod(map(sizes.__getitem__, scope))

        def cost(number: int) -> float:
            product = self.products[number]
            left, right = (cells(self.scopes[operand.factor]) for operand in (product.left, product.right))
            products = cells(product.scope) * cells(product.summed) / (2 if number in self.squares else 1)
            stack = cells(product.stacked) if product.summed else 0
            return product_cost(left, right, cells(product.scope), products, stack)

        return Demands(
            once=sum(map(cost, (*self.for_case, *self.at_the_end))),
            each=sum(map(cost, self.for_points)) / chunk,
            cells=sum(map(cells, self.scopes)) + 2 * max(map(cells, self.scopes)),
        )

    def multiply(self, numbers: Iterable[int], factors: dict[int, Array], sizes: Mapping[int, int]) -> None:
        """Add those products to the factors. Only a backward pass needs their operands again."""
        for number in numbers:
            product = self.products[number]
            factors[number] = product.of(product.left.of(factors), product.right.of(factors), sizes)
            if not self.network.probes:
                del factors[product.left.factor], factors[product.right.factor]

    def shared_factors(self, case: Problem) -> dict[int, Array]:
        """Those that are the same for all cases with these tables."""
        factors = self.network.shared_factors(case)
        self.multiply(self.for_batch, factors, self.network.sizes(case.widths))
        return factors


class Polynomial:
    """For one case. Values of q are given for each urn, with a row for each point.

    For a backward pass they are given as weights on that urn's `directions`, which are fewer than its states.
    """

    def __init__(
        self, program: Program, shared: Mapping[int, Array], case: Problem, directions: Mapping[int, Array]
    ) -> None:
        keep_freed_memory()
        given, self._sizes = program.network.factors_of_findings(case, directions)
        self.program, self._factors = program, {**shared, **given}
        program.multiply(program.for_case, self._factors, self._sizes)
        self._chunk, self._sizes[POINT] = program.chunk(self._sizes), -1
        self._matrices: dict[int, Array] = {}
        """For each product with points, its right operand if that is the same for all points."""
        for number in program.for_points:
            right = program.products[number].right
            if POINT not in program.scopes[right.factor]:
                matrices = right.of(self._factors)
                self._matrices[number] = _packed(matrices[0]) if number in program.squares else matrices
                if not program.network.probes:
                    del self._factors[right.factor]

    def at(self, q: Mapping[int, Array]) -> Array:
        """For each point, the probability of the findings and each state of the program's `joint`."""
        total = self.program.total
        axis = self.program.scopes[total].index(POINT)
        return np.concatenate([np.moveaxis(factors[total], axis, 0) for factors in self._in_chunks(q)])

    def marginals(self, q: Mapping[int, Array], weights: Array) -> dict[int, Array]:
        """The weighted sum, over the points, of the probability of the findings and each wanted state."""
        program, summed = self.program, dict(self._factors)
        for factors in self._in_chunks(q, weights):
            for number in program.for_points:
                if POINT not in program.scopes[number]:
                    summed[number] = summed.get(number, 0) + factors[number]
        program.multiply(program.at_the_end, summed, self._sizes)
        sums: dict[int, Array] = {}
        for probe, number in zip(program.network.probes, program.derivatives, strict=True):
            values = summed[number].transpose([program.scopes[number].index(v) for v in probe.scope])
            sums[probe.variable] = sums.get(probe.variable, 0) + values[probe.counts].sum(0)
        return sums

    def _in_chunks(self, q: Mapping[int, Array], weights: Array | None = None) -> Iterator[dict[int, Array]]:
        """The factors for each chunk of points. Only a backward pass, with `weights`, keeps all."""
        program, count = self.program, len(next(iter(q.values())))
        for points in in_chunks(count, ceil(count / ceil(count / self._chunk))):
            factors = self._factors | {number: q[urn][points] for number, urn in program.priors.items()}
            if weights is not None:
                factors[program.total + 1] = weights[points]
            squares = {urn: _pairs(q[urn][points]) for urn in set(program.squares.values())}
            for number in program.for_points:
                product, urn = program.products[number], program.squares.get(number)
                left = product.left.of(factors) if urn is None else squares[urn]
                right = self._matrices[number] if number in self._matrices else product.right.of(factors)
                factors[number] = product.of(left, right, self._sizes)
                if weights is None:
                    del factors[product.left.factor]
                    factors.pop(product.right.factor, None)
            yield factors


_unordered = lru_cache(maxsize=64)(np.triu_indices)


def _pairs(q: Array) -> Array:
    """The product of each unordered pair of states."""
    first, second = _unordered(q.shape[1])
    by_state = np.ascontiguousarray(q.T)
    products: Array = (by_state[first] * by_state[second]).T
    return products


def _packed(matrix: Array) -> Array:
    """From a row for each ordered pair of states, one for each unordered pair."""
    width = round(len(matrix) ** 0.5)
    first, second = _unordered(width)
    packed: Array = matrix[first * width + second]
    packed += matrix[second * width + first]
    packed[first == second] /= 2
    return packed
