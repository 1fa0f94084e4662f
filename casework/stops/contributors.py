"""The stops for contributors who do not fit a mixture: one whom it lacks, or too few to have left it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from math import log

from oobn.casework.lab.names import Call
from oobn.classes.genotypes import WILDCARD
from oobn.classes.likelihood.checks import Doubt
from oobn.classes.likelihood.hypothesis import Contributors
from oobn.classes.mixtures import Trace
from oobn.text import quoted

Genotypes = Mapping[str, Mapping[str, Call]]

_TOO_MANY = 3
"""Fewer lost or stray alleles never stop a case."""


def contributor_doubts(
    trace: Trace, hypotheses: Mapping[str, Contributors], profiles: Genotypes
) -> Iterator[Doubt]:
    yield from _absent_people(trace, hypotheses.values(), profiles)
    yield from _too_few(trace, hypotheses, profiles)


def _absent_people(
    trace: Trace, hypotheses: Collection[Contributors], profiles: Genotypes
) -> Iterator[Doubt]:
    """Someone who contributes under every hypothesis must be in the trace, but for dropout."""
    for person, profile in profiles.items():
        if not all(person in hypothesis.people for hypothesis in hypotheses):
            continue
        is_lacking = [
            allele not in replicate[locus]
            for replicate in trace.replicates
            for locus in replicate.keys() & profile.keys()
            for allele in set(profile[locus]) - {WILDCARD}
        ]
        lacking, dropout = sum(is_lacking), trace.dropout_of(person)
        if lacking >= _TOO_MANY and _is_beyond_chance(lacking, len(is_lacking), dropout):
            yield Doubt(
                "mismatches",
                (person,),
                f"{person} contributes under every hypothesis, but the mixture lacks {lacking} of their "
                f"{len(is_lacking)} alleles, which a dropout of {dropout:g} does not explain.",
                "Check the samples and the dropout. If they are right",
            )


def _too_few(trace: Trace, hypotheses: Mapping[str, Contributors], profiles: Genotypes) -> Iterator[Doubt]:
    """A forgotten contributor's alleles all count as drop-in, and anyone would be a better explanation.

    People in question count as unknown here, so that a man who is merely excluded stops nothing.
    """
    first, *_, last = hypotheses
    counts = {name: len(hypotheses[name].people) + hypotheses[name].unknown for name in (first, last)}
    fewer, more = sorted(counts, key=counts.__getitem__)
    if counts[fewer] == counts[more]:
        return
    known = [profiles[p] for p in hypotheses[fewer].people if p in profiles and p in hypotheses[more].people]
    needs_drop_in = []
    for replicate in trace.replicates:
        for locus, alleles in replicate.items():
            given = [a for profile in known for a in profile.get(locus, ()) if a != WILDCARD]
            needs_drop_in.append(len(set(alleles) - set(given)) > 2 * counts[fewer] - len(given))
    needed = sum(needs_drop_in)
    if needed >= _TOO_MANY and _is_beyond_chance(needed, len(needs_drop_in), trace.drop_in):
        yield Doubt(
            "few_contributors",
            (fewer,),
            f"{quoted(fewer)} has fewer contributors than {quoted(more)}, and too few for the alleles in "
            f"{needed} of the mixture's {len(needs_drop_in)} results. A drop-in of {trace.drop_in:g} does "
            "not explain that.",
            "Check its contributors, and its number of unknown ones. If they are right",
        )


def _is_beyond_chance(count: int, trials: int, chance: float) -> bool:
    """True if Chernoff's bound puts the chance of so many or more below 1 in 100,000."""
    share = count / trials
    if not 0 < chance < share:
        return chance == 0
    rest = (1 - share) * log((1 - share) / (1 - chance)) if share < 1 else 0
    return trials * (share * log(share / chance) + rest) > log(1e5)
