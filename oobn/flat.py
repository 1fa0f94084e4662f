"""One flat network, made from an instance, and the questions that it answers."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from typing import Any, Never

import numpy as np

from oobn.compiling.compiled import Compiled
from oobn.compiling.plate import assign_scopes
from oobn.compiling.tables import check_size, given_table
from oobn.compiling.variables import Key as Key
from oobn.compiling.variables import Variable
from oobn.compiling.wiring import wiring_faults
from oobn.errors import InputError, ModelError, WiringError
from oobn.inference.limits import Limits
from oobn.inference.limits import limits as default_limits
from oobn.inference.planner import Plan
from oobn.inference.problem import Problem, Query
from oobn.network import Network
from oobn.nodes import Array, Choice, Dirichlet, Draw, Measurement, Node
from oobn.notebook import Displayed
from oobn.queries.comparing import Effect, Explanation, effects, log10_likelihood_ratio, most_probable
from oobn.queries.densities import dirichlet_posterior
from oobn.queries.entered import Entered, Evidence, enter
from oobn.queries.entered import Findings as Findings
from oobn.queries.graphs import d_separated
from oobn.queries.policies import Strategy, best_policy, value_of_information
from oobn.queries.posterior import Posterior, float_if_single
from oobn.queries.sampling import Samples, sample
from oobn.states import row_index
from oobn.tree import Box, Place, Tree

MOST_FAULTS = 10


def flatten(top: Network | None = None, /, *unnamed: Never, **named: Any) -> FlatNetwork:
    """Check the wiring of an instance and make one network of it.

    Instances and nodes made outside any class can be given by name: `flatten(father=father, child=child)`.
    """
    if unnamed:
        raise WiringError("flatten() takes several instances by name. Write flatten(a=a, b=b).")
    return _flattened(_tree(top, named, allow_unbound=False))


def _flattened(tree: Tree, known_per_row: Container[object] = frozenset()) -> FlatNetwork:
    if not tree.places:
        raise WiringError("The network has no nodes. Is @member or @output missing above the methods?")
    undeclared = assign_scopes(tree, known_per_row)
    compiled = Compiled(tree.root, tree.in_order)
    _refuse(ModelError, compiled.faults)
    _refuse(WiringError, undeclared)
    return FlatNetwork(compiled, tree.named)


def outline(top: Network | type[Network]) -> Box:
    """The instance tree alone, for drawing. Inputs may be unbound, and a class stands for its example."""
    tree = _tree(top.example() if isinstance(top, type) else top, {}, allow_unbound=True)
    assign_scopes(tree)
    return tree.root


def _tree(top: object, named: Mapping[str, Any], allow_unbound: bool) -> Tree:
    if top is not None and not isinstance(top, Network):
        repair = f"Write flatten({top.__name__}(...))." if isinstance(top, type) else "Name it: flatten(x=x)."
        raise WiringError(f"flatten() takes an instance of a network class, but got {top!r}. {repair}")
    tree = Tree(Network() if top is None else top, named)
    _refuse(WiringError, list(wiring_faults(tree, allow_unbound)))
    return tree


def _refuse(error: type[ModelError], faults: list[str]) -> None:
    faults = list(dict.fromkeys(faults))
    if len(faults) > MOST_FAULTS:
        faults[MOST_FAULTS:] = [f"... and {len(faults) - MOST_FAULTS} more."]
    if faults:
        raise error("\n".join(faults))


class FlatNetwork(Displayed):
    """`variables` lists the nodes, parents first; `root` is the instance tree that they came from.

    With a batch of findings, every answer has an entry for each case. With several `rows`, it has one for
    each row too, unless it is about shared nodes only. `limits` stands in for `oobn.limits`.
    """

    def __init__(self, compiled: Compiled, named: Mapping[str, Any]) -> None:
        self.root: Box = compiled.root
        self.variables: list[Variable] = compiled.variables
        self.rows: int = self.root.rows
        self.row_names: tuple[str, ...] = self.root.row_names
        self.compiled = compiled
        self._named = named

    def __getitem__(self, key: Key | Place) -> Variable:
        return self.compiled.names[key]

    def __contains__(self, key: object) -> bool:
        return key in self.compiled.names

    def __len__(self) -> int:
        return len(self.variables)

    def asking(self, **nodes: Node[Any]) -> FlatNetwork:
        """This network with further nodes to ask about. Like findings, they may reach hidden nodes."""
        if taken := [name for name in nodes if name in self._named or name in self]:
            raise WiringError(f"The network has a part {taken[0]!r} already. Choose another name.")
        tree = Tree(self.root.network, {**self._named, **nodes})
        _refuse(WiringError, list(wiring_faults(tree, allow_unbound=False, may_reach_in=True)))
        return _flattened(tree, {variable.node for variable in self.variables if variable.scope == "per row"})

    def log_probability(self, findings: Findings, *, limits: Limits | None = None) -> Any:
        """The natural logarithm of the probability of the findings, which is -inf if they are impossible.

        Rows have an entry each, and their sum is the total. If they share or chain nodes, each entry is given
        the rows before it.
        """
        return float_if_single(self._exactly(findings, limits).evidence().log_probability)

    def probability(self, findings: Findings, *, limits: Limits | None = None) -> Any:
        """The probability of the findings. If there are hundreds, use `log_probability`."""
        return float_if_single(np.exp(self.log_probability(findings, limits=limits)))

    def evidence(self, findings: Findings, *, limits: Limits | None = None) -> Evidence:
        """As `log_probability`, with a bound on the error, for `limits` that allow one."""
        return enter(self.compiled, findings, limits).evidence()

    def likelihood_ratio(
        self,
        node: Key,
        findings: Findings,
        states: Any = True,
        against: Any = None,
        *,
        limits: Limits | None = None,
    ) -> Any:
        """How many times as probable the findings are if `node` is in `states`, as if it is in `against`.

        Each side is a state or a list of them, within which the prior gives the weights. `against` is by
        default all the other states, so a boolean node needs neither.
        """
        with np.errstate(over="ignore"):
            log10 = self.log10_likelihood_ratio(node, findings, states, against, limits=limits)
            return float_if_single(np.power(10.0, log10))

    def log10_likelihood_ratio(
        self,
        node: Key,
        findings: Findings,
        states: Any = True,
        against: Any = None,
        *,
        limits: Limits | None = None,
    ) -> Any:
        """The logarithm of `likelihood_ratio`, which never overflows."""
        hypothesis, exact = self.compiled.names.discrete(node), _exact(limits)
        return float_if_single(
            log10_likelihood_ratio(self.compiled, hypothesis, findings, (states, against), exact)
        )

    def posterior(
        self, node: Key, findings: Findings | None = None, *, limits: Limits | None = None
    ) -> Posterior:
        """The posterior of one node. That of a Dirichlet node has a mean, intervals and densities."""
        if (variable := self[node]).is_dirichlet:
            return dirichlet_posterior(self.compiled, variable, findings, limits or default_limits)
        return self.joint([node], findings, limits=limits)

    def joint(
        self, nodes: Iterable[Key], findings: Findings | None = None, *, limits: Limits | None = None
    ) -> Posterior:
        """The posterior of several nodes together. Per-row nodes are taken in the same row."""
        variables = [self.compiled.names.discrete(node) for node in nodes]
        if not variables or len(set(variables)) < len(variables):
            raise InputError(
                "A joint posterior needs one or more different nodes; a bound input is its source."
            )
        return enter(self.compiled, findings, limits).posteriors(variables, separately=False)[0]

    def posteriors(
        self,
        findings: Findings | None = None,
        nodes: Iterable[Key] | None = None,
        *,
        row: int | str | None = None,
        limits: Limits | None = None,
    ) -> dict[str, Posterior]:
        """The posterior of every node with states, or of those given, by path, from one backward pass.

        `row` picks one row, such as a locus. If the rows are independent, the others are then not computed,
        and their findings may be impossible.
        """
        variables, entered = self._variables(nodes), enter(self.compiled, findings, limits)
        position = None if row is None else row_index(row, self.row_names, self.rows)
        if nodes is None and position is None:
            return {posterior.paths[0]: posterior for posterior in entered.marginals(variables)}
        discrete = [variable for variable in variables if not variable.is_dirichlet]
        found = dict(zip(discrete, entered.marginals(discrete, position), strict=True))
        for variable in variables:
            if variable.is_dirichlet:
                found[variable] = dirichlet_posterior(
                    self.compiled, variable, findings, entered.limits, position
                )
        return {variable.path: found[variable] for variable in variables}

    def most_probable(self, findings: Findings | None = None, *, limits: Limits | None = None) -> Explanation:
        """The states of all nodes that are together the most probable, given the findings."""
        return most_probable(self._exactly(findings, limits))

    def effects(
        self, hypothesis: Key, findings: Findings, *, limits: Limits | None = None
    ) -> dict[str, Effect]:
        """How each finding, by path, moves the posterior of the node `hypothesis`."""
        return effects(enter(self.compiled, findings, limits), self.compiled.names.discrete(hypothesis))

    def d_separated(self, a: Key, b: Key, given: Iterable[Key] = ()) -> bool:
        """Whether the arrows alone show that a and b are independent once the nodes `given` are known."""
        known = [given] if isinstance(given, str) else given
        parents = {variable: variable.parents for variable in self.variables}
        return d_separated([self[a]], [self[b]], {self[key] for key in known}, parents)

    def best_policy(self, findings: Findings | None = None, *, limits: Limits | None = None) -> Strategy:
        """What to choose at each `decision`, so that the mean sum of the `utility` nodes is largest.

        A finding on a decision says that it has been made.
        """
        return best_policy(self.compiled, findings, _exact(limits))

    def value_of_information(
        self,
        nodes: Key | list[Key],
        findings: Findings | None = None,
        *,
        before: Key | None = None,
        limits: Limits | None = None,
    ) -> float:
        """How much the best policy gains if one or several nodes are known `before` a decision.

        By default they are known before every open decision that they do not depend on.
        """
        observed = self.discrete(nodes if isinstance(nodes, list) else [nodes])
        decision = None if before is None else self[before]
        return value_of_information(self.compiled, observed, decision, findings, _exact(limits))

    def sample(
        self,
        count: int,
        findings: Findings | None = None,
        *,
        seed: int | np.random.Generator,
        nodes: Iterable[Key] | None = None,
        limits: Limits | None = None,
    ) -> Samples:
        """`count` independent samples from the exact joint posterior of all nodes with states, or of `nodes`.

        Each sample has its own value of every Dirichlet node, which it shows if that is among the `nodes`.
        If `limits` are given and allow an error, each sample's chance is within that share of its true one.
        """
        entered = enter(self.compiled, findings, limits or _exact(None))
        return sample(entered, count, self._variables(nodes), seed)

    def plan(
        self,
        findings: Findings | None = None,
        nodes: Iterable[Key] = (),
        *,
        separately: bool = False,
        limits: Limits | None = None,
    ) -> Plan:
        """How the probability of the findings or the posterior of `nodes` would be found, and its cost."""
        entered = enter(self.compiled, findings, limits)
        query = Query(tuple(variable.index for variable in self.discrete(nodes)), separately)
        return self.compiled.engine.plan(entered.problem, entered.rows, query, entered.limits)

    def discrete(self, nodes: Iterable[Key] | None = None) -> list[Variable]:
        """The variables of some nodes, or all that have states, which a Dirichlet node has not."""
        return (
            self._discrete if nodes is None else list(dict.fromkeys(map(self.compiled.names.discrete, nodes)))
        )

    def table(self, node: Key) -> Array:
        """A node's probabilities, with axes for the rows, each parent and the node.

        A Dirichlet node, and a draw from one, have the mean as their table.
        """
        variable, problem = self[node], self.compiled.problem
        if isinstance(variable.node, Draw):
            variable = variable.parents[0]
        if isinstance(variable.node, Dirichlet):
            return given_table(variable.node, variable.path)
        if variable.is_dirichlet:
            raise InputError(
                f"{variable.path} chooses among Dirichlet nodes. Ask for the table of one of them."
            )
        if isinstance(variable.node, Measurement):
            raise InputError(f"{variable.path} is a measured number, and so has no table.")
        step = problem.structure.steps[variable.index]
        shape = tuple(problem.width(v) for v in (*step.parents, variable.index))
        check_size(shape, variable.path)
        if isinstance(variable.node, Choice):
            selector, *options, state = np.indices(shape, sparse=True)
            is_copy = sum((selector == i) & (option == state) for i, option in enumerate(options))
            return np.asarray(is_copy, float)[None]
        return problem.dense(step)

    def problem(self, findings: Findings) -> tuple[Problem, Array | None, tuple[int, ...], Any]:
        """The findings for the engine: the problem, each case's row, the batch's shape, a log factor."""
        entered = enter(self.compiled, findings)
        return entered.problem, entered.rows, entered.shape, entered.log_scale

    def to_pgmpy(self, row: int | str | None = None) -> Any:
        """The same network as a pgmpy model, with dotted paths as names. `row` picks one of several."""
        from oobn.exchange.pgmpy_models import to_pgmpy

        return to_pgmpy(self, row)

    def _variables(self, nodes: Iterable[Key] | None) -> list[Variable]:
        if nodes is None:
            return self._discrete
        named = dict.fromkeys(self[node] for node in nodes)
        return [v if v.is_dirichlet else self.compiled.names.discrete(v) for v in named]

    def _exactly(self, findings: Findings | None, limits: Limits | None) -> Entered:
        return enter(self.compiled, findings, _exact(limits))

    @cached_property
    def _discrete(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.has_states]

    def __repr__(self) -> str:
        return f"<FlatNetwork of {self.root.class_name}: {len(self)} nodes>"


def _exact(limits: Limits | None) -> Limits:
    """For an answer that has no place to state an error."""
    limits = limits or default_limits
    return limits.but(error=0) if limits.error else limits
