"""What each row says about the chained variables: the likelihood of its findings under every setting.

With an even prior on the settings, that is their joint posterior, which the ordinary engine gives.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from math import inf, log
from typing import NamedTuple

import numpy as np

from oobn.inference import engine
from oobn.inference.arithmetic import Plain
from oobn.inference.batches import Cases, as_keys
from oobn.inference.chains.couples import Couple, with_couples
from oobn.inference.chains.paths import Stretch, stretches
from oobn.inference.chains.rewriting import with_priors
from oobn.inference.chains.symmetry import grouped
from oobn.inference.chains.transitions import Transitions
from oobn.inference.costs import CALL_COST, CHUNK_CELLS
from oobn.inference.limits import Limits
from oobn.inference.planner import Plan
from oobn.inference.problem import Problem, Query
from oobn.nodes import Array

STEP_CELLS = 32_000
"""So many weights advance together, and stay in the processor's cache."""
CELL_COST = 6
"""Nanoseconds of the forward pass, for each setting in each row."""


class _Planned(NamedTuple):
    plan: Plan
    places: Cases
    """For each case of a stretch, the case of the plan that stands for it."""


class RowLikelihoods:
    """For the rows of `chains`, among `count` rows. Case i of the problem is in row i % count.

    The settings are halved for `fair` coins and, if it `may_exchange` them, for couples.
    """

    def __init__(
        self,
        problem: Problem,
        rows: Array | None,
        count: int,
        chains: list[Array],
        matrices: Mapping[int, Array],
        fair: tuple[int, ...],
        may_exchange: bool = False,
    ) -> None:
        chained = tuple(matrices)
        couples: tuple[Couple, ...] = ()
        if may_exchange:
            structure, groups, couples = with_couples(problem.structure, problem.observed, chained, fair)
        else:
            structure, groups = grouped(problem.structure, problem.observed, chained, fair)
        self.transitions = Transitions(groups, matrices, couples)
        self.count, self.batch = count, problem.count // count
        self.log_scales = np.zeros((self.batch, count))
        """The logarithm of the factor that each row's likelihoods lack, once they have been asked for."""
        self.errors = np.zeros((self.batch, count))
        self._problem, self._rows, self.chains = replace(problem, structure=structure), rows, chains
        self._first: _Planned | None = None

    @property
    def start(self) -> Array:
        """The probability of each setting where a chain starts."""
        steps, tables = self._problem.structure.steps, self._problem.tables
        firsts = [tables[steps[variable].table][0] for variable in self.transitions.free]
        weights: Array = reduce(np.multiply.outer, firsts).ravel()
        return weights

    @property
    def log_means(self) -> Array:
        """The logarithm of each row's mean likelihood over the settings, once they have been asked for."""
        return self.log_scales - log(self.transitions.settings)

    @property
    def stretches(self) -> Iterator[Stretch]:
        cells = self.batch * self.transitions.settings
        return stretches(self.chains, max(1, STEP_CELLS // cells), max(1, 4 * CHUNK_CELLS // cells))

    def cases(self, rows: Array) -> Array:
        """The cases in those rows, with the batch changing fastest."""
        return (rows[:, None] + self.count * np.arange(self.batch)).ravel()

    def demands(self, limits: Limits) -> tuple[float, float, bool]:
        """The time and the cells for all the rows of one entry of the batch, and whether that is exact."""
        settings, rows = min(self.transitions.settings, 1e200), sum(map(len, self.chains))
        matrix_cells = sum(size**2 for size in self.transitions.block_sizes)
        arithmetic = sum(self.transitions.block_sizes) / 16
        calls = 4 * len(self.chains[0]) / self.batch
        cost = rows * (settings * (CELL_COST + arithmetic) + 3 * matrix_cells) + CALL_COST * calls
        cells = 6 * settings + 3 * matrix_cells
        if not limits.allows(cost, cells):
            return cost, cells, True
        first = next(self.stretches)
        self._first = self._first or self._plan(first, limits)
        offer = self._first.plan.offer
        cost += offer.total * rows / len(first.rows) / self.batch
        if not self._first.plan.is_within_limits:
            cost = max(cost, offer.cost) if offer.cost < 1e300 else inf
        return cost, cells + offer.cells, offer.is_exact

    def tables(self, arithmetic: Plain, limits: Limits) -> Iterator[tuple[Stretch, Array]]:
        """For each stretch, the likelihoods with axes for its rows, the batch and the settings."""
        for number, stretch in enumerate(self.stretches):
            plan, places = self._first if number == 0 and self._first else self._plan(stretch, limits)
            found, shape = plan.run(), (len(stretch.rows), self.batch)
            logs = found.log_evidence + log(self.transitions.settings)
            self.log_scales[:, stretch.rows] = logs[places].reshape(shape).T
            errors = np.broadcast_to((1 + found.error) ** 2 - 1, len(logs))
            self.errors[:, stretch.rows] = errors[places].reshape(shape).T
            tables = arithmetic.lift(found.posteriors[0].reshape(len(logs), -1))
            yield stretch, tables[places].reshape(*shape, -1)

    def _plan(self, stretch: Stretch, limits: Limits) -> _Planned:
        cases, places = self._distinct(self.cases(stretch.rows))
        problem, rows = self._with_even_priors(), self._rows
        has_large_tables = max(table[0].size for table in problem.tables) > self.transitions.settings
        if self.batch == 1 and len(cases) == problem.count and has_large_tables:
            places = cases  # it is quicker to put the answers in the chains' order than the tables
        else:
            problem, rows = some_cases(problem, rows, cases, self.batch)
        # A likelihood is the product of two bounded numbers: the evidence and a posterior.
        halved = limits.but(error=limits.error / (2 + limits.error))
        return _Planned(engine.plan(problem, rows, Query(self.transitions.free), halved), places)

    def _distinct(self, cases: Array) -> tuple[Array, Cases]:
        """In a large batch, most cases have the findings of another in their row, which can serve both."""
        if self.batch == 1 or self._rows is None:
            return cases, slice(None)
        problem = self._problem
        weights = [values[cases] for values in problem.weights.values()]
        keys = as_keys(np.column_stack([self._rows[cases], problem.codes[:, cases].T, *weights]))
        _, first, places = np.unique(keys, return_index=True, return_inverse=True)
        return cases[first], places

    def _with_even_priors(self) -> Problem:
        steps, sizes = (
            self._problem.structure.steps,
            zip(self.transitions.free, self.transitions.shape, strict=True),
        )
        even = {v: np.full((1, size), 1 / size) for v, size in sizes if steps[v].kind != "uniform"}
        return with_priors(self._problem, even, "uniform") if even else self._problem


def some_cases(
    problem: Problem, rows: Array | None, cases: Array, batch: int
) -> tuple[Problem, Array | None]:
    """Those cases, and their entries in the tables. In a batch, the cases of a row share its tables."""
    entries = cases if rows is None else rows[cases]
    if batch == 1:
        return problem.take(cases, entries), None
    weights = {variable: values[cases] for variable, values in problem.weights.items()}
    return replace(problem, codes=problem.codes[:, cases], weights=weights), entries
