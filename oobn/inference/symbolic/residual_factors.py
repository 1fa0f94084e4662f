"""What an expansion leaves, as factors. The terms of each sum are the states of an index, numbered below 0.

Contraction then sums over the states of the variables. At a locus with many alleles, far fewer different
vectors than states may reach a variable, so it pays to lift the vectors on to the roots, under their indexes.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from oobn.inference.contraction.order import Scope
from oobn.inference.problem import Step
from oobn.inference.symbolic.circuit import Circuit
from oobn.inference.symbolic.expressions import Expressions
from oobn.inference.symbolic.indexed_vectors import IndexedVectors, Vectors
from oobn.nodes import Array

MOST_VECTORS = 32


@dataclass(frozen=True, eq=False)
class Expansion:
    """A circuit for the findings, and the `rest` of the variables, which are left to contraction."""

    circuit: Circuit
    scopes: list[Scope]
    """For each output of the circuit, an index and perhaps a variable. The first is a plain number."""
    links: list[tuple[Scope, Array]]
    sizes: dict[int, int]
    rest: dict[int, Step]
    source: ResidualFactors | None
    """What it was made from, if there is a rest."""

    @cached_property
    def lifted(self) -> Expansion:
        """The same value, with the vectors lifted as far towards the roots as they stay few."""
        return self.source.lifted() if self.source else self


class ResidualFactors:
    def __init__(self, made: Expressions, steps: dict[int, Step]) -> None:
        self.made, self.steps = made, dict(steps)
        self.coefficients: dict[Scope, list[int]] = {}
        self.vectors = IndexedVectors(made, steps)

    def add(self, coefficients: list[int], terms: list[dict[int, int]]) -> None:
        """A sum of products. Each term maps some variables to the vector on them."""
        index = self.vectors.index(len(coefficients))
        self.coefficients[index,] = coefficients
        for variable in sorted({variable for term in terms for variable in term}):
            ones = self.made.ones(self.steps[variable].space)
            numbers = np.array([term.get(variable, ones) for term in terms])
            self.vectors.held[variable].append(Vectors((index,), numbers))

    def expansion(self) -> Expansion:
        outputs, lists = [*self.coefficients.items()], self.vectors
        for variable in self.steps:
            for held in lists.held[variable]:
                indexes, numbers = held if len(held.indexes) == 1 else lists.distinct(held)
                outputs.append(((*indexes, variable), numbers.tolist()))
        return Expansion(
            circuit=Circuit(self.made.items, [items for _, items in outputs]),
            scopes=[scope for scope, _ in outputs],
            links=[(scope, values[..., None]) for scope, values in lists.links],
            sizes=dict(lists.sizes),
            rest=dict(self.steps),
            source=self if self.steps else None,
        )

    def lifted(self) -> Expansion:
        lists = self.vectors
        users = Counter(parent for step in self.steps.values() for parent in step.parents)
        for variable, step in reversed([*self.steps.items()]):
            is_simple = step.kind == "choice" or len(step.parents) == 1
            if is_simple and not users[variable] and self._stay_few(held := lists.held[variable]):
                merged = reduce(lambda a, b: lists.distinct(lists.product(a, b)), held)
                users.subtract(parent for parent, _ in lists.hand_on(merged, step))
                del self.steps[variable]
        return self.expansion()

    def _stay_few(self, held: list[Vectors]) -> bool:
        """Whether the products of some lists do. A known state is left for zero propagation instead."""
        if len(held) < 2:
            return bool(held)
        products, *others = lists = [set(vectors.numbers.ravel().tolist()) for vectors in held]
        if not all(map(self.made.hard.isdisjoint, lists)):
            return False
        for other in others:
            products = {self.vectors.times(a, b) for a in products for b in other}
            if len(products) > MOST_VECTORS:
                return False
        return True
