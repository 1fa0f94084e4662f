"""Problems whose rows are independent again, because the chain has become a prior in each row.

All of them have one entry of the tables for each case.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from oobn.inference.arithmetic import least_log
from oobn.inference.chains.transitions import Transitions
from oobn.inference.problem import Kind, Problem, Step, structure_of, with_ancestors
from oobn.nodes import Array


def with_priors(problem: Problem, priors: Mapping[int, Array], kind: Kind = "table") -> Problem:
    """Some roots with other probabilities, which have axes for the cases and the states."""
    steps, tables, floor = list(problem.structure.steps), list(problem.tables), problem.floor
    for variable, values in priors.items():
        steps[variable] = steps[variable]._replace(kind=kind, table=len(tables))
        tables.append(values)
        floor += least_log(values)
    return replace(problem, structure=structure_of(tuple(steps)), tables=tables, floor=floor)


def with_marginals(problem: Problem, chains: list[Array], matrices: Mapping[int, Array]) -> Problem:
    """Each of these chained variables has, in each row, the distribution that its chain gives it there."""
    priors = {}
    for variable, transitions in matrices.items():
        marginals = problem.tables[problem.structure.steps[variable].table].repeat(len(transitions), 0)
        for chain in chains:
            for before, row in pairwise(chain):
                marginals[row] = marginals[before] @ transitions[row]
        priors[variable] = np.tile(marginals, (problem.count // len(transitions), 1))
    return with_priors(problem, priors)


def with_setting(problem: Problem, transitions: Transitions, prior: Array) -> Problem:
    """A new variable 0 is the setting, and decides the chained variables. All others move up by one."""
    steps = [Step("table", (), len(problem.widths), len(problem.tables))]
    for step in problem.structure.steps:
        steps.append(step._replace(parents=tuple(parent + 1 for parent in step.parents)))
    tables = [*problem.tables, prior]
    states = dict(zip(transitions.free, transitions.states(np.arange(transitions.settings)), strict=True))
    for group in transitions.groups:
        for variable in group.free:
            space = steps[variable + 1].space
            if group.reference is None:
                steps[variable + 1] = Step("table", (0,), space, len(tables))
                tables.append(np.eye(problem.widths[space])[states[variable]][None])
            else:  # the other rows leave the reference a fair coin
                steps[variable + 1] = Step("map", (0, group.reference + 1), space, len(tables))
                tables.append(np.stack([states[variable], 1 - states[variable]], -1)[None])
    return replace(
        problem,
        structure=structure_of(tuple(steps)),
        tables=tables,
        sizes=[*problem.sizes, np.array([transitions.settings])],
        widths=(*problem.widths, transitions.settings),
        floor=problem.floor + least_log(prior),
        observed=tuple(variable + 1 for variable in problem.observed),
        weights={variable + 1: values for variable, values in problem.weights.items()},
    )


def are_apart(problem: Problem, keep: tuple[int, ...], chained: Collection[int]) -> bool:
    """Whether the findings bear on the kept variables through the chained ones alone."""
    steps = problem.structure.steps
    ancestors = with_ancestors(keep, steps)
    if any(steps[variable].kind == "draw" for variable in ancestors):
        return False
    return ancestors & with_ancestors(problem.observed, steps) <= set(chained)
