"""Splits a batch into groups of like cases, and puts their answers together again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from oobn.inference.costs import Offer
from oobn.inference.problem import Answer, Problem, Query
from oobn.nodes import Array

Cases = Array | slice
ALL = slice(None)


def together(problem: Problem, query: Query, groups: Sequence[Cases], offers: Sequence[Offer]) -> Offer:
    """One offer for a batch, from those for its groups."""
    return Offer(
        cost=max(offer.cost for offer in offers),
        total=sum(offer.total for offer in offers),
        cells=max(offer.cells for offer in offers),
        run=lambda: gathered(problem, query, groups, (offer.run() for offer in offers)),
        is_exact=all(offer.is_exact for offer in offers),
    )


def gathered(problem: Problem, query: Query, groups: Sequence[Cases], answers: Iterable[Answer]) -> Answer:
    """One answer for a batch, from those for its groups."""
    logs = np.empty(problem.count, np.result_type(float, *{table.dtype for table in problem.tables}))
    posteriors = [np.zeros((problem.count, *map(problem.width, scope))) for scope in query.scopes]
    errors = np.zeros(problem.count)
    whole = Answer(logs, posteriors, errors)
    for cases, part in zip(groups, answers, strict=True):
        put(whole, cases, part)
        errors[cases] = part.error
    return whole


def put(whole: Answer, cases: Cases, part: Answer) -> None:
    whole.log_evidence[cases] = part.log_evidence
    for posterior, values in zip(whole.posteriors, part.posteriors, strict=True):
        posterior[(cases, *map(slice, values.shape[1:]))] = values


def as_keys(rows: Array) -> Array:
    """Each row of a matrix as one value, its bytes. numpy sorts those far faster than it does rows."""
    return np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}")[:, 0]


def by_value(keys: Array) -> list[Array]:
    """The positions of each distinct key."""
    order = keys.argsort(kind="stable")
    ordered = keys[order]
    return np.split(order, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1)


def by_pattern(problem: Problem) -> list[Array]:
    """Groups in which each variable has the same kind of finding: a state, weights, or none."""
    kinds = np.minimum(problem.codes, 0)
    kinds = kinds[(kinds != kinds[:, :1]).any(1)]
    if not len(kinds):
        return []
    return by_value(as_keys(kinds.T.astype(np.int8)))


def by_size(problem: Problem) -> list[Array]:
    """The cases with the most states and the others, so that padding wastes little. The large come first."""
    sizes = max(problem.sizes, key=lambda size: (len(size), size.max()))
    is_large = sizes > 0.75 * sizes.max()
    return [] if is_large.all() else [np.flatnonzero(is_large), np.flatnonzero(~is_large)]


def in_chunks(count: int, most: int) -> list[slice]:
    return [slice(start, start + most) for start in range(0, count, most)]
