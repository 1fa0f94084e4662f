"""Expansion and contraction of a batch with one pattern of findings: pool, shrink, schedule, then execute."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from math import ceil, inf, log, prod

import numpy as np

from oobn.inference.arithmetic import LOGARITHMIC, PLAIN, SAFE, Plain
from oobn.inference.batches import by_size, gathered, in_chunks, put, together
from oobn.inference.contraction.factors import Layout
from oobn.inference.contraction.schedule import Schedule, quick_schedule, schedule_for
from oobn.inference.contraction.zero_propagation import Prepared, shrunk
from oobn.inference.costs import CALL_COST, CHUNK_CELLS, ORDERING_COST, Offer
from oobn.inference.limits import Limits
from oobn.inference.pooling import pooled
from oobn.inference.problem import NOTHING, Answer, Problem, Query, Structure, needed_steps, relevant
from oobn.inference.symbolic.lineages import USUAL_TERMS, expand, expand_partly
from oobn.inference.symbolic.residual_factors import Expansion
from oobn.nodes import Array

MOST_AXES = 30
"""Only variables with one state can add up to more in one product, and shrinking removes those."""
FEW_AXES = 5
"""With more, numpy transposes far more slowly than it gathers the cells in a given order."""
FACTORS_SHARE = 1 / 16
"""Making the factors for a try is no loss if they take less than this share of the contraction's time."""
LIFTED_REST = 0.9
"""Lifting is priced only if it leaves less than this share of the variables."""
HEAP_CELLS = 16_000
"""Memory for more numbers than this comes straight from the system at first."""


@dataclass(frozen=True, eq=False)
class Recipe:
    """The circuit and the contraction for one query, with their costs before any zeros are propagated."""

    layout: Layout
    query: Query
    wider: Recipe | None = None
    """The recipe for the whole batch, whose order of contraction serves this part too."""

    @cached_property
    def schedule(self) -> Schedule | None:
        """None if the expansion leaves nothing to contract."""
        layout = self.layout
        if self.wider and self.wider.schedule:
            return self.wider.schedule.resized(dict(layout.sizes))
        return quick_schedule(layout.scopes, layout.sizes, self.query) if layout.steps else None

    @cached_property
    def circuit_demands(self) -> tuple[float, int]:
        """The time and the cells of the circuit."""
        expansion = self.layout.expansion
        return expansion.circuit.demands(self.layout.widths) if expansion else (0, 0)

    @cached_property
    def cost(self) -> float:
        return self.circuit_demands[0] + (self.schedule.cost if self.schedule else 0)

    @cached_property
    def peak(self) -> int:
        return self.circuit_demands[1] + (self.schedule.peak if self.schedule else 1)

    @cached_property
    def factor_cells(self) -> int:
        """The cells that are held before any factors are contracted."""
        factors = sum(map(self.schedule.cells, self.layout.scopes)) if self.schedule else 0
        return self.circuit_demands[1] + factors

    @cached_property
    def overhead(self) -> int:
        """The time of the calls themselves, however few the cases."""
        groups = len(self.layout.expansion.circuit.groups) if self.layout.expansion else 0
        pairs = len(self.schedule.pairs) if self.schedule else 0
        return CALL_COST * (20 + 3 * groups + 2 * pairs)

    def is_worth_shrinking(self, count: int, budget: float) -> bool:
        if self.schedule is None:
            return False
        cost = self.schedule.cost
        is_slow = cost * count > ORDERING_COST * len(self.layout.scopes) or cost > budget
        return is_slow or self.schedule.rank > MOST_AXES

    def fitted(self, problem: Problem) -> Recipe:
        """For a part of the batch, which may need less padding."""
        return self if problem.widths == self.layout.widths else _narrower(self, problem.widths)


@lru_cache(maxsize=1024)
def _narrower(recipe: Recipe, widths: tuple[int, ...]) -> Recipe:
    return Recipe(replace(recipe.layout, widths=widths), recipe.query, recipe)


