"""The factors of whatever the expansion of lineages leaves."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from oobn.inference.arithmetic import Plain
from oobn.inference.contraction.order import Scope
from oobn.inference.problem import Problem, Step
from oobn.inference.symbolic.residual_factors import Expansion
from oobn.nodes import Array


@dataclass(frozen=True, eq=False)
class Layout:
    """The scopes of the factors."""

    steps: dict[int, Step]
    expansion: Expansion | None
    widths: tuple[int, ...]

    @cached_property
    def sizes(self) -> tuple[tuple[int, int], ...]:
        sizes = [(variable, self.widths[step.space]) for variable, step in self.steps.items()]
        return (*sizes, *(self.expansion.sizes.items() if self.expansion else ()))

    @cached_property
    def scopes(self) -> tuple[Scope, ...]:
        scopes: list[Scope] = []
        for variable, step in self.steps.items():
            if step.kind == "choice":
                scopes += [(step.parents[0], option, variable) for option in step.parents[1:]]
            else:
                scopes.append((*step.parents, variable))
        if self.expansion:
            scopes += [*self.expansion.scopes, *(scope for scope, _ in self.expansion.links)]
        return tuple(tuple(dict.fromkeys(scope)) for scope in scopes)

    def factors(
        self, problem: Problem, arithmetic: Plain, pools: dict[int, Array] | None = None
    ) -> list[Array]:
        """Findings are in the circuit if there is an expansion, and else in their variables' own factors.

        `pools` has the circuit's values, if it has run already.
        """
        factors: list[Array] = []
        findings = {} if self.expansion else problem.position
        for variable, step in self.steps.items():
            if step.kind == "choice":
                selector, *options = step.parents
                width = self.widths[step.space]
                made = [
                    _merged(_option(len(options), i, width), (selector, o)) for i, o in enumerate(options)
                ]
            else:
                dense = problem.dense(step)
                made = [_merged(dense.transpose(*range(1, dense.ndim), 0), step.parents)]
            if variable in findings:
                made[0] = made[0] * np.ascontiguousarray(problem.likelihood(variable).T)
            factors += map(arithmetic.lift, made)
        if self.expansion:
            circuit = self.expansion.circuit
            pools = pools or circuit.pools(problem, arithmetic)
            factors += [pools[space][slots].swapaxes(1, -1) for space, slots in circuit.outputs]
            factors += [arithmetic.lift(values) for _, values in self.expansion.links]
        return factors


@lru_cache(maxsize=256)
def _option(count: int, chosen: int, width: int) -> Array:
    """Over selector, option and node: equality if the option is the chosen one, and else no constraint."""
    factor = np.ones((count, width, width, 1))
    factor[chosen, :, :, 0] = np.eye(width)
    return factor


def _merged(factor: Array, parents: Scope) -> Array:
    """The diagonal, where one variable is several of a node's parents."""
    if len(parents) == len(set(parents)):
        return factor
    distinct = list(dict.fromkeys(parents))
    diagonal: Array = np.einsum(factor, [*map(distinct.index, parents), ...], [*range(len(distinct)), ...])
    return diagonal
