"""What a method tells the planner: its time and memory for a batch.

Times are in rough nanoseconds. They come from counts and never from a clock, so the same input always takes
the same method and gives the same digits.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

from oobn.inference.problem import Answer
from oobn.nodes import Array

CALL_COST = 4_000
"""One call of numpy, however small its arrays."""
ORDERING_COST = 150_000
"""One try at an order of contraction, for each factor."""
NETWORK_COST = 4e6
"""Building and planning one more small network."""
CELL_COST = 20
"""One cell of a joint table, from its making to its look-up."""
CHUNK_CELLS = 1_000_000
"""Batches are cut to about this size, which stays near the processor's cache."""


class Costs(Protocol):
    """What the planner needs of an offer, whatever its answer is. See `Offer`."""

    @property
    def cost(self) -> float: ...
    @property
    def total(self) -> float: ...
    @property
    def cells(self) -> float: ...


class Offer(NamedTuple):
    cost: float
    """The time for the costliest single case. The limits apply to this and to `cells`."""
    total: float
    """The time for the whole batch. The least total wins."""
    cells: float
    """The most numbers held at once for one case."""
    run: Callable[[], Answer]
    is_exact: bool = True


class SamplingOffer(NamedTuple):
    cost: float
    total: float
    cells: float
    run: Callable[[], list[Array]]
