"""The distribution of one node, or of several together, given findings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from oobn.errors import InputError
from oobn.nodes import Array
from oobn.notebook import Displayed
from oobn.states import BOOLEAN, States, row_index
from oobn.text import probabilities


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Displayed, Mapping[Any, Any]):
    """Maps each state to its probability. For several nodes, the keys are tuples of states.

    For a batch, each probability is an array over the cases. Where the states differ by row, pick one
    with `row()` first. `array` holds everything: the axes of the batch, then one for each node.
    """

    paths: tuple[str, ...]
    spaces: tuple[States, ...]
    array: Array
    row_names: tuple[str, ...] = ()
    error: float = 0.0
    """0 if exact. Else a proven bound on each entry's error: absolute from `posteriors`, else relative."""

    def row(self, row: int | str) -> Self:
        """The posterior in one row, such as one locus of a panel."""
        if not (batch := self.array.shape[: -len(self.spaces)]):
            raise InputError(f"The posterior of {self.paths[0]} has no rows. Use it as it is.")
        i = row_index(row, self.row_names, batch[-1])
        spaces = tuple(space.in_row(i) for space in self.spaces)
        index: Any = (..., i, *(slice(space.size) for space in spaces))
        return replace(self, spaces=spaces, array=self.array[index], row_names=())

    def mean(self, state: Any = None) -> Any:
        """The mean of a node whose states are numbers. With a `state`, the chance of that state."""
        return float_if_single(self.array @ self._numbers()) if state is None else self[state]

    def interval(self, state: Any = None, *, level: float = 0.95) -> tuple[Any, Any]:
        """The central interval of a node whose states are numbers. It holds at least the share `level`."""
        if state is not None:
            raise InputError(f"{self.paths[0]} is not a Dirichlet node, so its states have no intervals.")
        order = self._numbers().argsort()
        values, below = self._numbers()[order], self.array[..., order].cumsum(-1)
        low, high = (
            float_if_single(values[(below < tail).sum(-1).clip(max=len(values) - 1)])
            for tail in _tails(level)
        )
        return low, high

    def density(self, chance: ArrayLike, state: Any = None) -> Any:
        """For a Dirichlet node, the density of one state's chance."""
        raise InputError(f"{self.paths[0]} is not a Dirichlet node, so it has probabilities and no density.")

    def _numbers(self) -> Array:
        if not all(isinstance(state, Real) for state in self):
            raise InputError(f"The states of {', '.join(self.paths)} are not numbers, so they have no mean.")
        return np.array(list(self), float)

    def _one_row(self) -> tuple[States, ...]:
        if any(len(space.rows) > 1 for space in self.spaces):
            raise InputError(
                f"The states of {self.paths[0]} differ by row. Pick one with .row(name), or use .array."
            )
        return self.spaces

    def __getitem__(self, state: Any) -> Any:
        states = state if len(self.spaces) > 1 else (state,)
        index: Any = (..., *(space.index(s) for space, s in zip(self._one_row(), states, strict=True)))
        return float_if_single(self.array[index])

    def __contains__(self, state: object) -> bool:
        return state in set(self)

    def __iter__(self) -> Iterator[Any]:
        spaces = self._one_row()
        return product(*spaces) if len(spaces) > 1 else iter(spaces[0])

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __repr__(self) -> str:
        title = ", ".join(self.paths)
        if self.array.ndim > len(self.spaces):
            return f"<Posterior of {title} for a batch of shape {self.array.shape[: -len(self.spaces)]}>"
        width = max(len(str(state)) for state in self)
        shown = zip(self, probabilities(self.values()), strict=True)
        return "\n".join([title, *(f"  {state!s:<{width}}  {p}" for state, p in shown)])


class BetaMixture(NamedTuple):
    """The distributions Beta(a, b), with their weights. The last axis has the components."""

    weights: Array
    a: Array
    b: Array

    def row(self, row: int) -> BetaMixture:
        return BetaMixture(*(part[..., row, :] for part in self))

    def density(self, chance: Array) -> Array:
        from scipy.special import betaln, xlog1py, xlogy

        x = chance.reshape(*chance.shape, *[1] * self.weights.ndim)
        with np.errstate(invalid="ignore", over="ignore"):
            each = np.exp(xlogy(self.a - 1, x) + xlog1py(self.b - 1, -x) - betaln(self.a, self.b))
        is_real = (self.weights > 0) & (self.a > 0) & (self.b > 0) & (x >= 0) & (x <= 1)
        densities: Array = (self.weights * np.where(is_real, each, 0)).sum(-1)
        return densities

    def quantile(self, share: float) -> Array:
        """By bisection on the bits of the number, so that a tiny quantile has all its digits too."""
        from scipy.special import betainc

        tiny = np.finfo(float).tiny  # a state that the mean rules out has the shape 0
        a, b = self.a.clip(tiny), self.b.clip(tiny)
        low = np.zeros(self.weights.shape[:-1], np.int64)
        high = np.ones(low.shape).view(np.int64)
        while (high - low > 1).any():
            middle = np.asarray((low + high) // 2)
            is_below = (self.weights * betainc(a, b, middle.view(float)[..., None])).sum(-1) < share
            low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
        return np.where(low == 0, 0.0, high.view(float))


@dataclass(frozen=True, eq=False, repr=False)
class DirichletPosterior(Posterior):
    """Unknown probabilities, given findings. It maps each state to the mean of its chance.

    For a `beta` node, `state` may be left out, and is True.
    """

    mixture: Callable[[int], BetaMixture] = field(kw_only=True)
    """The distribution of the chance of the state at a position."""

    def row(self, row: int | str) -> Self:
        picked = super().row(row)
        i = row_index(row, self.row_names, self.array.shape[-2])
        return replace(picked, mixture=lambda position: self.mixture(position).row(i))

    def mean(self, state: Any = None) -> Any:
        return float_if_single(self.array[..., self._position(state)])

    def interval(self, state: Any = None, *, level: float = 0.95) -> tuple[Any, Any]:
        """The central interval that holds a state's chance with the probability `level`."""
        low, high = (
            float_if_single(self.mixture(self._position(state)).quantile(tail)) for tail in _tails(level)
        )
        return low, high

    def density(self, chance: ArrayLike, state: Any = None) -> Any:
        """The density at one or more values of a state's chance. Their axes come before those of a batch."""
        return float_if_single(self.mixture(self._position(state)).density(np.asarray(chance, float)))

    def _position(self, state: Any) -> int:
        [space] = self._one_row()
        if state is None and space.rows != BOOLEAN.rows:
            raise InputError(f"{self.paths[0]} has a chance for each of {space}. Say which state is meant.")
        return space.index(True if state is None else state)


def _tails(level: float) -> tuple[float, float]:
    if not 0 < level < 1:
        raise InputError(f"The interval's level is {level}, but must be a share such as 0.95.")
    return (1 - level) / 2, (1 + level) / 2


def float_if_single(value: Array) -> Any:
    return value if value.ndim else float(value)
