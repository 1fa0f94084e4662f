"""What one case may take. Past a limit, the engine refuses from its plan."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from oobn.errors import TooLarge

Spread = Callable[[Sequence[Callable[[], Any]]], Iterable[Any]]
"""Runs jobs elsewhere, such as in other processes, and gives their results in order."""


@dataclass
class Limits:
    """What one case may take at one locus, by the engine's estimate.

    `oobn.limits` is the default, so `oobn.limits.seconds = 90` raises a limit for all later queries.
    For one query, pass `limits=oobn.limits.but(seconds=90)`.
    """

    gigabytes: float = 3.0
    seconds: float = 20.0
    error: float = 0.0
    """The relative error that the caller accepts, and will state with its result. 0 is exact."""
    method: str | None = None
    """The name of a method to use for the questions of its kind, in place of the fastest."""
    spread: Spread | None = field(default=None, repr=False)
    """Where a batch that takes seconds runs its groups of cases. The answers are the same."""

    def but(self, **changes: Any) -> Limits:
        """A copy with some values changed."""
        return replace(self, **changes)

    @property
    def budget(self) -> float:
        """The time limit in nanoseconds, which is the unit of all costs."""
        return self.seconds * 1e9

    def allows(self, cost: float = 0, cells: float = 0) -> bool:
        return cost <= self.budget and cells * 8 <= self.gigabytes * 1e9

    def check(self, cost: float = 0, cells: float = 0) -> None:
        """Raises TooLarge for a time in nanoseconds, or a number of floats, that is past its limit."""
        if not self.allows(cost, cells):
            raise self.refusal(cost, cells)

    def refusal(self, cost: float, cells: float) -> TooLarge:
        if self.allows(cells=cells):
            need = f"{billions(cost)} s; oobn.limits.seconds is {self.seconds:g}"
        else:
            need = f"{billions(cells * 8)} GB; oobn.limits.gigabytes is {self.gigabytes:g}"
        return TooLarge(f"{'An answer' if self.error else 'An exact answer'} needs about {need}.")


limits = Limits()


def billions(value: float) -> str:
    """Nanoseconds as seconds, or bytes as gigabytes, to two figures."""
    rounded = float(f"{min(value, 1e300) / 1e9:.2g}")
    return f"{rounded:,.0f}" if 10 <= rounded < 1e9 else f"{rounded:g}"
