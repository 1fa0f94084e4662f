"""Exact quotients of polynomials. FLINT does the arithmetic, which SymPy is too slow for."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

from flint import fmpz_mpoly_ctx

MOST_SYMBOLS = 96
MOST_TERMS = 5000
"""On the way, where much may still cancel."""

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
