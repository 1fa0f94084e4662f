"""Products of two factors, forwards and backwards. Each result takes the next number among the factors."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from oobn.inference.contraction.order import Scope


class Pair(NamedTuple):
    """Multiply two factors and sum out what they share that `scope` lacks."""

    left: int
    right: int
    scope: Scope


class Roles(NamedTuple):
    """The variables of a pair, seen as a stack of matrix products. The result has all but `summed`."""

    stacked: Scope
    rows: Scope
    summed: Scope
    columns: Scope


def roles(left: Scope, right: Scope, result: Scope) -> Roles:
    return Roles(
        stacked=tuple([v for v in result if v in left and v in right]),
        rows=tuple([v for v in result if v not in right]),
        summed=tuple([v for v in left if v not in result]),
        columns=tuple([v for v in result if v not in left]),
    )


class Pairs:
    """A growing list of products. `scopes` has those of the given factors, and then of the results."""

    def __init__(self, scopes: list[Scope], pairs: dict[int, Pair] | None = None) -> None:
        self.scopes, self.pairs = scopes, pairs or {}
        self._outside: dict[int, int] = {}
        self._used_in: dict[int, tuple[int, int]] = {}
        """Each factor's partner in the forward pass, and their result."""

    def add(self, a: int, b: int, wanted: Container[int]) -> int:
        """The product of two factors, summed over what they share that is not wanted. Gives its number."""
        left, right, number = self.scopes[a], self.scopes[b], len(self.scopes)
        shared, left_only = [], []
        for variable in left:
            if variable not in right:
                left_only.append(variable)
            elif variable in wanted:
                shared.append(variable)
        scope = (*shared, *left_only, *[variable for variable in right if variable not in left])
        self.pairs[number] = Pair(a, b, scope)
        self.scopes.append(scope)
        return number

    def turn_back(self, total: int, weights: int) -> None:
        """End the forward pass at `total`. The backward pass starts from the factor `weights`."""
        self._outside[total] = weights
        for result, (a, b, _) in self.pairs.items():
            self._used_in[a], self._used_in[b] = (b, result), (a, result)

    def outside(self, factor: int) -> int:
        """The rest of the network as a factor sees it, which is the derivative of the total by it."""
        chain = [factor]
        while chain[-1] not in self._outside:
            chain.append(self._used_in[chain[-1]][1])
        for inner in reversed(chain[:-1]):
            partner, result = self._used_in[inner]
            self._outside[inner] = self.add(self._outside[result], partner, self.scopes[inner])
        return self._outside[factor]
