"""Rows that chained variables join. Given the settings of those variables, the rows are independent."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from oobn.inference import engine
from oobn.inference.arithmetic import LOGARITHMIC, PLAIN, Plain
from oobn.inference.batches import ALL, gathered, in_chunks
from oobn.inference.chains import histories
from oobn.inference.chains.likelihoods import RowLikelihoods, some_cases
from oobn.inference.chains.passes import forward, given_other_rows
from oobn.inference.chains.paths import chains_of
from oobn.inference.chains.rewriting import are_apart, with_marginals, with_setting
from oobn.inference.costs import CHUNK_CELLS, Offer
from oobn.inference.limits import Limits
from oobn.inference.planner import Group, Plan
from oobn.inference.problem import NOTHING, Answer, Problem, Query
from oobn.inference.rows.independent import Rows
from oobn.nodes import Array

T = TypeVar("T")

FEW_LONE_ROWS = 0.15
"""As a share of all rows."""


class ChainedRows(Rows):
    """`transitions` has a matrix for each chained variable, or one for each row. Row r follows `after[r]`.

    The limits on time and memory hold for all the rows together, since they are one case.
    """

    are_joined = True

    def __init__(self, transitions: Mapping[int, Array], after: Array) -> None:
        self.count, self.chains = len(after), chains_of(after)
        self.matrices = {
            variable: np.broadcast_to(matrix, (self.count, *matrix.shape[-2:]))
            for variable, matrix in transitions.items()
        }
        distinct = {id(matrix): matrix for matrix in transitions.values()}
        self._move_alike = len(distinct) == 1
        is_even = {key: _changes_evenly(matrix) for key, matrix in distinct.items()}
        self._even = [variable for variable, matrix in transitions.items() if is_even[id(matrix)]]

    def answer(self, problem: Problem, rows: Array | None, query: Query, limits: Limits) -> Answer:
        return self.plan(problem, rows, query, limits).run()

    def answer_in_row(
        self, problem: Problem, rows: Array | None, query: Query, limits: Limits, row: int
    ) -> Answer:
        return self.plan(problem, rows, query, limits, slice(row, None, self.count)).run()

    def plan(
        self, problem: Problem, rows: Array | None, query: Query, limits: Limits, wanted: slice = ALL
    ) -> Plan:
        """Posteriors are needed only in the `wanted` cases."""
        likelihoods = self._likelihoods(problem, rows, query)
        if likelihoods is None:
            return engine.plan(*self._with_marginals(problem, rows, query, ()), query, limits)
        settings, batch = likelihoods.transitions.settings, likelihoods.batch
        if query.keep:
            run = partial(self._posteriors, problem, rows, query, limits, likelihoods, wanted)
        else:
            run = partial(self._evidence, problem, rows, limits, likelihoods)
        if batch > (most := max(1, CHUNK_CELLS // settings // (self.count if query.keep else 1))):
            parts = [
                slice(part.start * self.count, part.stop * self.count) for part in in_chunks(batch, most)
            ]
            run = partial(self._in_parts, problem, rows, query, limits, parts)
            likelihoods = self._likelihoods(*self._part(problem, rows, parts[0]), query) or likelihoods
        cost, cells, is_exact = likelihoods.demands(limits)
        if query.keep:  # the backward pass needs all that the forward pass made
            cost, cells = 4 * cost, cells + 5 * self.count * min(settings, 1e200)
        name = f"chain of {settings:,} settings"
        offer = Offer(cost, cost * batch, cells, run, is_exact)
        group = Group(ALL, problem, {name: offer}, name if limits.allows(cost, cells) else None)
        return _ChainPlan(problem, query, limits, [group])

    def samples(
        self,
        problem: Problem,
        rows: Array | None,
        wanted: tuple[int, ...],
        count: int,
        rng: np.random.Generator,
        limits: Limits,
    ) -> list[Array]:
        likelihoods = RowLikelihoods(problem, rows, self.count, self.chains, self.matrices, fair=())
        states = histories.sampled(
            problem, wanted, likelihoods, self.chains, self.matrices, count, rng, limits
        )
        return histories.samples_given(problem, rows, states, wanted, count, rng, limits)

    def best(
        self, problem: Problem, rows: Array | None, wanted: tuple[int, ...], limits: Limits
    ) -> tuple[list[Array], Array]:
        return histories.most_probable(problem, rows, wanted, self.chains, self.matrices, limits)

    def _likelihoods(self, problem: Problem, rows: Array | None, query: Query) -> RowLikelihoods | None:
        """None if the findings of one row say nothing about another."""
        if len(self.chains[0]) == 1:
            return None
        # A row that is a chain by itself needs no table over the settings, unless a posterior does. But a
        # few more tables take less time than a plan of their own for such rows.
        chains = [chain for chain in self.chains if len(chain) > 1]
        if query.keep or len(self.chains) - len(chains) <= FEW_LONE_ROWS * self.count:
            chains = self.chains
        fair, may_exchange = self._fair(problem), self._move_alike and not query.keep
        likelihoods = RowLikelihoods(problem, rows, self.count, chains, self.matrices, fair, may_exchange)
        return likelihoods if likelihoods.transitions.free else None

    def _fair(self, problem: Problem) -> tuple[int, ...]:
        return tuple(
            variable for variable in self._even if problem.structure.steps[variable].kind == "uniform"
        )

    def _with_marginals(
        self, problem: Problem, rows: Array | None, query: Query, informed: tuple[int, ...]
    ) -> tuple[Problem, Array | None]:
        """A chained variable that no finding bears on still drifts from row to row, unless it is fair."""
        skipped = {*informed, *self._fair(problem)}
        drifting = {v: matrices for v, matrices in self.matrices.items() if v not in skipped}
        if not (drifting and query.keep):
            return problem, rows
        return with_marginals(problem.by_case(rows), self.chains, drifting), None

    def _part(self, problem: Problem, rows: Array | None, cases: slice) -> tuple[Problem, Array | None]:
        return some_cases(problem, rows, np.arange(problem.count)[cases], problem.count)

    def _in_parts(
        self, problem: Problem, rows: Array | None, query: Query, limits: Limits, parts: list[slice]
    ) -> Answer:
        answers = (self.answer(*self._part(problem, rows, cases), query, limits) for cases in parts)
        return gathered(problem, query, parts, answers)

    def _evidence(
        self, problem: Problem, rows: Array | None, limits: Limits, likelihoods: RowLikelihoods
    ) -> Answer:
        logs = _without_underflow(partial(_log_evidence, likelihoods, limits))
        errors, alone = likelihoods.errors.ravel(), likelihoods.log_means.ravel()
        if lone := self.chains[len(likelihoods.chains) :]:
            cases = likelihoods.cases(np.concatenate(lone))
            found = engine.answer(*some_cases(problem, rows, cases, likelihoods.batch), NOTHING, limits)
            logs[cases], alone[cases], errors[cases] = found.log_evidence, found.log_evidence, found.error
        # Fair coins make all settings equally likely in every row.
        return Answer(logs, [], errors, alone if len(self._fair(problem)) == len(self.matrices) else None)

    def _posteriors(
        self,
        problem: Problem,
        rows: Array | None,
        query: Query,
        limits: Limits,
        likelihoods: RowLikelihoods,
        wanted: slice,
    ) -> Answer:
        """In each row, the other rows are a prior on the setting, and the ordinary engine does the rest."""
        # The error of every row reaches the prior of every other, above and below the line.
        each = limits.but(error=limits.error / (4 * self.count))
        if limits.error:
            likelihoods = self._likelihoods(problem, rows, query) or likelihoods
        transitions = likelihoods.transitions
        problem, rows = self._with_marginals(problem, rows, query, transitions.free)
        problem = problem.by_case(rows)
        if is_apart := are_apart(problem, query.keep, self.matrices.keys()):
            problem = replace(problem, observed=(), codes=problem.codes[:0], weights={})
        shifted = query._replace(keep=tuple(variable + 1 for variable in query.keep))

        def last_step(prior: Array) -> tuple[Problem, Plan]:
            last = with_setting(problem, transitions, prior)
            return last, engine.plan(last.take(wanted), None, shifted, limits.but(error=limits.error / 4))

        if limits.error and problem.structure.has_urns:  # the passes take seconds, so refuse before them
            _, trial = last_step(np.full((1, transitions.settings), 1 / transitions.settings))
            trial.check()
        logs, given_others, given_all = _without_underflow(partial(_both_passes, likelihoods, each))
        last, plan = last_step(given_all if is_apart else given_others)
        found = gathered(last, shifted, [wanted], [plan.run()])
        slack = np.prod((1 + likelihoods.errors) / (1 - likelihoods.errors), axis=1).repeat(self.count)
        return Answer(logs, found.posteriors, slack * (1 + found.error) - 1)


class _ChainPlan(Plan):
    def _answer(self, group: Group) -> Answer:
        """There is no other method to fall back on."""
        [offer] = group.offers.values()
        return offer.run()


def _changes_evenly(matrices: Array) -> bool:
    return matrices.shape[-1] == 2 and np.array_equal(matrices[..., 0, :], matrices[..., 1, ::-1])


def _without_underflow(compute: Callable[[Plain], T]) -> T:
    try:
        return compute(PLAIN)
    except FloatingPointError:
        return compute(LOGARITHMIC)


def _log_evidence(likelihoods: RowLikelihoods, limits: Limits, arithmetic: Plain) -> Array:
    """For each case, the log probability of its findings given those in the rows before."""
    logs = np.zeros((likelihoods.batch, likelihoods.count))
    tables, start = likelihoods.tables(arithmetic, limits), arithmetic.lift(likelihoods.start)
    for leg in forward(tables, start, likelihoods.transitions, arithmetic):
        logs[:, leg.stretch.rows] = arithmetic.log(leg.totals).T
    return np.ravel(logs + likelihoods.log_scales)


def _both_passes(
    likelihoods: RowLikelihoods, limits: Limits, arithmetic: Plain
) -> tuple[Array, Array, Array]:
    """For each case: its log evidence, and each setting's probability given the other rows and given all."""
    transitions, shape = likelihoods.transitions, (likelihoods.batch, likelihoods.count)
    tables, start = likelihoods.tables(arithmetic, limits), arithmetic.lift(likelihoods.start)
    legs = list(forward(tables, start, transitions, arithmetic, keep_all=True))
    logs = likelihoods.log_scales.copy()
    for leg in legs:
        logs[:, leg.stretch.rows] += arithmetic.log(leg.totals).T
    given_others, given_all = np.empty((2, *shape, transitions.settings))
    for rows, others, every in given_other_rows(legs, transitions, arithmetic):
        given_others[:, rows], given_all[:, rows] = others.swapaxes(0, 1), every.swapaxes(0, 1)
    return logs.ravel(), given_others.reshape(logs.size, -1), given_all.reshape(logs.size, -1)
