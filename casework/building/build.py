"""From a laboratory's data and the hypotheses to a `Case`."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oobn.casework.building.calls import clean_calls
from oobn.casework.building.frequencies import fit_model
from oobn.casework.building.samples import check_named, check_sexes, match_samples, title_doubts
from oobn.casework.case import Case
from oobn.casework.casefile.lineages import HaplotypeSettings
from oobn.casework.casefile.sections import InputFile
from oobn.casework.casefile.settings import PerLocus, Settings, at_locus
from oobn.casework.lab.collector import Collector
from oobn.casework.lab.data import FrequencyTable, Profiles
from oobn.casework.lab.names import Call
from oobn.casework.lab.source import without_garbage_collection
from oobn.casework.stops.connections import sexes_of
from oobn.casework.stops.odd_calls import extra_allele_doubts, unlisted_allele_doubts
from oobn.casework.stops.sex_linked import check_y_carriers, with_hemizygous_men
from oobn.classes.genetics.markers import Kind
from oobn.classes.genetics.pedigree import Pedigree, Sex
from oobn.classes.genotypes import WILDCARD
from oobn.classes.likelihood.checks import pedigree_doubts
from oobn.classes.likelihood.hypothesis import Contributors
from oobn.errors import InputError, TooLarge, suggestion
from oobn.text import listing

if TYPE_CHECKING:
    from oobn.casework.casefile.mixture import MixtureSettings
    from oobn.casework.casefile.peaks import PeakSettings

_FEW_UNUSED = 3
"""More than these are the other cases of a plate."""


@without_garbage_collection()
def build_case(
    settings: Settings,
    profiles: Profiles | None,
    hypotheses: Mapping[str, Pedigree] | Mapping[str, Contributors],
    *,
    mixture: MixtureSettings | PeakSettings | None = None,
    priors: Sequence[float] | None = None,
    samples: Mapping[str, str] | None = None,
    untyped: Collection[str] = (),
    sexes: Mapping[str, Sex] | None = None,
    inbreeding: Mapping[str, float] | None = None,
    ignore_amelogenin: Collection[str] = (),
    with_x: bool = False,
    lineages: Mapping[Kind, HaplotypeSettings] | None = None,
    notes: Sequence[str] = (),
    qualifications: Sequence[str] = (),
    files: Sequence[InputFile] = (),
    stops: bool = True,
) -> Case:
    """Match people with samples, check them, and apply the rules for imperfect data.

    Without `profiles` the case is a plan, which can be simulated but not evaluated. `qualifications` are
    notes that belong beside the ratio. `stops=False` is for profiles and pedigrees that were checked before.
    """
    is_plan, samples = profiles is None, samples or {}
    profiles = Collector().finish() if profiles is None else profiles
    checked, with_x = settings.checked if stops else None, with_x and not mixture
    remarks, weighty = list[str](), list(qualifications)

    # Who is who.
    pedigrees, contributors = _split(hypotheses, mixture)
    people = list(dict.fromkeys(person for pedigree in pedigrees.values() for person in pedigree.people))
    stains = [mixture.calls(profiles, [samples.get(p, p) for p in people])] if mixture else []
    replicates = stains[0].samples if stains else ()
    sample_of = match_samples(people, profiles, samples, untyped, replicates, remarks)
    if not (sample_of or mixture or is_plan):
        raise InputError(
            f"Nobody is typed. The hypotheses name {listing(people) or 'nobody'}, and the samples are "
            f'{listing(profiles)}. Use the same names, or add samples = {{ person = "sample" }}.'
        )
    check_named(ignore_amelogenin, people, "ignore_amelogenin")
    check_named(sexes or {}, people, "sexes")
    if sexes or inbreeding:
        pedigrees = _described(pedigrees, sexes or {}, inbreeding or {}, sample_of)
        contributors = {name: replace(contributors[name], pedigree=pedigrees[name]) for name in contributors}
    if checked:
        # A misspelt name comes first, as it may be the cause of anything else.
        checked.settle(pedigree_doubts(tuple(pedigrees.items()), tuple(sample_of)))
        weighty += checked.settle(title_doubts(pedigrees, sample_of, profiles))
        weighty += checked.settle(extra_allele_doubts(sample_of, profiles))
    check_sexes(pedigrees, sample_of, profiles, ignore_amelogenin, weighty)
    _check_subpopulations(settings, pedigrees, people, sample_of)
    shown = {person: sex for person, sample in sample_of.items() if (sex := profiles.sex(sample))}

    # Their calls, and the model that fits them.
    rates_of = _by_person(settings.dropout, {p: p for p in people} if is_plan else sample_of)
    profiles = profiles.with_dropout([sample_of[person] for person in rates_of if person in sample_of])
    if with_x:
        known = sexes_of(sample_of, pedigrees, shown)
        men = [sample for person, sample in sample_of.items() if known.get(person) == "male"]
        profiles = with_hemizygous_men(profiles, men, settings)
    calls = clean_calls(profiles, sample_of.values())
    fitted = fit_model(settings, [] if is_plan else [calls, *stains], with_x, lineages or ())
    if checked:
        weighty += checked.settle(unlisted_allele_doubts(fitted.shown))
    by_sample, loci = calls.profiles(fitted.panel), fitted.panel.names
    haplotypes = [
        given.lineage(kind, profiles, sample_of, settings)
        for kind, given in (lineages or {}).items()
        if not is_plan
    ]
    check_y_carriers(
        haplotypes, pedigrees, {p: sex for p, sex in shown.items() if p not in ignore_amelogenin}
    )
    typed = {
        person: by_sample[sample]
        for person, sample in sample_of.items()
        if by_sample[sample] or any(person in lineage.calls for lineage in haplotypes)
    }
    dropout = {
        person: tuple(at_locus(rates, locus) for locus in loci) if isinstance(rates, Mapping) else rates
        for person, rates in rates_of.items()
        if person in typed or is_plan
    }
    trace = None
    if mixture:
        trace = mixture.trace(stains[0], fitted.panel, contributors, [*sample_of, *untyped], remarks, weighty)

    used = {*replicates, *(sample_of[person] for person in typed)}
    unused = tuple(sample for sample in profiles if sample not in used)
    remarks += _profile_notes(typed, loci)
    weighty += _untyped_notes(pedigrees, typed, sample_of, untyped, len(unused))
    case = Case(
        fitted.model,
        pedigrees,
        typed,
        None if priors is None else tuple(priors),
        dropout,
        settings.title,
        dict(settings.details),
        samples={person: sample_of[person] for person in typed},
        sexes=shown,
        unused=unused,
        frequencies=_table_words(settings),
        alleles_counted=settings.sizes(loci),
        notes=(*notes, *fitted.notes, *remarks, *weighty),
        qualifications=(*fitted.qualifications, *weighty),
        checked=checked,
        states_silent=settings.states_silent,
        files=tuple(files),
        trace=trace,
        replicates=replicates,
        contributors=contributors,
        other_numbers=getattr(mixture, "other_numbers", False),
        non_contributors=getattr(mixture, "non_contributors", 0),
        lineages=tuple(haplotypes),
    )
    with suppress(TooLarge):  # it may still be drawn; `evaluate` checks again
        case.check()
    return case


def _split(
    hypotheses: Mapping[str, Any], mixture: MixtureSettings | PeakSettings | None
) -> tuple[dict[str, Pedigree], dict[str, Contributors]]:
    pedigrees = {name: getattr(h, "pedigree", None) if mixture else h for name, h in hypotheses.items()}
    valid = {name: given for name, given in pedigrees.items() if isinstance(given, Pedigree)}
    if len(valid) < max(2, len(hypotheses)):
        raise InputError(
            "A ratio needs two or more hypotheses: each a name with its Pedigree or, if mixture= is given, "
            "with its Contributors."
        )
    return valid, dict(hypotheses) if mixture else {}


def _described(
    pedigrees: Mapping[str, Pedigree],
    sexes: Mapping[str, Sex],
    inbreeding: Mapping[str, float],
    typed: Collection[str],
) -> dict[str, Pedigree]:
    """With these sexes, and with this inbreeding wherever the person is a founder."""
    described = {}
    for name, pedigree in pedigrees.items():
        people = [*pedigree.people, *(person for person in inbreeding if person in typed)]
        described[name] = Pedigree(
            pedigree.parents,
            others=people,
            sexes=pedigree.sexes | {person: sex for person, sex in sexes.items() if person in people},
            twins=pedigree.twins,
            inbreeding={p: f for p, f in inbreeding.items() if p in people and p not in pedigree.parents}
            | pedigree.inbreeding,
        )
    for person in inbreeding:
        if not any(person in pedigree.founders for pedigree in described.values()):
            known = [founder for pedigree in described.values() for founder in pedigree.founders]
            raise InputError(
                f"inbreeding names {person!r}, who is a founder under no hypothesis."
                f"{suggestion(person, known)} Anyone else's inbreeding follows from the pedigree."
            )
    return described


def _untyped_notes(
    hypotheses: Mapping[str, Pedigree],
    typed: Collection[str],
    sampled: Collection[str],
    stated: Collection[str],
    unused: int,
) -> list[str]:
    """On the people who count as untyped, although the analyst may take them for typed."""
    notes = [
        f"{person} has a sample but no usable genotype, and counts as untyped."
        for person in sampled
        if person not in typed
    ]
    if 0 < unused <= _FEW_UNUSED:
        notes += [
            f"{person} has no sample and counts as untyped, while {unused} of the samples went unused."
            for person in _parents_of_typed(hypotheses, typed)
            if person not in sampled and person not in stated
        ]
    return notes


def _parents_of_typed(hypotheses: Mapping[str, Pedigree], typed: Collection[str]) -> list[str]:
    """Those who, under every hypothesis, are the parent of one typed child, and so connect nobody."""
    first, *others = hypotheses.values()
    return [
        parent
        for child in typed
        for parent in filter(None, first.parents.get(child, ()))
        if all(pedigree.children(parent) == (child,) for pedigree in (first, *others))
        and parent not in first.parents
    ]


def _by_person(dropout: Mapping[str, PerLocus], samples: Mapping[str, str]) -> dict[str, PerLocus]:
    person_of = {sample: person for person, sample in samples.items()} | {p: p for p in samples}
    rates = {}
    for name, rate in dropout.items():
        if name not in person_of:
            raise InputError(
                f"dropout names {name!r}, who is not typed in this case.{suggestion(name, person_of)}"
            )
        if person_of[name] in rates:
            raise InputError(f"dropout names both {person_of[name]} and their sample. Keep one.")
        rates[person_of[name]] = rate
    return rates


def _check_subpopulations(
    settings: Settings, hypotheses: Mapping[str, Pedigree], people: list[str], typed: Collection[str]
) -> None:
    for name, group in settings.subpopulations.items():
        check_named(group.people, people, f"The subpopulation {name}")
        for person in group.people:
            pedigrees = [
                pedigree for pedigree in hypotheses.values() if person in pedigree or person in typed
            ]
            if all(pedigree.father(person) and pedigree.mother(person) for pedigree in pedigrees):
                raise InputError(
                    f"The subpopulation {name} names {person}, whose alleles all come from named parents. "
                    "Name the founders that they descend from."
                )


def _table_words(settings: Settings) -> str:
    def words(table: FrequencyTable) -> str:
        return Path(table.source).name + (f", population {table.population}" if table.population else "")

    others = [f"for {name}: {words(g.table)}" for name, g in settings.subpopulations.items() if g.table]
    return "; ".join([words(settings.table), *others])


def _profile_notes(typed: Mapping[str, Mapping[str, Call]], loci: Sequence[str]) -> list[str]:
    notes = []
    for person, profile in typed.items():
        if lacking := [locus for locus in loci if locus not in profile]:
            notes.append(f"{person} is untyped at {listing(lacking)}.")
        if partial := [locus for locus, call in profile.items() if WILDCARD in call]:
            notes.append(f"{person} has only one known allele at {listing(partial)}.")
    return notes
