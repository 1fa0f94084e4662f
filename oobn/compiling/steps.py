"""Collects the steps, state spaces and tables that make a problem for the engine."""

from __future__ import annotations

from math import log
from typing import Any

import numpy as np

from oobn.inference.arithmetic import least_log
from oobn.inference.problem import Problem, Step, structure_of
from oobn.nodes import Array
from oobn.states import States


class Steps:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.tables: list[Array] = []
        self.shared: set[int] = set()
        """The steps that have one value for all rows."""
        self._spaces: dict[tuple[tuple[Any, ...], ...], int] = {}
        self._space_of: dict[int, tuple[States, int]] = {}
        self._log_least: list[float] = []

    def add(self, step: Step, is_shared: bool) -> int:
        if is_shared:
            self.shared.add(len(self.steps))
        self.steps.append(step)
        return len(self.steps) - 1

    def space(self, states: States) -> int:
        if id(states) not in self._space_of:
            # True equals 1, but spaces only need to agree in size for the engine.
            self._space_of[id(states)] = states, self._spaces.setdefault(states.rows, len(self._spaces))
        return self._space_of[id(states)][1]

    def size(self, step: int) -> int:
        """The number of states of a step, in its longest row."""
        return max(map(len, list(self._spaces)[self.steps[step].space]))

    def table(self, values: Array, least: float | None = None) -> int:
        """`least` is the least chance above 0 that a step with this table can have, if it is not an entry."""
        self.tables.append(values)
        self._log_least.append(least_log(values) if least is None else log(least))
        return len(self.tables) - 1

    def problem(self) -> Problem:
        """The network without findings."""
        sizes = [np.array([len(row) for row in rows]) for rows in self._spaces]
        widths = tuple(int(size.max()) for size in sizes)
        floor = sum(self._log_least[step.table] for step in self.steps if step.table >= 0)
        structure = structure_of(tuple(self.steps))
        return Problem(structure, self.tables, sizes, widths, floor, (), np.empty((0, 1), int), {})
