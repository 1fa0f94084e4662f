"""One probability of findings through the engine's own stages, with symbols for numbers.

Like states are pooled, the findings are expanded over their lineages, and whatever that leaves is contracted.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import count

import numpy as np

from oobn.analysis.formulas.algebra import Exact, Quotient, TooLong
from oobn.analysis.formulas.recognition import ACTUAL, BASE, Number, Recogniser
from oobn.analysis.formulas.vectors import Evaluation, Symbols, Vector
from oobn.compiling.variables import Variable
from oobn.inference.arithmetic import Plain
from oobn.inference.contraction.factors import Layout
from oobn.inference.contraction.zero_propagation import shrunk
from oobn.inference.dirichlet.rewriting import with_plain_pairs
from oobn.inference.pooling import pool_of, with_pool
from oobn.inference.problem import NOTHING, Problem, Step, needed_steps, with_ancestors
from oobn.inference.symbolic.expressions import SCALAR
from oobn.inference.symbolic.lineages import USUAL_TERMS, expand, expand_partly
from oobn.nodes import Array
from oobn.queries.entered import Entered

MOST_CONTRACTION = 2e6

Naming = Callable[[Variable], str | None]
"""The name of a variable's table in the field's words, if it has one."""


class TableNames:
    """Equal tables have one name, in all the probabilities of a formula."""

    def __init__(self, symbols: Symbols, naming: Naming) -> None:
        self.symbols, self.naming = symbols, naming
        self.by_content: dict[bytes, str] = {}

    def of(self, values: Array, variable: Variable | None, is_finding: bool) -> str:
        if (key := values.tobytes()) not in self.by_content:
            path, taken = variable.path if variable else "a hidden node", self.by_content.values()
            if is_finding:
                letter, meaning = "w", f"the weights of the finding on {path}, as shares of the largest"
            elif values.ndim > 1:
                letter, meaning = "t", f"the table of {path}, from its parents' states to its own"
            else:
                letter, meaning = "q", f"the probabilities of {path}"
            name = self.naming(variable) if variable and not is_finding else None
            if name is None or name in taken:
                name = next(f"{letter}{n}" for n in count(1) if f"{letter}{n}" not in taken)
            self.by_content[key], self.symbols.meanings[name] = name, meaning
        return self.by_content[key]


class _Objects(Plain):
    """Arrays of exact numbers. The only floats among the factors are zeros and ones."""

    zero, one = 0, 1

    def lift(self, values: Array) -> Array:
        return values if values.dtype == object else values.astype(int).astype(object)


class SymbolicProblem:
    """One probability of findings. Its structure is that at a random probe, where no two tables are equal
    by accident; so a table is found at the other probes by a variable that has it."""

    def __init__(
        self,
        entered: Callable[[int], Entered],
        recognise: Recogniser,
        symbols: Symbols,
        names: TableNames,
    ) -> None:
        self._entered, self._recognise, self.symbols, self._names = entered, recognise, symbols, names
        first = entered(BASE)
        base = with_plain_pairs(first.problem)
        needed = sorted(with_ancestors(base.with_a_finding, base.structure.steps))
        self._steps = steps = {variable: base.structure.steps[variable] for variable in needed}
        self._pool = pool_of(base, steps) if steps else None
        self._at = cache(self._problem)
        self.base = self._at(BASE)
        self._owner = {step.table: variable for variable, step in reversed(steps.items())}
        self._variables = {variable.index: variable for variable in first.compiled.variables}
        self._row = first.only_row or 0
        self._table = cache(self._values)
        self._is_plain = cache(self._all_recognised)

    def _problem(self, probe: int) -> Problem:
        problem = with_plain_pairs(self._entered(probe).problem)
        steps = {variable: problem.structure.steps[variable] for variable in self._steps}
        if self._pool is None:
            return problem
        # Spaces that are equal by accident are one, so their numbers may differ between probes.
        pooled = next(v for v, step in self._steps.items() if step.space == self._pool.space)
        return with_pool(problem, steps, self._pool._replace(space=steps[pooled].space))

    def probability(self) -> Exact:
        base = self.base
        if any(step.kind == "draw" for step in needed_steps(base).values()):
            expansion = expand(base.structure, base.pattern, USUAL_TERMS)
        else:
            expansion = expand_partly(base.structure, base.pattern, ())
        if expansion is None:
            raise TooLong
        found = Evaluation(expansion.circuit, self)
        if not expansion.rest:
            [(_, [slot])] = expansion.circuit.outputs
            return found.scalars[int(slot)]

        pools = {SCALAR: _objects(found.scalars)[:, None]}
        for space, slots in expansion.circuit.outputs:
            if space != SCALAR:
                pool = pools.setdefault(
                    space, np.zeros((len(found.vectors[space]), 1, self.width(space)), object)
                )
                for slot in slots:
                    pool[slot, 0] = _objects(
                        [*map(found.vectors[space][slot].entry, range(self.width(space)))]
                    )
        tables = list(base.tables)
        for table in {step.table for step in expansion.rest.values() if step.kind in ("table", "uniform")}:
            tables[table] = self._entries(table)[None]
        layout, arithmetic = Layout(expansion.rest, expansion, base.widths), _Objects()
        factors = layout.factors(replace(base, tables=tables), arithmetic, pools)
        schedule, factors, _ = shrunk(layout, factors, NOTHING, arithmetic, 1000, MOST_CONTRACTION)
        if schedule.cost > MOST_CONTRACTION:
            raise TooLong
        total: Exact = schedule.run(factors, arithmetic)[schedule.total].item()
        return total

    def width(self, space: int) -> int:
        return self.base.widths[space]

    def labels(self, space: int) -> list[str]:
        steps = self.base.structure.steps
        having = (v for index, v in self._variables.items() if index >= 0 and steps[index].space == space)
        labels = next((list(map(str, v.states.labels(self._row))) for v in having), [])
        if self._pool and space == self._pool.space:
            return ["others", *(labels[state] for state in np.flatnonzero(self._pool.is_apart[0]))]
        return labels or list(map(str, range(self.width(space))))

    def code(self, variable: int) -> int:
        return int(self.base.codes[self.base.position[variable], 0])

    def name(self, table: int) -> str:
        """Of a table, or with a number below 0, of the finding on variable -1 - table."""
        variable = self._variables.get(-1 - table if table < 0 else self._owner[table])
        return self._names.of(self._table(table, BASE), variable, is_finding=table < 0)

    def weights(self, variable: int) -> Vector:
        return self._along(-1 - variable, (None,))

    def prior(self, table: int) -> Vector:
        return self._along(table, (None,))

    def row(self, table: int, parent: int) -> Vector:
        return self._along(table, (parent, None))

    def column(self, table: int, state: int) -> Vector:
        return self._along(table, (None, state))

    def concentration(self, table: int) -> Exact:
        def total(probe: int) -> float:
            problem = self._at(probe)
            return float(problem.tables[problem.structure.steps[self._owner[table]].table].sum())

        found = self._recognise(total)
        if found is None:
            return self.symbols.named(f"the concentration of {self.name(table)}()", total(ACTUAL), "A")
        return found

    def _along(self, table: int, place: tuple[int | None, ...]) -> Vector:
        """The entries along the axis where `place` has None."""

        def entry(state: int) -> Exact:
            return self._entry(table, *(state if at is None else at for at in place))

        values = self._table(table, ACTUAL)[tuple(slice(None) if at is None else at for at in place)]
        return Vector(values, entry, partial(self._words, table, place), self._is_plain(table))

    def _words(self, table: int, place: Sequence[int | None], letter: str = "") -> str:
        step = self.base.structure.steps[-1 - table if table < 0 else self._owner[table]]
        spaces = (step.space,) if table < 0 else self.base.structure.axes[table]
        states = [
            letter if at is None else self.labels(space)[at] for at, space in zip(place, spaces, strict=True)
        ]
        return f"{self.name(table)}({', '.join(states)})"

    def _values(self, table: int, probe: int) -> Array:
        problem = self._at(probe)
        if table < 0:
            weights: Array = problem.likelihood(-1 - table)[0]
            return weights
        step: Step = problem.structure.steps[self._owner[table]]
        values: Array = problem.dense(step)[0]
        return values / values.sum() if step.kind == "draw" else values

    def _number(self, table: int, place: tuple[int, ...]) -> Number:
        return lambda probe: float(self._table(table, probe)[place])

    def _entry(self, table: int, *place: int) -> Exact:
        number = self._number(table, place)
        found = self._recognise(number)
        # Beside entries that are symbols, a bare decimal would only puzzle.
        if found is None or (isinstance(found, Fraction) and not self._is_plain(table)):
            words = self._words(table, place)
            return self.symbols.named(f"the entry {words}", number(ACTUAL), words)
        return found

    def _entries(self, table: int) -> Array:
        """Most are 0 or 1 at every probe, and need no recognising."""
        first, *others = (self._table(table, probe) for probe in (ACTUAL, BASE, BASE + 1))
        is_whole = (first == first.round()) & (first == others[0]) & (first == others[1])
        entries = first.astype(int).astype(object)
        for place in np.argwhere(~is_whole).tolist():
            entries[tuple(place)] = _without_fraction(self._entry(table, *place))
        return entries

    def _all_recognised(self, table: int) -> bool:
        places = np.ndindex(self._table(table, BASE).shape)
        return all(self._recognise(self._number(table, place)) is not None for place in places)


def _without_fraction(value: Exact) -> Exact:
    """Sums and products of quotients are remembered, and those of fractions are not."""
    if not isinstance(value, Fraction):
        return value
    return value.numerator if value.denominator == 1 else Quotient.of(value)


def _objects(values: Sequence[Exact]) -> Array:
    return np.fromiter(map(_without_fraction, values), object, len(values))
