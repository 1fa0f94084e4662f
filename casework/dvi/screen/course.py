"""The course of a screening: link the victims, check the families, find the pairs, and identify."""

from __future__ import annotations

from concurrent.futures import Executor
from contextlib import nullcontext
from math import inf, log10

import numpy as np

from oobn.casework.dvi.data import IncidentData, no_family
from oobn.casework.dvi.identify.identifications import Identifying
from oobn.casework.dvi.identify.joint import LEAST_ODDS, SMALL
from oobn.casework.dvi.result import Matches
from oobn.casework.dvi.screen.links import find_links, same_people
from oobn.casework.dvi.screen.numbered import NumberedIncident
from oobn.casework.dvi.screen.scan import MOST_PAIRS, Omitted, Scan, too_many_pairs
from oobn.casework.dvi.screen.silent import check_silent
from oobn.casework.dvi.screening import Screening
from oobn.casework.dvi.slips import among_pairs, among_references
from oobn.casework.workers import Runner, check_workers, local_runner
from oobn.errors import InputError
from oobn.inference.limits import Limits
from oobn.nodes import Array
from oobn.text import listing

EXCLUDING = -3.0
"""A lower log10 ratio excludes a victim. That befalls the right one less than once in 1,000 times."""
PART_COUNTS_FROM = 2.0
"""The log10 ratio from which a part of a family may stand for a whole that is possible."""
MOST_REFERENCES_DOUBTED = 4
"""Among more than this, a wrong one all but always contradicts the others."""


def screen(
    incident: IncidentData,
    min_lr: float,
    executor: Executor | None,
    workers: int | None,
    links: bool,
    progress: bool,
    limits: Limits | None,
) -> Screening:
    count = len(incident.victims) * len(incident.missing)
    if not 0 <= min_lr < inf:
        raise InputError(f"The least ratio to list is {min_lr}, but must be a number, 0 or more.")
    check_workers(workers)
    if not min_lr and count > MOST_PAIRS:
        raise too_many_pairs()
    numbered = NumberedIncident(incident, limits)
    numbered.notes += incident.settings.checked.settle(among_references(numbered))
    # Starting the workers takes a second, which few and small families do not repay.
    effort = sum(len(family.samples) ** 2 for family, _ in incident.missing)
    is_quick = effort < 500 and count + len(incident.victims) ** 2 < 4_000_000 and not workers
    given = nullcontext(Runner(executor, progress))
    with given if executor or is_quick or workers == 1 else local_runner(workers, progress) as runner:
        return _screen(numbered, min_lr, links, runner)


