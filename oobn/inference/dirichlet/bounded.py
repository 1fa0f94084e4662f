"""The method "bounded sum": what it costs, and its answer to a query, case by case."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from math import comb, log, log2, prod

import numpy as np

from oobn.errors import TooLarge
from oobn.inference.arithmetic import PLAIN
from oobn.inference.batches import gathered, in_chunks
from oobn.inference.costs import Offer
from oobn.inference.dirichlet.barren import followed, without_barren
from oobn.inference.dirichlet.cubature import at_means
from oobn.inference.dirichlet.degrees import most_draws, passes_simply
from oobn.inference.dirichlet.lifting import POINT, Lifted
from oobn.inference.dirichlet.ordering import Effort, searched_path
from oobn.inference.dirichlet.polynomial import Demands, Polynomial, Program
from oobn.inference.dirichlet.rewriting import with_fixed_choices, with_known_draws
from oobn.inference.dirichlet.surpluses import BoundedSum, Urn
from oobn.inference.limits import Limits
from oobn.inference.pooling import pooled
from oobn.inference.problem import NOTHING, Answer, Pattern, Problem, Query, Structure, needed_steps, relevant
from oobn.inference.solving import solve
from oobn.nodes import Array

CASE_COST = 2_500_000
"""The time for a case, apart from its products."""
POINT_COST, VALUE_COST = 1_500, 12
"""The time to make a point and keep its sums; and for each value at it."""
SHORT_WAIT = 150e6
"""An exact answer that takes less than this is not worth a rival."""
MOST_SEARCH, SEARCH_SHARE = 0.4e9, 0.05
"""The search for one order may take this long, but only this share of the time of a rival."""
SMALLEST_ERROR = 1e-11
"""Below this, rounding is no longer negligible."""

Widths = tuple[int, ...]
Maker = Callable[[Problem, Mapping[int, Array]], Polynomial]
"""Takes a case, and the directions for a backward pass."""


def bounded_sum(problem: Problem, query: Query, limits: Limits, to_beat: float) -> Offer | None:
    """A sum over Gauss rules that grows until a proven bound on the rest is within the accepted error."""
    if limits.error < SMALLEST_ERROR or problem.structure.has_nested_urns:
        return None
    if to_beat < SHORT_WAIT + CASE_COST * problem.count:
        return None
    simpler = _simplified(problem, query)
    batch = _Batch(simpler, query, limits, to_beat)
    if not batch.draws:
        return None
    cost = cells = total = 0.0
    for widths in sorted(batch.widths, key=prod, reverse=True):
        if limits.allows(cost, cells) and 2 * total < to_beat:  # or else the other cases need no plan
            time, space = batch.demands(widths)
            cost, cells, total = max(cost, time), max(cells, space), total + time * batch.widths[widths]
    cases = in_chunks(problem.count, 1)

    def run() -> Answer:
        return gathered(problem, query, cases, batch.answers(simpler))

    # An exact answer is worth twice the time.
    return Offer(cost, total, cells, run, is_exact=False) if 2 * total < to_beat else None


def _simplified(problem: Problem, query: Query) -> Problem:
    """For the probability of the findings alone, the planner has done this already."""
    if not query.keep:
        return problem
    simpler = with_known_draws(problem)
    if all(problem.width(variable) <= 2 for variable in query.keep):
        return pooled(simpler, needed_steps(simpler, query.keep)) or simpler
    return simpler if query.separately else with_fixed_choices(simpler, query.keep)


class _Batch:
    def __init__(self, problem: Problem, query: Query, limits: Limits, to_beat: float) -> None:
        self.structure, self.pattern = problem.structure, problem.pattern
        self.query, self.limits = query, limits
        self.most_search = 4 ** round(log(min(MOST_SEARCH, SEARCH_SHARE * to_beat), 4))
        self.keep, self.barren = without_barren(problem, query.keep) if query.separately else (query.keep, {})
        steps = needed_steps(problem, self.keep)
        draws = [step for step in steps.values() if step.kind == "draw"]
        self.draws, self.spaces = Counter(step.table for step in draws), {s.table: s.space for s in draws}

        selectors = {steps[step.parents[0]].space for step in steps.values() if step.kind == "choice"}
        asked = problem.with_a_finding if query.separately else (*problem.with_a_finding, *self.keep)
        self.degrees = {
            # A separate posterior asks about one more draw at a time.
            table: most_draws(steps, table, asked) + (1 if query.separately else 0)
            for table, space in self.spaces.items()
            if space not in selectors and passes_simply(steps, table)
        }
        """The urns that get an unused state, and how many of their draws can matter at once."""
        self.padded = {self.spaces[table] for table in self.degrees}
        self.tolerance = limits.error
        if query.separately:
            self.tolerance = limits.error / (2 + len(self.degrees)) / (1 + limits.error)
        elif query.keep:
            self.tolerance = limits.error / (2 + limits.error)

        _, *sizes = np.broadcast_arrays(np.zeros(problem.count), *problem.sizes)
        self.widths = Counter(zip(*(size.tolist() for size in sizes), strict=True))
        """How many cases have each list of numbers of states."""
        self.least_total = min((problem.tables[table].sum(-1).min() for table in self.draws), default=1)
        self.alike = Counter(map(self._rounded, self.widths.elements()))

    def demands(self, widths: Widths) -> tuple[float, float]:
        """The time and the cells for a case."""
        points, cost, cells = self._points(widths), float(CASE_COST), 0.0
        # Separate posteriors are needed only at the points of the sum, not at those of its bound.
        for program, share in zip(self._programs(widths), (1, 0.25), strict=False):
            sized = self._demands(program, widths)
            values = prod(widths[self.structure.steps[variable].space] for variable in program.joint)
            cost += sized.once + points * share * (sized.each + POINT_COST + VALUE_COST * values)
            cells += sized.cells + points * values
        return cost, cells

    def _demands(self, program: Program, widths: Widths) -> Demands:
        return _demands(program, tuple(width + (space in self.padded) for space, width in enumerate(widths)))

    def answers(self, problem: Problem) -> Iterator[Answer]:
        """Cases with the same tables share the products of those."""
        has_one_row = all(len(values) == 1 for values in (*problem.tables, *problem.sizes))
        for cases in in_chunks(problem.count, problem.count if has_one_row else 1):
            padded = alike = problem.take(cases)
            for space in self.padded:
                padded = _with_unused_state(padded, space)
            first = padded.take(slice(1))
            makers = [
                partial(Polynomial, program, program.shared_factors(first))
                for program in self._programs(alike.widths)
            ]
            for case in in_chunks(alike.count, 1):
                yield self._answer(alike.take(case), padded.take(case), *makers)

    def _answer(
        self, case: Problem, padded: Problem, make: Maker, make_separate: Maker | None = None
    ) -> Answer:
        bounded = make(padded, {})
        shape = [case.width(variable) for variable in bounded.program.joint]
        spent, each, _ = self._demands(bounded.program, case.widths)

        def values(q: dict[int, Array]) -> Array:
            nonlocal spent
            count = len(next(iter(q.values())))
            spent += count * (each + POINT_COST + VALUE_COST * prod(shape))
            self.limits.check(spent)
            found = bounded.at(q)[:, *map(slice, shape)].reshape(count, -1)
            if not self.query.separately:
                return found
            # Together, these polynomials cover that of any state of any node. See docs/bound.md.
            return np.hstack([found, *(found * (1 - q[table][:, -1:]) for table in self.degrees)])

        urns = {
            table: Urn(padded.tables[table][0], count, self.degrees[table], True)
            if table in self.degrees
            else Urn(padded.tables[table][0], count, count, False)
            for table, count in self.draws.items()
        }
        found = BoundedSum(urns, values, self.tolerance).run()
        total = found.values[:1] if self.query.separately else found.values.sum(keepdims=True)
        if not total and solve(at_means(case, self.draws), NOTHING, self.limits).log_evidence > -np.inf:
            raise TooLarge("The findings are too improbable for a bounded sum.")  # the 0 is an underflow
        if not self.query.keep:
            return Answer(PLAIN.log(total), [], found.error)
        if not self.query.separately:
            axes = [bounded.program.joint.index(variable) for variable in self.query.keep]
            joint = PLAIN.share(found.values, total).reshape(shape).transpose(axes)[None]
            return Answer(PLAIN.log(total), [joint], 2 * found.error / (1 - found.error))
        marginals = {}
        if make_separate:
            directions, q = found.in_directions()
            separate = make_separate(padded, directions)
            self.limits.check(spent + len(found.weights) * self._demands(separate.program, case.widths).each)
            marginals = separate.marginals(q, found.weights)
        posteriors = {v: PLAIN.share(sums[: case.width(v)].clip(0), total) for v, sums in marginals.items()}
        posteriors = followed(case, self.barren, posteriors)
        wanted = [posteriors[variable][None] * (total > 0) for variable in self.query.keep]
        return Answer(PLAIN.log(total), wanted, found.error * (1 + PLAIN.share(found.values, total).sum()))

    def _points(self, widths: Widths) -> int:
        """A guess at the number of points, fitted to pedigrees. The bound does not rest on it."""
        degree = sum(self.degrees.get(table, count) for table, count in self.draws.items())
        width = sum(widths[space] for space in self.spaces.values())
        growth = 1.62 * (4e-8 / self.tolerance) ** 0.017 * (100 / self.least_total) ** 0.04
        guess = width * (4 + 0.6 * max(growth, 1.1) ** min(degree, 100)) * len(self.draws) ** 2
        joint = () if self.query.separately else self.keep
        if len(self.degrees) < len(self.draws):
            guess *= 8
        elif any(self.structure.steps[variable].space in self.padded for variable in joint):
            guess += 3 * width**2
        elif joint:
            guess *= 2.5
        return int(min(guess, degree * comb(2 * width + degree // 2, degree // 2)))

    def _rounded(self, widths: Widths) -> Widths:
        """Cases whose urns have about as many states share an order of contraction."""
        return tuple(
            round(10 * 2.0 ** round(log2(width / 10)))
            if space in self.spaces.values() and width > 3
            else width
            for space, width in enumerate(widths)
        )

    def _programs(self, widths: Widths) -> list[Program]:
        """For the values that are held to the bound; and then for separate posteriors, if they are wanted."""
        queries = [self.query]
        if self.query.separately:
            queries = [Query((), True), Query(self.keep, True)] if self.keep else [Query((), True)]
        widths = self._rounded(widths)
        # Powers of 4 let like batches share their programs.
        points, cases = (4 ** round(log(count, 4)) for count in (self._points(widths), self.alike[widths]))
        effort = Effort(cases, self.most_search, self.limits.budget)
        return [_program(self.structure, self.pattern, self.keep, q, widths, points, effort) for q in queries]


@lru_cache(maxsize=256)
def _program(
    structure: Structure,
    pattern: Pattern,
    keep: tuple[int, ...],
    query: Query,
    widths: Widths,
    points: int,
    effort: Effort,
) -> Program:
    network = Lifted(relevant(structure, tuple(variable for variable, _ in pattern), keep), pattern, query)
    sizes = (*network.sizes(widths).items(), (POINT, points))
    keep, apart = (POINT, *network.joint), tuple(network.products)
    return Program(network, searched_path(tuple(network.scopes), sizes, keep, apart, effort))


_demands = lru_cache(maxsize=1024)(Program.demands)


def _with_unused_state(case: Problem, space: int) -> Problem:
    """A last state in `space`, which only comes from itself, and which no finding allows."""
    tables, steps = list(case.tables), case.structure.steps
    for table, spaces in case.structure.axes.items():
        if space in spaces:
            tables[table] = _padded(tables[table], [int(of == space) for of in spaces])
        if spaces == (space, space) and tables[table].dtype.kind == "f":
            tables[table][:, -1, -1] = 1
    return replace(
        case,
        tables=tables,
        sizes=[size + (of == space) for of, size in enumerate(case.sizes)],
        widths=tuple(width + (of == space) for of, width in enumerate(case.widths)),
        weights={v: _padded(w, [int(steps[v].space == space)]) for v, w in case.weights.items()},
    )


def _padded(values: Array, more: list[int]) -> Array:
    """With zeros at the end of the axes after the first."""
    padded = np.zeros(np.add(values.shape, [0, *more]), values.dtype)
    padded[tuple(map(slice, values.shape))] = values
    return padded
