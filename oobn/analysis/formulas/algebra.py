"""Exact quotients of polynomials, and the way to write one that is easiest to read.

FLINT does the arithmetic and the factoring, which SymPy alone is too slow for once there are many symbols.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import sympy
from flint import fmpz_mpoly_ctx
from sympy.core.parameters import distribute

MOST_SYMBOLS = 96
MOST_TERMS = 5000
"""On the way, where much may still cancel."""
MOST_WRITTEN_TERMS = 200

Polynomial: TypeAlias = Any
RING = fmpz_mpoly_ctx.get(("x", MOST_SYMBOLS), "lex")
SYMBOLS: Sequence[Polynomial] = RING.gens()


class TooLong(Exception):
    """Nobody could read the formula."""


class Quotient:
    """Two polynomials with whole coefficients and no common factor. Numbers mix with it in + and *."""

    __slots__ = ("above", "below")

    def __init__(self, above: Polynomial, below: Polynomial) -> None:
        if not below.is_one():
            common = above.gcd(below)
            above, below = above / common, below / common
        if len(above) + len(below) > MOST_TERMS:
            raise TooLong
        self.above, self.below = above, below

    @classmethod
    def of(cls, value: Quotient | Fraction | int) -> Quotient:
        if isinstance(value, Quotient):
            return value
        return cls(RING.constant(value.numerator), RING.constant(value.denominator))

    @classmethod
    def symbol(cls, number: int) -> Quotient:
        if number >= MOST_SYMBOLS:
            raise TooLong
        return cls(SYMBOLS[number], RING.constant(1))

    def __add__(self, other: Exact) -> Exact:
        return self if other == 0 else _sum(self, other)

    def __mul__(self, other: Exact) -> Exact:
        if other == 0:
            return 0
        return self if other == 1 else _product(self, other)

    __radd__, __rmul__ = __add__, __mul__

    def inverse(self) -> Quotient:
        return Quotient(self.below, self.above)


Exact: TypeAlias = Quotient | Fraction | int


# A contraction meets the same few pairs again and again, and each common factor takes long to find.
@lru_cache(maxsize=1024)
def _sum(a: Quotient, other: Exact) -> Quotient:
    b = Quotient.of(other)
    if a.below == b.below:
        return Quotient(a.above + b.above, a.below)
    return Quotient(a.above * b.below + b.above * a.below, a.below * b.below)


@lru_cache(maxsize=1024)
def _product(a: Quotient, other: Exact) -> Quotient:
    b = Quotient.of(other)
    if len(a.above) * len(b.above) > 100 * MOST_TERMS:
        raise TooLong
    return Quotient(a.above * b.above, a.below * b.below)


class Writer:
    """Turns a quotient into a SymPy expression. The first `chances` symbols are probabilities."""

    def __init__(self, values: Mapping[str, float], chances: int) -> None:
        self.symbols = [sympy.Symbol(name) for name in values]
        self.values, self.chances = list(values.values()), chances

    def text(self, quotient: Quotient) -> str:
        if len(quotient.above) + len(quotient.below) > MOST_WRITTEN_TERMS:
            raise TooLong
        with distribute(False):
            return str(self._factored(quotient.above) / self._factored(quotient.below))

    def value(self, polynomial: Polynomial) -> float:
        total = 0.0
        for powers, coefficient in polynomial.terms():
            term = float(coefficient)
            for value, power in zip(self.values, powers, strict=False):
                term *= value ** int(power)
            total += term
        return total

    def _factored(self, polynomial: Polynomial) -> Any:
        """As a product, in which each factor is positive."""
        constant, factors = polynomial.factor()
        product = sympy.Integer(int(constant))
        for factor, power in factors:
            sign = -1 if self.value(factor) < 0 else 1
            product *= sign**power * self._summed(sign * factor) ** power
        return product

    def _summed(self, polynomial: Polynomial) -> Any:
        """As the sum of two products, or else term by term."""
        terms = list(polynomial.terms())
        if len(terms) == 1:  # a factor with one term is a symbol
            return self.symbols[polynomial.degrees().index(1)]
        if len(terms) > 2:
            # Taking out 1 - x turns p + theta - p theta into (1 - theta) p + theta.
            splits = [_by_complement(polynomial, x) for x in range(self.chances) if polynomial.degrees()[x]]
            best = min(splits, key=lambda split: split[0], default=None)
            if best and best[0] < _clutter(polynomial):
                return self._factored(best[1]) + self._factored(polynomial - best[1])
            uses = [sum(powers[x] > 0 for powers, _ in terms) for x in range(len(self.symbols))]
            if max(uses) > 1:
                commonest = uses.index(max(uses))
                with_it = RING.from_dict({powers: c for powers, c in terms if powers[commonest]})
                return self._factored(with_it) + self._factored(polynomial - with_it)
        return sympy.Add(*(self._factored(RING.term(c, powers)) for powers, c in terms))


def _by_complement(polynomial: Polynomial, x: int) -> tuple[int, Polynomial]:
    """The clutter that is left if 1 - x is taken out of all that it can be; and the part that remains."""
    remains = polynomial.subs({x: 1}) * SYMBOLS[x] ** polynomial.degrees()[x]
    return _clutter((polynomial - remains) / (1 - SYMBOLS[x])) + _clutter(remains), remains


def _clutter(polynomial: Polynomial) -> int:
    return sum(1 if coefficient > 0 else 3 for coefficient in polynomial.coeffs())
