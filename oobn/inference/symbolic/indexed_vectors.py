"""Findings lifted towards the roots as short lists of vectors.

A finding is a vector of weights on its variable. A table turns it into one on the parent, and a choice
hands it to one option, so the parent holds one of a few vectors, picked by a small index. Those indexes then
stand in the factors in place of many states.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from oobn.inference.contraction.order import Scope
from oobn.inference.problem import Step
from oobn.inference.symbolic.expressions import Expressions
from oobn.nodes import Array

FIRST_INDEX = -2
"""Indexes are numbered down from here. Variables have 0 and more, and -1 is free for the caller."""


class Vectors(NamedTuple):
    """A vector on one variable for each setting of some indexes, as its number among the expressions."""

    indexes: Scope
    numbers: Array


class IndexedVectors:
    """What each variable holds, and the steps of lifting it. The caller decides how far to go."""

    def __init__(self, made: Expressions, steps: Mapping[int, Step]) -> None:
        self.made, self.steps = made, steps
        self.held: dict[int, list[Vectors]] = {variable: [] for variable in steps}
        self.sizes: dict[int, int] = {}
        """Of each index."""
        self.links: list[tuple[Scope, Array]] = []
        """Factors of ones and zeros, which say how the last index of the scope follows from the others."""

    def by_indexes(self, variable: int) -> list[Vectors]:
        """What the variable holds, with the vectors of the same indexes multiplied."""
        merged: dict[Scope, Vectors] = {}
        for vectors in self.held[variable]:
            if vectors.indexes in merged:
                vectors = self.product(merged[vectors.indexes], vectors)
            merged[vectors.indexes] = vectors
        return list(merged.values())

    def times(self, a: int, b: int) -> int:
        ones = self.made.ones(self.made.items[a].space)
        return a if b == ones else b if a == ones else self.made.soft_times(a, b)

    def product(self, a: Vectors, b: Vectors) -> Vectors:
        sizes = dict(zip(a.indexes + b.indexes, a.numbers.shape + b.numbers.shape, strict=True))
        grids = dict(zip(sizes, np.indices(tuple(sizes.values())), strict=True))
        left, right = (each.numbers[tuple(map(grids.get, each.indexes))] for each in (a, b))
        return Vectors(tuple(sizes), np.vectorize(self.times, [int])(left, right))

    def hand_on(self, vectors: Vectors, step: Step) -> list[tuple[int, Vectors]]:
        """Give the parents of a choice, or of a table with one parent, what they get; and return that."""
        made, (first, *options) = self.made, step.parents
        ones, handed = made.ones(step.space), []
        if step.kind != "choice":
            space = self.steps[first].space
            passed = [
                made.ones(space) if number == ones else made.passed(step.table, space, number)
                for number in vectors.numbers.ravel().tolist()
            ]
            handed.append((first, Vectors(vectors.indexes, np.reshape(passed, vectors.numbers.shape))))
        else:
            positions = np.arange(len(options))
            selector = self.link((first,), positions) if first in vectors.indexes else first
            for position, option in enumerate(options):
                numbers = np.where(positions == position, vectors.numbers[..., None], ones)
                given = Vectors((*vectors.indexes, selector), numbers)
                has_repeats = len(set(numbers.flat)) < numbers.size
                handed.append((option, self.distinct(given) if has_repeats else given))
        for parent, given in handed:
            self.held[parent].append(given)
        return handed

    def distinct(self, vectors: Vectors) -> Vectors:
        """The same under one new index, with each vector once."""
        numbers = np.array(sorted(set(vectors.numbers.ravel().tolist())))
        return Vectors((self.link(vectors.indexes, numbers.searchsorted(vectors.numbers)),), numbers)

    def link(self, scope: Scope, settings: Array) -> int:
        """A new index, which has the given setting for each setting of `scope`."""
        index = self.index(int(settings.max()) + 1)
        self.links.append(((*scope, index), np.eye(self.sizes[index])[settings]))
        return index

    def index(self, size: int) -> int:
        index = FIRST_INDEX - len(self.sizes)
        self.sizes[index] = size
        return index
