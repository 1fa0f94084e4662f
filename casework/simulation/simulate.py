"""What a case may give: profiles are sampled from each hypothesis's network, and evaluated like real ones."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import expm1, log
from typing import Any

import numpy as np

from oobn.casework.case import Case
from oobn.casework.casefile.draws import SimulationSettings
from oobn.casework.simulation.batches import Batch, Simulator
from oobn.casework.simulation.peaks import simulate_peaks
from oobn.casework.simulation.results import Outcome, Ranking, Simulation
from oobn.casework.stops.connections import sexes_of
from oobn.casework.workers import local_spread
from oobn.classes.genetics.mutation import Mutation
from oobn.classes.likelihood.exclusion import non_exclusion
from oobn.classes.likelihood.hypothesis import Hypothesis
from oobn.classes.likelihood.kinship import limits_for_ratios
from oobn.classes.likelihood.linkage import Arrangement
from oobn.classes.peaks.heights import PeakHeights
from oobn.errors import ImpossibleEvidence, InputError, TooLarge, suggestion
from oobn.inference.limits import Spread
from oobn.nodes import Array
from oobn.text import listing

BLOCK = 20_000
"""So many cases of up to 25 loci are held at once, and fewer of more."""
RATIO_ERROR = 1e-3
"""The relative error that a simulated ratio may have, with a proof, if it is too large to find exactly."""
FITTED_CASES = 20
"""By default, for peak heights, since each simulated case has to be fitted."""
_MOST_LOCI_FOR_EXCLUSION = 200


def simulate(
    case: Case,
    *,
    cases: int | None = None,
    seed: int | None = None,
    threshold: float | None = None,
    people: Sequence[str] | None = None,
    given: Sequence[str] | None = None,
    progress: bool = False,
    workers: int | None = None,
) -> Simulation:
    """The ratio of the first hypothesis to the last, in simulated cases in which each hypothesis is true.

    `people` get simulated profiles, and those `given` keep their real ones. By default nobody is given, and
    the other typed people are simulated. What is left out here comes from the case's [simulation] table.
    A mixture is simulated too, unless one of its samples is among those `given`. Slow batches
    run in `workers` processes, by default one for each core, with the same result.
    """
    settings = _settings(case, cases=cases, seed=seed, threshold=threshold, people=people, given=given)
    given = _names(settings.given or ())
    people = [p for p in case.typed if p not in given] if settings.people is None else _names(settings.people)
    if not people and not _simulates_trace(case, given):
        raise InputError(
            "There is nobody to simulate. Name those who would be typed, with --people or people=[...]. "
            f"Untyped people: {listing(case.untyped) or 'none'}."
        )
    with local_spread(workers) as spread:
        return _simulate(case, replace(settings, people=tuple(people), given=given), progress, spread)


def next_relatives(
    case: Case,
    candidates: Sequence[str | Sequence[str]] | None = None,
    *,
    cases: int | None = None,
    seed: int | None = None,
    threshold: float | None = None,
    people: Sequence[str] | None = None,
    given: Sequence[str] | None = None,
    progress: bool = False,
    workers: int | None = None,
) -> Ranking:
    """Which relative should be typed next? Each candidate, or group of them, is simulated in turn.

    By default the candidates are the untyped people whom every hypothesis names, and the real profiles
    are all kept. `people` are simulated along with each candidate: remains that are yet to be found, say.
    """
    settings = _settings(
        case, cases=cases, seed=seed, threshold=threshold, people=people, given=given, next=candidates
    )
    people = _names(settings.people or ())
    real = [*(person for person in case.typed if person not in people), *case.replicates]
    given = _names(real if settings.given is None else settings.given)
    groups = [_names(group) for group in _names(settings.next or ())] or [
        (person,)
        for person in case.untyped
        if person not in people and all(person in pedigree for pedigree in case.hypotheses.values())
    ]
    if not groups or not all(groups):
        raise InputError(
            "There is no relative to type next. Add the untyped relatives to the parents of every hypothesis."
        )
    plans = [
        replace(settings, people=(*people, *group), given=given) for group in dict.fromkeys([(), *groups])
    ]
    for plan in plans:
        _check(case, plan.people or (), given)
    with local_spread(workers) as spread:
        baseline, *others = (_simulate(case, plan, progress, spread) for plan in plans)
    return Ranking(baseline, dict(zip(dict.fromkeys(groups), others, strict=True)))


def _settings(case: Case, **chosen: Any) -> SimulationSettings:
    if not case.loci:
        raise InputError("This case has only haplotypes of the Y or mtDNA, which cannot be simulated.")
    usual = SimulationSettings(FITTED_CASES) if case.heights else SimulationSettings()
    return replace(case.simulation or usual, **{k: v for k, v in chosen.items() if v is not None})


def _names(names: Iterable[Any]) -> tuple[Any, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _check(case: Case, people: Sequence[str], given: Sequence[str]) -> None:
    everyone, chosen = [*case.typed, *case.untyped], [*people, *given]
    chosen = [name for name in chosen if name in people or name not in case.replicates]
    for person in chosen:
        if person not in everyone:
            advice = suggestion(person, everyone) or f" The case has {listing(everyone)}."
            raise InputError(f"No hypothesis names {person!r}.{advice}")
        if person in given and person not in case.profiles:
            raise InputError(f"{person} has no profile to keep. Typed: {listing(case.typed) or 'nobody'}.")
        if person in given and person in people:
            raise InputError(f"{person} has a real profile that is kept, and so cannot be simulated as well.")
        if chosen.count(person) > 1:
            raise InputError(f"{person} is listed twice. Name each person once.")


def _simulates_trace(case: Case, given: Sequence[str]) -> bool:
    return case.trace is not None and not set(given) & set(case.replicates)


def _simulate(case: Case, settings: SimulationSettings, progress: bool, spread: Spread) -> Simulation:
    people, given = settings.people or (), settings.given or ()
    model = replace(case.model, linkage=replace(case.model.linkage, haplotypes=()))
    _check(case, people, given)
    if isinstance(case.trace, PeakHeights):
        return simulate_peaks(case, case.trace, settings, progress)
    trace = case.trace if _simulates_trace(case, given) else None
    profiles = {person: case.profiles[person] for person in given if person in case.profiles}
    rates = {person: rate for person, rate in case.dropout.items() if person in profiles}
    sexes = sexes_of((*people, *given), case.hypotheses, case.sexes)
    known = model.evidence(profiles, rates, None if trace else case.trace, sexes)
    dropout = {person: np.broadcast_to(case.dropout.get(person, 0.0), len(case.loci)) for person in people}
    bounded = limits_for_ratios(model.loci, ratio_error=RATIO_ERROR).but(spread=spread)

    def run(arrangement: Arrangement) -> Simulation:
        simulator = Simulator(model, arrangement, known, people, dropout, trace, bounded)
        return _run(case, settings, simulator, progress)

    return model.linkage.richest(model.loci, known.typed(model.loci), run)


def _run(case: Case, settings: SimulationSettings, simulator: Simulator, progress: bool) -> Simulation:
    hypotheses: Mapping[str, Hypothesis] = case.contributors or case.hypotheses
    so_far = np.array([_of_the_given(case, name, simulator) for name in hypotheses])
    truths = [name for name, likelihood in zip(hypotheses, so_far, strict=True) if likelihood > -np.inf]
    if not truths:
        raise ImpossibleEvidence(
            f"The profiles of {listing(settings.given or ())} are impossible under every hypothesis. "
            "Check the genotypes and the pedigrees, or allow for mutation or silent alleles."
        )
    logs = np.zeros((len(hypotheses), len(truths), int(settings.cases)))
    streams = dict(zip(hypotheses, np.random.default_rng(settings.seed).spawn(len(hypotheses)), strict=True))
    size, error = max(1, BLOCK * 25 // max(25, len(case.loci))), 0.0
    is_all_given = not simulator.people and simulator.trace is None
    if is_all_given:
        logs[:] = so_far[:, None, None]
    for start in () if is_all_given else range(0, logs.shape[2], size):
        block = logs[:, :, start : start + size]
        batch = Batch.joined([simulator.sample(hypotheses[n], block.shape[2], streams[n]) for n in truths])
        terms: Iterable[tuple[Array, float]] = simulator.weigh(list(hypotheses.values()), batch)
        if progress:
            from tqdm import tqdm

            words = f"Weighing cases {start + 1:,} to {start + block.shape[2]:,}"
            terms = tqdm(terms, words, unit=" groups of loci", leave=False, delay=1)
        errors = 0.0
        for term, term_error in terms:
            block += term.reshape(block.shape)
            errors += term_error
        error = max(error, expm1(2 * errors))
    outcomes = [Outcome(name, logs[:, i] / log(10), settings.threshold) for i, name in enumerate(truths)]
    return Simulation(
        case, settings, outcomes, simulator.arrangement.notes, error, _non_exclusion(case, settings)
    )


def _of_the_given(case: Case, name: str, simulator: Simulator) -> float:
    """The log likelihood of what is given, under one hypothesis."""
    known = simulator.known
    if not known.readings and known.trace is None:
        return 0.0
    hypothesis = case.hypotheses[name] if known.trace is None else case.contributors[name]
    total = simulator.model.total(hypothesis, known, simulator.arrangement, simulator.limits)
    return float(total.log_likelihood)


def _non_exclusion(case: Case, settings: SimulationSettings) -> float | None:
    """log10 of the exact chance that the first hypothesis survives if the last is true, or None."""
    model = case.model
    forgives = model.mutation != Mutation() or model.error or model.loci.is_silent.any() or case.dropout
    is_autosomal = list(model.linkage.placed(model.loci).kinds) == ["autosomal"]
    if forgives or case.trace or not is_autosomal or len(case.loci) > _MOST_LOCI_FOR_EXCLUSION:
        return None
    claimed, *_, true = case.hypotheses.values()
    profiles = {person: case.profiles[person] for person in settings.given or ()}
    try:
        return non_exclusion(model, claimed, true, settings.people or (), profiles).log10_chance
    except (InputError, ImpossibleEvidence, TooLarge):  # not a trio or a duo: the simulated share must do
        return None
