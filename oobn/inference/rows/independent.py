"""The questions that a flat network asks of the engine, for cases and rows that are all independent."""

from __future__ import annotations

import numpy as np

from oobn.inference import engine
from oobn.inference.arithmetic import MAXIMAL
from oobn.inference.contraction.backward_sampling import BackwardWalk
from oobn.inference.limits import Limits
from oobn.inference.planner import Plan
from oobn.inference.problem import Answer, Problem, Query, relevant
from oobn.inference.sampling import draw_samples
from oobn.nodes import Array


class Rows:
    """Shared and chained nodes join the rows, and subclass this.

    With R rows, case i of a problem is in row i % R, and uses entry `rows[i]` of the tables. If `rows` is
    None, each table has one entry, or one for each case.
    """

    are_joined = False
    """If so, the log evidence of a row is given the rows before it, so that they still sum to the total."""

    def answer(self, problem: Problem, rows: Array | None, query: Query, limits: Limits) -> Answer:
        return engine.answer(problem, rows, query, limits)

    def answer_in_row(
        self, problem: Problem, rows: Array | None, query: Query, limits: Limits, row: int
    ) -> Answer:
        """The same, but posteriors are wanted in one row only."""
        return self.answer(problem, rows, query, limits)

    def plan(self, problem: Problem, rows: Array | None, query: Query, limits: Limits) -> Plan:
        return engine.plan(problem, rows, query, limits)

    def samples(
        self,
        problem: Problem,
        rows: Array | None,
        wanted: tuple[int, ...],
        count: int,
        rng: np.random.Generator,
        limits: Limits,
    ) -> list[Array]:
        """The states of each wanted variable, with axes for the samples and the cases."""
        return draw_samples(problem.by_case(rows), wanted, count, rng, limits)

    def best(
        self, problem: Problem, rows: Array | None, wanted: tuple[int, ...], limits: Limits
    ) -> tuple[list[Array], Array]:
        """The most probable states of variables that include their ancestors, and their log probability."""
        steps = relevant(problem.structure, problem.observed, wanted)
        walk = BackwardWalk(problem.by_case(rows), steps, MAXIMAL, limits, limits.budget)
        states, logs = walk.run(1, _largest)
        return [states[variable][0] for variable in wanted], logs


def _largest(logs: Array, rows: Array) -> Array:
    positions: Array = logs.argmax(1)[rows]
    return positions
