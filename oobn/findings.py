"""Findings: an observed state, a likelihood, or many of either as a batch."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oobn.errors import InputError
from oobn.inference.problem import UNOBSERVED, WEIGHTED
from oobn.nodes import Array
from oobn.states import States


@dataclass(frozen=True, eq=False)
class Likelihood:
    """How probable an observation is under each state: `Likelihood({"12": 0.9}, others=0.1)`.

    An array has the states on its last axis; axes before it are a batch, as for `Codes`.
    """

    weights: Mapping[Any, float] | ArrayLike
    others: float = 0.0


@dataclass(frozen=True, eq=False)
class Each:
    """A batch: one finding, or None, for each case. In a network with rows, there is one for each row."""

    findings: Iterable[Any]


@dataclass(frozen=True, eq=False)
class Codes:
    """A batch as positions of states, -1 for none. In a network with rows, they are the last axis."""

    positions: ArrayLike


def encode(finding: Any, states: States, path: str = "a node") -> tuple[Array, Array | None]:
    """A finding as codes, with the weights if any code is WEIGHTED."""
    try:
        return _encode(finding, states)
    except (InputError, ValueError, TypeError) as error:
        raise InputError(f"The finding for {path}: {error}") from None


def _encode(finding: Any, states: States) -> tuple[Array, Array | None]:
    if isinstance(finding, Codes):
        codes = np.asarray(finding.positions)
        if codes.dtype.kind not in "iu" or np.count_nonzero((codes < UNOBSERVED) | (codes >= states.sizes)):
            raise InputError(
                "Codes must be whole numbers, from -1 for no finding to the last state's position."
            )
        return codes, None
    if isinstance(finding, Likelihood) and not isinstance(finding.weights, Mapping):
        return _weighted(np.array(finding.weights, float), states)
    if isinstance(finding, list | np.ndarray | Mapping):
        raise InputError(
            "A finding is one state. Write Likelihood({...}) for weights, or Each([...]) for a batch."
        )
    each = list(finding.findings) if isinstance(finding, Each) else [finding] * len(states.rows)
    if len(states.rows) not in (1, len(each)):
        raise InputError(
            f"Each() needs one finding for each of the {len(states.rows)} rows, but has {len(each)}."
        )
    shape = (len(each),) if isinstance(finding, Each) or len(each) > 1 else ()
    if not any(isinstance(one, Likelihood) for one in each):
        positions = [UNOBSERVED if one is None else states.index(one, row) for row, one in enumerate(each)]
        return np.array(positions, np.intp).reshape(shape), None
    weights = np.array([_weights(one, states, row) for row, one in enumerate(each)])
    return _weighted(weights.reshape(*shape, -1), states)


def _weights(finding: Any, states: States, row: int) -> Array:
    if finding is None:
        return np.ones(states.size)
    given = finding if isinstance(finding, Likelihood) else Likelihood({finding: 1.0})
    weights = np.full(states.size, float(given.others))
    count = len(states.labels(row))
    if isinstance(given.weights, Mapping):
        for state, weight in given.weights.items():
            weights[states.index(state, row)] = weight
    elif np.shape(given.weights) == (count,):
        weights[:count] = given.weights
    else:
        raise InputError(f"A likelihood needs one weight for each of the {count} states.")
    return weights


def _weighted(weights: Array, states: States) -> tuple[Array, Array]:
    if weights.shape[-1:] != (states.size,):
        raise InputError(
            f"A likelihood needs one weight for each of the {states.size} states, on its last axis."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("The weights of a likelihood must be finite, and 0 or more.")
    weights = weights * states.in_use
    is_hard = ((weights > 0).sum(-1) == 1) & (weights.max(-1) == 1)
    codes = np.where(is_hard, weights.argmax(-1), WEIGHTED)
    return np.where((weights == states.in_use).all(-1), UNOBSERVED, codes), weights
