"""Whole histories of the chained variables, sampled or most probable, and the other variables given them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce

import numpy as np

from oobn.inference.arithmetic import LOGARITHMIC, MAXIMAL
from oobn.inference.batches import in_chunks
from oobn.inference.chains.likelihoods import RowLikelihoods
from oobn.inference.chains.passes import forward, picked_backwards
from oobn.inference.chains.paths import stretches
from oobn.inference.chains.rewriting import with_priors
from oobn.inference.chains.symmetry import Group
from oobn.inference.chains.transitions import Transitions
from oobn.inference.costs import CHUNK_CELLS
from oobn.inference.limits import Limits
from oobn.inference.problem import Problem, relevant
from oobn.inference.rows.independent import Rows
from oobn.inference.sampling import draw_samples, pick, pick_by_logs
from oobn.nodes import Array

PICK_COST = 30
"""Nanoseconds for each setting, each time that one is picked."""
BEST_COST = 2_000
"""The least time to find the most probable states in one row under one setting."""


def sampled(
    problem: Problem,
    wanted: tuple[int, ...],
    likelihoods: RowLikelihoods,
    chains: list[Array],
    matrices: Mapping[int, Array],
    count: int,
    rng: np.random.Generator,
    limits: Limits,
) -> dict[int, Array]:
    """The states of the chained variables that matter, with axes for the samples and the cases."""
    states = _given_findings(likelihoods, count, rng, limits) if likelihoods.transitions.free else {}
    needed = relevant(problem.structure, problem.observed, (*wanted, *matrices))
    used = {*wanted, *(parent for step in needed.values() for parent in step.parents)}
    limits.check(0, len(matrices) * count * problem.count)
    for variable, transitions in matrices.items():
        if variable in used and variable not in states:
            first = problem.tables[problem.structure.steps[variable].table]
            states[variable] = _from_the_prior(first, transitions, chains, count * likelihoods.batch, rng)
    return {variable: drawn.reshape(count, -1) for variable, drawn in states.items()}


def _given_findings(
    likelihoods: RowLikelihoods, count: int, rng: np.random.Generator, limits: Limits
) -> dict[int, Array]:
    """Forward filtering, then backward sampling."""
    transitions, limits = likelihoods.transitions, limits.but(error=0)
    cost, cells, _ = likelihoods.demands(limits)
    weights = likelihoods.count * min(transitions.settings, 1e200)
    limits.check(cost + PICK_COST * weights * count, cells + 2 * weights * likelihoods.batch)
    tables, start = likelihoods.tables(LOGARITHMIC, limits), LOGARITHMIC.lift(likelihoods.start)
    legs = list(forward(tables, start, transitions, LOGARITHMIC, keep_all=True))

    def draw(logs: Array) -> Array:
        each = np.arange(logs[..., 0].size).reshape(logs.shape[:-1])
        return pick_by_logs(logs, each, rng)

    settings = np.empty((count, likelihoods.batch, likelihoods.count), np.intp)
    for samples in in_chunks(count, max(1, CHUNK_CELLS // legs[0].before[0].size)):
        for rows, picked in picked_backwards(legs, transitions, len(settings[samples]), draw):
            settings[samples, :, rows] = picked.T
    return dict(zip(transitions.free, transitions.states(settings), strict=True))


def _from_the_prior(
    first: Array, transitions: Array, chains: list[Array], count: int, rng: np.random.Generator
) -> Array:
    size = first.shape[-1]
    # For every state that the row before may have, where it leads. A chain's start leads as `first` says.
    tables = transitions.copy()
    tables[[chain[0] for chain in chains]] = first
    states = np.zeros((len(tables), count), np.intp)
    [stretch] = stretches(chains, len(chains), len(tables) * len(chains))
    before = np.zeros((len(chains), count), np.intp)
    for step in stretch.steps:
        rows = stretch.rows[step]
        before = states[rows] = pick(
            tables[rows], np.arange(len(rows))[:, None] * size + before[: len(rows)], rng
        )
    return states.T


def samples_given(
    problem: Problem,
    rows: Array | None,
    states: Mapping[int, Array],
    wanted: tuple[int, ...],
    count: int,
    rng: np.random.Generator,
    limits: Limits,
) -> list[Array]:
    """Samples of the wanted variables, each with the chained ones in the given states."""
    others = tuple(variable for variable in wanted if variable not in states)
    if not others:
        return [states[variable] for variable in wanted]
    drawn = {variable: np.empty((count, problem.count), np.intp) for variable in others}
    # Each sample becomes a case. Cases of one entry share its tables; those of several get a copy each.
    entries = np.arange(problem.count) if rows is None else rows
    copied = count * sum(table[0].size for table in problem.tables if len(table) > 1)
    for part in in_chunks(problem.count, max(1, CHUNK_CELLS // (copied + count))):
        cases = np.arange(problem.count)[part]
        kinds, size, place = _alike({v: s[:, part] for v, s in states.items()}, count, len(cases))
        case_of = cases[kinds % len(cases)]
        some = problem.take(case_of, entries[case_of] if len(cases) > 1 else entries[cases])
        known = {v: np.eye(problem.width(v))[s[:, part].ravel()[kinds]] for v, s in states.items()}
        samples = draw_samples(with_priors(some, known), others, size, rng, limits)
        for variable, found in zip(others, samples, strict=True):
            drawn[variable][:, part] = found[place].reshape(count, -1)
    return [states[variable] if variable in states else drawn[variable] for variable in wanted]


def _alike(states: Mapping[int, Array], count: int, cases: int) -> tuple[Array, int, tuple[Array, Array]]:
    """Samples of one case with the same states can be drawn together, in lots of one size.

    Gives a member of each lot, that size, and for each sample its number within its lot and that lot.
    """
    kind = np.tile(np.arange(cases), count)
    for values in states.values():
        if kind.max() > 2**40:
            kind = np.unique(kind, return_inverse=True)[1]
        kind = kind * (values.max() + 1) + values.ravel()
    order = kind.argsort(kind="stable")
    is_new = np.diff(kind[order], prepend=-1) != 0
    size = len(kind) // int(is_new.sum())
    position = np.arange(len(kind))
    number = (position - np.maximum.accumulate(position * is_new)) % size
    back = order.argsort()
    return order[number == 0], size, (number[back], np.cumsum(number == 0)[back] - 1)


def most_probable(
    problem: Problem,
    rows: Array | None,
    wanted: tuple[int, ...],
    chains: list[Array],
    matrices: Mapping[int, Array],
    limits: Limits,
) -> tuple[list[Array], Array]:
    """Viterbi's algorithm, where a row's weight for a setting is that of its best states under it."""
    transitions = Transitions([Group((variable,)) for variable in matrices], matrices)
    settings, count = transitions.settings, sum(map(len, chains))
    limits.check(BEST_COST * count * min(settings, 1e200), len(wanted) * problem.count * min(settings, 1e200))
    cases, every = np.divmod(np.arange(problem.count * settings), settings)
    known = {v: np.eye(problem.width(v))[s] for v, s in zip(matrices, transitions.states(every), strict=True)}
    each = with_priors(problem.take(cases, cases if rows is None else rows[cases]), known)
    states, logs = Rows().best(each, None, wanted, limits)
    by_row = logs.reshape(-1, count, settings).swapaxes(0, 1)
    firsts = [problem.tables[problem.structure.steps[variable].table][0] for variable in matrices]
    start = MAXIMAL.lift(reduce(np.multiply.outer, firsts).ravel())
    tables = ((stretch, by_row[stretch.rows]) for stretch in stretches(chains, 1, count))
    legs = list(forward(tables, start, transitions, MAXIMAL, keep_all=True))
    best, totals = np.empty(by_row.shape[:2], np.intp), np.empty(by_row.shape[:2])
    for leg in legs:
        totals[leg.stretch.rows] = leg.totals
    for step, picked in picked_backwards(legs, transitions, 1, lambda logs: logs.argmax(-1)):
        best[step] = picked[..., 0]
    chosen = np.arange(problem.count) * settings + best.T.ravel()
    return [values[chosen] for values in states], totals.T.ravel()
