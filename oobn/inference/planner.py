"""The one place that chooses how a batch is answered.

The cases are put in groups with like findings. For each group, the methods of its kind are asked in turn
for their cost, and the least within the limits wins. Asking takes time too, so a method is told the total
that it has to beat, and declines if it cannot hope to.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from math import inf, prod
from typing import NamedTuple, TypeVar

import numpy as np

from oobn.errors import InputError, TooLarge, suggestion
from oobn.inference.batches import ALL, Cases, gathered, in_chunks
from oobn.inference.costs import Costs, Offer
from oobn.inference.dirichlet import integration
from oobn.inference.dirichlet.bounded import bounded_sum
from oobn.inference.dirichlet.cubature import RULE_COST, cubature
from oobn.inference.dirichlet.parts import has_parts, in_parts
from oobn.inference.dirichlet.rewriting import with_known_draws, with_plain_pairs
from oobn.inference.grouping import MOST_COPIED, by_row, parted, patterns, row_cells
from oobn.inference.limits import Limits, billions
from oobn.inference.pooling import pooled
from oobn.inference.problem import NOTHING, Answer, Problem, Query, has_draws, needed_steps
from oobn.inference.solving import Solver, expansion_cost
from oobn.inference.symbolic.joints import joint_lineages
from oobn.nodes import Array
from oobn.text import text_table

Method = Callable[[Problem, Query, Limits, float], Offer | None]
"""Takes a batch, its query, the limits, and the total time of the best offer so far."""
Question = TypeVar("Question")
Subject = TypeVar("Subject")
Priced = TypeVar("Priced", bound=Costs)

IN_PARTS = "urn by urn"
EXPANSION_COST = 5e6
"""The usual time to expand a new pattern of findings."""
ASKING_COST = 2e6
"""The least time in which a further method finds its cost."""
SPREAD_SECONDS = 2
"""A shorter batch does not repay the start of other processes."""


class Group(NamedTuple):
    """Cases that go through one method together."""

    cases: Cases
    problem: Problem
    offers: dict[str, Offer]
    chosen: str | None
    """None if no offer is within the limits."""

    @property
    def best(self) -> Offer | None:
        """The offer that is chosen, or else the one that comes nearest."""
        if self.chosen:
            return self.offers[self.chosen]
        return min(self.offers.values(), key=lambda offer: offer.cost, default=None)


@dataclass(repr=False)
class Plan:
    """How a query would be answered, and at what estimated cost. It prints as a table.

    Planning ends at the first group of cases that is past the limits.
    """

    problem: Problem
    query: Query
    limits: Limits
    groups: list[Group]

    @property
    def is_within_limits(self) -> bool:
        return self.groups[-1].chosen is not None

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(group.chosen for group in self.groups if group.chosen))

    @property
    def seconds(self) -> float:
        """For the whole batch."""
        return self.offer.total / 1e9

    @property
    def gigabytes(self) -> float:
        """For the largest case."""
        return self.offer.cells * 8 / 1e9

    @property
    def is_exact(self) -> bool:
        return self.offer.is_exact

    @property
    def offer(self) -> Offer:
        """The whole plan, for a method that builds on it."""
        offers = [group.best or Offer(inf, inf, 0, self.run) for group in self.groups]
        return Offer(
            cost=min(max(offer.cost for offer in offers), 1e300),
            total=sum(min(offer.total, 1e300) for offer in offers),
            cells=min(max(offer.cells for offer in offers), 1e300),
            run=self.run,
            is_exact=all(offer.is_exact for offer in offers),
        )

    def check(self) -> None:
        """Raises TooLarge if a group is past the limits."""
        if not self.is_within_limits:
            raise self._refusal(self.groups[-1])

    def run(self) -> Answer:
        self.check()
        if len(self.groups) == 1 and self.groups[0].problem.widths == self.problem.widths:
            return self._answer(self.groups[0])
        if self.limits.spread and len(self.groups) > 1 and self.seconds > SPREAD_SECONDS:
            # The longest go first, so that none is left to run alone at the end.
            groups = sorted(self.groups, key=lambda group: -group.offers[group.chosen or ""].total)
            limits = self.limits.but(spread=None)
            answers = self.limits.spread([partial(_elsewhere, g.problem, self.query, limits) for g in groups])
            return gathered(self.problem, self.query, [group.cases for group in groups], answers)
        cases = [group.cases for group in self.groups]
        return gathered(self.problem, self.query, cases, map(self._answer, self.groups))

    def _answer(self, group: Group) -> Answer:
        """A method may find only at work that it loses digits. The others are then asked again."""
        failed: tuple[str, ...] = ()
        while group.chosen:
            try:
                return group.offers[group.chosen].run()
            except TooLarge:
                failed += (group.chosen,)
                group = _choose(group.cases, group.problem, self.query, self.limits, failed)
                if not group.chosen and not group.offers:
                    raise
        raise self._refusal(group)

    def _refusal(self, group: Group) -> TooLarge:
        if nearest := group.best:
            return self.limits.refusal(nearest.cost, nearest.cells)
        if self.limits.method:
            return TooLarge(f"The method {self.limits.method!r} cannot answer this. Leave the choice open.")
        return TooLarge("The findings can descend from the draws in too many ways.")

    def __repr__(self) -> str:
        lines = [("Cases", "States", "Method", "Seconds", "Gigabytes", "")]
        for group in self.groups:
            size = (f"{group.problem.count:,}", f"{max(group.problem.widths):,}")
            for name, offer in sorted(group.offers.items(), key=lambda item: item[0] != group.chosen):
                verdict = "slower" if self.limits.allows(offer.cost, offer.cells) else "past the limits"
                if name == group.chosen:
                    verdict = "chosen, exact" if offer.is_exact else "chosen, within a proven bound"
                lines.append((*size, name, billions(offer.total), billions(offer.cells * 8), verdict))
                size = ("", "")
            if not group.offers:
                lines.append((*size, "none", "", "", "past the limits"))
        return "\n".join(text_table(lines, right=[0, 1, 3, 4]))


def plan(problem: Problem, rows: Array | None, query: Query, limits: Limits) -> Plan:
    """Case i uses row `rows[i]` of the tables. With None, the tables have one row or one for each case."""
    if limits.method is not None and limits.method not in METHODS:
        raise InputError(
            f"There is no method {limits.method!r}.{suggestion(limits.method, METHODS)} "
            f"The methods are {', '.join(METHODS)}."
        )
    groups = []
    for group in _groups(problem, rows, query, limits):
        groups.append(group)
        if not group.chosen:
            break
    return Plan(problem, query, limits, groups)


def _elsewhere(problem: Problem, query: Query, limits: Limits) -> Answer:
    """One group of a plan. Its offers cannot travel, so it is planned again, with the same outcome."""
    return Plan(problem, query, limits, [_choose(ALL, problem, query, limits)]).run()


def _groups(problem: Problem, rows: Array | None, query: Query, limits: Limits) -> Iterator[Group]:
    for cases, part in by_row(problem, rows):
        alike = patterns(part, query)
        if alike and not has_draws(part, query):
            # One plan can then serve all the patterns, and often sooner than each is expanded.
            whole = _choose(cases, part, query, limits)
            if whole.chosen and whole.offers[whole.chosen].total < EXPANSION_COST * len(alike):
                yield whole
                continue
        for group in parted(cases, part, alike):
            yield _choose(*group, query, limits)


def _choose(
    cases: Cases, problem: Problem, query: Query, limits: Limits, failed: tuple[str, ...] = ()
) -> Group:
    simpler, methods = problem, WITHOUT_DRAWS
    if has_draws(problem, query):
        if problem.structure.has_maps:
            simpler = with_plain_pairs(problem)
        if query.keep:
            methods = POSTERIORS_WITH_DRAWS
        else:
            simpler = _simplified(simpler)
            if simpler is problem or has_draws(simpler, query):
                methods = EVIDENCE_WITH_DRAWS
    return Group(cases, problem, *cheapest(methods, simpler, query, limits, failed))


def cheapest(
    methods: Mapping[str, Callable[[Subject, Question, Limits, float], Priced | None]],
    subject: Subject,
    question: Question,
    limits: Limits,
    failed: tuple[str, ...] = (),
) -> tuple[dict[str, Priced], str | None]:
    """All the offers by name, and the name of the least within the limits."""
    if limits.method and limits.method in methods:
        methods = {limits.method: methods[limits.method]}
    offers, chosen, to_beat = {}, None, inf
    for name, method in methods.items():
        if name not in failed and (offer := method(subject, question, limits, to_beat)):
            offers[name] = offer
            if offer.total < to_beat and limits.allows(offer.cost, offer.cells):
                chosen, to_beat = name, offer.total
        # Urn by urn, each part has had the other methods' offers, and the whole only adds to them.
        if chosen == IN_PARTS or to_beat < ASKING_COST:
            break
    return offers, chosen


def _simplified(problem: Problem) -> Problem:
    """With observed draws in their urn and like states pooled, unless that takes longer than the answer."""
    # In a network of several parts, known draws would fall outside their urn's part and widen its boundary.
    if has_parts(problem, NOTHING) or expansion_cost(problem) < RULE_COST:
        return problem
    problem = with_known_draws(problem)
    return pooled(problem, needed_steps(problem)) or problem


def _lineages(problem: Problem, query: Query, limits: Limits, to_beat: float) -> Offer | None:
    """Findings expanded over their lineages, and contraction of whatever that leaves."""
    if not problem.structure.has_lineages or to_beat < inf:
        return None
    return Solver(query, limits, limits.budget).offer(problem)


def _contraction(problem: Problem, query: Query, limits: Limits, to_beat: float) -> Offer | None:
    """Variable elimination. Where there are choices, expanding them first never leaves more to do."""
    if problem.structure.has_lineages and limits.method != "contraction":
        return None
    return Solver(query, limits, limits.budget, may_expand=False).offer(problem)


def _urn_by_urn(problem: Problem, query: Query, limits: Limits, to_beat: float) -> Offer | None:
    """Each urn within its own part of the network."""
    free = limits.but(method=None) if limits.method == IN_PARTS else limits
    return in_parts(problem, query, free, lambda *batch: plan(*batch).offer)


def _state_by_state(problem: Problem, query: Query, limits: Limits, to_beat: float) -> Offer | None:
    """Each posterior as a batch of further findings, over the probability of the findings alone."""
    if to_beat < inf:
        return None
    # The errors of the numerator and the denominator add up.
    limits = limits.but(error=limits.error / (2 + limits.error))
    evidence = plan(problem, None, NOTHING, limits).offer
    states = sum(prod(map(problem.width, scope)) for scope in query.scopes)

    def run() -> Answer:
        below = evidence.run()
        posteriors, errors = zip(*(_posterior(problem, s, below, limits) for s in query.scopes), strict=True)
        error = (1 + np.max(errors, axis=0)) / (1 - below.error) - 1
        return Answer(below.log_evidence, list(posteriors), error)

    # A further finding makes about four times the terms.
    total = 4 * evidence.cost * states * problem.count + EXPANSION_COST * len(query.scopes)
    return Offer(evidence.cost * states, total, evidence.cells, run, evidence.is_exact)


def _posterior(
    problem: Problem, scope: tuple[int, ...], below: Answer, limits: Limits
) -> tuple[Array, Array]:
    """The joint posterior of `scope`, and for each case the largest error of its numerators."""
    weights: Array = np.isfinite(below.log_evidence) * 1.0
    for variable in scope:
        sizes = problem.sizes[problem.structure.steps[variable].space]
        allowed = np.arange(problem.width(variable)) < sizes[:, None]
        if variable in problem.position:
            allowed = allowed * problem.likelihood(variable)
        weights = weights[..., None] * np.expand_dims(allowed, tuple(range(1, weights.ndim)))
    errors = np.zeros(problem.count)
    possible = np.array(np.nonzero(weights))
    for part in in_chunks(possible.shape[1], max(1, MOST_COPIED // (1 + row_cells(problem)))):
        cases, *states = possible[:, part]
        above = plan(*problem.given(cases, scope, states), NOTHING, limits).run()
        weights[(cases, *states)] *= np.exp(above.log_evidence - below.log_evidence[cases])
        np.maximum.at(errors, cases, above.error)
    return weights, errors


WITHOUT_DRAWS: Mapping[str, Method] = {
    "joint lineages": joint_lineages,
    "lineages": _lineages,
    "contraction": _contraction,
}
EVIDENCE_WITH_DRAWS: Mapping[str, Method] = {
    IN_PARTS: _urn_by_urn,
    "lineages": integration.lineages,
    "cubature": cubature,
    "bounded sum": bounded_sum,
    "long lineages": integration.long_lineages,
    "chained draws": integration.chained_draws,
}
POSTERIORS_WITH_DRAWS: Mapping[str, Method] = {
    IN_PARTS: _urn_by_urn,
    "joint lineages": joint_lineages,
    "state by state": _state_by_state,
    "bounded sum": bounded_sum,
    "chained draws": integration.chained_draws,
}
SAMPLING = ("sampling in turn", "backward sampling")
"""These two are in sampling.py, as they build on the answers to queries."""
SCREENING = ("by distribution", "call by call")
"""These two are in casework/dvi, as each is a pair of queries."""
METHODS = sorted({*WITHOUT_DRAWS, *EVIDENCE_WITH_DRAWS, *POSTERIORS_WITH_DRAWS, *SAMPLING, *SCREENING})
