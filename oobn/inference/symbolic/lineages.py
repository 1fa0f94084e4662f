"""Expands findings over their lineages: back through choices and one-parent tables, once for each structure.

A finding is a vector of weights on its variable. A choice hands that vector to one option or another,
a table multiplies it, and a root turns it into a number. So what is known below some variables is a short
sum of products of vectors, where a dense table over them would be huge. Such a sum is a `Bundle`.

The expansion stops at a kept variable, at a table with several parents, and where a bundle would grow past a
limit. Whatever is above that is left to contraction.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from functools import lru_cache

from oobn.inference.problem import Pattern, Step, Structure, relevant
from oobn.inference.symbolic.expressions import Expressions, Polynomial
from oobn.inference.symbolic.residual_factors import Expansion, ResidualFactors

USUAL_TERMS, FEW_TERMS = 2048, 48

Vectors = tuple[tuple[int, int], ...]
"""Sorted pairs of a variable and the vector on it. A finished draw from urn `t` has the variable -1 - t."""
Terms = dict[Vectors, Polynomial]


@dataclass(eq=False)
class Bundle:
    """What is known below some variables: products of vectors on them, each with its coefficient."""

    terms: Terms
    visited: list[int] = field(default_factory=list)
    """The variables that it came through since its terms were last known states."""

    def __post_init__(self) -> None:
        self.variables = {variable for vectors in self.terms for variable, _ in vectors if variable >= 0}


def expand(structure: Structure, pattern: Pattern, limit: int) -> Expansion | None:
    """The findings followed all the way to the roots, or None if that takes more terms than the limit."""
    found = _tried(structure, pattern, limit)
    return found if isinstance(found, Expansion) else None


@lru_cache(maxsize=1024)
def expand_partly(structure: Structure, pattern: Pattern, keep: tuple[int, ...]) -> Expansion:
    """For a network without draws. Where it cannot finish, long sums only burden the contraction."""
    if keep:
        expander = Expander(structure, pattern, keep, FEW_TERMS)
    elif isinstance(found := _tried(structure, pattern, USUAL_TERMS), Expansion):
        return found
    else:
        expander = Expander(structure, pattern, keep, USUAL_TERMS, brief=found)
    expander.run()
    return expander.expansion()


@lru_cache(maxsize=1024)
def _tried(structure: Structure, pattern: Pattern, limit: int) -> Expansion | set[int]:
    """The whole expansion, or else the variables that are unfinished."""
    expander = Expander(structure, pattern, (), limit)
    return expander.expansion() if expander.run() else expander.unfinished()


class Expander:
    """Eliminates variables from the findings upwards. Those in `brief` may make only a few terms.

    `users` counts the children that are left of each variable, and `holders` has the bundles that hold it.
    """

    def __init__(
        self,
        structure: Structure,
        pattern: Pattern,
        keep: tuple[int, ...],
        limit: int,
        brief: Container[int] = (),
    ) -> None:
        self.steps = dict(relevant(structure, tuple(v for v, _ in pattern), keep))
        self.top_urns = {s.table: s.tables[-1] for s in self.steps.values() if s.kind == "draw"}
        self.has_draws = bool(self.top_urns)
        self.limit, self.brief = limit, brief
        self.made = Expressions()
        self.users = Counter([*keep, *(p for step in self.steps.values() for p in step.parents)])
        self.holders: dict[int, dict[Bundle, None]] = {variable: {} for variable in self.steps}
        self.bundles: dict[Bundle, None] = {}
        self._too_long: set[tuple[int, frozenset[Bundle]]] = set()
        for variable, is_hard in pattern:
            vector = self.made.finding(variable, self.steps[variable].space, is_hard)
            self._enter(Bundle({((variable, vector),): {(): 1.0}}))

    def run(self) -> bool:
        """Whether all variables could be eliminated. With draws, the first failure ends it."""
        ready = [self._priority(variable) for variable in self.steps if not self.users[variable]]
        heapq.heapify(ready)
        while ready:
            entry = heapq.heappop(ready)
            variable = -entry[-1]
            if (now := self._priority(variable)) > entry:
                heapq.heappush(ready, now)
            elif self._eliminate(variable):
                for parent in self.steps.pop(variable).parents:
                    self.users[parent] -= 1
                    if not self.users[parent]:
                        heapq.heappush(ready, self._priority(parent))
            elif self.has_draws:
                return False
        return not self.steps and (not self.has_draws or self._close_urns())

    def unfinished(self) -> set[int]:
        """The variables that are left, and those that led to them."""
        return set(self.steps).union(*(bundle.visited for bundle in self.bundles if bundle.variables))

    def expansion(self) -> Expansion:
        made, residual = self.made, ResidualFactors(self.made, self.steps)
        closed = [bundle.terms.get((), {}) for bundle in self.bundles if not bundle.variables]
        residual.add([made.sum(made.product(closed))], [])
        for bundle in self.bundles:
            if bundle.variables:
                residual.add([made.sum(p) for p in bundle.terms.values()], [dict(v) for v in bundle.terms])
        return residual.expansion()

    def _priority(self, variable: int) -> tuple[int, int]:
        """Roots first, as they make terms alike; then whatever involves the fewest terms."""
        terms = 1
        for bundle in self.holders[variable]:
            terms = min(terms * len(bundle.terms), 10**9)
        is_easy_root = not self.steps[variable].parents and len(self.holders[variable]) < 2
        return 0 if is_easy_root else terms, -variable

    def _eliminate(self, variable: int) -> bool:
        step = self.steps[variable]
        if (step.kind != "choice" and len(step.parents) > 1) or len(step.above) > 1:
            return False
        holders = list(self.holders[variable])
        if len(holders) > 1:
            # Known states absorb other vectors, so bringing them in first keeps the product small.
            nearby = {
                other: None
                for bundle in holders
                for v in sorted(bundle.variables)
                for other in self.holders[v]
            }
            holders = [
                *(other for other in nearby if other not in holders and self._is_known(other)),
                *holders,
            ]
        limit = FEW_TERMS if variable in self.brief else self.limit
        product = self._product(holders, limit)
        if product is None:
            return False
        terms = self._passed_on(product, variable, step)
        if len(terms) > limit:
            return False
        bundle = Bundle(terms)
        for known in {other: None for v in step.parents for other in self.holders[v] if other not in holders}:
            if known.variables <= bundle.variables and self._is_known(known):
                bundle = self._given(bundle, known)
        if not self._is_known(bundle):
            bundle.visited = [variable, *(v for holder in holders for v in holder.visited)]
        self._replace(holders, bundle)
        return True

    def _is_known(self, bundle: Bundle) -> bool:
        return len(bundle.terms) <= 2 and all(
            len(vectors) == len(bundle.variables) and all(v in self.made.hard for _, v in vectors)
            for vectors in bundle.terms
        )

    def _given(self, bundle: Bundle, known: Bundle) -> Bundle:
        """Without the known variables, if it has the same value at each of their few possible states.

        That is how a typed parent cuts a pedigree in two: the child cannot tell which allele is which.
        """
        values: list[Terms] = [{} for _ in known.terms]
        for terms, states in zip(values, known.terms, strict=True):
            for vectors, polynomial in self._times(bundle.terms, {states: {(): 1.0}}).items():
                sums = terms.setdefault(tuple(pair for pair in vectors if pair[0] not in known.variables), {})
                for monomial, c in polynomial.items():
                    sums[monomial] = sums.get(monomial, 0.0) + c
        return Bundle(values[0]) if values and values[0] == values[-1] else bundle

    def _product(self, bundles: list[Bundle], limit: int) -> Terms | None:
        if len(bundles) < 2:
            return bundles[0].terms if bundles else {(): {(): 1.0}}
        if (attempt := (limit, frozenset(bundles))) in self._too_long:  # as at each allele of a couple
            return None
        terms, *others = sorted([bundle.terms for bundle in bundles], key=len)
        for other in others:
            if len(terms) * len(other) > limit:
                self._too_long.add(attempt)
                return None
            terms = self._times(terms, other)
        return terms

    def _times(self, a: Terms, b: Terms) -> Terms:
        if sum(map(len, a.values())) * sum(map(len, b.values())) > max(32, len(a) * len(b)):
            a, b = ({vectors: self.made.settled(p) for vectors, p in terms.items()} for terms in (a, b))
        terms: Terms = {}
        for left, p in a.items():
            for right, q in b.items():
                if (joined := self._joined(left, right)) is not None:
                    vectors, scalars = joined
                    sums = terms.setdefault(vectors, {})
                    for x, c in p.items():
                        for y, d in q.items():
                            monomial = tuple(sorted(x + y + scalars))
                            sums[monomial] = sums.get(monomial, 0.0) + c * d
        return terms

    def _joined(self, left: Vectors, right: Vectors) -> tuple[Vectors, tuple[int, ...]] | None:
        """The product of two terms' vectors and the numbers that fall out of it, or None if it is zero."""
        joined: list[tuple[int, int]] = []
        scalars: tuple[int, ...] = ()
        previous = -1
        for pair in sorted(left + right):
            if pair[0] == previous >= 0:
                if (product := self.made.times(joined[-1][1], pair[1])) is None:
                    return None
                joined[-1] = (previous, product[0])
                scalars += product[1]
            else:
                joined.append(pair)
                previous = pair[0]
        return tuple(joined), scalars

    def _passed_on(self, old: Terms, variable: int, step: Step) -> Terms:
        terms: Terms = {}
        ways: dict[int, list[tuple[Vectors, tuple[int, ...], float]]] = {-1: [((), (), 1.0)]}
        for vectors, polynomial in old.items():
            vector = -1
            for i, (v, held) in enumerate(vectors):
                if v == variable:
                    vector, vectors = held, vectors[:i] + vectors[i + 1 :]
                    break
            if vector not in ways:
                ways[vector] = self._ways(step, vector)
            for added, more, share in ways[vector]:
                if (joined := self._joined(vectors, added) if added else (vectors, ())) is not None:
                    sums, scalars = terms.setdefault(joined[0], {}), joined[1] + more
                    for monomial, c in polynomial.items():
                        key = tuple(sorted(monomial + scalars)) if scalars else monomial
                        sums[key] = sums.get(key, 0.0) + c * share
        return terms

    def _ways(self, step: Step, vector: int) -> list[tuple[Vectors, tuple[int, ...], float]]:
        """What a vector on a variable becomes: alternatives, each with vectors, numbers and a constant."""
        made = self.made
        if step.kind == "draw":
            return [(((-1 - step.table, vector),), (), 1.0)]
        if step.kind == "uniform" and vector in made.shares:
            return [((), (), made.shares[vector])]
        if not step.parents:
            return [((), (made.dot(made.prior(step.table, step.space), vector),), 1.0)]
        first, *options = step.parents
        space = self.steps[first].space
        if step.kind != "choice":
            return [(((first, made.passed(step.table, space, vector)),), (), 1.0)]
        is_private = self.users[first] == 1 and not self.holders[first]
        if is_private and self.steps[first].kind == "uniform":
            return [(((option, vector),), (), 1 / len(options)) for option in options]
        return [
            (((first, made.state(space, i, len(options))), (option, vector)), (), 1.0)
            for i, option in enumerate(options)
        ]

    def _close_urns(self) -> bool:
        """Draws from one urn are dependent, so they are integrated together, after all else."""
        holders = [bundle for bundle in self.bundles if any(bundle.terms)]
        if (product := self._product(holders, self.limit)) is None:
            return False
        sums: Polynomial = {}
        for vectors, polynomial in product.items():
            draws: dict[int, list[tuple[int, int]]] = {}
            for variable, vector in vectors:
                draws.setdefault(self.top_urns[-1 - variable], []).append((-1 - variable, vector))
            scalars = tuple(self.made.nested_urns(top, pairs) for top, pairs in draws.items())
            for monomial, c in polynomial.items():
                key = tuple(sorted(monomial + scalars))
                sums[key] = sums.get(key, 0.0) + c
        self._replace(holders, Bundle({(): sums}))
        return True

    def _enter(self, bundle: Bundle) -> None:
        self.bundles[bundle] = None
        for variable in bundle.variables:
            self.holders[variable][bundle] = None

    def _replace(self, old: list[Bundle], new: Bundle) -> None:
        for bundle in old:
            del self.bundles[bundle]
            for variable in bundle.variables:
                del self.holders[variable][bundle]
        self._enter(new)
