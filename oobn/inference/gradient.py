"""The derivatives of the log probability of the findings by table entries and by likelihood weights.

The probability is a polynomial in those numbers, so one backward pass gives them all (Darwiche 2003). No
states are pooled and no zeros dropped, since the derivative by an entry that is 0 need not be 0.

The engine relies on each row of a table summing to 1. So the derivatives by a row's entries are known only
up to one constant, which cancels in any change that keeps the sum.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from math import log, prod
from typing import NamedTuple

import numpy as np

from oobn.errors import TooLarge
from oobn.inference.arithmetic import LOGARITHMIC, PLAIN, SAFE, Plain
from oobn.inference.batches import by_size, in_chunks
from oobn.inference.contraction.factors import Layout
from oobn.inference.contraction.schedule import Schedule, schedule_for, with_derivatives
from oobn.inference.costs import CHUNK_CELLS
from oobn.inference.dirichlet.rewriting import as_choices, with_plain_pairs
from oobn.inference.grouping import by_row, parted, patterns
from oobn.inference.limits import Limits
from oobn.inference.problem import NOTHING, WEIGHTED, Problem, Structure, needed_steps, structure_of
from oobn.inference.solving import Recipe, expanded_recipe, keep_freed_memory, recipe_for
from oobn.inference.symbolic.backward import Slopes, through_circuit
from oobn.inference.symbolic.lineages import USUAL_TERMS, expand
from oobn.nodes import Array

BACKWARD = 3
"""Both passes together take about this many times as long as the forward one."""
MOST_TERMS = 4 * USUAL_TERMS


class Gradient(NamedTuple):
    """Where the findings are impossible, the derivatives are those of the probability and not of its log."""

    log_evidence: Array
    tables: dict[int, Array]
    """By table: the cases, then the table's axes. For an urn, by its Dirichlet parameters."""
    weights: dict[int, Array]
    """By variable: the cases, then the states."""


def untied(problem: Problem, groups: Sequence[tuple[int, ...]]) -> tuple[Problem, list[int]]:
    """Equal tables are stored once. This gives each group of variables its own, and returns their numbers.

    A group's variables have equal tables, and none is a choice. For draws, the table is their urn's.
    """
    steps, first = problem.structure.steps, len(problem.tables)
    numbers = [steps[g[0]].table if steps[g[0]].kind == "draw" else first + i for i, g in enumerate(groups)]
    structure = _untied(problem.structure, tuple(groups), first)
    tables = [*problem.tables, *(problem.dense(steps[group[0]]) for group in groups)]
    return replace(problem, structure=structure, tables=tables), numbers


@lru_cache(maxsize=64)
def _untied(structure: Structure, groups: tuple[tuple[int, ...], ...], first: int) -> Structure:
    steps = list(structure.steps)
    for table, group in enumerate(groups, first):
        for variable in group:
            if steps[variable].kind != "draw":
                steps[variable] = steps[variable]._replace(kind="table", table=table)
    return structure_of(tuple(steps))


def gradient(
    problem: Problem,
    rows: Array | None,
    tables: Collection[int],
    weighted: Collection[int],
    limits: Limits,
    counts: Array | None = None,
) -> Gradient:
    """By some tables, and by the weights of some observed variables.

    With `counts`, one for each case, the derivatives by a table are those of the sum of count times log
    probability, and have the table's own shape.
    """
    problem = _with_weights(problem, weighted)
    count, shapes = problem.count, {table: problem.tables[table].shape for table in tables}
    whole = Gradient(
        np.empty(count),
        {t: np.zeros((count, *shape[1:]) if counts is None else shape) for t, shape in shapes.items()},
        {variable: np.zeros((count, problem.width(variable))) for variable in weighted},
    )
    row_of = np.arange(count) if rows is None else rows
    for cases, part in _in_parts(problem, rows, set(tables), weighted, limits):
        whole.log_evidence[cases] = part.log_evidence
        for variable in part.weights.keys() & whole.weights.keys():
            whole.weights[variable][cases, : part.weights[variable].shape[1]] = part.weights[variable]
        for table, values in part.tables.items():
            sums = whole.tables[table]
            if values.shape[1:] != sums.shape[1:]:  # the part has less padding
                sums = sums[(slice(None), *map(slice, values.shape[1:]))]
            if counts is None:
                sums[cases] = values
            elif len(sums) == 1 or np.ptp(row_of[cases]) == 0:
                sums[row_of[cases[0]] % len(sums)] += np.einsum("c,c...->...", counts[cases], values)
            else:
                np.add.at(sums, row_of[cases], np.einsum("c,c...->c...", counts[cases], values))
    return whole


def _with_weights(problem: Problem, weighted: Collection[int]) -> Problem:
    """A plain state, or no finding, has weights too."""
    if not weighted:
        return problem
    weights = problem.weights | {variable: problem.likelihood(variable) for variable in weighted}
    codes = problem.codes.copy()
    codes[[problem.position[variable] for variable in weighted]] = WEIGHTED
    return replace(problem, codes=codes, weights=weights)


def _in_parts(
    problem: Problem, rows: Array | None, tables: set[int], weighted: Collection[int], limits: Limits
) -> Iterator[tuple[Array, Gradient]]:
    everyone = np.arange(problem.count)
    groups = (parted(cases, part, patterns(part, NOTHING)) for cases, part in by_row(problem, rows))
    for cases, alike in chain.from_iterable(groups):
        if not alike.pattern:
            yield everyone[cases], Gradient(np.zeros(alike.count), {}, {})
            continue
        for sized, part in parted(cases, alike, by_size(alike)):
            passes = _Passes(part, tables, weighted, limits)
            for chunk in in_chunks(part.count, passes.chunk):
                yield everyone[sized][chunk], passes.run(chunk)


