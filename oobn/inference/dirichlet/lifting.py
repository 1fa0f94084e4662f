"""A network's factors, with the findings lifted towards the draws as short lists of vectors.

A variable keeps its states where too many lists meet. See `symbolic/indexed_vectors.py`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from math import prod
from typing import NamedTuple

import numpy as np

from oobn.inference.arithmetic import PLAIN
from oobn.inference.contraction.factors import Layout
from oobn.inference.contraction.order import Scope
from oobn.inference.pooling import ROUNDING
from oobn.inference.problem import Pattern, Problem, Query, Step
from oobn.inference.symbolic.circuit import Circuit
from oobn.inference.symbolic.expressions import Expressions
from oobn.inference.symbolic.indexed_vectors import IndexedVectors, Vectors
from oobn.nodes import Array

POINT = -1
"""The variable whose states are values of the unknown probabilities. Indexes have lower numbers still."""
MOST_VECTORS = 27
"""Each of three children has either of two alleles from a parent's allele, or none."""
USUAL_DIRECTIONS = 14


class Probe(NamedTuple):
    """A factor of ones. The derivative by it, summed over the settings that count, adds to a posterior."""

    variable: int
    scope: Scope
    counts: Array


class Lifted:
    """The factors are tables, directions, vectors, links, ones and probes; then one for each draw."""

    def __init__(self, steps: dict[int, Step], pattern: Pattern, query: Query) -> None:
        self.steps, self.joint = steps, () if query.separately else query.keep
        self.draws = {variable: step.table for variable, step in steps.items() if step.kind == "draw"}
        self.probes: list[Probe] = []
        self.products: dict[int, Array] = {}
        """The indexes that pick one of the products of several lists, and those vectors."""
        self._wanted = set(query.keep if query.separately else ())
        self._needs_states = set(self.joint)
        self._made = Expressions()
        self._lists = IndexedVectors(self._made, steps)
        self._tables: dict[int, Step] = {}
        self._vectors: list[tuple[int, Vectors]] = []
        self._links = self._lists.links
        for variable, is_hard in pattern:
            finding = self._made.finding(variable, steps[variable].space, is_hard)
            self._lists.held[variable].append(Vectors((), np.array(finding)))
        for variable in reversed(steps):
            self._lift(variable)
        outputs = [*(vectors.numbers for _, vectors in self._vectors), *self.products.values()]
        self._circuit = Circuit(self._made.items, [numbers.ravel().tolist() for numbers in outputs])

        self._directions: dict[int, int] = {}
        """For a backward pass, each draw's index among the few directions that the points lie in."""
        if self.probes:
            self._directions = {draw: self._lists.index(USUAL_DIRECTIONS) for draw in self.draws}
        given = [
            *Layout(self._tables, None, ()).scopes,
            *((index, draw) for draw, index in self._directions.items()),
            *((*vectors.indexes, variable) for variable, vectors in self._vectors),
            *(scope for scope, _ in self._links),
        ]
        probes = [probe.scope for probe in self.probes]
        priors = [(POINT, self._directions.get(draw, draw)) for draw in self.draws]
        uses = Counter(v for scope in (*given, *probes, *priors, (POINT, *self.joint)) for v in scope)
        # Every sum is taken between two factors, so a variable in just one gets a second.
        self._ones: list[Scope] = [*((v,) for v, count in uses.items() if count == 1), (), *probes]
        self.scopes: list[Scope] = [*given, *self._ones, *priors]
        self._variables = sorted(variable for variable in uses if variable >= 0)
        self._first_link = len(given) - len(self._links)
        self._first_vectors = self._first_link - len(self._vectors)
        self._first_direction = self._first_vectors - len(self._directions)
        self._holders = {i: [n for n, scope in enumerate(self.scopes) if i in scope] for i in self.products}
        self.of_findings = set(range(self._first_direction, self._first_link)).union(*self._holders.values())
        """The numbers of the factors that differ between cases with the same tables."""

    def sizes(self, widths: tuple[int, ...]) -> dict[int, int]:
        """Of all variables and indexes but POINT."""
        sizes = {v: widths[self.steps[v].space] for v in self._variables} | self._lists.sizes
        return sizes | {index: min(sizes[draw], USUAL_DIRECTIONS) for draw, index in self._directions.items()}

    def shared_factors(self, case: Problem) -> dict[int, Array]:
        """By their numbers, the factors that need no findings."""
        tables = Layout(self._tables, None, case.widths).factors(replace(case, observed=()), PLAIN)
        sizes = self.sizes(case.widths)
        ones = [np.ones([sizes[variable] for variable in scope]) for scope in self._ones]
        factors = {number: table[..., 0] for number, table in enumerate(tables)}
        factors |= enumerate([*(values for _, values in self._links), *ones], self._first_link)
        return {number: values for number, values in factors.items() if number not in self.of_findings}

    def factors_of_findings(
        self, case: Problem, directions: Mapping[int, Array]
    ) -> tuple[dict[int, Array], dict[int, int]]:
        """And the case's `sizes`. Of the `products`, equal ones are one, as where siblings share alleles."""
        outputs, sizes = self._circuit.run(case, PLAIN), self.sizes(case.widths)
        shapes = [(*vectors.numbers.shape, -1) for _, vectors in self._vectors]
        factors = dict(enumerate(map(np.reshape, outputs, shapes), self._first_vectors))
        for number, (draw, index) in enumerate(self._directions.items(), self._first_direction):
            factors[number] = directions[self.draws[draw]]
            sizes[index] = len(factors[number])
        for index, vectors in zip(self.products, outputs[len(shapes) :], strict=True):
            first_equal = (abs(vectors - vectors[:, 0]) <= ROUNDING * vectors).all(2).argmax(1)
            kept = np.flatnonzero(np.bincount(first_equal))
            for number in self._holders[index]:
                scope = self.scopes[number]
                values = factors[number] if number in factors else self._links[number - self._first_link][1]
                if scope[-1] == index:  # the link that sets it
                    factors[number] = values @ np.equal.outer(first_equal, kept)
                else:
                    factors[number] = values.take(kept, scope.index(index))
            sizes[index] = len(kept)
        return factors, sizes

    def _lift(self, variable: int) -> None:
        step, held, is_wanted = (
            self.steps[variable],
            self._lists.by_indexes(variable),
            variable in self._wanted,
        )
        is_choice = step.kind == "choice" and step.parents[0] not in step.parents[1:]
        can_pass = is_choice or (step.kind == "table" and len(step.parents) == 1)
        count = prod(vectors.numbers.size for vectors in held)
        is_short = variable not in self._needs_states and count <= MOST_VECTORS
        known = [vectors for vectors in held if self._made.hard.issuperset(vectors.numbers.flat)]
        if is_short and not held and not is_wanted and step.kind != "draw":
            return
        if can_pass and known:
            # A known state cuts the network in two: all below sees that state, and so does all above.
            if len(held) > 1 or is_wanted or variable in self._needs_states:
                self._keep_states(variable, held)
            self._hand_on(known[0], step)
        elif can_pass and is_short and not is_wanted:
            self._hand_on(self._as_one(held), step)
        elif is_choice and is_short and len(held) == 1 and self._made.ones(step.space) not in held[0].numbers:
            # The variable has the state of the option that holds its vector, so that is where to probe.
            for option, vectors in self._hand_on(held[0], step):
                self._needs_states.add(option)
                is_chosen = vectors.numbers != self._made.ones(step.space)
                self.probes.append(Probe(variable, (*vectors.indexes, option), is_chosen))
        else:
            self._keep_states(variable, held)
            self._needs_states.update(step.parents)
            if step.kind != "draw":
                self._tables[variable] = step

    def _keep_states(self, variable: int, held: list[Vectors]) -> None:
        self._vectors += [(variable, vectors) for vectors in held]
        if variable in self._wanted:
            self.probes.append(Probe(variable, (variable,), np.array(True)))

    def _as_one(self, held: list[Vectors]) -> Vectors:
        indexes, numbers = reduce(self._lists.product, held)
        if len(held) == 1 or self._wanted:
            return Vectors(indexes, numbers)
        index = self._lists.link(indexes, np.arange(numbers.size).reshape(numbers.shape))
        self.products[index] = numbers.ravel()
        return Vectors((index,), numbers.ravel())

    def _hand_on(self, vectors: Vectors, step: Step) -> list[tuple[int, Vectors]]:
        if step.kind == "choice":
            self._needs_states.add(step.parents[0])
        return self._lists.hand_on(vectors, step)
