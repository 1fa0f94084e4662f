"""The joint posterior of two variables by expanding lineages alone, urns included.

Each variable gets a finding whose weights are left open. The expanded probability is linear in both, and its
coefficients are the joint table. Where the two lineages stay apart, a term is an outer product of two
vectors; where they meet in one ancestor, it is a sum over that ancestor's states. No term is negative.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from math import factorial, log
from typing import NamedTuple

import numpy as np

from oobn.errors import TooLarge
from oobn.inference.arithmetic import PLAIN, SAFE
from oobn.inference.batches import gathered, in_chunks
from oobn.inference.costs import CALL_COST, CHUNK_CELLS, Offer
from oobn.inference.limits import Limits
from oobn.inference.problem import Answer, Pattern, Problem, Query, Structure
from oobn.inference.solving import keep_freed_memory
from oobn.inference.symbolic.circuit import Circuit
from oobn.inference.symbolic.expressions import Expressions, Polynomial
from oobn.inference.symbolic.lineages import Expander
from oobn.nodes import Array

MOST_TERMS = 5000
MOST_PRODUCTS = 400_000
FEW_PRODUCTS = 40_000
"""For where a bounded sum may answer instead, which then takes less time than more products would."""
MOST_CELLS = 4_000_000
NONE = -1


class Term(NamedTuple):
    """One part of the joint table. While it is built up, the variables not yet reached have NONE."""

    first: int = NONE
    second: int = NONE
    """The vectors on the two variables."""
    meeting: int = NONE
    """If their lineages meet in one ancestor, the weights of that ancestor's states."""

    def times(self, other: Term) -> Term:
        """Each field is NONE in at least one of the two, and NONE is below every vector."""
        return Term(*map(max, self, other))


Form = dict[Term, Polynomial]
"""The coefficient of each term."""


