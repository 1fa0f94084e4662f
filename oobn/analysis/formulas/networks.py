"""The likelihood ratio of any network, as a formula in its parameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from keyword import iskeyword
from typing import Any

from oobn.analysis.named import parameters, with_parameters
from oobn.analysis.questions import sensitivity
from oobn.analysis.results import Formula
from oobn.compiling.variables import Key
from oobn.errors import InputError
from oobn.flat import FlatNetwork, flatten
from oobn.network import Network
from oobn.queries.entered import Findings


def formula(
    model: FlatNetwork | Callable[..., Network | FlatNetwork],
    node: Key,
    findings: Findings,
    state: Any = True,
    against: Any = None,
    *,
    values: Mapping[str, float] | None = None,
) -> Formula:
    """The likelihood ratio as a formula in the network's named parameters.

    For other symbols, give a function that makes the instance or its flat network from keywords, and their
    `values`; name the nodes by their paths. A parameter that is 0 stays 0. Any other number that is no short
    decimal or simple fraction gets a symbol of its own.
    """
    # These load FLINT.
    from oobn.analysis.formulas.ratio import Probe, ratio_formula
    from oobn.analysis.formulas.recognition import ACTUAL, factor
    from oobn.analysis.formulas.vectors import identifier

    if isinstance(model, FlatNetwork):
        network, given = model, {parameter.name: parameter.value for parameter in parameters(model)}
    else:
        network, given = _flat(model(**(values or {}))), dict(values or {})
    if network.rows > 1:
        raise InputError("A formula is of one row. Use the network of one locus.")
    question = sensitivity(network, node, state, findings, against=against, ratio=True)
    _ = question.value  # refuses impossible findings
    free = {name: value for name, value in given.items() if value}
    symbols = {name: f"{name}_" if iskeyword(name) else identifier(name) for name in free}
    if len(set(symbols.values())) < len(symbols):
        raise InputError(f"Two of the parameters {', '.join(free)} would get one symbol. Rename one.")

    def probe(number: int) -> Probe:
        moved = {name: value * factor(number, j) for j, (name, value) in enumerate(free.items())}
        if number == ACTUAL:
            built = network
        elif isinstance(model, FlatNetwork):
            built = with_parameters(model, moved)
        else:
            built = _flat(model(**given | moved))
        [first, second], [first_prior, second_prior] = question.each_side(built)
        return Probe(
            {symbols[name]: x for name, x in moved.items()}, [first, second_prior], [second, first_prior]
        )

    return ratio_formula(probe, {symbol: f"the parameter {name}" for name, symbol in symbols.items()})


def _flat(made: Network | FlatNetwork) -> FlatNetwork:
    return made if isinstance(made, FlatNetwork) else flatten(made)
