"""The parts of a mixture's network that concern one allele: who has it, and whether it shows.

`alleles` marks, with a row for each locus, the states that a peak stands for.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Self

import numpy as np

from oobn.classes.dropout import Dropout
from oobn.classes.population import Allele, Frequencies
from oobn.counts import draw_counts, is_in, total
from oobn.network import In, Network, Ports, member, output
from oobn.nodes import Array, Node, table
from oobn.states import UNKNOWN

_EXAMPLE = np.array([[True, False]])


class Copies(Network):
    """How many of some allele nodes belong to one peak."""

    a: Ports[Allele]
    alleles: Array

    @member
    def matches(self) -> list[Node[int]]:
        return [is_in(allele, self.alleles) for allele in self.a.values()]

    @output
    def n(self) -> Node[int]:
        return total(self.matches)

    @classmethod
    def example(cls) -> Self:
        return cls(alleles=_EXAMPLE)  # type: ignore[call-arg]


class UnknownCopies(Network):
    """How many alleles of some unrelated `people`, drawn with the frequencies `q`, belong to each peak."""

    q: In[Frequencies]
    people: int
    alleles: Mapping[str, Array]

    @output
    def n(self) -> dict[str, Node[int]]:
        counts = draw_counts(self.q, 2 * self.people, self.alleles.values())
        return dict(zip(self.alleles, counts, strict=True))

    @classmethod
    def example(cls) -> Self:
        return cls(people=1, alleles={"1": _EXAMPLE, "other": ~_EXAMPLE})  # type: ignore[call-arg]


class Peak(Network):
    """Whether an allele is seen in each replicate. It is, unless all its copies fail and it does not drop in.

    `n` has the copies of each contributor, and `dropout` their chances of failing. `drop_in` is by locus.
    """

    n: Ports[int]
    dropout: dict[str, float]
    drop_in: Array
    replicates: int = 1

    @member
    def losses(self) -> dict[str, Dropout]:
        losses: dict[str, Dropout] = {}
        before: dict[str, Node[float]] = {}
        for n, (name, dropout) in zip(self.n.values(), self.dropout.items(), strict=True):
            losses[name] = Dropout(n=n, dropout=dropout, **before)
            before = {"before": losses[name].missed}
        return losses

    @output
    def seen(self) -> list[Node[bool]]:
        missed = list(self.losses.values())[-1].missed
        chances = np.ones(1) if missed.states is UNKNOWN else np.array(list(missed.states))
        stray = self.drop_in[:, None]
        values = np.stack([chances * (1 - stray), 1 - chances + chances * stray], -1)
        return [table(values, missed, states=(False, True)) for _ in range(self.replicates)]

    @classmethod
    def example(cls) -> Self:
        dropout = {"victim": 0.0, "suspect": 0.1}
        return cls(dropout=dropout, drop_in=np.array([0.01]), replicates=2)  # type: ignore[call-arg]