def recipe_for(problem: Problem, query: Query, cases: int) -> Recipe:
    """For a network without draws. The more `cases` will use it, the sooner lifting is worth a try."""
    structure, pattern, widths = problem.structure, problem.pattern, problem.widths
    if not structure.has_lineages:
        return plain_recipe(problem, query)
    expansion = expand_partly(structure, pattern, query.keep)
    recipe = expanded_recipe(expansion, query, widths)
    if query.keep or not recipe.schedule or recipe.cost * cases <= ORDERING_COST * len(recipe.layout.scopes):
        return recipe
    if len(expansion.lifted.rest) >= LIFTED_REST * len(expansion.rest):
        return recipe
    lifted = expanded_recipe(expansion.lifted, query, widths)
    return lifted if lifted.cost < recipe.cost else recipe


def plain_recipe(problem: Problem, query: Query) -> Recipe:
    """Contraction of the tables as they are."""
    if len(query.keep) == len(problem.structure.steps):  # one schedule then serves any findings
        return _plain_recipe(problem.structure, (), query, problem.widths)
    return _plain_recipe(problem.structure, problem.with_a_finding, query, problem.widths)


@lru_cache(maxsize=1024)
def _plain_recipe(
    structure: Structure, observed: tuple[int, ...], query: Query, widths: tuple[int, ...]
) -> Recipe:
    return Recipe(Layout(relevant(structure, observed, query.keep), None, widths), query)


@lru_cache(maxsize=1024)
def expanded_recipe(expansion: Expansion, query: Query, widths: tuple[int, ...]) -> Recipe:
    return Recipe(Layout(expansion.rest, expansion, widths), query)


def expansion_cost(problem: Problem) -> float:
    """The time for one case if a short expansion alone gives the probability of its findings, or infinity."""
    expansion = expand(problem.structure, problem.pattern, USUAL_TERMS)
    return expanded_recipe(expansion, NOTHING, problem.widths).cost if expansion else inf


def solve(problem: Problem, query: Query, limits: Limits, may_pool: bool = True) -> Answer:
    """For the methods that rewrite a problem as one without draws."""
    offer = Solver(query, limits, limits.budget).offer(problem, may_pool)
    limits.check(offer.cost, offer.cells)
    return offer.run()


