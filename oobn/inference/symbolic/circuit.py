"""Evaluates symbolic expressions on a batch, with one numpy call for all those of one kind and depth."""

from __future__ import annotations

from collections import Counter
from itertools import groupby
from typing import NamedTuple

import numpy as np

from oobn.inference.arithmetic import Plain
from oobn.inference.dirichlet.urn import nested_cost, nested_mean, urn_cost, urn_mean
from oobn.inference.problem import Problem
from oobn.inference.symbolic.expressions import SCALAR, Expression, Operation
from oobn.nodes import Array

MOST_SUMS = 64
"""Sums are rows of one dense matrix of coefficients, so only so many go together."""


class Group(NamedTuple):
    """Like expressions. They fill `slots` of the pool of `space`, from operands in the pool of `source`."""

    operation: Operation
    space: int
    slots: slice
    source: int
    table: int
    details: list[int]
    operands: Array
    """One row for each operand, one column for each expression, or for each monomial of a sum."""
    coefficients: Array
    known: int
    """How many of an urn's vectors are hard."""
    urns: tuple[int, ...]
    """The urn of each vector, if some are nested."""


class _Key(NamedTuple):
    """Expressions with one key form a group, and groups run in the order of their keys."""

    is_number: bool
    """Numbers wait for all vectors."""
    depth: int
    rank: int
    """Of the operation. Hard vectors come first in their pool, beside their codes."""
    space: int
    source: int
    table: int = 0
    arity: int = 0
    known: int = 0
    urns: tuple[int, ...] = ()


def _key(item: Expression, items: list[Expression], keys: dict[int, _Key], rank: int) -> _Key:
    operation, space, table, operands, _, urns = item
    is_number = space == SCALAR
    after = [keys[j].depth + 1 for j in operands if keys[j].is_number == is_number]
    depth = max(after, default=1 if operation == "sum" else 0)
    source = items[operands[0]].space if operands and operation != "sum" else space
    if operation not in ("passed", "urn"):
        return _Key(is_number, depth, rank, space, source)
    known = sum(items[j].operation in ("hard", "state") for j in operands) if operation == "urn" else 0
    return _Key(is_number, depth, rank, space, source, table, len(operands), known, urns)


