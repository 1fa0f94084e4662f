"""A ratio of products of probabilities of findings, as a formula in the parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from math import exp, isclose
from typing import NamedTuple

import numpy as np

from oobn.analysis.formulas.algebra import Exact, Quotient, TooLong
from oobn.analysis.formulas.probability import Naming, SymbolicProblem, TableNames
from oobn.analysis.formulas.recognition import ACTUAL, Recogniser
from oobn.analysis.formulas.vectors import Symbols
from oobn.analysis.formulas.writing import Writer
from oobn.analysis.results import Formula
from oobn.queries.entered import Entered

MOST_CHARACTERS = 600
TOO_LONG = "The formula is too long to read."


class Probe(NamedTuple):
    """The model at some values of the parameters. Each of the `Entered` is one case in one row."""

    values: dict[str, float]
    above: Sequence[Entered]
    below: Sequence[Entered]


def ratio_formula(
    probe: Callable[[int], Probe], meanings: dict[str, str], naming: Naming = lambda variable: None
) -> Formula:
    """`probe(n)` has each parameter multiplied by its `recognition.factor` at probe n."""
    probe = cache(probe)
    actual = probe(ACTUAL)
    symbols = Symbols(actual.values, meanings)
    recognise = Recogniser(lambda number: list(probe(number).values.values()))
    names = TableNames(symbols, naming)

    def side(entered: Callable[[Probe], Sequence[Entered]]) -> Quotient:
        product: Exact = 1
        for i in range(len(entered(actual))):
            at = partial(lambda i, number: entered(probe(number))[i], i)
            product = product * SymbolicProblem(at, recognise, symbols, names).probability()
        return Quotient.of(product)

    try:
        below = side(lambda each: each.below)
        if below.above.is_zero():
            return Formula(None, reason="The ratio is not finite, as what it is against is impossible.")
        ratio = side(lambda each: each.above) * below.inverse()
        # What was taken out of the findings' weights is the same on both sides, or else goes back in.
        if (scale := recognise(lambda number: _scale(probe(number)))) is None:
            scale = symbols.named("the ratio of the findings' largest weights", _scale(actual), "scale")
        writer = Writer(Quotient.of(ratio * scale), symbols.values, len(actual.values))
        text = writer.text()
    except TooLong:
        return Formula(None, reason=TOO_LONG)
    if len(text) > MOST_CHARACTERS:
        return Formula(None, reason=TOO_LONG)
    logs = [sum(map(_log_probability, each)) for each in (actual.above, actual.below)]
    if not isclose(writer.value(), exp(logs[0] - logs[1]), rel_tol=1e-7):
        return Formula(None, reason="No formula was found that gives the computed ratio.")
    used = writer.names
    tables = [
        name
        for name in names.by_content.values()
        if any(f"{name}(" in symbols.meanings[each] for each in used)
    ]
    return Formula(
        text,
        {name: symbols.values[name] for name in used},
        {n: symbols.meanings[n] for n in (*used, *tables)},
    )


def _log_scale(entered: Entered) -> float:
    logs = np.ravel(entered.log_scale)
    return float(logs[entered.only_row or 0] if len(logs) > 1 else logs[0])


def _log_probability(entered: Entered) -> float:
    alone = replace(entered, log_scale=_log_scale(entered))
    return float(alone.evidence().log_probability.sum())


def _scale(probe: Probe) -> float:
    return exp(sum(map(_log_scale, probe.above)) - sum(map(_log_scale, probe.below)))