@dataclass
class Solver:
    """Prices the expansion and contraction of a batch, and runs it."""

    query: Query
    limits: Limits
    budget: float
    """The time for one case above which no schedule is of use. It tells the search when to give up."""
    expansion: Expansion | None = None
    """One that is made already. A network with draws needs it."""
    may_expand: bool = True

    def offer(self, problem: Problem, may_pool: bool = True, wider: Recipe | None = None) -> Offer:
        recipe, count = self._recipe(problem, wider), problem.count
        chunk = max(1, CHUNK_CELLS // recipe.peak, int(4 * recipe.overhead / (recipe.cost + 1)))
        if recipe.cost * count > 4 * recipe.overhead:
            is_dense = recipe.cost > 20 * max(problem.widths) ** 2
            may_pool = may_pool and is_dense and not self.query.keep
            if may_pool and (smaller := pooled(problem, needed_steps(problem))):
                return self.offer(smaller, False, recipe)
            if many_at_once := self._many_at_once(problem, recipe, chunk):
                return many_at_once
            if groups := by_size(problem):
                return self._in_groups(problem, groups, recipe)
        return self._in_chunks(problem, recipe, chunk)

    def _many_at_once(self, problem: Problem, recipe: Recipe, chunk: int) -> Offer | None:
        """The findings may leave so few states that far more cases than a `chunk` can go together."""
        many, cells = problem.count, recipe.factor_cells
        if cells * many >= recipe.overhead:
            many = min(many, CHUNK_CELLS // cells)
            if many <= chunk or FACTORS_SHARE * recipe.cost < cells:
                return None
        little = min(self.budget, 8 * recipe.overhead / many)
        offer = replace(self, budget=little)._in_chunks(problem, recipe, many) if many > 1 else None
        return offer if offer and offer.cost <= little else None

    def _in_groups(self, problem: Problem, groups: list[Array], recipe: Recipe) -> Offer:
        offers = []
        for cases in groups:
            offers.append(self.offer(problem.take(cases), False, recipe))
            if not self.limits.allows(offers[-1].cost, offers[-1].cells):
                return offers[-1]  # it is never run, and pricing the others would delay the refusal
        return together(problem, self.query, groups, offers)

    def _recipe(self, problem: Problem, wider: Recipe | None) -> Recipe:
        """A narrower problem gets a recipe of its own only if it is slow, and far unlike the wider one."""
        if wider:
            fitted = wider.fitted(problem)
            if 2 * fitted.cost > wider.cost or not fitted.is_worth_shrinking(problem.count, self.budget):
                return fitted
        if self.expansion:
            return expanded_recipe(self.expansion, self.query, problem.widths)
        if self.may_expand:
            return recipe_for(problem, self.query, problem.count)
        return plain_recipe(problem, self.query)

    def _in_chunks(self, problem: Problem, recipe: Recipe, chunk: int) -> Offer:
        """A slow contraction is priced by its first chunk, whose zeros often leave far less to do."""
        cost, cells, first = recipe.cost, recipe.peak, None
        if recipe.is_worth_shrinking(min(chunk, problem.count), self.budget):
            circuit_cost = recipe.circuit_demands[0]
            if circuit_cost <= self.budget and self.limits.allows(cells=recipe.factor_cells):
                part = problem if problem.count <= chunk else problem.take(slice(chunk))
                first = prepared(part, recipe.fitted(part), PLAIN, self.budget, problem.count)
                cost = circuit_cost + first.schedule.cost
                cells = max(recipe.factor_cells, first.schedule.peak)
                if sum(factor.size for factor in first.factors) > CHUNK_CELLS:
                    first = None  # a plan may have many groups, so it holds on to little
        total = cost * problem.count + recipe.overhead * ceil(problem.count / chunk)
        return Offer(cost, total, cells, partial(self._run, problem, recipe, chunk, first))

    def _run(self, problem: Problem, recipe: Recipe, chunk: int, first: Prepared | None) -> Answer:
        cases = problem.count
        if recipe.peak * problem.count > HEAP_CELLS:
            keep_freed_memory()
        if problem.count <= chunk:
            return self._without_underflow(problem, recipe, cases, first)
        chunks = in_chunks(problem.count, chunk)
        answers = (
            self._without_underflow(problem.take(part), recipe, cases, None if part.start else first)
            for part in chunks
        )
        return gathered(problem, self.query, chunks, answers)

    def _without_underflow(
        self, problem: Problem, recipe: Recipe, cases: int, ready: Prepared | None
    ) -> Answer:
        answer = self._execute(problem, recipe, PLAIN, cases, ready)
        if problem.floor < log(SAFE) and answer.log_evidence.min() < log(SAFE):
            tiny = np.flatnonzero(answer.log_evidence < log(SAFE))
            put(answer, tiny, self._execute(problem.take(tiny), recipe, LOGARITHMIC, cases, None))
        return answer

    def _execute(
        self, problem: Problem, recipe: Recipe, arithmetic: Plain, cases: int, ready: Prepared | None
    ) -> Answer:
        recipe = recipe.fitted(problem)
        if recipe.schedule is None:
            factors = recipe.layout.factors(problem, arithmetic)
            return Answer(arithmetic.log(factors[0][0]) if factors else np.zeros(problem.count), [])
        ready = ready or prepared(problem, recipe, arithmetic, self.budget, cases)
        self.limits.check(ready.schedule.cost, ready.schedule.peak)
        if problem.count > 1 and ready.schedule.peak * problem.count > 16 * CHUNK_CELLS:
            # This chunk has more possible states than the first one, by which all were priced.
            halves = in_chunks(problem.count, ceil(problem.count / 2))
            answers = (self._execute(problem.take(half), recipe, arithmetic, cases, None) for half in halves)
            return gathered(problem, self.query, halves, answers)
        return _contracted(problem, self.query, ready, arithmetic)


@cache
def keep_freed_memory() -> None:
    """Free one large block that is never used, which makes glibc keep the memory that numpy frees.

    Otherwise it goes back to the system after each step (see mallopt(3), on the dynamic threshold), and a
    large batch takes up to 2.7 times as long, in page faults. Nothing else that Python offers does as well:
    smaller chunks left a third to all of the faults, and one block for each contraction up to two thirds.
    numpy has no setting for it, and mallopt would switch glibc's adaptation off for the whole program.
    """
    np.empty(32_000_000, np.uint8)  # glibc takes no notice of a block above 32 MiB


def prepared(problem: Problem, recipe: Recipe, arithmetic: Plain, budget: float, cases: int) -> Prepared:
    """The factors, and a schedule for them. The recipe must leave something to contract."""
    layout, schedule = recipe.layout, recipe.schedule
    assert schedule is not None
    factors = layout.factors(problem, arithmetic)
    if recipe.is_worth_shrinking(problem.count, budget):
        return shrunk(layout, factors, recipe.query, arithmetic, cases, budget)
    if cases > problem.count:
        schedule = schedule_for(layout.scopes, layout.sizes, recipe.query, cases, budget)
    return Prepared(schedule, factors, {})


def _contracted(problem: Problem, query: Query, ready: Prepared, arithmetic: Plain) -> Answer:
    schedule, factors, kept = ready
    values = schedule.run(factors, arithmetic)
    total, posteriors = values[schedule.total], []
    if query.separately:
        places = schedule.marginals  # a variable with one possible state has none
        marginals = [values[places[v]] if v in places else total[None] for v in query.keep]
        shares, start = arithmetic.share(np.concatenate(marginals), total), 0
        for variable, marginal in zip(query.keep, marginals, strict=True):
            end = start + len(marginal)
            posterior, start = shares[start:end], end
            if variable in kept:
                posterior = _widened(posterior, kept[variable], problem.width(variable))
            posteriors.append(posterior.T)
    elif query.keep:
        axes = tuple(map(schedule.scopes[schedule.total].index, query.keep))
        total, joint = _joint_posterior(total, axes, arithmetic)
        posteriors = [joint]
    if len(total) < problem.count:
        total, *posteriors = (values.repeat(problem.count, 0) for values in (total, *posteriors))
    return Answer(arithmetic.log(total), posteriors)


def _joint_posterior(factor: Array, axes: tuple[int, ...], arithmetic: Plain) -> tuple[Array, Array]:
    """Each case's total, and its shares with the cases first and then the factor's `axes`."""
    *shape, cases = factor.shape
    if len(axes) <= FEW_AXES:
        joint = factor.transpose(*axes, -1)
        total = arithmetic.plus.reduce(joint.reshape(-1, cases))
        return total, np.moveaxis(arithmetic.share(joint, total), -1, 0)
    cells = np.moveaxis(factor, -1, 0).reshape(cases, -1).take(_cell_order(tuple(shape), axes), 1)
    total = arithmetic.plus.reduce(cells, 1)
    return total, arithmetic.share(cells, total[:, None]).reshape(cases, *(shape[axis] for axis in axes))


@lru_cache(maxsize=16)
def _cell_order(shape: tuple[int, ...], axes: tuple[int, ...]) -> Array:
    return np.arange(prod(shape)).reshape(shape).transpose(axes).ravel()


def _widened(values: Array, kept: Array, width: int) -> Array:
    whole = np.zeros((width, values.shape[1]))
    np.put_along_axis(whole, kept, values, 0)
    return whole
