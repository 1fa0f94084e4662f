"""What the engine works on: a structure, which plans are cached by, and a batch of tables and findings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from oobn.nodes import Array

Kind = Literal["table", "uniform", "map", "choice", "draw"]

UNOBSERVED = -1
WEIGHTED = -2
"""In `Problem.codes`, these stand in place of the position of an observed state."""


class Step(NamedTuple):
    """One variable. Its parents come earlier, and variables with the same states share a `space`.

    The array `table` holds probabilities (table, uniform), state positions (map), or the Dirichlet
    parameters of the urn that a draw comes from. A choice has none.
    """

    kind: Kind
    parents: tuple[int, ...]
    space: int
    table: int = -1
    above: tuple[int, ...] = ()
    """For a draw: the tables of the urns that its urn's mean comes from, nearest first."""

    @property
    def tables(self) -> tuple[int, ...]:
        """Its table and those `above`."""
        return () if self.kind == "choice" else (self.table, *self.above)


@dataclass(frozen=True, eq=False)
class Structure:
    """A network without its numbers. Equal structures are one object, so plans are found by identity."""

    steps: tuple[Step, ...]

    @cached_property
    def axes(self) -> dict[int, tuple[int, ...]]:
        """The space of each axis of each table, after the batch axis."""
        axes = {}
        for step in self.steps:
            parents = tuple(self.steps[parent].space for parent in step.parents)
            if step.kind == "map":
                axes[step.table] = parents
            else:
                axes |= dict.fromkeys(step.tables, (*parents, step.space))
        return axes

    @cached_property
    def has_urns(self) -> bool:
        return any(step.kind == "draw" for step in self.steps)

    @cached_property
    def has_maps(self) -> bool:
        return any(step.kind == "map" for step in self.steps)

    @cached_property
    def has_nested_urns(self) -> bool:
        return any(step.above for step in self.steps)

    @cached_property
    def has_lineages(self) -> bool:
        return any(step.kind in ("choice", "draw") for step in self.steps)

    def __reduce__(self) -> tuple[object, ...]:
        """In another process too, equal structures are one object."""
        return _restored, (self.steps,)


structure_of = lru_cache(maxsize=256)(Structure)


def _restored(steps: tuple[Step, ...]) -> Structure:
    return structure_of(steps)


class Query(NamedTuple):
    """The variables whose posterior is wanted: together, or each by itself."""

    keep: tuple[int, ...] = ()
    separately: bool = False

    @property
    def scopes(self) -> list[tuple[int, ...]]:
        if self.separately:
            return [(variable,) for variable in self.keep]
        return [self.keep] if self.keep else []


NOTHING = Query()


class Answer(NamedTuple):
    """For each case, the log probability of its findings and the posteriors of the query's scopes."""

    log_evidence: Array
    posteriors: list[Array]
    error: Array | float = 0.0
    """For each case or for all, a proven bound. The true probability of the findings, and each entry of
    the true posteriors, differs from the one given by at most this share of it. For posteriors that were
    asked for separately, it bounds the difference itself. 0 is exact."""
    log_alone: Array | None = None
    """Where rows are joined: the log probability of each row's findings by themselves, if it was found on
    the way."""


Pattern = tuple[tuple[int, bool], ...]
"""The variables that have findings, and whether each is a plain state in every case."""