def joint_lineages(problem: Problem, query: Query, limits: Limits, to_beat: float) -> Offer | None:
    """None if the query is of another kind, or if the expansion cannot finish."""
    if query.separately or len(query.keep) != 2 or not problem.structure.has_lineages:
        return None
    if problem.structure.has_nested_urns or any(variable in query.keep for variable, _ in problem.pattern):
        return None
    products = FEW_PRODUCTS if limits.error and problem.structure.has_urns else MOST_PRODUCTS
    joint = _joint(problem.structure, problem.pattern, query.keep, len(problem.tables), products)
    if joint is None or joint.cells > MOST_CELLS:
        return None
    circuit_cost, circuit_cells = joint.circuit.demands(problem.widths)
    table_cells = joint.cells + 8 * max(problem.widths) ** 2
    cost, cells = circuit_cost + table_cells, circuit_cells + table_cells
    chunks = in_chunks(problem.count, max(1, CHUNK_CELLS // cells))

    def run() -> Answer:
        keep_freed_memory()
        found = gathered(problem, query, chunks, (joint.run(problem.take(cases)) for cases in chunks))
        if max(problem.floor, found.log_evidence.min()) < log(SAFE):
            raise TooLarge("The findings are too improbable for a joint table without logarithms.")
        return found

    overhead = CALL_COST * (20 + 3 * len(joint.circuit.groups))
    return Offer(cost, cost * problem.count + overhead * len(chunks), cells, run)


@dataclass(frozen=True, eq=False)
class _Joint:
    """A circuit for the coefficients and vectors of a joint table, and how they make that table."""

    keep: tuple[int, ...]
    circuit: Circuit
    outputs: list[object]
    """The name of each of the circuit's outputs."""
    extras: list[tuple[int, int]]
    """Further tables: a table transposed (NONE), or an urn's mean over its total after so many draws."""
    places: Array
    """For each outer product, the positions of its two vectors."""
    meetings: dict[int, list[int]]
    chains: dict[int, tuple[int, int, list[int]]]
    """Each open vector, sources first: its source or NONE, a table or NONE, and the vectors that scale it."""
    cells: int

    def run(self, problem: Problem) -> Answer:
        tables = list(problem.tables)
        for table, draws in self.extras:
            total = tables[table].sum(-1, keepdims=True)
            tables.append(tables[table].mT if draws == NONE else tables[table] / total / (total + draws))
        values = dict(
            zip(self.outputs, self.circuit.run(replace(problem, tables=tables), PLAIN), strict=True)
        )
        if "apart" in values:
            left, right = values["left"], values["right"]
            weights = np.zeros((problem.count, len(left), len(right)))
            weights[:, self.places[0], self.places[1]] = values["apart"].T
            joint = left.transpose(1, 2, 0) @ (weights @ right.swapaxes(0, 1))
        else:
            joint = np.zeros((problem.count, *map(problem.width, self.keep)))
        matrices: dict[int, Array] = {}
        for vector, (source, table, scales) in self.chains.items():
            matrix = np.eye(problem.widths[table])[None] if source == NONE else matrices[source]
            if NONE not in (source, table):
                matrix = tables[table] @ matrix
            for scale in scales:
                matrix = values[scale][0][:, :, None] * matrix
            matrices[vector] = matrix
        for u, partners in self.meetings.items():
            joint += matrices[u].mT @ sum(
                np.einsum("tc,tcx->cx", values["met", u, v], values["at", u, v])[:, :, None] * matrices[v]
                for v in partners
            )
        total = joint.sum((1, 2))
        return Answer(PLAIN.log(total), [PLAIN.share(joint, total[:, None, None])])


@lru_cache(maxsize=512)
def _joint(
    structure: Structure, pattern: Pattern, keep: tuple[int, ...], tables: int, products: int
) -> _Joint | None:
    expander = Expander(structure, tuple(sorted([*pattern, *((v, False) for v in keep)])), (), MOST_TERMS)
    if not expander.run():
        return None
    made = expander.made
    total = made.sum(made.product([bundle.terms.get((), {}) for bundle in expander.bundles]))
    opener = _Opener(made, [made.finding(v, structure.steps[v].space, False) for v in keep], tables, products)
    if opener.fewest_products() > products:
        return None
    try:
        terms = {term: made.sum(polynomial) for term, polynomial in opener.form(total).items()}
    except _TooManyProducts:
        return None
    outputs: dict[object, list[int]] = {}
    sides: tuple[dict[int, int], dict[int, int]] = ({}, {})
    places: list[list[int]] = []
    meetings: dict[int, list[int]] = {}
    for (u, v, at), coefficient in terms.items():
        if at == NONE:
            places.append([side.setdefault(w, len(side)) for side, w in zip(sides, (u, v), strict=True)])
            outputs.setdefault("apart", []).append(coefficient)
            continue
        if ("met", u, v) not in outputs:
            meetings.setdefault(u, []).append(v)
        outputs.setdefault(("met", u, v), []).append(coefficient)
        outputs.setdefault(("at", u, v), []).append(at)
    if places:
        outputs |= {"left": list(sides[0]), "right": list(sides[1])}
    chains: dict[int, tuple[int, int, list[int]]] = {}
    for vector in {*meetings, *(v for partners in meetings.values() for v in partners)}:
        opener.chain(vector, chains)
    outputs |= {scale: [scale] for _, _, scales in chains.values() for scale in scales}
    circuit = Circuit(made.items, list(outputs.values()))
    cells = len(sides[0]) * len(sides[1])
    return _Joint(
        keep, circuit, list(outputs), list(opener.extras), np.array(places).T, meetings, chains, cells
    )


class _TooManyProducts(Exception):
    """Ends a rewriting that would take longer than the other methods."""


class _Opener:
    """Rewrites numbers that depend on the open findings as sums of terms with closed coefficients."""

    def __init__(self, made: Expressions, findings: list[int], tables: int, products: int) -> None:
        self.made, self.findings, self.tables = made, findings, tables
        self.extras: dict[tuple[int, int], int] = {}
        self.forms: dict[int, Form] = {}
        self.products_left = products
        self._sides: list[int] = []

    def sides(self, item: int) -> int:
        """Bit i is set if the expression depends on open finding i."""
        for i in range(len(self._sides), item + 1):
            bits = 1 << self.findings.index(i) if i in self.findings else 0
            for operand in self.made.items[i].operands:
                bits |= self._sides[operand]
            self._sides.append(bits)
        return self._sides[item]

    def fewest_products(self) -> int:
        """An open draw shares its value with any set of soft draws, and has it from any hard one or none."""
        count = 0
        for number, item in enumerate(self.made.items):
            if item.operation == "urn" and self.sides(number):
                hard = sum(vector in self.made.hard for vector in item.operands)
                count += 2 ** (len(item.operands) - hard) * (1 + hard)
        return count

    def form(self, scalar: int) -> Form:
        if scalar not in self.forms:
            item = self.made.items[scalar]
            if item.operation == "sum":
                form = self._sum(dict(item.monomials))
            elif item.operation == "urn":
                form = self._sum(self._urn(item.detail, item.operands))
            else:
                form = self._dot(item.operands)
            self.forms[scalar] = {term: self.made.settled(polynomial) for term, polynomial in form.items()}
        return self.forms[scalar]

    def _sum(self, polynomial: Polynomial) -> Form:
        whole: Form = {}
        for monomial, constant in polynomial.items():
            terms = [(Term(), tuple(s for s in monomial if not self.sides(s)), constant)]
            for scalar in filter(self.sides, monomial):
                terms = [
                    (term.times(other), scalars + more, x * y)
                    for other, coefficient in self.form(scalar).items()
                    for more, y in coefficient.items()
                    for term, scalars, x in terms
                ]
            self.products_left -= len(terms)
            if self.products_left < 0:
                raise _TooManyProducts
            for term, scalars, x in terms:
                sums, key = whole.setdefault(term, {}), tuple(sorted(scalars))
                sums[key] = sums.get(key, 0.0) + x
        return whole

    def _urn(self, table: int, vectors: tuple[int, ...]) -> Polynomial:
        """One open draw shares its value with some of the other soft ones; the rest are a smaller urn."""
        made = self.made
        first = next(filter(self.sides, vectors))
        space = made.items[first].space
        hard = [v for v in vectors if v in made.hard]
        soft = [v for v in vectors if v not in made.hard and v != first]
        sums: Polynomial = {}
        shares: tuple[int, ...] = ()
        for size in range(len(soft) + 1):
            inverse = made.prior(self._extra(table, len(vectors) - size - 1), space)
            shares += (made.dot(inverse, made.ones(space)),)
            share = made.sum({shares: factorial(size)})
            for block in combinations(range(len(soft)), size):
                vector = first
                for i in block:
                    vector = made.soft_times(vector, soft[i])
                rest = (*hard, *(v for i, v in enumerate(soft) if i not in block))
                sources = [made.dot(source, vector) for source in (made.prior(table, space), *hard)]
                drawn = made.sum({(s,): sources.count(s) for s in sources})
                key = (share, drawn, *([made.urn(table, rest)] if rest else []))
                sums[key] = sums.get(key, 0.0) + 1
        return sums

    def _dot(self, vectors: tuple[int, ...]) -> Form:
        """The sum over states of a product of vectors, moved down the lineage to the open findings."""
        made = self.made
        opened, closed = self._factors(vectors)
        weights, *others = closed or [made.ones(made.items[opened[0]].space)]
        scalars: tuple[int, ...] = ()
        for other in others:
            if (product := made.times(weights, other)) is None:
                return {}
            weights, scalars = product[0], scalars + product[1]
        if len(opened) == 2:
            u, v = sorted(opened, key=self.sides)
            return {Term(u, v, weights): {scalars: 1.0}}
        if opened[0] in self.findings:
            term = Term(first=weights) if opened[0] == self.findings[0] else Term(second=weights)
            return {term: {scalars: 1.0}}
        passed = made.items[opened[0]]
        [below] = passed.operands
        lower = made.passed(self._extra(passed.detail, NONE), made.items[below].space, weights)
        return self._sum({(made.dot(lower, below), *scalars): 1.0})

    def _factors(self, vectors: tuple[int, ...]) -> tuple[list[int], list[int]]:
        """The open and the closed vectors in a product."""
        opened, closed, waiting = [], [], list(vectors)
        while waiting:
            vector = waiting.pop()
            if not self.sides(vector):
                closed.append(vector)
            elif self.made.items[vector].operation == "times":
                waiting += self.made.items[vector].operands
            else:
                opened.append(vector)
        return opened, closed

    def chain(self, vector: int, chains: dict[int, tuple[int, int, list[int]]]) -> None:
        """Enter how an open vector comes from its finding, which has its space in place of a table."""
        item = self.made.items[vector]
        if vector in self.findings:
            chains[vector] = (NONE, item.space, [])
        elif vector not in chains:
            scales: list[int] = []
            if item.operation == "passed":
                [source], table = item.operands, item.detail
            else:
                ([source], scales), table = self._factors((vector,)), NONE
            self.chain(source, chains)
            chains[vector] = (source, table, scales)

    def _extra(self, table: int, draws: int) -> int:
        return self.extras.setdefault((table, draws), self.tables + len(self.extras))