def _screen(numbered: NumberedIncident, min_lr: float, with_links: bool, runner: Runner) -> Screening:
    incident, names = numbered.incident, list(numbered.incident.victims)
    listed = log10(min_lr) if min_lr else -inf
    link_lr = 100.0 * max(100, len(names))
    links = None
    if with_links:
        codebook, calls = numbered.victims_alone()
        links = find_links(codebook, calls, names, log10(link_lr), runner)
    same_as = same_people(links or (), numbered.fullness())

    is_small = (len(names) - len(same_as)) * len(incident.missing) <= SMALL
    candidate = -inf if is_small else log10(LEAST_ODDS / incident.prior_odds)

    scan = Scan(numbered, runner)
    parts = scan.sound_parts()
    found = scan.pairs(
        _entries(numbered, parts),
        np.arange(len(names)),
        min(listed, candidate),
        min(listed, 0),
        log10(link_lr),
    )
    faults = [fault for _, fault in sorted(scan.faults.items())]
    if not (parts := scan.screened(parts)):
        raise no_family(faults)
    stated = [fault for family in incident.families for fault in family.faults(incident.references)]
    faults = sorted(dict.fromkeys([*incident.faults, *stated, *faults]), key=lambda fault: fault.screened)
    pairs = _best_parts(numbered, parts, found.pairs)
    numbered.notes += incident.settings.checked.settle(among_pairs(numbered, pairs))

    outcome = Identifying(numbered, pairs, candidate, parts, links or (), same_as)

    def rescreen(version: NumberedIncident, families: set[int], victims: Array) -> Identifying:
        entries = _entries(version, {family: parts[family] for family in families})
        again = Scan(version, runner).pairs(entries, victims, candidate, inf, inf).pairs
        return Identifying(
            version, _best_parts(version, parts, again), candidate, parts, links or (), same_as
        )

    check_silent(outcome, found.suspects, rescreen)
    posteriors = outcome.posteriors
    unexplained = np.concatenate([outcome.unexplained, _without_one_reference(scan, parts, outcome)])
    in_play = {*outcome.filled, *unexplained["target"].tolist(), *found.near_misses["target"].tolist()}
    excluded = [
        (family.name, person)
        for target, (family, person) in enumerate(incident.missing)
        if found.highest[target] < EXCLUDING and target not in in_play and numbered.family_of[target] in parts
    ]
    identifications, groups = outcome.identifications(faults), list(outcome.groups())
    if unproven := sorted({family for group in groups if not group.is_proven for family, _ in group.missing}):
        numbered.notes.append(
            f"The joint posteriors in {listing(unproven)} come from a search whose error is not proven. A "
            "higher limit of time (--seconds) may allow the proof."
        )
    return Screening(
        incident=incident,
        min_lr=min_lr,
        model=numbered.codebook.model,
        pairs=Matches(numbered, pairs[: np.count_nonzero(pairs["log10_lr"] >= listed)], posteriors),
        identifications=identifications,
        groups=groups,
        links=links,
        link_lr=link_lr,
        same_as=same_as,
        near_misses=Matches(numbered, _ranked(found.near_misses), posteriors),
        unexplained=Matches(numbered, _ranked(unexplained), posteriors),
        excluded=excluded,
        faults=faults,
        notes=(*incident.notes, *numbered.notes, *_simplifications(numbered)),
    )


def _entries(numbered: NumberedIncident, parts: dict[int, list[Omitted]]) -> list[tuple[int, Omitted]]:
    return [(t, omitted) for t, family in enumerate(numbered.family_of) for omitted in parts.get(family, ())]


def _best_parts(numbered: NumberedIncident, parts: dict[int, list[Omitted]], pairs: Array) -> Array:
    """Ranked, and without the weak pairs of a part whose whole family is possible."""
    has_whole = np.array([() in parts.get(family, ()) for family in numbered.family_of])
    is_weak_part = (pairs["part"] > 0) & (pairs["log10_lr"] < PART_COUNTS_FROM)
    return _ranked(pairs[~(is_weak_part & has_whole[pairs["target"]])])


def _simplifications(numbered: NumberedIncident) -> list[str]:
    names: dict[tuple[str, ...], list[str]] = {}
    for family, notes in sorted(numbered.simplified.items()):
        names.setdefault(notes, []).append(numbered.incident.families[family].name)
    return [f"For {listing(families)}: {' '.join(notes)}" for notes, families in names.items()]


def _ranked(pairs: Array) -> Array:
    """The highest ratio first, and each pair only with the part of its family that fits it best."""
    pairs = pairs[np.lexsort((pairs["part"], pairs["victim"], pairs["target"], -pairs["log10_lr"]))]
    if not pairs["part"].any():
        return pairs
    _, firsts = np.unique(pairs["victim"].astype(np.int64) << 32 | pairs["target"], return_index=True)
    return pairs[np.sort(firsts)]


def _without_one_reference(scan: Scan, parts: dict[int, list[Omitted]], outcome: Identifying) -> Array:
    """The strong pairs of open victims and missing persons, if one reference is taken to be wrong.

    A stranger in a mother's tube, or a father who is not the father, need not contradict the others.
    """
    numbered, filled = scan.numbered, outcome.filled
    entries: list[tuple[int, Omitted]] = [
        (target, (sample,))
        for target, (family, _) in enumerate(numbered.incident.missing)
        if target not in filled and parts.get(numbered.family_of[target]) == [()]
        if 1 < len(family.samples) <= MOST_REFERENCES_DOUBTED
        for sample in family.samples.values()
    ]
    victims = outcome.open_victims
    pairs = scan.pairs(entries if len(victims) else [], victims, outcome.strong, -inf, inf).pairs
    found: Array = pairs[~numbered.conflicts(pairs)]
    return found
