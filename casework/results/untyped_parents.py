"""Under a mutation model that is not stationary, it matters whether an untyped parent is named."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import log

import numpy as np

from oobn.casework.stops.mismatches import TypedPeople
from oobn.classes.genetics.mutation import Mutation
from oobn.classes.genetics.pedigree import Pedigree
from oobn.classes.likelihood.evidence import Evidence
from oobn.classes.likelihood.linkage import Linkage
from oobn.errors import TooLarge
from oobn.text import listing

_NOTABLE = 1.2
"""The factor by which a frequency, and then the ratio, must change."""
_MOST_LOCI = 500


def untyped_parent_notes(typed: TypedPeople, hypotheses: Mapping[str, Pedigree]) -> list[str]:
    """A note if naming the untyped parents who connect nobody, or leaving them out, would move the ratio."""
    first, *_, last = hypotheses.values()
    without_lone = partial(_without_lone_parents, typed=typed.profiles)
    notes = []
    for change, words in (
        (without_lone, "Leaving out the untyped parents who have one child"),
        (_with_both_parents, "Naming the parents who are left out"),
    ):
        changed = [change(pedigree) for pedigree in (first, last)]
        if [p.parents for p in changed] == [first.parents, last.parents] or not (rows := _drifting(typed)):
            continue
        part = typed.at(rows)
        unlinked = replace(part.model, linkage=Linkage(part.model.linkage.map, "none"))
        evidence = Evidence(part.readings, sexes=part.sexes)
        questions = [(part.sexed(p, part.profiles), evidence) for p in (*changed, first, last)]
        try:
            logs = unlinked.likelihoods(questions).by_locus
        except TooLarge:
            continue
        shift = (logs[0] - logs[1] - logs[2] + logs[3]).sum() if np.isfinite(logs).all() else 0
        if abs(shift) > log(_NOTABLE):
            notes.append(
                "The mutation model is not stationary: it changes the frequency of a rare allele from one "
                f"generation to the next, at {listing(typed.names(rows))}. {words} would "
                f"{'multiply' if shift > 0 else 'divide'} the ratio by {np.exp(abs(shift)):.2g}."
            )
    return notes


def _drifting(typed: TypedPeople) -> list[int]:
    """The rows of the loci at which one meiosis notably changes the frequency of an allele that was seen."""
    mutation, rows = typed.model.mutation, []
    if mutation == Mutation() or len(typed.model.loci.loci) > _MOST_LOCI:
        return []
    for row, locus in enumerate(typed.model.loci.loci):
        seen = {allele for profile in typed.profiles.values() for allele in profile.get(locus.name, ())}
        columns = [i for i, allele in enumerate(locus.alleles) if allele in seen]
        before = locus.probabilities
        after = [before @ model.matrix(locus) for model in (mutation.male, mutation.female) if model]
        if (np.max(after, axis=0)[columns] > _NOTABLE * before[columns]).any():
            rows.append(row)
    return rows


def _without_lone_parents(pedigree: Pedigree, typed: Collection[str]) -> Pedigree:
    children = Counter(parent for parents in pedigree.parents.values() for parent in parents)
    needed = {*typed, *pedigree.parents, *(twin for group in pedigree.twins for twin in group)}
    parents = {
        child: [parent if parent in needed or children[parent] > 1 else None for parent in pair]
        for child, pair in pedigree.parents.items()
    }
    return _with_parents(pedigree, parents)


def _with_both_parents(pedigree: Pedigree) -> Pedigree:
    parents = {}
    for child, (father, mother) in pedigree.parents.items():
        one = pedigree.twin_of.get(child, child)
        parents[child] = father or f"unnamed father of {one}", mother or f"unnamed mother of {one}"
    return _with_parents(pedigree, parents)


def _with_parents(pedigree: Pedigree, parents: Mapping[str, Sequence[str | None]]) -> Pedigree:
    return Pedigree(
        parents,
        others=pedigree.people,
        twins=pedigree.twins,
        sexes=pedigree.sexes,
        inbreeding=pedigree.inbreeding,
    )
