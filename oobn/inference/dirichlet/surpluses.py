"""The mean over the urns as a part of a finite sum, with a proven bound on the rest. See docs/bound.md.

The probability of the findings is a polynomial in q without a negative coefficient. Its mean is a sum of
*surpluses*, one for each choice of a level for every state: the product, over the states, of the step from
the Gauss rule below that level to the rule of that level. No surplus is negative.

All that is not yet summed lies at or above the *frontier*, the least choices that are left out. Everything at
or above a choice is at most its own surplus at a tilted q, times a known factor. The frontier moves up until
those bounds add up to less than the tolerance.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from oobn.errors import TooLarge
from oobn.inference.arithmetic import SAFE
from oobn.inference.batches import in_chunks
from oobn.inference.costs import CHUNK_CELLS
from oobn.inference.dirichlet.moments import gammas, scales
from oobn.nodes import Array

Levels = tuple[int, ...]
"""The states whose rule has more than one node, in order, each repeated as often as its level."""

FRONTIER_SHARE = 0.85
"""Of the tolerance. The rest is for the rules of the scale."""
MOST_POINTS = 400
"""So many are evaluated at once, or fewer if each has many values."""
TINY = 1e-17
NOISE = 1e-13
"""What rounding may add to the bounds, as a share of the absolute values of the polynomial's terms."""


class Urn(NamedTuple):
    alpha: Array
    draws: int
    degree: int
    """The most draws that matter at once."""
    has_unused_state: bool
    """Its last state then takes what the others leave of 1."""


class Sum(NamedTuple):
    values: Array
    error: float
    """The largest share by which one of the true values may differ."""
    q: dict[int, Array]
    weights: Array
    """The values are the polynomials at `q`, times these."""
    has_levels: dict[int, Array]
    """For each urn, the states that leave level 0 somewhere. The others keep their proportions."""

    def in_directions(self) -> tuple[dict[int, Array], dict[int, Array]]:
        """For each urn, a few rows that span its `q`; and each point's weights on those."""
        directions, weights = {}, {}
        for table, q in self.q.items():
            is_apart = self.has_levels[table].copy()
            is_apart[-1] = True  # it may be an unused state, which takes what is left
            others = q * ~is_apart
            totals = others.sum(1, keepdims=True)
            together = others[0] / (totals[0] or 1)
            directions[table] = np.vstack([np.eye(len(is_apart))[is_apart], together])
            weights[table] = np.hstack([q[:, is_apart], totals])
        return directions, weights


