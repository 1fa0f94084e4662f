"""Rows that share variables. Given those, the rows are independent:

    P(findings) = sum over settings s of  P(s, shared findings) x product over rows of P(row's findings | s).

The first factor comes from the shared part of the network, *outside* the plate, and the others from the
part *inside* it. Each question is answered in each setting, and averaged with the settings' posterior.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from math import ceil, prod
from typing import Any

import numpy as np

from oobn.errors import TooLarge
from oobn.inference.limits import Limits
from oobn.inference.planner import Plan
from oobn.inference.problem import NOTHING, Answer, Problem, Query
from oobn.inference.rows.conditioning import Batch, Inside, with_findings
from oobn.inference.rows.independent import Rows
from oobn.inference.sampling import pick
from oobn.nodes import Array

STEP_COST = 200
STRUCTURE_COST = 50_000
"""Nanoseconds for each step, at the least: in one more setting, and in one more structure."""

OUTSIDE = Rows()


class SharedRows(Rows):
    """`variables` are shared by `count` rows. Their findings and answers are repeated in every row."""

    def __init__(self, variables: frozenset[int], count: int, inner: Rows) -> None:
        self.variables = variables
        self.count = count
        self.inner = inner
        self.are_joined = count > 1

    def answer(self, problem: Problem, rows: Array | None, query: Query, limits: Limits) -> Answer:
        settings = _Settings(self, problem, query.keep, limits.but(error=0) if query.keep else limits)
        found = settings.inside_answer(query)
        logs, weights = settings.weigh(found.log_evidence)
        inside = dict(zip(_about(query, settings.inside.keep).scopes, found.posteriors, strict=True))
        outside = settings.outside_posteriors(query)
        posteriors = []
        for scope in query.scopes:
            first = tuple(variable for variable in scope if variable in self.variables)
            second = tuple(variable for variable in scope if variable not in self.variables)
            cells = [prod(map(problem.width, part)) for part in (first, second)]
            shared_part = outside[first].reshape(-1, 1, cells[0], 1) if first else 1.0
            row_part = inside[second].reshape(-1, self.count, 1, cells[1]) if second else 1.0
            limits.check(0, prod(np.broadcast_shapes(np.shape(shared_part), np.shape(row_part))))
            mean = settings.sum_by_case(weights[:, None, None, None] * shared_part * row_part)
            mean = np.broadcast_to(mean, (len(mean), self.count, *mean.shape[2:]))
            joint = mean.reshape(problem.count, *map(problem.width, first + second))
            posteriors.append(joint.transpose(0, *(1 + (first + second).index(v) for v in scope)))
        return Answer(logs.ravel(), posteriors, settings.error(found))

    def plan(self, problem: Problem, rows: Array | None, query: Query, limits: Limits) -> Plan:
        settings = _Settings(self, problem, query.keep, limits)
        inside = _about(query, settings.inside.keep)
        plans = [OUTSIDE.plan(settings.outside, None, Query(settings.inside.boundary), limits)]
        for _, _, part, part_rows in settings.batches():
            plans.append(self.inner.plan(part, part_rows, inside, limits))
        groups = [group for plan in plans for group in plan.groups]
        groups.sort(key=lambda group: not group.chosen)  # a plan is judged by its last group
        return _JoinedPlan(problem, query, limits, groups, partial(self.answer, problem, rows, query, limits))

    def samples(
        self,
        problem: Problem,
        rows: Array | None,
        wanted: tuple[int, ...],
        count: int,
        rng: np.random.Generator,
        limits: Limits,
    ) -> list[Array]:
        """Each sample takes a setting from its posterior, and then states given that setting."""
        limits = limits.but(error=0)  # the errors of all rows would add up in the settings' weights
        limits.check(0, len(wanted) * count * problem.count)
        settings = _Settings(self, problem, wanted, limits)
        _, weights = settings.weigh(settings.inside_answer(NOTHING).log_evidence)
        by_case, first = settings.padded(weights, 0.0)
        cases = np.broadcast_to(np.arange(len(by_case)), (count, len(by_case)))
        picked = first + pick(by_case, cases, rng)
        turns = _turns(picked)
        # Settings that need about as many samples go to the engine together, rounded up to a power of 4.
        needs = np.bincount(picked.ravel(), minlength=len(weights)).tolist()
        sizes = np.array(
            [min(count, 4 ** ceil((need - 1).bit_length() / 2)) if need else 0 for need in needs]
        )
        states = {variable: np.empty((*picked.shape, self.count), np.intp) for variable in wanted}
        for size in np.unique(sizes[sizes > 0]).tolist():
            together, is_served = np.flatnonzero(sizes == size), sizes[picked] == size
            where = turns[is_served], np.searchsorted(together, picked[is_served])
            for variable, drawn in settings.samples(together, wanted, size, rng).items():
                states[variable][is_served] = drawn[where]
        return [states[variable].reshape(count, -1) for variable in wanted]

    def best(
        self, problem: Problem, rows: Array | None, wanted: tuple[int, ...], limits: Limits
    ) -> tuple[list[Array], Array]:
        settings = _Settings(self, problem, wanted, limits)
        outside = tuple(variable for variable in wanted if variable in self.variables)
        given = settings.outside_given(np.arange(len(settings.cases)))
        found, logs = OUTSIDE.best(given, None, outside, limits)
        logs = logs - OUTSIDE.answer(given, None, NOTHING, limits).log_evidence + settings.log_priors
        states = {variable: np.empty((len(logs), self.count), np.intp) for variable in wanted}
        for variable, best in zip(outside, found, strict=True):
            states[variable][:] = best[:, None]
        for positions, _, part, part_rows in settings.inside.given(settings.cases, settings.states):
            found, row_logs = self.inner.best(part, part_rows, settings.inside.keep, limits)
            logs[positions] += row_logs.reshape(-1, self.count).sum(1)
            for variable, best in zip(settings.inside.keep, found, strict=True):
                states[variable][positions] = best.reshape(-1, self.count)
        by_case, first = settings.padded(logs, -np.inf)
        winners = first + by_case.argmax(1)
        in_first_row = np.where(np.arange(self.count) == 0, logs[winners, None], 0.0)
        return [states[variable][winners].ravel() for variable in wanted], in_first_row.ravel()

    def total(self, problem: Problem, counts: tuple[int, ...], limits: Limits) -> Array:
        """For each case, the posterior of the sum of some counts, of which those per row are in every row.

        A count has the states 0, 1, .... There may be one that is shared and one that is not.
        """
        query = Query(counts, separately=True)
        settings = _Settings(self, problem, counts, limits)
        found = settings.inside_answer(query)
        _, weights = settings.weigh(found.log_evidence)
        terms = list(settings.outside_posteriors(query).values())
        terms += [posterior[:, row] for posterior in found.posteriors for row in range(self.count)]
        total = weights[:, None]
        for term in terms:
            before, total = total, np.zeros((len(total), total.shape[1] + term.shape[1] - 1))
            for added in range(term.shape[1]):
                total[:, added : added + before.shape[1]] += before * term[:, added, None]
        return settings.sum_by_case(total)


@dataclass(repr=False)
class _JoinedPlan(Plan):
    """The groups of the shared part, and then those of the rows."""

    answer: Callable[[], Answer]

    def run(self) -> Answer:
        return self.answer()


class _Settings:
    """Every pair of a case and a setting that its shared findings allow, in the order of the cases."""

    def __init__(self, rows: SharedRows, problem: Problem, keep: tuple[int, ...], limits: Limits) -> None:
        self.rows, self.limits = rows, limits
        self.inside = Inside(problem, rows.count, rows.variables, keep)
        shared = with_findings(problem, [v for v in problem.observed if v in rows.variables])
        self.outside = shared.take(slice(0, None, rows.count), slice(0, 1))
        boundary = self.inside.boundary
        found = OUTSIDE.answer(self.outside, None, Query(boundary), limits.but(error=0))
        chances = found.posteriors[0] if boundary else np.isfinite(found.log_evidence) * 1.0
        self.cases, *states = np.nonzero(chances)
        self.states = dict(zip(boundary, states, strict=True))
        self.log_priors: Array = found.log_evidence[self.cases] + np.log(chances[(self.cases, *states)])
        self._check_size()

    def _check_size(self) -> None:
        most = int(np.bincount(self.cases).max(initial=0))
        structures = min(most, prod(map(self.outside.width, self.inside.switches)))
        cost = len(self.inside.steps) * (most * self.rows.count * STEP_COST + structures * STRUCTURE_COST)
        try:
            self.limits.check(
                cost, most * self.rows.count * sum(map(self.inside.problem.width, self.inside.keep))
            )
        except TooLarge as error:
            raise TooLarge(
                f"The shared nodes that feed the rows have {most:,} combinations of states. {error}"
            ) from None

    def batches(self) -> Iterator[Batch]:
        return self.inside.given(self.cases, self.states, may_split_rows=not self.rows.inner.are_joined)

    def inside_answer(self, query: Query) -> Answer:
        """The answer for the per-row variables of the query, with axes for the pairs and the rows."""
        query = _about(query, set(self.inside.keep))
        problem, shape = self.inside.problem, (len(self.cases), self.rows.count)
        logs, errors = np.zeros(shape), np.zeros(shape)
        self.limits.check(0, sum(logs.size * prod(map(problem.width, s)) for s in query.scopes))
        posteriors = [np.zeros((*shape, *map(problem.width, scope))) for scope in query.scopes]
        if problem.observed or query.keep:
            for positions, rows, part, table_rows in self.batches():
                found = self.rows.inner.answer(part, table_rows, query, self.limits)
                logs[positions, rows] = found.log_evidence.reshape(len(positions), -1)
                errors[positions, rows] = np.broadcast_to(found.error, part.count).reshape(len(positions), -1)
                for whole, values in zip(posteriors, found.posteriors, strict=True):
                    where: Any = (positions, rows, *map(slice, values.shape[1:]))
                    whole[where] = values.reshape(len(positions), -1, *values.shape[1:])
        return Answer(logs, posteriors, errors)

    def outside_given(self, pairs: Array) -> Problem:
        """The shared part, with each pair's setting as findings."""
        cases, states = self.cases[pairs], [states[pairs] for states in self.states.values()]
        return self.outside.given(cases, self.inside.boundary, states)[0]

    def outside_posteriors(self, query: Query) -> dict[tuple[int, ...], Array]:
        """For each pair, the posteriors of the shared variables of the query, by their scopes."""
        query = _about(query, self.rows.variables)
        if not (query.keep and len(self.cases)):
            return {scope: np.zeros((0, *map(self.outside.width, scope))) for scope in query.scopes}
        found = OUTSIDE.answer(self.outside_given(np.arange(len(self.cases))), None, query, self.limits)
        return dict(zip(query.scopes, found.posteriors, strict=True))

    def samples(
        self, pairs: Array, wanted: tuple[int, ...], count: int, rng: np.random.Generator
    ) -> dict[int, Array]:
        """Samples for some pairs, with axes for the samples, those pairs and the rows."""
        states = {}
        if outside := tuple(variable for variable in wanted if variable in self.rows.variables):
            drawn = OUTSIDE.samples(self.outside_given(pairs), None, outside, count, rng, self.limits)
            states = {variable: values[..., None] for variable, values in zip(outside, drawn, strict=True)}
        chosen = {variable: values[pairs] for variable, values in self.states.items()}
        batches = self.inside.given(self.cases[pairs], chosen) if self.inside.keep else ()
        for positions, _, part, rows in batches:
            drawn = self.rows.inner.samples(part, rows, self.inside.keep, count, rng, self.limits)
            for variable, values in zip(self.inside.keep, drawn, strict=True):
                if variable not in states:
                    states[variable] = np.empty((len(values), len(pairs), self.rows.count), np.intp)
                states[variable][:, positions] = values.reshape(len(values), len(positions), -1)
        return states

    def weigh(self, row_logs: Array) -> tuple[Array, Array]:
        """The log evidence of each case's rows, each given those before; and each pair's posterior."""
        # A row that no setting allows is left out, so that those after it can still show their own faults.
        is_excluded = self._log_sum_by_case(row_logs) == -np.inf
        so_far = self.log_priors[:, None] + np.where(is_excluded[self.cases], 0, row_logs).cumsum(1)
        totals = self._log_sum_by_case(so_far)
        with np.errstate(invalid="ignore"):
            logs = np.nan_to_num(np.diff(totals, prepend=0), nan=0, neginf=-np.inf)
            weights = np.nan_to_num(np.exp(so_far[:, -1] - totals[self.cases, -1]))
        return np.where(is_excluded, -np.inf, logs), weights

    def error(self, found: Answer) -> Array:
        """In each row of each case, the largest bound that any setting has."""
        errors = np.zeros((self.outside.count, self.rows.count))
        if np.any(found.error):
            np.maximum.at(errors, self.cases, found.error)
        return errors.ravel()

    def sum_by_case(self, values: Array) -> Array:
        return self._reduced(np.add, values, 0.0)

    def _log_sum_by_case(self, logs: Array) -> Array:
        return self._reduced(np.logaddexp, logs, -np.inf)

    def _reduced(self, plus: np.ufunc, values: Array, zero: float) -> Array:
        sums = np.full((self.outside.count, *values.shape[1:]), zero)
        sums[self.cases[self._starts]] = plus.reduceat(values, self._starts)
        return sums

    @cached_property
    def _starts(self) -> Array:
        return np.flatnonzero(np.diff(self.cases, prepend=-1))

    def padded(self, values: Array, padding: float) -> tuple[Array, Array]:
        """The pairs' values in a row for each case, and each case's first pair. Every case must have one."""
        columns = np.arange(len(self.cases)) - self._starts[self.cases]
        by_case = np.full((self.outside.count, columns.max() + 1), padding)
        by_case[self.cases, columns] = values
        return by_case, self._starts


def _turns(picked: Array) -> Array:
    """For each entry, how many equal ones come before it."""
    counts = np.bincount(picked.ravel())
    starts = counts.cumsum() - counts
    turns = np.empty(picked.size, np.intp)
    turns[picked.argsort(None, "stable")] = np.arange(picked.size) - starts.repeat(counts)
    return turns.reshape(picked.shape)


def _about(query: Query, variables: Container[int]) -> Query:
    """The part of a query that is about some variables."""
    keep = tuple(variable for variable in query.keep if variable in variables)
    return Query(keep, query.separately) if keep else NOTHING
