"""A quotient of polynomials as text, in the form that is easiest to read: nested sums and products."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

from flint import fmpz_mpoly_ctx

from oobn.analysis.formulas.algebra import Polynomial, Quotient, TooLong

MOST_TERMS = 200


class Product(NamedTuple):
    number: int
    symbols: list[str]
    """Each with its power, as are the sums."""
    sums: list[tuple[list[Product], int]]

    @property
    def factors(self) -> list[str]:
        """Without the sign: the number, the symbols, and then the sums from the shortest."""
        sums = [_power(f"({_sum(terms)})", power) for terms, power in self.sums]
        factors = [*sorted(self.symbols), *sorted(sums, key=lambda text: (len(text), text))]
        return factors if factors and abs(self.number) == 1 else [str(abs(self.number)), *factors]

    @property
    def terms(self) -> list[Product]:
        """Those of the one sum that it is, or else the product itself."""
        is_a_sum = self.number == 1 and not self.symbols and [power for _, power in self.sums] == [1]
        return self.sums[0][0] if is_a_sum else [self]


class Writer:
    """`values` has every symbol of the formula. The first `chances` of them are probabilities."""

    def __init__(self, quotient: Quotient, values: Mapping[str, float], chances: int) -> None:
        if len(quotient.above) + len(quotient.below) > MOST_TERMS:
            raise TooLong
        names = list(values)
        degrees = zip(quotient.above.degrees(), quotient.below.degrees(), strict=True)
        used = [x for x, pair in enumerate(degrees) if max(pair) > 0]
        self.names = [names[x] for x in used]
        """Of the symbols that the quotient has."""
        self._values, self._chances = [values[name] for name in self.names], sum(x < chances for x in used)
        # FLINT is several times as fast in a ring that has no other symbols.
        self._ring = fmpz_mpoly_ctx.get(("x", len(used) or 1), "lex")
        self._above, self._below = (
            self._ring.from_dict({tuple(powers[x] for x in used or [0]): c for powers, c in side.terms()})
            for side in (quotient.above, quotient.below)
        )

    def value(self) -> float:
        return self._value(self._above) / self._value(self._below)

    def text(self) -> str:
        above, below = self._factored(self._above), self._factored(self._below)
        if below.number < 0:
            above, below = (side._replace(number=-side.number) for side in (above, below))
        if below.factors == ["1"]:
            return _sum(above.terms)
        divisor = "*".join(below.factors)
        return f"{_sum([above])}/{divisor if len(below.factors) == 1 else f'({divisor})'}"

    def _value(self, polynomial: Polynomial) -> float:
        return sum(
            float(coefficient) * prod(x ** int(n) for x, n in zip(self._values, powers, strict=False))
            for powers, coefficient in polynomial.terms()
        )

    def _factored(self, polynomial: Polynomial) -> Product:
        """Each factor is positive."""
        constant, factors = polynomial.factor()
        number, symbols, sums = int(constant), [], []
        for factor, power in factors:
            if len(factor) == 1:
                symbols.append(_power(self.names[factor.degrees().index(1)], int(power)))
            else:
                sign = -1 if self._value(factor) < 0 else 1
                number *= sign ** int(power)
                terms = [term for part in self._split(sign * factor) for term in self._factored(part).terms]
                sums.append((terms, int(power)))
        return Product(number, symbols, sums)

    def _split(self, polynomial: Polynomial) -> list[Polynomial]:
        """Into two parts that have factors, or else into its terms."""
        terms = list(polynomial.terms())
        if len(terms) > 2:
            # Taking out 1 - x turns p + theta - p theta into (1 - theta) p + theta.
            chances = [x for x in range(self._chances) if polynomial.degrees()[x]]
            splits = [self._by_complement(polynomial, x) for x in chances]
            best = min(splits, key=lambda split: split[0], default=None)
            if best and best[0] < _clutter(polynomial):
                return [best[1], polynomial - best[1]]
            uses = [sum(powers[x] > 0 for powers, _ in terms) for x in range(len(self.names))]
            if max(uses) > 1:
                commonest = uses.index(max(uses))
                with_it = self._ring.from_dict({powers: c for powers, c in terms if powers[commonest]})
                return [with_it, polynomial - with_it]
        return [self._ring.term(c, powers) for powers, c in terms]

    def _by_complement(self, polynomial: Polynomial, x: int) -> tuple[int, Polynomial]:
        """The clutter that is left if 1 - x is taken out of all that it can be; and the part that remains."""
        symbol = self._ring.gen(x)
        remains = polynomial.subs({x: 1}) * symbol ** polynomial.degrees()[x]
        return _clutter((polynomial - remains) / (1 - symbol)) + _clutter(remains), remains


def _clutter(polynomial: Polynomial) -> int:
    return sum(1 if coefficient > 0 else 3 for coefficient in polynomial.coeffs())


def _power(base: str, power: int) -> str:
    return base if power == 1 else f"{base}**{power}"


def _sum(terms: list[Product]) -> str:
    """What is added comes before what is taken away, and short terms before long ones."""
    written = [(term.number < 0, "*".join(term.factors)) for term in terms]
    written.sort(key=lambda term: (term[0], len(term[1]), term[1]))
    text = " ".join(f"{'-' if is_negative else '+'} {factors}" for is_negative, factors in written)
    return text.removeprefix("+ ") if text.startswith("+") else "-" + text.removeprefix("- ")