class _Passes:
    """The forward and the backward pass for cases with one pattern of findings."""

    def __init__(self, problem: Problem, tables: set[int], weighted: Collection[int], limits: Limits) -> None:
        self.tables, self.variable_of = tables, {variable: variable for variable in weighted}
        steps = needed_steps(problem).values()
        urns = {table for step in steps if step.kind == "draw" for table in step.tables}
        expansion = None
        if urns and not any(step.above for step in steps):
            problem = with_plain_pairs(problem)
            structure, pattern = problem.structure, problem.pattern
            expansion = expand(structure, pattern, USUAL_TERMS) or expand(structure, pattern, MOST_TERMS)
        if urns and not expansion:
            if urns & tables:
                raise TooLarge("The findings descend from the draws in too many ways for a backward pass.")
            problem, number = as_choices(problem)
            self.variable_of = {number[variable]: variable for variable in weighted}
        self.problem, self.limits = problem, limits
        self.recipe = (
            expanded_recipe(expansion, NOTHING, problem.widths)
            if expansion
            else recipe_for(problem, NOTHING, problem.count)
        )
        cost, cells = self.recipe.circuit_demands
        cost, cells = BACKWARD * cost, BACKWARD * cells
        if schedule := self._schedule(self.recipe):
            cost, cells = cost + schedule.cost, cells + schedule.peak
        cells += sum(prod(problem.tables[table].shape[1:]) for table in tables)
        limits.check(cost, cells)
        self.chunk = max(1, CHUNK_CELLS // max(1, cells))
        if self.problem.count > 1:
            keep_freed_memory()

    def _schedule(self, recipe: Recipe) -> Schedule | None:
        layout, cases = recipe.layout, BACKWARD * self.problem.count
        if not layout.steps:
            return None
        forward = schedule_for(layout.scopes, layout.sizes, NOTHING, cases, self.limits.budget)
        return with_derivatives(forward)

    def run(self, chunk: slice) -> Gradient:
        problem = self.problem if self.chunk >= self.problem.count else self.problem.take(chunk)
        found = self._gradient(problem, PLAIN)
        if problem.floor < log(SAFE) and found.log_evidence.min() < log(SAFE):
            found = self._gradient(problem, LOGARITHMIC)
        return found

    def _gradient(self, problem: Problem, arithmetic: Plain) -> Gradient:
        recipe = self.recipe.fitted(problem)
        layout, slopes = recipe.layout, Slopes(arithmetic, self.tables)
        circuit = layout.expansion.circuit if layout.expansion else None
        pools = circuit.pools(problem, arithmetic) if circuit else {}
        factors = layout.factors(problem, arithmetic, pools)
        if schedule := self._schedule(recipe):
            values = schedule.run(factors, arithmetic)
            total = values[schedule.total]
            by_factor = [values[place].transpose(axes) for place, axes in schedule.derivatives]
        else:
            total, by_factor = factors[0][0], [np.full((1, 1), arithmetic.one)]
        used = _through_tables(layout, problem, by_factor, self.variable_of, slopes)
        if circuit:
            seeds = [slope.swapaxes(1, -1) for slope in by_factor[used : used + len(circuit.outputs)]]
            through_circuit(circuit, problem, pools, seeds, slopes)

        total = np.broadcast_to(total, problem.count)
        inverse = PLAIN.share(np.ones(1), total) if arithmetic is PLAIN else None

        def relative(slope: Array) -> Array:
            """The slope of the logarithm is the slope over the total."""
            shares: Array = arithmetic.share(slope.T, total) if inverse is None else slope.T * inverse
            return shares.T

        tables = {table: relative(slope) for table, slope in slopes.tables.items() if table in self.tables}
        for table, dilution in slopes.dilutions.items():
            tables[table] = tables[table] - relative(dilution)
        weights = {
            self.variable_of[v]: relative(s) for v, s in slopes.weights.items() if v in self.variable_of
        }
        return Gradient(arithmetic.log(total), tables, weights)


def _through_tables(
    layout: Layout, problem: Problem, by_factor: list[Array], weighted: Collection[int], found: Slopes
) -> int:
    """Hands the factors' slopes on to the tables and weights in them. Returns how many factors those are."""
    arithmetic, place = found.arithmetic, 0
    findings = {} if layout.expansion else problem.position
    for variable, step in layout.steps.items():
        if step.kind == "choice":
            place += len(step.parents) - 1
            continue
        slope, scope = by_factor[place], layout.scopes[place]
        place += 1
        slope = slope.transpose(-1, *range(len(scope)))
        if len(scope) <= len(step.parents):  # one variable is several of the parents
            whole = np.full((len(slope), *map(problem.width, (*step.parents, variable))), arithmetic.zero)
            axes = [scope.index(v) for v in (*step.parents, variable)]
            np.einsum(whole, [..., *axes], [..., *range(len(scope))])[...] = slope
            slope = whole
        if variable in findings and variable in weighted:
            terms = arithmetic.times(slope, arithmetic.lift(problem.dense(step)))
            found.weights[variable] = arithmetic.plus.reduce(
                terms.reshape(len(terms), -1, terms.shape[-1]), 1
            )
        if step.table in found.wanted:
            if variable in findings:
                weights = np.asfortranarray(problem.likelihood(variable))  # cases innermost, as in the slope
                weights = weights[(slice(None), *[None] * len(step.parents))]
                slope = arithmetic.times(slope, arithmetic.lift(weights))
            found.add(found.tables, step.table, slope)
    return place
