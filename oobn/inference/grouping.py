"""Which cases of a batch are planned together: those of one row, and those with one pattern of findings."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

import numpy as np

from oobn.inference.batches import ALL, Cases, by_pattern, by_value
from oobn.inference.problem import Problem, Query, has_draws
from oobn.inference.solving import expansion_cost
from oobn.nodes import Array

MOST_PATTERNS = 32
GROUP_COST = 200_000
"""The time that a further group takes, however small."""
GROUP_CELLS = 30_000
"""So many cells of tables are copied in that time."""
MOST_COPIED = 4_000_000


def by_row(problem: Problem, rows: Array | None) -> Iterator[tuple[Cases, Problem]]:
    """Many cases of one row share its tables. A few get a copy each, and all go together."""
    if rows is None:
        yield ALL, problem
    elif _are_few(problem, int(np.count_nonzero(np.bincount(rows)))):
        yield ALL, problem.take(ALL, rows)
    else:
        yield from ((cases, problem.take(cases, rows[cases[:1]])) for cases in by_value(rows))


def _are_few(problem: Problem, rows: int) -> bool:
    cells = row_cells(problem)
    if any(sizes.min() < sizes.max() for sizes in problem.sizes):
        cells += 8 * max(problem.widths) ** 2  # together, each case has the widest row's padding too
    is_cheap = problem.count * cells <= min(GROUP_CELLS * rows, MOST_COPIED)
    return rows > 1 and (problem.count < 8 * rows or is_cheap)


def row_cells(problem: Problem) -> int:
    """Of the tables that differ by row."""
    return sum(table[0].size for table in problem.tables if len(table) > 1)


def patterns(problem: Problem, query: Query) -> list[Array]:
    """The cases of each pattern, or nothing if it cannot pay to part them.

    Plain states expand to fewer terms than weights do, but each group of like findings costs time too.
    """
    if not problem.structure.has_lineages or problem.count == 1:
        return []
    affordable = inf if query.keep else expansion_cost(problem) * problem.count / GROUP_COST
    groups = by_pattern(problem) if affordable >= 1 else []
    if len(groups) > affordable or (len(groups) > MOST_PATTERNS and not has_draws(problem, query)):
        return []
    return groups


def parted(cases: Cases, problem: Problem, groups: list[Array]) -> Iterator[tuple[Cases, Problem]]:
    """Groups of a problem that holds those `cases` of a batch, each with its positions in the batch."""
    if not groups:
        yield cases, problem
    for some in groups:
        yield (some if isinstance(cases, slice) else cases[some]), problem.take(some)