class Circuit:
    """The expressions that some `outputs` need, as groups. A pool holds all the values of one space."""

    def __init__(self, items: list[Expression], outputs: list[list[int]]) -> None:
        needed = {item for output in outputs for item in output}
        for i in reversed(range(len(items))):
            if i in needed:
                needed.update(items[i].operands)
        keys: dict[int, _Key] = {}
        ranks: dict[str, int] = {"hard": 0, "state": 1}
        for i in sorted(needed):
            item = items[i]
            keys[i] = _key(item, items, keys, ranks.setdefault(item.operation, len(ranks)))
        self.counts = Counter({SCALAR: 1})  # slot 0 holds the 1 that pads short monomials
        self._slots: dict[int, int] = {}
        self.groups: list[Group] = []
        for key, alike in groupby(sorted(keys, key=keys.__getitem__), keys.__getitem__):
            members = list(alike)
            most = MOST_SUMS if items[members[0]].operation == "sum" else len(members)
            for start in range(0, len(members), most):
                self.groups.append(self._group(items, members[start : start + most], key))
        self.outputs = [
            (items[output[0]].space, np.array([self._slots[i] for i in output])) for output in outputs
        ]

    def _group(self, items: list[Expression], members: list[int], key: _Key) -> Group:
        space = key.space
        first, slots = self.counts[space], self._slots
        slots.update({member: first + i for i, member in enumerate(members)})
        self.counts[space] += len(members)
        chosen = [items[member] for member in members]
        columns = [item.operands for item in chosen]
        coefficients = np.empty(0)
        if chosen[0].operation == "sum":
            columns = list({monomial: None for item in chosen for monomial, _ in item.monomials}) or [()]
            column = {monomial: j for j, monomial in enumerate(columns)}
            coefficients = np.zeros((len(chosen), len(columns)))
            for i, item in enumerate(chosen):
                for monomial, c in item.monomials:
                    coefficients[i, column[monomial]] += c
        longest = max(1, *map(len, columns))
        operands = np.array(
            [[slots[i] for i in column] + [0] * (longest - len(column)) for column in columns]
        ).T
        span, details = slice(first, first + len(members)), [item.detail for item in chosen]
        return Group(
            chosen[0].operation,
            space,
            span,
            key.source,
            key.table,
            details,
            operands.copy(),
            coefficients,
            key.known,
            key.urns,
        )

    def demands(self, widths: tuple[int, ...]) -> tuple[float, int]:
        """The time (in rough nanoseconds) and the most cells held at once, for one case."""
        pools = sum(count * (1 if space == SCALAR else widths[space]) for space, count in self.counts.items())
        cost, most = float(pools), 0
        for group in self.groups:
            arity, count = group.operands.shape
            width = 1 if group.source == SCALAR or group.operation == "pick" else widths[group.source]
            each = arity * width
            if group.urns:
                each = nested_cost(arity, width)
            elif group.operation == "urn":
                each = urn_cost(group.known, arity - group.known, width)
            cost, most = cost + count * each, max(most, count * each)
        return cost, pools + most

    def run(self, problem: Problem, arithmetic: Plain) -> list[Array]:
        """For each list of outputs, an array with axes for its expressions, the cases and any states."""
        pools = self.pools(problem, arithmetic)
        return [pools[space][slots] for space, slots in self.outputs]

    def pools(self, problem: Problem, arithmetic: Plain) -> dict[int, Array]:
        """The values of all expressions, by space."""
        count, widths, lift = problem.count, problem.widths, arithmetic.lift
        dtype = np.result_type(float, *{table.dtype for table in problem.tables})
        pools = {
            space: np.empty((n, count) if space == SCALAR else (n, count, widths[space]), dtype)
            for space, n in self.counts.items()
        }
        pools[SCALAR][0] = arithmetic.one
        # For each hard vector and case, where its 1 is among that vector's cells.
        spots: dict[int, Array] = {}
        for group in self.groups:
            operation, space, slots, source, table, details, operands, coefficients, known, urns = group
            out, pool = pools[space][slots], pools[source]
            if operation in ("hard", "state"):
                if operation == "hard":
                    codes = problem.codes.take([problem.position[v] for v in details], 0)
                else:
                    codes = np.array(details)[:, None]
                spot = codes + np.arange(count) * widths[space]
                spots[space] = np.vstack([spots[space], spot]) if space in spots else spot
                out.fill(arithmetic.zero)
                out.put(spot + np.arange(len(out))[:, None] * out[0].size, arithmetic.one)
            elif operation == "pick":
                pool.take(
                    spots[source][operands[0]] + operands[1][:, None] * pool[0].size, out=out, mode="wrap"
                )
            elif operation == "sum":
                out[:] = arithmetic.matmul(lift(coefficients), arithmetic.times.reduce(pool[operands]))
            elif operation == "times":
                arithmetic.times(pool[operands[0]], pool[operands[1]], out=out)
            elif operation == "dot":
                out[:] = arithmetic.dot(pool[operands[0]], pool[operands[1]])
            elif operation == "passed":
                matrix, vectors = lift(problem.tables[table]).mT, pool[operands[0]]
                if len(matrix) == 1:
                    out[:] = arithmetic.matmul(vectors, matrix)
                else:
                    out[:] = arithmetic.matmul(vectors.swapaxes(0, 1), matrix).swapaxes(0, 1)
            elif urns:
                out[:] = nested_mean(problem.tables, table, urns, pool[operands], arithmetic)
            elif operation == "urn":
                out[:] = urn_mean(problem.tables[table], pool[operands], known, arithmetic)
            elif operation == "ones":
                out.fill(arithmetic.one)
            else:
                for vector, detail in zip(out, details, strict=True):
                    vector[:] = lift(
                        problem.likelihood(detail) if operation == "soft" else problem.tables[detail]
                    )
        return pools
