"""A network's factors, with the findings lifted towards the draws as short lists of vectors.

A finding is a vector of weights on its variable. A table turns it into one on the parent, and a choice
hands it to one option, so the parent holds one of a few vectors, picked by a small index. Those indexes then
stand in the factors in place of many states. A variable keeps its states where too many lists meet.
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
from oobn.nodes import Array

POINT = -1
"""The variable whose states are values of the unknown probabilities. Indexes have lower numbers still."""
MOST_VECTORS = 27
"""Each of three children has either of two alleles from a parent's allele, or none."""
USUAL_DIRECTIONS = 14


class Vectors(NamedTuple):
    """A vector on one variable for each setting of some indexes, as its number among the expressions."""

    indexes: Scope
    numbers: Array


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
        self._held: dict[int, list[Vectors]] = {variable: [] for variable in steps}
        self._index_sizes: dict[int, int] = {}
        self._tables: dict[int, Step] = {}
        self._vectors: list[tuple[int, Vectors]] = []
        self._links: list[tuple[Scope, Array]] = []
        for variable, is_hard in pattern:
            finding = self._made.finding(variable, steps[variable].space, is_hard)
            self._held[variable].append(Vectors((), np.array(finding)))
        for variable in reversed(steps):
            self._lift(variable)
        outputs = [*(vectors.numbers for _, vectors in self._vectors), *self.products.values()]
        self._circuit = Circuit(self._made.items, [numbers.ravel().tolist() for numbers in outputs])

        self._directions: dict[int, int] = {}
        """For a backward pass, each draw's index among the few directions that the points lie in."""
        if self.probes:
            first = POINT - 1 - len(self._index_sizes)
            self._directions = {draw: first - i for i, draw in enumerate(self.draws)}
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
        sizes = {v: widths[self.steps[v].space] for v in self._variables} | self._index_sizes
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
        step, held, is_wanted = self.steps[variable], self._by_indexes(variable), variable in self._wanted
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
            self._hand_on(self._as_one(held, step.space), step)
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

    def _by_indexes(self, variable: int) -> list[Vectors]:
        """What the variable holds, with the vectors of the same indexes multiplied."""
        merged: dict[Scope, Vectors] = {}
        for vectors in self._held[variable]:
            if vectors.indexes in merged:
                vectors = self._product(merged[vectors.indexes], vectors, self.steps[variable].space)
            merged[vectors.indexes] = vectors
        return list(merged.values())

    def _as_one(self, held: list[Vectors], space: int) -> Vectors:
        indexes, numbers = reduce(lambda a, b: self._product(a, b, space), held)
        if len(held) == 1 or self._wanted:
            return Vectors(indexes, numbers)
        index = self._index(indexes, np.arange(numbers.size).reshape(numbers.shape))
        self.products[index] = numbers.ravel()
        return Vectors((index,), numbers.ravel())

    def _product(self, a: Vectors, b: Vectors, space: int) -> Vectors:
        ones = self._made.ones(space)
        sizes = dict(zip(a.indexes + b.indexes, a.numbers.shape + b.numbers.shape, strict=True))
        numbers = np.empty(tuple(sizes.values()), int)
        for setting in np.ndindex(numbers.shape):
            at = dict(zip(sizes, setting, strict=True))
            x, y = (int(v.numbers[tuple(at[index] for index in v.indexes)]) for v in (a, b))
            numbers[setting] = x if y == ones else y if x == ones else self._made.soft_times(x, y)
        return Vectors(tuple(sizes), numbers)

    def _hand_on(self, vectors: Vectors, step: Step) -> list[tuple[int, Vectors]]:
        """Give the parents what they get, and return that."""
        made, (first, *options) = self._made, step.parents
        ones, handed = made.ones(step.space), []
        if step.kind == "table":
            space = self.steps[first].space
            passed = [
                made.ones(space) if number == ones else made.passed(step.table, space, number)
                for number in vectors.numbers.ravel().tolist()
            ]
            handed.append((first, Vectors(vectors.indexes, np.reshape(passed, vectors.numbers.shape))))
        else:
            self._needs_states.add(first)
            positions = np.arange(len(options))
            selector = self._index((first,), positions) if first in vectors.indexes else first
            for position, option in enumerate(options):
                numbers = np.where(positions == position, vectors.numbers[..., None], ones)
                handed.append((option, self._distinct(Vectors((*vectors.indexes, selector), numbers))))
        for parent, given in handed:
            self._held[parent].append(given)
        return handed

    def _distinct(self, vectors: Vectors) -> Vectors:
        """The same under one new index, if that has fewer settings."""
        numbers, places = np.unique(vectors.numbers, return_inverse=True)
        if len(numbers) == vectors.numbers.size:
            return vectors
        return Vectors((self._index(vectors.indexes, places.reshape(vectors.numbers.shape)),), numbers)

    def _index(self, scope: Scope, settings: Array) -> int:
        """A new index, which has the given setting for each setting of `scope`."""
        index, size = POINT - 1 - len(self._index_sizes), int(settings.max()) + 1
        self._index_sizes[index] = size
        self._links.append(((*scope, index), np.eye(size)[settings]))
        return index