@dataclass(frozen=True, eq=False)
class Problem:
    """A batch of cases. The first axis of each table and size has one entry, or one for each case."""

    structure: Structure
    tables: Sequence[Array]
    sizes: Sequence[Array]
    """The number of real states of each space. `widths` is the largest, which arrays are padded to."""
    widths: tuple[int, ...]
    floor: float
    """No product of nonzero probabilities and weights has a smaller logarithm."""
    observed: tuple[int, ...]
    codes: Array
    """One row for each observed variable, one column for each case."""
    weights: dict[int, Array]
    """Likelihoods, at most 1, of those observed variables that are WEIGHTED in some case."""

    @property
    def count(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def pattern(self) -> Pattern:
        ranges = zip(self.observed, self.codes.min(1).tolist(), self.codes.max(1).tolist(), strict=True)
        return tuple([(v, least >= 0) for v, least, most in ranges if not least == most == UNOBSERVED])

    @cached_property
    def with_a_finding(self) -> tuple[int, ...]:
        """The variables of the `pattern`. The other `observed` ones have no finding in any case."""
        return tuple(variable for variable, _ in self.pattern)

    @cached_property
    def position(self) -> dict[int, int]:
        return {variable: i for i, variable in enumerate(self.observed)}

    def width(self, variable: int) -> int:
        return self.widths[self.structure.steps[variable].space]

    def likelihood(self, variable: int) -> Array:
        """A variable's findings as weights, with an axis for the cases and one for the states."""
        if variable in self.weights:
            return self.weights[variable]
        weights: Array = _indicators(self.width(variable))[self.codes[self.position[variable]]]
        return weights

    def dense(self, step: Step) -> Array:
        """A step's probabilities, with an index map written out."""
        values = self.tables[step.table]
        return _indicators(self.widths[step.space])[values] if step.kind == "map" else values

    def given(
        self, cases: Array, scope: tuple[int, ...], states: Sequence[Array]
    ) -> tuple[Problem, Array | None]:
        """Those cases, with new findings on `scope`; and the rows of the tables for them."""
        others = [variable for variable in self.observed if variable not in scope]
        extended = replace(
            self,
            observed=(*others, *scope),
            codes=np.vstack([self.codes[[self.position[v] for v in others]][:, cases], *states]),
            weights={v: w[cases] for v, w in self.weights.items() if v not in scope},
        )
        return extended, None if all(len(values) == 1 for values in (*self.tables, *self.sizes)) else cases

    def by_case(self, rows: Array | None) -> Problem:
        """With an entry of the tables for each case, where case i used the entry `rows[i]`."""
        return self if rows is None else self.take(slice(None), rows)

    def take(self, cases: Array | slice, rows: Array | slice | None = None) -> Problem:
        """Some of the cases, without the padding they do not need. `rows` picks the tables, if it differs."""
        rows = cases if rows is None else rows
        sizes = [size[rows] if len(size) > 1 else size for size in self.sizes]
        widths = tuple(int(size.max()) for size in sizes)
        axes, steps = self.structure.axes, self.structure.steps
        tables = [
            table[(rows if len(table) > 1 else slice(None), *(slice(widths[s]) for s in axes[t]))]
            if t in axes
            else table
            for t, table in enumerate(self.tables)
        ]
        weights = {v: w[cases, : widths[steps[v].space]] for v, w in self.weights.items()}
        return replace(
            self, tables=tables, sizes=sizes, widths=widths, codes=self.codes[:, cases], weights=weights
        )


@lru_cache(maxsize=64)
def _indicators(width: int) -> Array:
    """The identity matrix, and then a row of ones, which is where UNOBSERVED points."""
    return np.vstack([np.eye(width), np.ones(width)])


@lru_cache(maxsize=1024)
def relevant(structure: Structure, observed: tuple[int, ...], keep: tuple[int, ...]) -> dict[int, Step]:
    """The steps that can affect the findings or the kept variables, parents first."""
    steps = structure.steps
    users = dict.fromkeys([*observed, *keep], 1)
    waiting = list(users)
    while waiting:
        for parent in steps[waiting.pop()].parents:
            users[parent] = users.get(parent, 0) + 1
            if users[parent] == 1:
                waiting.append(parent)
    needed = {variable: steps[variable] for variable in sorted(users)}
    for variable, step in list(needed.items()):
        # A coin that picks between like draws, none of which is used elsewhere, is itself one such draw.
        if step.kind == "choice" and all(users[p] == 1 and not needed[p].parents for p in step.parents):
            selector, *options = (needed[p] for p in step.parents)
            if len(set(options)) == 1 and selector.kind != "draw":
                needed[variable] = options[0]
                for parent in step.parents:
                    del needed[parent]
    return needed


def needed_steps(problem: Problem, keep: tuple[int, ...] = ()) -> dict[int, Step]:
    return relevant(problem.structure, problem.with_a_finding, keep)


def has_draws(problem: Problem, query: Query) -> bool:
    """Whether the answer depends on an urn."""
    if not problem.structure.has_urns:
        return False
    return any(step.kind == "draw" for step in needed_steps(problem, query.keep).values())


def with_ancestors(variables: Iterable[int], steps: Sequence[Step] | Mapping[int, Step]) -> set[int]:
    found = set(variables)
    waiting = list(found)
    while waiting:
        for parent in steps[waiting.pop()].parents:
            if parent not in found:
                found.add(parent)
                waiting.append(parent)
    return found


def children_of(steps: Mapping[int, Step]) -> dict[int, list[int]]:
    children: dict[int, list[int]] = {variable: [] for variable in steps}
    for variable, step in steps.items():
        for parent in set(step.parents):
            children[parent].append(variable)
    return children
