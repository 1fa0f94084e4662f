"""Whether the references of a family fit its pedigree; and if not, which parts of them do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from math import log
from typing import NamedTuple

import numpy as np

from oobn.casework.dvi.screen.codebook import Codebook
from oobn.casework.dvi.screen.shapes import Shape
from oobn.classes.genetics.mutation import Mutation
from oobn.nodes import Array
from oobn.text import listing

TOO_MANY_MUTATIONS = 3
DOUBT = -2.0
"""A reference does not fit if log10 of the ratio for their stated place, against none, is below this."""
MOST_PARTS = 200
"""Of one size, for one family."""


class Fit(NamedTuple):
    """Of one family's references."""

    impossible: Array
    """By marker: they cannot have their calls."""
    mutated: Array
    """By marker: they cannot without a mutation."""
    support: Array
    """By typed person: log10 of the ratio for their stated place against being unrelated."""

    def contradiction(self, loci: Sequence[str], samples: Sequence[str]) -> str:
        if self.impossible.any():
            where = listing(np.array(loci)[self.impossible])
            return f"The references cannot be related as stated: they contradict the pedigree at {where}."
        findings = []
        if self.mutated.sum() >= TOO_MANY_MUTATIONS:
            where = listing(np.array(loci)[self.mutated])
            findings.append(f"The references need mutations at {self.mutated.sum()} loci: {where}.")
        if doubted := sorted((s, x) for s, x in zip(samples, self.support, strict=True) if x < DOUBT):
            who = listing(f"{sample} (log10 LR {ratio:.1f})" for sample, ratio in doubted)
            findings.append(f"Being unrelated to the other references fits better than the pedigree: {who}.")
        return " ".join(findings)


def misfits(codebook: Codebook, shape: Shape, references: Array) -> dict[int, Fit]:
    """Those that contradict their pedigree among some families of one shape, by position."""
    if len(shape.typed) < 2:
        return {}
    plain, count = codebook.plain(), len(shape.typed)
    # Who is typed in each case of one batch: all, then all but each, and then each alone.
    is_typed = np.vstack([np.ones(count, int), 1 - np.eye(count, dtype=int), np.eye(count, dtype=int)])
    calls = {person: references[:, i] * is_typed[:, i, None, None] for i, person in enumerate(shape.typed)}
    logs, others, alone = np.split(plain.log_likelihood(shape.pedigree(), calls), [1, 1 + count])
    impossible = logs[0] == -np.inf
    if shape.unsexed:
        as_stated = {person: cases[0] for person, cases in calls.items()}
        impossible |= plain.log_likelihood(shape.pedigree(is_female=True), as_stated) == -np.inf
    with np.errstate(invalid="ignore"):
        support = (logs - others - alone).sum(-1).T / log(10)
    mutated = (
        impossible if plain.model.mutation == Mutation() else needs_mutation(codebook, shape, references)
    )
    is_odd = impossible.any(1) | (mutated.sum(1) >= TOO_MANY_MUTATIONS) | (support < DOUBT).any(1)
    return {i: Fit(impossible[i], mutated[i], support[i]) for i in np.flatnonzero(is_odd).tolist()}


def without_mutation(codebook: Codebook) -> Codebook:
    plain = codebook.plain()
    return replace(plain, model=replace(plain.model, mutation=Mutation()))


def needs_mutation(codebook: Codebook, shape: Shape, references: Array) -> Array:
    """By family and marker."""
    if len(shape.typed) < 2:
        return np.zeros(references[:, 0].shape, bool)
    calls = dict(zip(shape.typed, references.swapaxes(0, 1), strict=True))
    found: Array = without_mutation(codebook).log_likelihood(shape.pedigree(), calls) == -np.inf
    return found


def omissions(
    samples: Sequence[str], count: int, enough: Sequence[Sequence[str]]
) -> Iterator[tuple[str, ...]]:
    """The ways to leave out so many samples, but not all, and none that goes beyond one that is `enough`."""
    if count >= len(samples):
        return
    for omitted in combinations(samples, count):
        if not any(set(omitted).issuperset(fewer) for fewer in enough):
            yield omitted
