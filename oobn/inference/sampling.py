"""Exact, independent samples. Arrays of states have an axis for the samples and one for the cases.

Without findings, sampling runs from parents to children. With them, it runs backwards through a
contraction. If that would be slow, or few variables are wanted, each is drawn from its posterior in turn.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from oobn.inference.arithmetic import LOGARITHMIC
from oobn.inference.contraction.backward_sampling import BackwardWalk
from oobn.inference.costs import SamplingOffer
from oobn.inference.dirichlet.rewriting import as_choices
from oobn.inference.engine import answer
from oobn.inference.limits import Limits
from oobn.inference.planner import SAMPLING, cheapest
from oobn.inference.problem import Problem, Query, Step, needed_steps, with_ancestors
from oobn.nodes import Array

FEW = 4
POSTERIOR_COST = 1e6
"""A guess, in nanoseconds, at one variable's posteriors in one case. It only picks between exact methods."""


class _Request(NamedTuple):
    wanted: tuple[int, ...]
    samples: int
    rng: np.random.Generator


def draw_samples(
    problem: Problem, wanted: tuple[int, ...], count: int, rng: np.random.Generator, limits: Limits
) -> list[Array]:
    """The states of each wanted variable. The findings must be possible.

    The chance of each sample is within the share `limits.error` of its true one.
    """
    limits.check(cells=len(wanted) * count * problem.count)
    methods = dict(zip(SAMPLING, (_offer_in_turn, _offer_backward), strict=True))
    offers, chosen = cheapest(methods, problem, _Request(wanted, count, rng), limits)
    if chosen is None:
        nearest = min(offers.values(), key=lambda offer: offer.cost)
        raise limits.refusal(nearest.cost, nearest.cells)
    return offers[chosen].run()


def _offer_in_turn(problem: Problem, request: _Request, limits: Limits, to_beat: float) -> SamplingOffer:
    """Each posterior is planned, and may be refused, only when its findings are drawn."""
    wanted, count, rng = request
    size = len(needed_steps(problem))
    each = POSTERIOR_COST * len(wanted) * max(1, size / 20) * max(1, count / 1000)
    limits = limits.but(error=(1 + limits.error) ** (1 / len(wanted)) - 1)
    return SamplingOffer(0, each * problem.count, 0, partial(_in_turn, problem, wanted, count, rng, limits))


def _offer_backward(
    problem: Problem, request: _Request, limits: Limits, to_beat: float
) -> SamplingOffer | None:
    """The findings' ancestors by a walk back through their contraction, and all else from its parents."""
    wanted, count, rng = request
    if problem.pattern and len(wanted) <= FEW and limits.method not in SAMPLING:
        return None
    plain, number = as_choices(problem, wanted)
    steps = needed_steps(plain, tuple(number[variable] for variable in wanted))
    above = with_ancestors(plain.with_a_finding, steps)
    ancestors = {variable: step for variable, step in steps.items() if variable in above}
    walk = BackwardWalk(plain, ancestors, LOGARITHMIC, limits, min(limits.budget, to_beat / problem.count))

    def run() -> list[Array]:
        limits.check(cells=len(steps) * count * problem.count)
        drawn, _ = walk.run(count, partial(pick_by_logs, rng=rng))
        for variable, step in steps.items():
            if variable not in drawn:
                drawn[variable] = _forward(plain, step, [drawn[p] for p in step.parents], count, rng)
        return [drawn[number[variable]] for variable in wanted]

    return SamplingOffer(walk.cost, walk.total, walk.cells, run)


def pick(weights: Array, rows: Array, rng: np.random.Generator) -> Array:
    """For each entry of `rows`, a position drawn with that row of weights, by bisection."""
    width = weights.shape[-1]
    sums = weights.reshape(-1, width).cumsum(1)
    sums = (sums / np.where(sums[:, -1:] > 0, sums[:, -1:], 1)).ravel()
    chance, start = rng.random(rows.shape), rows * width
    found, last = start.copy(), start + (width - 1)
    for bit in reversed(range((width - 1).bit_length())):
        found += (sums[np.minimum(found + ((1 << bit) - 1), last)] <= chance) << bit
    positions: Array = found - start
    return positions


def pick_by_logs(logs: Array, rows: Array, rng: np.random.Generator) -> Array:
    return pick(np.exp(logs - logs.max(-1, keepdims=True)), rows, rng)


def _forward(
    problem: Problem, step: Step, parents: list[Array], count: int, rng: np.random.Generator
) -> Array:
    if step.kind == "choice":
        selector, chosen, *others = parents
        for i, option in enumerate(others, 1):
            chosen = np.where(selector == i, option, chosen)
        return chosen
    table = problem.tables[step.table]
    rows = np.broadcast_to(np.arange(len(table)), (count, problem.count))
    for size, parent in zip(table.shape[1:], parents, strict=False):
        rows = rows * size + parent
    return table.ravel()[rows] if step.kind == "map" else pick(table, rows, rng)


def _in_turn(
    problem: Problem, wanted: tuple[int, ...], count: int, rng: np.random.Generator, limits: Limits
) -> list[Array]:
    """Each draw becomes a finding for the next. Samples that agree so far are one case for the engine."""
    table_rows: Array | None = None
    rows = np.arange(problem.count)
    groups = np.broadcast_to(rows, (count, problem.count))
    drawn: list[Array] = []
    for start in range(0, len(wanted), 2):  # two at a time, since their lineages give a joint table
        scope = wanted[start : start + 2]
        [chances] = answer(problem, table_rows, Query(scope), limits).posteriors
        cells, last = chances[0].size, chances.shape[-1]
        found = pick(chances.reshape(-1, cells), groups, rng)
        drawn += np.divmod(found, last)[-len(scope) :]
        keys, inverse = np.unique(groups * cells + found, return_inverse=True)
        (before, states), groups = np.divmod(keys, cells), inverse.reshape(groups.shape)
        problem, table_rows = problem.given(before, scope, np.divmod(states, last)[-len(scope) :])
        rows = rows[before]
        if table_rows is not None:
            table_rows = rows
    return drawn
