"""What an expansion leaves, as factors. The terms of each sum are the states of an index, numbered below 0.

Contraction then sums over the states of the variables. At a locus with many alleles, far fewer different
vectors than states may reach a variable, so it pays to lift the vectors on to the roots, under their indexes.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oobn.inference.contraction.order import Scope
from oobn.inference.problem import Step
from oobn.inference.symbolic.circuit import Circuit
from oobn.inference.symbolic.expressions import Expressions
from oobn.nodes import Array

MOST_VECTORS = 32


@dataclass(frozen=True, eq=False)
class Expansion:
    circuit: Circuit
    scopes: list[Scope]
    """For each output of the circuit, an index and perhaps a variable. The first is a plain number."""
    links: list[tuple[Scope, Array]]
    """Factors of ones and zeros, which say how one index follows from others."""
    sizes: dict[int, int]
    rest: dict[int, Step]
    source: ResidualFactors | None
    """What it was made from, if there is a rest."""

    @cached_property
    def lifted(self) -> Expansion:
        """The same value, with the vectors lifted as far towards the roots as they stay few."""
        return self.source.lifted() if self.source else self


class Indexed(NamedTuple):
    """A vector on one variable for each state of an index."""

    by: int
    vectors: list[int]


class ResidualFactors:
    def __init__(self, made: Expressions, steps: dict[int, Step]) -> None:
        self.made, self.steps = made, dict(steps)
        self.sizes: dict[int, int] = {}
        self.coefficients: dict[Scope, list[int]] = {}
        self.held: dict[int, list[Indexed]] = {variable: [] for variable in steps}
        self.links: list[tuple[Scope, Array]] = []

    def add(self, coefficients: list[int], terms: list[dict[int, int]]) -> None:
        """A sum of products. Each term maps some variables to the vector on them."""
        index = self._index(len(coefficients))
        self.coefficients[index,] = coefficients
        for variable in sorted({variable for term in terms for variable in term}):
            ones = self.made.ones(self.steps[variable].space)
            self.held[variable].append(Indexed(index, [term.get(variable, ones) for term in terms]))

    def expansion(self) -> Expansion:
        outputs = [*self.coefficients.items()]
        outputs += [((by, variable), vectors) for variable, held in self.held.items() for by, vectors in held]
        circuit = Circuit(self.made.items, [items for _, items in outputs])
        scopes = [scope for scope, _ in outputs]
        source = self if self.steps else None
        return Expansion(circuit, scopes, list(self.links), dict(self.sizes), dict(self.steps), source)

    def lifted(self) -> Expansion:
        users = Counter(parent for step in self.steps.values() for parent in step.parents)
        for variable, step in reversed([*self.steps.items()]):
            is_simple = step.kind == "choice" or len(step.parents) == 1
            if is_simple and not users[variable] and (merged := self._merged(variable)):
                del self.steps[variable], self.held[variable]
                if step.kind == "choice":
                    self._split(merged, step)
                    users.subtract(step.parents[1:])
                else:
                    self._pass(merged, step)
                    users.subtract(step.parents)
        return self.expansion()

    def _merged(self, variable: int) -> Indexed | None:
        """The products of all that a variable holds, unless they are too many, or include a known state."""
        made, held = self.made, self.held[variable]
        ones = made.ones(self.steps[variable].space)
        if len({by for by, _ in held}) < max(1, len(held)):
            return None
        if len(held) > 1 and any(vector in made.hard for _, vectors in held for vector in vectors):
            return None
        products, stages = held[0].vectors, []
        for _, vectors in held[1:]:
            grid = [
                [a if b == ones else b if a == ones else made.soft_times(a, b) for b in vectors]
                for a in products
            ]
            products = list(dict.fromkeys(vector for row in grid for vector in row))
            stages.append((grid, products))
            if len(products) > MOST_VECTORS:
                return None
        index = held[0].by
        for (other, _), (grid, products) in zip(held[1:], stages, strict=True):
            index = self._link((index, other), grid, products)
        return Indexed(index, products)

    def _pass(self, indexed: Indexed, step: Step) -> None:
        [parent], made = step.parents, self.made
        ones, space = made.ones(step.space), self.steps[parent].space
        vectors = [
            made.ones(space) if v == ones else made.passed(step.table, space, v) for v in indexed.vectors
        ]
        self.held[parent].append(Indexed(indexed.by, vectors))

    def _split(self, indexed: Indexed, step: Step) -> None:
        (selector, *options), ones = step.parents, self.made.ones(step.space)
        distinct = list(dict.fromkeys([*indexed.vectors, ones]))
        for i, option in enumerate(options):
            grid = [[vector if j == i else ones for j in range(len(options))] for vector in indexed.vectors]
            self.held[option].append(Indexed(self._link((indexed.by, selector), grid, distinct), distinct))

    def _link(self, scope: Scope, grid: list[list[int]], distinct: list[int]) -> int:
        """A new index over `distinct`, which picks the vector that `grid` has for each state of `scope`."""
        index = self._index(len(distinct))
        self.links.append(((*scope, index), np.equal.outer(grid, distinct)[..., None] * 1.0))
        return index

    def _index(self, size: int) -> int:
        self.sizes[index := -1 - len(self.sizes)] = size
        return index
