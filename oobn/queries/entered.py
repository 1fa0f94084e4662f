"""A network with findings entered: the batch that the engine gets, and its answers in the batch's shape."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from oobn.compiling.compiled import Compiled
from oobn.compiling.variables import Variable
from oobn.errors import ImpossibleEvidence, InputError
from oobn.findings import Each, encode
from oobn.inference.arithmetic import least_log
from oobn.inference.limits import Limits
from oobn.inference.limits import limits as default_limits
from oobn.inference.problem import NOTHING, Problem, Query
from oobn.nodes import Array
from oobn.queries.posterior import Posterior
from oobn.text import listing

Findings: TypeAlias = Mapping[Any, Any]
"""Maps nodes or paths to a state, None, `Likelihood`, `Each` or `Codes`."""


class Evidence(NamedTuple):
    """The log probability of findings, and a proven bound on its relative error: 0 if it is exact."""

    log_probability: Array
    error: Array
    log_alone: Array | None
    """Of each row's findings by themselves. If rows are joined, it is None unless it came at no cost."""


@dataclass(frozen=True, eq=False)
class Entered:
    """A compiled network with a batch of findings."""

    compiled: Compiled
    problem: Problem
    shape: tuple[int, ...]
    """Of the batch. The rows, if there are several, are its last axis."""
    log_scale: Any
    """What was taken out of the likelihoods, so that the engine's are at most 1."""
    paths: tuple[str, ...]
    limits: Limits
    only_row: int | None = None
    """Set if the other rows were left out, in which case `shape` has no axis for them."""

    @property
    def rows(self) -> Array | None:
        """The row of the tables for each case, or None if they have one for all or one for each."""
        count = 1 if self.only_row is not None else self.compiled.root.rows
        return np.arange(self.problem.count) % count if 1 < count < self.problem.count else None

    def in_row(self, row: int) -> Entered:
        """One of several independent rows."""
        problem = self.problem.take(slice(row, None, self.compiled.root.rows), slice(row, row + 1))
        return replace(self, problem=problem, shape=self.shape[:-1], only_row=row)

    def evidence(self) -> Evidence:
        found = self.compiled.engine.answer(self.problem, self.rows, NOTHING, self.limits)
        error = np.zeros(self.problem.count) + found.error
        logs = found.log_evidence.reshape(self.shape) + self.log_scale
        alone = None if self.compiled.engine.are_joined else logs
        if found.log_alone is not None:
            alone = found.log_alone.reshape(self.shape) + self.log_scale
        return Evidence(logs, error.reshape(self.shape), alone)

    def marginals(self, variables: list[Variable], row: int | None = None) -> list[Posterior]:
        """The posterior of each variable by itself, in all rows or in one."""
        if row is None:
            return self.posteriors(variables, separately=True)
        if self.compiled.root.rows > 1 and not self.compiled.engine.are_joined:
            return self.in_row(row).posteriors(variables, separately=True)
        found = self.posteriors(variables, separately=True, row=row)
        return [p.row(row) if v.has_rows else p for v, p in zip(variables, found, strict=True)]

    def posteriors(
        self, variables: list[Variable], separately: bool, row: int | None = None
    ) -> list[Posterior]:
        """With a `row`, those of the other rows may be left at 0."""
        query = Query(tuple([variable.index for variable in variables]), separately and bool(variables))
        if row is None:
            found = self.compiled.engine.answer(self.problem, self.rows, query, self.limits)
        else:
            found = self.compiled.engine.answer_in_row(self.problem, self.rows, query, self.limits, row)
        self.refuse_impossible(found.log_evidence)
        error = float(np.max(found.error)) if self.limits.error else 0.0
        if separately and not self.shape and self.only_row is None:  # the usual query, of hundreds of nodes
            names = self.compiled.root.row_names
            return [
                Posterior((variable.path,), (variable.node.states,), values[0], names, error)
                for variable, values in zip(variables, found.posteriors, strict=True)
            ]
        scopes = [[variable] for variable in variables] if separately else [variables]
        return [
            self.posterior(scope, values, error)
            for scope, values in zip(scopes, found.posteriors, strict=True)
        ]

    def posterior(self, scope: list[Variable], values: Array, error: float = 0.0) -> Posterior:
        """From the engine's array, whose first axis has the cases."""
        values = values.reshape(*self.shape, *values.shape[1:]) if self.shape else values[0]
        paths, spaces = tuple([v.path for v in scope]), tuple([v.node.states for v in scope])
        if self.only_row is not None:
            return Posterior(paths, tuple(space.in_row(self.only_row) for space in spaces), values, (), error)
        if scope[0].scope == "shared" and all(variable.scope == "shared" for variable in scope):
            return Posterior(paths, spaces, values.take(0, len(self.shape) - 1), (), error)
        return Posterior(paths, spaces, values, self.compiled.root.row_names, error)

    def states(self, variable: Variable, positions: Array) -> Array:
        """The engine's positions of states, whose last axis has the cases, with the batch's axes for it."""
        positions = positions.reshape((*positions.shape[:-1], *self.shape))
        return positions[..., 0] if variable.scope == "shared" else positions

    def possible_evidence(self) -> Array:
        """The log probability of the findings, which are refused if they are impossible."""
        logs = self.evidence().log_probability
        self.refuse_impossible(logs)
        return logs

    def refuse_impossible(self, log_evidence: Array) -> None:
        if log_evidence.min() > -np.inf:
            return
        root, where = self.compiled.root, ""
        case = [int(i) for i in np.unravel_index(log_evidence.argmin(), self.shape)]
        has_row_axis = root.rows > 1 and self.only_row is None
        if len(root.row_names) > 1:
            where = f" at {root.row_names[case[-1] if self.only_row is None else self.only_row]}"
            if self.compiled.engine.are_joined and case[-1]:
                where += ", with those before it"
        if len(self.shape) > (has_row_axis and bool(where)):
            where += f" in case {case} of the batch"
        raise ImpossibleEvidence(
            f"The findings on {listing(self.paths, 8)} cannot all hold{where}: "
            "their probability is 0. Check them, or let the model allow for an error."
        )


