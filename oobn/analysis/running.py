"""The likelihood ratio as the findings are entered one at a time."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np

from oobn.analysis.questions import ratio_words
from oobn.analysis.results import Running
from oobn.compiling.variables import Key, Variable
from oobn.errors import InputError
from oobn.findings import Codes, Each, Likelihood, encode
from oobn.flat import FlatNetwork
from oobn.inference.limits import Limits
from oobn.inference.problem import UNOBSERVED
from oobn.nodes import Array
from oobn.queries.entered import Findings

_ONE_NUMBER = "A running ratio is of one case and one number. Ask about a shared node, in one case."


def running_ratio(
    network: FlatNetwork,
    node: Key,
    findings: Findings,
    state: Any = True,
    against: Any = None,
    *,
    limits: Limits | None = None,
) -> Running:
    """The likelihood ratio as each finding is entered, in the order given. All nodes of one instance, such as
    a genotype's two, are best given together: make the key a name and the value a dict of findings."""
    [variable] = network.discrete([node])
    if variable.has_rows:
        raise InputError(_ONE_NUMBER)
    words = []
    weights: dict[Variable, Array] = {}  # a batch, with a case for each step
    for step, (key, finding) in enumerate(findings.items()):
        is_group = isinstance(finding, Mapping)
        words.append(str(key) if is_group else _words(network[key], finding))
        for name, one in finding.items() if is_group else [(key, finding)]:
            [found] = network.discrete([name])
            if one is not None:
                new = _as_weights(found, one, network.rows)
                weights.setdefault(found, np.ones((len(findings), *new.shape)))[step:] = new
    batch = {found: Likelihood(values) for found, values in weights.items()}
    ratios = network.log10_likelihood_ratio(variable, batch, state, against, limits=limits)
    steps = list(zip(words, np.broadcast_to(ratios, len(words)).tolist(), strict=True))
    return Running(ratio_words(variable, state, against), True, 0.0, steps)


def _words(variable: Variable, finding: Any) -> str:
    return variable.path if isinstance(finding, Likelihood | Each | Codes) else f"{variable.path} = {finding}"


def _as_weights(variable: Variable, finding: Any, rows: int) -> Array:
    """With an axis for the rows, if the node has any, and one for the states."""
    codes, weights = encode(finding, variable.states, variable.path)
    if weights is None:
        weights = (codes[..., None] == np.arange(variable.states.size)) | (codes[..., None] == UNOBSERVED)
    shape = (rows, variable.states.size) if variable.has_rows else (variable.states.size,)
    if codes.size not in (1, prod(shape[:-1])):
        raise InputError(_ONE_NUMBER)
    return np.broadcast_to(weights.reshape(-1, shape[-1]) if codes.size > 1 else weights.ravel(), shape)
