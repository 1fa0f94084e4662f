"""The stop for a silent allele that nobody has stated, if it decides who is identified.

A parent and child who share one look like two different homozygotes. Dropout covers that, so only the
victims who are given none are in doubt. Their part of the incident is screened again with a silent allele.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import inf

import numpy as np

from oobn.casework.dvi.identify.assignments import Pair
from oobn.casework.dvi.identify.identifications import Identifying
from oobn.casework.dvi.screen.chunks import MOST_EXCLUSIONS
from oobn.casework.dvi.screen.numbered import NumberedIncident
from oobn.casework.stops.mismatches import SILENT_TRIED
from oobn.errors import InputError
from oobn.nodes import Array
from oobn.text import listing

_MOST_ADDED = 2.0
"""What the loci with a silent allele may add to a log10 ratio."""

Rescreen = Callable[[NumberedIncident, set[int], Array], Identifying]
"""Identifies among some families and victims."""


def check_silent(outcome: Identifying, suspects: Array, rescreen: Rescreen) -> None:
    """`suspects` are the pairs that are strong but for a few loci at which the victim shows one allele."""
    numbered, family_of = outcome.numbered, outcome.numbered.family_of
    if not numbered.may_hide_silent:
        return
    pairs = [*_could_win(outcome, suspects), *_between_victims(outcome)]
    if not pairs:
        return
    victims, families = {victim for victim, _ in pairs}, {family_of[target] for _, target in pairs}
    rivals = [
        pair
        for group in outcome.weighed
        if any(v in victims or family_of[t] in families for v, t in group.posteriors)
        for pair in group.posteriors
    ]
    victims.update(victim for victim, _ in rivals)
    families.update(family_of[target] for _, target in rivals)
    tried = rescreen(numbered.with_silent(SILENT_TRIED), families, np.array(sorted(victims)))
    sure = outcome.incident.identify_at
    changes = [
        f"{outcome.words(pair)} would {words}"
        for one, other, words in [(tried, outcome, "be identified"), (outcome, tried, "be ruled out")]
        for pair, group in one.listed.items()
        if pair[0] in victims and group.posteriors[pair] >= sure and pair not in other.listed
    ]
    if changes:
        raise InputError(
            f"A silent allele would change who is identified: with the frequency {SILENT_TRIED}, "
            f"{listing(changes, 5)}. The incident allows these victims no dropout, and does not say how "
            "frequent silent alleles are. Add a line at its top, with your laboratory's figure or with 0 "
            f"for none:\n    silent = {SILENT_TRIED}"
        )


def _could_win(outcome: Identifying, suspects: Array) -> Iterator[Pair]:
    """Those that are not found already, and could outdo what their victim or their place now has."""
    of_victim: dict[int, float] = {}
    of_target: dict[int, float] = {}
    for victim, target in outcome.listed:
        ratio = outcome.joint.alone.get((victim, target), -inf)
        of_victim[victim] = min(ratio, of_victim.get(victim, inf))
        of_target[target] = min(ratio, of_target.get(target, inf))
    suspects = suspects[~outcome.numbered.conflicts(suspects)]
    for sample, target, rest in suspects[["victim", "target", "log10_lr"]].tolist():
        victim = int(outcome.head[sample])
        to_beat = max(outcome.strong, of_victim.get(victim, -inf), of_target.get(target, -inf))
        if (victim, target) not in outcome.listed and rest + _MOST_ADDED >= to_beat:
            yield victim, target


def _between_victims(outcome: Identifying) -> Iterator[Pair]:
    """The candidates of a family that misses several, if a silent allele would make one another's parent."""
    numbered, codebook = outcome.numbered, outcome.numbered.codebook
    candidates: dict[int, dict[int, int]] = {}
    for group in outcome.weighed:
        for victim, target in group.posteriors:
            if len(numbered.incident.missing[target][0].missing) > 1:
                candidates.setdefault(numbered.family_of[target], {})[victim] = target
    for places in candidates.values():
        calls = numbered.victims[list(places)]
        alleles, is_bare = codebook.alleles(calls), codebook.is_bare_homozygote[calls + codebook.starts[:-1]]
        is_whole = alleles.min(-1) >= 0
        for i, pair in enumerate(places.items()):
            # By the other victim and the marker.
            shares_none = is_whole[i] & is_whole & (alleles[i, :, :, None] != alleles[:, :, None]).all((2, 3))
            explained = (shares_none & is_bare[i] & is_bare).sum(1)
            if ((explained == shares_none.sum(1)) & (explained > 0) & (explained <= MOST_EXCLUSIONS)).any():
                yield pair
