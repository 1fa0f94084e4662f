"""The posterior of a Dirichlet node, from that of the draws from it.

Given its draws, a Dirichlet node is Dirichlet again, with their counts added to its parameters. So one
state's chance is a mixture of beta distributions, one for each count of that state among the draws.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from oobn.compiling.compiled import Compiled
from oobn.compiling.tables import given_table
from oobn.compiling.variables import Variable
from oobn.counts import Count, is_in
from oobn.errors import InputError
from oobn.inference.limits import Limits
from oobn.inference.rows.shared import SharedRows
from oobn.nodes import Array, Dirichlet, Draw, Node, Scope, function, table
from oobn.queries.entered import Entered, Findings, enter
from oobn.queries.graphs import ancestors
from oobn.queries.posterior import BetaMixture, DirichletPosterior
from oobn.tree import Place


def dirichlet_posterior(
    compiled: Compiled, urn: Variable, findings: Findings | None, limits: Limits, row: int | None = None
) -> DirichletPosterior:
    """The mean is the posterior of one more draw. Densities wait until they are asked for, and are exact."""
    by_path = {compiled.names[key].path: finding for key, finding in (findings or {}).items()}
    enter(compiled, findings)  # checks the findings under the names that they were given
    helpers = _Helpers(compiled)
    fresh = helpers.add(Draw(urn.states, [urn.node]), urn.scope)
    entered = helpers.enter(by_path, limits)
    [mean] = entered.marginals([entered.compiled.names[fresh]], row)

    @cache
    def mixture(position: int) -> BetaMixture:
        found = _mixture(compiled, urn, by_path, limits.but(error=0), position)
        return found.row(row) if row is not None and urn.has_rows else found

    return DirichletPosterior(
        (urn.path,), mean.spaces, mean.array, mean.row_names, mean.error, mixture=mixture
    )


def informative_draws(entered: Entered, urn: Variable, wanted: Sequence[Variable] = ()) -> list[Variable]:
    """The draws from a Dirichlet node that the findings, or the `wanted` variables, depend on."""
    compiled = entered.compiled
    seen = [compiled.names[path] for path in entered.paths]
    needed = ancestors([*wanted, *seen], {variable: variable.parents for variable in compiled.variables})
    users = [variable for variable in compiled.variables if urn in variable.parents and variable in needed]
    node = urn.node
    has_counts = any(
        isinstance(p.node, Count) and compiled.names[p.sources[0]] is urn for p in compiled.places
    )
    is_tied = not isinstance(node, Dirichlet) or node.above is not None or any(u.is_dirichlet for u in users)
    if is_tied or has_counts:
        raise InputError(
            f"{urn.path} is tied to counts or to another Dirichlet node, so only its mean is known exactly. "
            "Ask for the mean, or for draws from it."
        )
    return users


def sample_probabilities(
    entered: Entered,
    urn: Variable,
    draws: Sequence[Variable],
    states: dict[Variable, Array],
    count: int,
    rng: np.random.Generator,
) -> Array:
    """Values of a Dirichlet node, given sampled `states` of its draws. The last axis has its states."""
    mean, concentration = _parameters(urn)
    if urn.parents:
        [spread] = urn.parents
        concentration = concentration[
            states[spread] if spread.scope == urn.scope else states[spread][..., None]
        ]
    shape = entered.shape[:-1] if urn.scope == "shared" else entered.shape
    is_known = np.isinf(concentration)[..., None]
    alpha = np.zeros((count, *shape, 1)) + mean * np.where(is_known, 1, concentration[..., None])
    for draw in draws:
        is_state = states[draw][..., None] == np.arange(urn.states.size)
        alpha += is_state if draw.scope == urn.scope else is_state.sum(-2)
    # A gamma variable of a tiny shape underflows, so take its logarithm from one of the shape + 1.
    with np.errstate(divide="ignore"):
        logs = np.log(rng.gamma(alpha + 1)) - rng.exponential(size=alpha.shape) / alpha
    shares = np.exp(logs - logs.max(-1, keepdims=True))
    return np.where(is_known, mean, shares / shares.sum(-1, keepdims=True))


def _parameters(urn: Variable) -> tuple[Array, Array]:
    """The mean, with an axis for the rows only if they differ; and the concentrations."""
    assert isinstance(urn.node, Dirichlet)
    mean = given_table(urn.node, urn.path)
    concentration = urn.node.concentration
    return mean[0] if len(mean) == 1 else mean, concentration if urn.parents else concentration.squeeze()


def _mixture(
    compiled: Compiled, urn: Variable, findings: Findings, limits: Limits | None, position: int
) -> BetaMixture:
    """The posterior of the chance of the state at `position`."""
    draws = informative_draws(enter(compiled, findings), urn)
    helpers = _Helpers(compiled)
    scopes = list(dict.fromkeys(draw.scope for draw in draws)) or [urn.scope]
    counters = [helpers.count([d for d in draws if d.scope == scope], position, scope) for scope in scopes]
    entered = helpers.enter(findings, limits)
    counts = [entered.compiled.names[counter] for counter in counters]
    mean, concentration = _parameters(urn)
    if urn.scope == "shared" and scopes != ["shared"]:
        engine = entered.compiled.engine
        assert isinstance(engine, SharedRows)
        if engine.inner.are_joined:
            raise InputError(
                f"The rows that draw from {urn.path} are chained, so its density and intervals are not known "
                "exactly. Ask for its mean, or for samples of it."
            )
        weights = engine.total(entered.problem, tuple(count.index for count in counts), entered.limits)
        weights = weights.reshape(*entered.shape[:-1], 1, -1)
    elif urn.parents:
        spread = entered.compiled.names[urn.parents[0].path]
        weights = entered.posteriors([spread, *counts], separately=False)[0].array
    else:
        weights = entered.posteriors(counts, separately=False)[0].array[..., None, :]
    # The last two axes are now for the concentrations and the counts.
    share, hits = mean[..., position, None, None], np.arange(weights.shape[-1])
    total = concentration[:, None] if urn.parents else concentration[..., None, None]
    if np.isinf(total).any():
        raise InputError(
            f"{urn.path} may have an infinite concentration, and is then known. Ask for its mean."
        )
    parts = np.broadcast_arrays(weights, total * share + hits, total * (1 - share) + hits[::-1])
    return BetaMixture(*(part.reshape(*part.shape[:-2], -1) for part in parts))


class _Helpers:
    """Further nodes for a compiled network, which serve one question."""

    def __init__(self, compiled: Compiled) -> None:
        self.root = compiled.root
        self.places = {place.node: place for place in compiled.places}

    def add(self, node: Node[Any], scope: Scope) -> Node[Any]:
        sources = tuple(self.places[parent] for parent in node.parents)
        name = f"<helper {len(self.places)}>"
        self.places[node] = Place(name, name, "hidden", node, self.root, sources, scope)
        return node

    def count(self, draws: Sequence[Variable], position: int, scope: Scope) -> Node[int]:
        """How many of the draws are in the state at `position`."""
        total = self.add(table([1.0], states=range(1)), scope)
        for counted, draw in enumerate(draws, 1):
            hit = self.add(is_in(draw.node, np.arange(draw.states.size) == position), scope)
            total = self.add(function(int.__add__, total, hit, states=range(counted + 1)), scope)
        return total

    def enter(self, findings: Findings, limits: Limits | None) -> Entered:
        return enter(Compiled(self.root, list(self.places.values())), findings, limits)
