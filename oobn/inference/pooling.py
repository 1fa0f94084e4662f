"""Pools the states that no finding or table tells apart into one, like the paper's allele 99."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oobn.inference.problem import Problem, Step
from oobn.nodes import Array

ROUNDING = 1e-14
"""Rows of a table were scaled to sum to 1, so equal entries may differ by this share."""


class Pool(NamedTuple):
    """Each array has a row for each case. The pool becomes state 0, and the states apart follow in order."""

    space: int
    usual: Array
    """One state of the pool."""
    members: Array
    is_apart: Array


def pooled(problem: Problem, steps: dict[int, Step]) -> Problem | None:
    """The same probability of the findings with the widest space pooled, or None if that gains little."""
    if max(problem.widths) < 4 or not (pool := pool_of(problem, steps)):
        return None
    apart, members = int(pool.is_apart.sum()), int(pool.members.sum())
    return with_pool(problem, steps, pool) if apart + problem.count <= 0.9 * (apart + members) else None


def pool_of(problem: Problem, steps: dict[int, Step]) -> Pool | None:
    """None if no two states of the widest space are alike."""
    all_steps, axes = problem.structure.steps, problem.structure.axes
    space = max({step.space for step in steps.values()}, key=problem.widths.__getitem__)
    selectors = {all_steps[step.parents[0]].space for step in steps.values() if step.kind == "choice"}
    if space in selectors or any(step.kind == "map" and step.space == space for step in steps.values()):
        return None
    usual, is_real = usual_state(problem, space)
    members, cases = is_real & (_times_seen(problem, space) == 0), np.arange(problem.count)
    members[cases, usual] = True
    for variable, weights in problem.weights.items():
        if all_steps[variable].space == space:
            members &= weights == weights[cases, usual, None]
    tables, before = _touching(problem, steps, space), None
    while (count := int(members.sum())) != before and count > problem.count:
        before = count
        for table in tables:
            members &= _alike(problem.tables[table], axes[table], space, usual, members)
            if np.count_nonzero(members) <= problem.count:
                return None
    return Pool(space, usual, members, is_real & ~members) if count > problem.count else None


def with_pool(problem: Problem, steps: dict[int, Step], pool: Pool) -> Problem:
    space, usual, members, is_apart = pool
    sizes = is_apart.sum(1) + 1
    width = int(sizes.max())
    order = np.c_[usual, np.argsort(~is_apart, axis=1, kind="stable")[:, : width - 1]]
    is_used = np.arange(width) < sizes[:, None]
    tables = list(problem.tables)
    for table, step in _touching(problem, steps, space).items():
        values = tables[table]
        for axis, of in enumerate(problem.structure.axes[table], 1):
            if of == space:
                whole, values = values, np.take_along_axis(values, _on(order, axis, values.ndim), axis)
                if axis == values.ndim - 1 and step.kind != "map":  # the node's own states add up
                    values[..., 0] = (whole * _on(members, axis, values.ndim)).sum(-1)
                    values *= _on(is_used, axis, values.ndim)
        tables[table] = values
    observed, place = _observed_in(problem, space), np.where(is_apart, is_apart.cumsum(1), 0)
    codes, before = problem.codes.copy(), problem.codes[observed]
    codes[observed] = np.where(before >= 0, place[np.arange(problem.count), np.maximum(before, 0)], before)
    return replace(
        problem,
        tables=tables,
        sizes=[sizes if s == space else size for s, size in enumerate(problem.sizes)],
        widths=tuple(width if s == space else w for s, w in enumerate(problem.widths)),
        codes=codes,
        weights={
            v: np.take_along_axis(w, order, 1) if problem.structure.steps[v].space == space else w
            for v, w in problem.weights.items()
        },
    )


def _touching(problem: Problem, steps: dict[int, Step], space: int) -> dict[int, Step]:
    """The tables that have an axis in the space, each with a step that uses it."""
    axes = problem.structure.axes
    users = {step.table: step for step in steps.values() if step.kind != "choice"}
    return {table: step for step in users.values() for table in step.tables if space in axes.get(table, ())}


def usual_state(problem: Problem, space: int) -> tuple[Array, Array]:
    """For each case, a state that is observed least often; and which states are not padding."""
    states = np.arange(problem.widths[space])
    is_real = np.broadcast_to(states < problem.sizes[space][:, None], (problem.count, len(states)))
    return np.where(is_real, _times_seen(problem, space), np.inf).argmin(1), is_real


def _observed_in(problem: Problem, space: int) -> list[int]:
    """The rows of `problem.codes` whose variables have that space."""
    steps = problem.structure.steps
    return [row for row, variable in enumerate(problem.observed) if steps[variable].space == space]


def _times_seen(problem: Problem, space: int) -> Array:
    """For each case and state, how many findings are that state."""
    codes, width = problem.codes[_observed_in(problem, space)], problem.widths[space]
    cells = (codes + width * np.arange(problem.count))[codes >= 0]
    return np.bincount(cells, minlength=problem.count * width).reshape(-1, width)


def _alike(values: Array, spaces: tuple[int, ...], space: int, usual: Array, pool: Array) -> Array:
    """The states that, as any parent's, give what the usual state gives outside the pool."""
    alike = np.ones(pool.shape, bool)
    has_own_axis = values.dtype.kind != "i"
    for axis, of in enumerate(spaces[: len(spaces) - has_own_axis], 1):
        if of == space:
            model = np.take_along_axis(values, _on(usual[:, None], axis, values.ndim), axis)
            differs = abs(values - model) > ROUNDING * model
            if has_own_axis and spaces[-1] == space:
                differs &= _on(~pool, values.ndim - 1, values.ndim)
            alike &= ~differs.any(tuple(other for other in range(1, values.ndim) if other != axis))
    return alike


def _on(values: Array, axis: int, ndim: int) -> Array:
    """An array over cases and states, shaped to meet one axis of a table."""
    return values.reshape(len(values), *[1] * (axis - 1), -1, *[1] * (ndim - axis - 1))