def enter(compiled: Compiled, findings: Findings | None, limits: Limits | None = None) -> Entered:
    if findings is None:
        findings = {}
    if not isinstance(findings, Mapping):
        raise InputError(f"Findings are a dict such as {{node: state}}, but got {findings!r}.")
    encoded: dict[Variable, tuple[Array, Array | None]] = {}
    for key, finding in findings.items():
        variable = compiled.names.discrete(key)
        if variable in encoded:
            raise InputError(f"{variable.path} has two findings, under two of its names. Keep one.")
        encoded[variable] = _encoded(variable, finding)
    shape = _batch_shape({codes.shape for codes, _ in encoded.values()}, compiled.root.rows)
    count, observed = prod(shape), sorted(encoded, key=lambda variable: variable.index)
    codes = np.empty((len(observed), *shape), np.intp)
    weights, log_scale, floor = {}, 0.0, compiled.problem.floor
    for i, variable in enumerate(observed):
        codes[i], given = encoded[variable]
        if given is not None:
            top = given.max(-1, keepdims=True)
            top[top == 0] = 1
            given, log_top = given / top, np.log(top[..., 0])
            if variable.scope == "shared":  # such a finding counts once, with the first row
                log_top = log_top * (np.arange(compiled.root.rows) == 0)
            log_scale = log_scale + log_top
            floor += least_log(given)
            weights[variable.index] = np.broadcast_to(given, (*shape, given.shape[-1])).reshape(count, -1)
    problem = replace(
        compiled.problem,
        floor=floor,
        observed=tuple([variable.index for variable in observed]),
        codes=codes.reshape(-1, count),
        weights=weights,
    )
    paths = tuple([variable.path for variable in encoded])
    return Entered(compiled, problem, shape, log_scale, paths, limits or default_limits)


def _encoded(variable: Variable, finding: Any) -> tuple[Array, Array | None]:
    if variable.scope != "shared":
        return encode(finding, variable.states, variable.path)
    if isinstance(finding, Each):
        raise InputError(
            f"{variable.path} has one value for all rows, but its finding has one for each. Give one state, "
            "or Codes(...) for a batch; or declare the node with oobn.per_row(...)."
        )
    codes, weights = encode(finding, variable.states, variable.path)
    return codes[..., None], None if weights is None else weights[..., None, :]


def _batch_shape(shapes: set[tuple[int, ...]], rows: int) -> tuple[int, ...]:
    shapes.add((rows,) if rows > 1 else ())
    try:
        shape = np.broadcast_shapes(*shapes) if len(shapes) > 1 else shapes.pop()
    except ValueError:
        raise InputError(
            f"The batches of findings and the rows differ in length: {sorted(shapes)}."
        ) from None
    if not prod(shape):
        raise InputError("The batch of findings is empty. Give at least one case.")
    return shape
