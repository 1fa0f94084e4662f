"""Finds how a number in a table depends on the parameters, as an exact quotient of short polynomials.

Classes compute their tables in floating point, by any code. So the network is built at several *probes*,
values of the parameters. A quotient with small whole coefficients is accepted only if it gives the number at
all of them, which are more than it has coefficients, to rounding error.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement
from math import isclose, prod

import numpy as np

from oobn.analysis.formulas.algebra import Exact, Quotient
from oobn.nodes import Array

ACTUAL, BASE = 0, 1
"""Probes from 1 up are at random. Probe -j is BASE, but for parameter number j - 1."""
LINEAR = (1, 0)
DEGREES = (LINEAR, (1, 1), (2, 0), (2, 1), (3, 0), (2, 2))
"""Of the numerator and the denominator, in the order in which they are tried."""
MOST_COEFFICIENTS = 40
LARGEST_DENOMINATOR = 1000
ROUNDING = 1e-11

Number = Callable[[int], float]
"""A number at each probe."""


@cache
def factor(probe: int, parameter: int) -> float:
    """What a parameter is multiplied by at a probe. It only shrinks, so that frequencies still fit into 1."""
    if probe == ACTUAL:
        return 1.0
    seed = BASE if probe < 0 and probe != -1 - parameter else probe % 2**16
    return float(np.random.default_rng([seed, parameter]).uniform(0.3, 0.95))


def constant(value: float) -> Fraction | int | None:
    """A simple fraction or a short decimal that is the value, but for rounding."""
    if value == int(value):
        return int(value)
    candidates = Fraction(value).limit_denominator(LARGEST_DENOMINATOR), Fraction(f"{value:.6g}")
    return next((each for each in candidates if isclose(each, value, rel_tol=1e-13)), None)


class Recogniser:
    """Parameter j is symbol j."""

    def __init__(self, values_at: Callable[[int], Sequence[float]]) -> None:
        self.values_at = values_at
        self.count = len(values_at(ACTUAL))
        self._known: dict[str, Exact | None] = {}

    def __call__(self, number: Number) -> Exact | None:
        key = f"{number(BASE):.13g} {number(BASE + 1):.13g}"
        if key not in self._known:
            self._known[key] = self._recognised(number)
        return self._known[key]

    def _recognised(self, number: Number) -> Exact | None:
        base = number(BASE)
        if all(isclose(number(probe), base, rel_tol=1e-13) for probe in (ACTUAL, BASE + 1)):
            return constant(base)
        used = [j for j in range(self.count) if not isclose(number(-1 - j), base, rel_tol=1e-13)]
        for degrees in DEGREES:
            above, below = (_monomials(used, degree) for degree in degrees)
            if len(above) + len(below) > MOST_COEFFICIENTS:
                continue
            # The probes that found the parameters count too. Three more than needed check the fit.
            probes = [*range(len(above) + len(below) + 2 - len(used)), *(-1 - j for j in used)]
            numbers = np.array([number(probe) for probe in probes])
            # above(x) - number x below(x) = 0 is linear in the coefficients.
            system = np.hstack([self._at(above, probes), -numbers[:, None] * self._at(below, probes)])
            solution = _least_solution(system)
            simple = [Fraction(value).limit_denominator(LARGEST_DENOMINATOR) for value in solution]
            if _solves(system, np.array(simple, float)) and any(simple[len(above) :]):
                numerator = _polynomial(above, simple[: len(above)])
                return numerator * _polynomial(below, simple[len(above) :]).inverse()
            if degrees == LINEAR and _solves(system, solution):
                break  # as the share of an unseen allele is; higher degrees make no coefficient simpler
        return None

    def _at(self, monomials: list[tuple[int, ...]], probes: list[int]) -> Array:
        points = map(self.values_at, probes)
        return np.array(
            [[prod(point[j] for j in monomial) for monomial in monomials] for point in points], float
        )


def _monomials(parameters: list[int], degree: int) -> list[tuple[int, ...]]:
    return [each for n in range(degree + 1) for each in combinations_with_replacement(parameters, n)]


def _least_solution(system: Array) -> Array:
    """The coefficients, the largest of them 1, whose sums with the rows as weights come nearest to 0."""
    sizes = np.linalg.norm(system, axis=0)
    solution: Array = np.linalg.svd(system / sizes)[2][-1] / sizes
    solution /= solution[abs(solution).argmax()]
    return solution


def _solves(system: Array, coefficients: Array) -> bool:
    terms = system * coefficients
    return bool((abs(terms.sum(1)) <= ROUNDING * abs(terms).sum(1)).all())


def _polynomial(monomials: list[tuple[int, ...]], coefficients: list[Fraction]) -> Quotient:
    total: Exact = 0
    for monomial, coefficient in zip(monomials, coefficients, strict=True):
        term: Exact = coefficient
        for parameter in monomial:
            term = Quotient.symbol(parameter) * term
        total = total + term
    return Quotient.of(total)