class BoundedSum:
    """For one case. `polynomials` gives a row of values for each row of q; each is held to the tolerance."""

    def __init__(
        self, urns: Mapping[int, Urn], polynomials: Callable[[dict[int, Array]], Array], tolerance: float
    ) -> None:
        self.urns, self.polynomials, self.tolerance = urns, polynomials, tolerance
        ends = np.cumsum([len(urn.alpha) for urn in urns.values()]).tolist()
        self.columns = [
            slice(end - len(urn.alpha), end) for end, urn in zip(ends, urns.values(), strict=True)
        ]
        self.urn_of = np.repeat(np.arange(len(urns)), [len(urn.alpha) for urn in urns.values()])
        self.alpha = np.concatenate([urn.alpha for urn in urns.values()])
        self.totals = np.array([urn.alpha.sum() for urn in urns.values()])
        self._use_rules(
            [urn.degree for urn in urns.values()], [urn.has_unused_state for urn in urns.values()]
        )
        self.at_mean, least_degrees, noise = self._first_look()
        self.scales = scales(tuple(zip(self.totals.tolist(), least_degrees, self.degrees, strict=True)))
        if noise > tolerance or self.scales.errors.min() > tolerance / 100:
            # With nothing in the unused states, every term has the full degree and none cancels.
            self._use_rules([urn.draws for urn in urns.values()], [False] * len(urns))
            self.scales = scales(tuple(zip(self.totals.tolist(), self.degrees, self.degrees, strict=True)))
        self.tilted: dict[Levels, Array] = {}
        self.plain: dict[tuple[Levels, int], Array] = {}
        """The weighted sum over each grid of Gauss nodes: tilted, or at one of the nodes of the scale."""

    def _use_rules(self, degrees: list[int], rests: list[bool]) -> None:
        self.degrees, self.rests = degrees, rests
        self.nodes, self.weights, self.tilts, self.factors = gammas(self.alpha, max(degrees))

    def _first_look(self) -> tuple[Array, list[int], float]:
        """The values at the mean, each urn's least degree, and the rounding to expect in the bounds."""
        mean = self.alpha / self.totals[self.urn_of]
        shrunk = [np.where(self.urn_of == urn, TINY * mean, mean) for urn in range(len(self.urns))]
        q = self._q(np.array([mean, mean * self.tilts, mean * self.tilts, *shrunk]))
        for values in q.values():
            values[2] = abs(values[2])
        at_mean, tilted, absolute, *small = self.polynomials(q)
        is_possible = at_mean > 0
        if not np.isfinite(self.factors).all() or at_mean[is_possible].min(initial=1) < SAFE**0.5:
            raise TooLarge("The findings are too improbable for a bounded sum.")
        least = []
        for values, degree, rest in zip(small, self.degrees, self.rests, strict=True):
            # Terms of a lower degree than this are below rounding error, or they would show at so small a q.
            share = (np.maximum(values, SAFE)[is_possible] / at_mean[is_possible]).max(initial=SAFE)
            least.append(int(np.clip(np.log(share) / np.log(TINY) + 1e-9, 0, degree)) if rest else degree)
        return at_mean, least, NOISE * (absolute[is_possible] / abs(tilted[is_possible])).max(initial=0)

    def _q(self, scaled: Array) -> dict[int, Array]:
        """Each urn's columns, with its unused state filled in."""
        q = {}
        for table, columns, rest in zip(self.urns, self.columns, self.rests, strict=True):
            values = q[table] = scaled[:, columns].copy()
            if rest:
                values[:, -1] = 1 - values.sum(1)
        return q

    def run(self) -> Sum:
        is_possible = self.at_mean > 0
        if not is_possible.any():
            return Sum(0 * self.at_mean, 0.0, self._q(self.alpha[None]), np.zeros(1), self._in_levels([]))
        inside, surpluses, left_out = self._grow(is_possible)

        errors, largest = self.scales.errors, abs(surpluses) * self.scales.most
        least_values = self._least(surpluses)
        room = self.tolerance - (left_out / least_values).max()
        rules = _shortest_rules((largest / least_values).max(1), errors, room)
        # The surpluses share their grids, so add up each grid's coefficient at each node of the scale.
        place = {levels: i for i, levels in enumerate(inside)}
        coefficients = np.zeros((len(inside), len(self.scales.nodes)))
        for levels, rule in zip(inside, rules, strict=True):
            grids, signs = _differences(levels)
            coefficients[[place[grid] for grid in grids]] += np.outer(signs, self.scales.weights[rule])
        rows, nodes = np.nonzero(coefficients)
        terms = [(inside[row], node) for row, node in zip(rows.tolist(), nodes.tolist(), strict=True)]
        self._evaluate([], [term for term in terms if term not in self.plain])
        values = coefficients[rows, nodes] @ np.array([self.plain[term] for term in terms]) * is_possible
        error = float(((left_out + errors[rules] @ largest) / abs(values[is_possible])).max())
        if not (error <= self.tolerance and values[is_possible].min() > 0):
            raise TooLarge("The integral over the Dirichlet node cannot be bounded.")
        scaled, weights, counts = self._points([], terms)
        weights *= coefficients[rows, nodes].repeat(counts)
        return Sum(values, error, self._q(scaled), weights, self._in_levels(inside))

    def _in_levels(self, choices: list[Levels]) -> dict[int, Array]:
        has_levels = np.zeros(len(self.alpha), bool)
        has_levels[[levels[0] for levels in choices if levels]] = True
        return {table: has_levels[columns] for table, columns in zip(self.urns, self.columns, strict=True)}

    def _grow(self, is_possible: Array) -> tuple[list[Levels], Array, Array]:
        """The choices to sum, their surpluses at the first node of the scale, and a bound on all others."""
        inside: dict[Levels, None] = {}
        moved: list[Levels] = [()]
        frontier: list[Levels] = []
        surpluses = bounds = np.empty((0, is_possible.sum()))
        while moved:
            inside |= dict.fromkeys(moved)
            new = self._next_above(moved, inside)
            self._evaluate(new if self.tilted else [(), *new], [(levels, 0) for levels in moved])
            found = _surpluses(moved, lambda grid: self.plain[grid, 0])
            surpluses = np.vstack([surpluses, found[:, is_possible]])
            if new:
                levels = np.array([np.bincount(choice, minlength=len(self.alpha)) for choice in new])
                factors = self.factors[np.arange(len(self.alpha)), levels].prod(1) * self.scales.most
                found = abs(_surpluses(new, self.tilted.__getitem__)[:, is_possible]) * factors[:, None]
                frontier, bounds = frontier + new, np.vstack([bounds, found])
            shares = bounds / self._least(surpluses)
            order = shares.max(1).argsort()
            sums = shares[order].cumsum(0).max(1)
            if not len(sums) or not sums[-1] > FRONTIER_SHARE * self.tolerance:
                break
            # The largest bounds move in first, since they may raise the value that the others are held to.
            staying = int((sums <= max(FRONTIER_SHARE * self.tolerance / 2, sums[-1] / 1000)).sum())
            moved = [frontier[i] for i in order[staying:]]
            frontier, bounds = [frontier[i] for i in order[:staying]], bounds[order[:staying]]
        return list(inside), surpluses, bounds.sum(0)

    def _least(self, surpluses: Array) -> Array:
        """What the values are at least, from surpluses at the first node of the scale."""
        least: Array = abs(surpluses.sum(0)) * self.scales.weights[0, 0] / (1 + self.scales.errors[0])
        return least

    def _next_above(self, moved: list[Levels], inside: Mapping[Levels, None]) -> list[Levels]:
        """The choices that now have all those below them inside. Beyond half the degree, surpluses are 0."""
        states = [i for i in np.flatnonzero(self.alpha).tolist() if (i,) in inside or len(inside) == 1]
        urn_of, above = self.urn_of.tolist(), set()
        for levels in moved:
            urns = [urn_of[i] for i in levels]
            has_room = [2 * urns.count(urn) + 2 <= degree for urn, degree in enumerate(self.degrees)]
            above |= {tuple(sorted((*levels, i))) for i in states if has_room[urn_of[i]]}
        return [levels for levels in sorted(above) if all(map(inside.__contains__, _below(levels)))]

    def _evaluate(self, tilted: list[Levels], plain: list[tuple[Levels, int]]) -> None:
        """Find the sums over those grids."""
        if not tilted and not plain:
            return
        scaled, weights, counts = self._points(tilted, plain)
        grids = np.arange(len(counts)).repeat(counts)
        sums = np.zeros((len(counts), len(self.at_mean)))
        for points in in_chunks(len(grids), int(np.clip(CHUNK_CELLS // len(self.at_mean), 32, MOST_POINTS))):
            among = grids[points]
            rows = slice(among[0], among[-1] + 1)
            shares = np.equal.outer(np.arange(rows.start, rows.stop), among) * weights[points]
            sums[rows] += shares @ self.polynomials(self._q(scaled[points]))
        self.tilted.update(zip(tilted, sums, strict=False))
        self.plain.update(zip(plain, sums[len(tilted) :], strict=True))

    def _points(self, tilted: list[Levels], plain: list[tuple[Levels, int]]) -> tuple[Array, Array, Array]:
        """The points of those grids, one after another; their weights; and how many each grid has."""
        grids = [_grid(levels, len(self.alpha)) for levels in (*tilted, *(levels for levels, _ in plain))]
        counts = np.array([len(grid) for grid in grids])
        places = np.concatenate(grids) + np.arange(0, self.nodes.size, self.nodes.shape[1])
        nodes = np.repeat([0] * len(tilted) + [node for _, node in plain], counts)
        scaled = self.nodes.take(places) * self.scales.nodes[:, self.urn_of][nodes]
        scaled[: counts[: len(tilted)].sum()] *= self.tilts
        return scaled, self.weights.take(places).prod(1), counts


def _shortest_rules(shares: Array, errors: Array, room: float) -> Array:
    """A rule of the scale for each surplus, whose errors together fit the room. Small ones need few nodes."""
    each = room * 0.9 / 2.0 ** np.arange(len(shares).bit_length() + 1)
    will_do = np.outer(shares, errors) <= each[:, None, None]
    rules = np.where(will_do.any(2), will_do.argmax(2), errors.argmin())
    fits = errors[rules] @ shares <= room * 0.9
    chosen: Array = rules[fits.argmax() if fits.any() else -1]
    return chosen


def _surpluses(choices: list[Levels], sum_over: Callable[[Levels], Array]) -> Array:
    found = []
    for levels in choices:
        grids, signs = _differences(levels)
        found.append(signs @ np.array([sum_over(grid) for grid in grids]))
    return np.array(found)


@lru_cache(maxsize=16384)
def _grid(levels: Levels, width: int) -> Array:
    """A row for each point, with each state's column among the nodes of its rules."""
    states = list(dict.fromkeys(levels))
    columns = [range(n * (n + 1) // 2, (n + 1) * (n + 2) // 2) for n in map(levels.count, states)]
    points = list(product(*columns))
    grid = np.zeros((len(points), width), np.int16)
    grid[:, states] = points
    return grid


@lru_cache(maxsize=16384)
def _below(levels: Levels) -> set[Levels]:
    return {levels[:i] + levels[i + 1 :] for i in range(len(levels))}


@lru_cache(maxsize=16384)
def _differences(levels: Levels) -> tuple[list[Levels], Array]:
    """The grids whose signed sum is a surplus: each state is at its level, or one below."""
    options = [[(i,) * levels.count(i), (i,) * (levels.count(i) - 1)] for i in dict.fromkeys(levels)]
    grids = [sum(parts, ()) for parts in product(*options)]
    return grids, np.array([(-1.0) ** (len(levels) - len(grid)) for grid in grids])
