"""Shrinks the variables to the states that the zeros in the factors leave possible, and plans for those."""

from __future__ import annotations

from collections import deque
from functools import reduce
from typing import NamedTuple

import numpy as np

from oobn.inference.arithmetic import Plain
from oobn.inference.contraction.factors import Layout
from oobn.inference.contraction.order import Scope
from oobn.inference.contraction.schedule import Schedule, schedule_for
from oobn.inference.problem import Query
from oobn.nodes import Array


class Prepared(NamedTuple):
    schedule: Schedule
    factors: list[Array]
    kept: dict[int, Array]
    """For each variable that shrank, the positions of its states in each case. If one is left, the schedule
    does without the variable."""


def shrunk(
    layout: Layout, factors: list[Array], query: Query, arithmetic: Plain, cases: int, budget: float
) -> Prepared:
    possible = _possible_states(layout.scopes, factors, arithmetic.zero)
    kept = {}
    for variable, size in layout.sizes:
        # Cases with fewer possible states are made up with impossible ones, which add nothing.
        mask = possible.get(variable)
        most = size if mask is None else max(1, int(mask.sum(0).max()))
        if (most < size or most == 1) and (query.separately or variable not in query.keep):
            kept[variable] = _ONLY if mask is None else np.argsort(~mask, axis=0, kind="stable")[:most]
    fixed = {variable for variable, states in kept.items() if len(states) == 1}
    smaller: dict[Scope, list[Array]] = {}
    for scope, factor in zip(layout.scopes, factors, strict=True):
        for axis, variable in enumerate(scope):
            if variable in kept:
                factor = np.take_along_axis(factor, _along(kept[variable], axis, len(scope)), axis)
        factor = factor.squeeze(tuple(axis for axis, variable in enumerate(scope) if variable in fixed))
        smaller.setdefault(tuple(v for v in scope if v not in fixed), []).append(factor)
    sizes = tuple((v, len(kept[v]) if v in kept else size) for v, size in layout.sizes if v not in fixed)
    query = query._replace(keep=tuple(variable for variable in query.keep if variable not in fixed))
    schedule = schedule_for(tuple(smaller), sizes, query, cases, budget)
    return Prepared(schedule, [reduce(arithmetic.times, alike) for alike in smaller.values()], kept)


_ONLY = np.zeros((1, 1), np.intp)


def _possible_states(scopes: tuple[Scope, ...], factors: list[Array], zero: float) -> dict[int, Array]:
    """For each variable, a mask over its states and the cases, found by passing zeros between factors."""
    possible: dict[int, Array] = {}
    masks = {i: np.not_equal(factor, zero, order="C") for i, factor in enumerate(factors)}
    masks = {i: mask for i, mask in masks.items() if np.count_nonzero(mask) < mask.size}
    holders: dict[int, list[int]] = {}
    for i in masks:
        for variable in scopes[i]:
            holders.setdefault(variable, []).append(i)
    waiting, is_waiting = deque(masks), dict.fromkeys(masks, True)
    while waiting:
        i = waiting.popleft()
        scope, mask = scopes[i], masks[i]
        for axis, variable in enumerate(scope):
            if variable in possible:
                mask = mask & _along(possible[variable], axis, len(scope))
        for variable in scope:
            found = np.logical_or.reduce(mask.reshape(len(mask), -1, mask.shape[-1]), 1)
            mask = np.logical_or.reduce(mask)  # the next variable's axis is now the first
            if np.count_nonzero(found != possible.get(variable, True)):
                possible[variable] = found
                for other in holders[variable]:
                    if not is_waiting[other]:
                        is_waiting[other] = True
                        waiting.append(other)
        is_waiting[i] = False
    return possible


def _along(values: Array, axis: int, count: int) -> Array:
    return values.reshape(*[1] * axis, len(values), *[1] * (count - axis - 1), -1)
