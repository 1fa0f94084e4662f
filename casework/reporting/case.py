"""The court report of a case."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from oobn.casework.case import Case, Result
from oobn.casework.reporting.case_networks import networks
from oobn.casework.reporting.evidence import Evidence, used_loci
from oobn.casework.reporting.findings import MOST_LOCI, findings, frequency_table, haplotypes, other_profiles
from oobn.casework.reporting.linkage import by_chromosome, kinds, linked_groups, unlinked_words
from oobn.casework.reporting.peaks import peak_sections
from oobn.casework.reporting.people import all_hypotheses, hypotheses
from oobn.casework.reporting.record import identifier, notes_section, record
from oobn.casework.reporting.scale import SWGDAM, VerbalScale
from oobn.casework.reporting.simulation import integrated_summary, simulation, uncertainty
from oobn.casework.reporting.theta import ThetaRange
from oobn.classes.genetics.mutation import Mutation
from oobn.render.document.content import Block, Facts, Paragraph, Section
from oobn.render.document.report import Report

if TYPE_CHECKING:
    from oobn.casework.reporting.analyses import Analysis

_STANDING = {
    "Samples": "correctly labelled, and free of typing errors other than any dropout or drop-in stated",
    "Relationships": "exactly as each hypothesis states them; all other people are unrelated",
}


def make_report(
    case: Case | Result,
    *,
    scale: VerbalScale | None = SWGDAM,
    thetas: Iterable[float] | None = None,
    remarks: Sequence[str] = (),
    formulas: bool = False,
    sensitivity: bool | Iterable[Analysis] = False,
) -> Report:
    """The report of a case, or of its result. `make_report(case).save("report.pdf")` writes it.

    scale: the verbal scale, or None to leave it out.
    thetas: the values at which the ratio is computed again. By default they are 0, 0.01, 0.03 and 0.05, as
        far as that is quick.
    remarks: sentences of your own for the first page.
    formulas: adds the ratio at each locus as algebra.
    sensitivity: True adds how the ratio depends on each parameter. Or give your own tornadoes and sweeps.
    """
    result = case if isinstance(case, Result) else case.evaluate()
    case, evidence = result.case, Evidence.of(result, scale)
    further: list[Section] = []
    if sensitivity or formulas:  # a plain report starts faster without the analyses and FLINT
        from oobn.casework.analysis.formulas import locus_formulas
        from oobn.casework.analysis.sensitivity import case_sensitivity
        from oobn.casework.reporting import analyses

        asked = [case_sensitivity(case)] if sensitivity is True else sensitivity or ()
        if found := analyses.worked_out(asked):
            further.append(analyses.sensitivity_section(found))
            remarks = [*remarks, *analyses.sensitivity_words(found)]
        if formulas:
            further.append(analyses.formulas_section(locus_formulas(case), evidence.versus()))
    sections = make_sections(result, evidence, thetas, remarks, further)
    return Report(
        case.title or "Evaluation of DNA findings",
        sections,
        case.details,
        result.to_dict(),
        [file.path for file in case.files],
        identifier(case.title, case.details, case.files),
    )


def make_sections(
    result: Result,
    evidence: Evidence,
    thetas: Iterable[float] | None = None,
    remarks: Sequence[str] = (),
    further: Sequence[Section] = (),
) -> list[Section]:
    case = result.case
    over_theta = ThetaRange.of(case, evidence, thetas) if case.loci else None
    cautions = [*remarks, *(_basis(result, over_theta) if over_theta else ()), *_cautions(result)]
    beside = [*integrated_summary(result, evidence), *kinds(evidence)]
    as_known = " It takes θ and the frequencies as known." if result.uncertainty else ""
    return [
        Section("summary", "Summary", list(evidence.summary(beside, cautions))),
        hypotheses(case, evidence),
        *_findings(case, evidence),
        *haplotypes(case),
        *linked_groups(case, evidence),
        *peak_sections(result, evidence),
        *uncertainty(result.uncertainty, evidence),
        *evidence.verbal_scale(),
        evidence.posteriors(as_known),
        _assumptions(case),
        notes_section(_other_notes(result)),
        *([over_theta.section()] if over_theta else []),
        *further,
        *simulation(case, evidence),
        networks(case, evidence),
        *all_hypotheses(case, evidence),
        *other_profiles(case, evidence),
        record(case.files),
    ]


def _findings(case: Case, evidence: Evidence) -> Iterator[Section]:
    if len(case.loci) > MOST_LOCI:
        yield by_chromosome(case, evidence)
    elif case.loci:
        yield findings(case, evidence)


def _basis(result: Result, over_theta: ThetaRange) -> Iterator[str]:
    case, count = result.case, used_loci(result)
    yield (
        f"The result rests on {count:,} {'locus' if count == 1 else 'loci'}, and on the assumptions stated "
        f"below, among them a coancestry (θ) of {case.theta:g}. {over_theta.summary()}"
    )
    yield f"The frequencies are those of {case.frequencies or 'the table given'}; {_database(case)}."
    yield from unlinked_words(over_theta.evidence)


def _cautions(result: Result) -> Iterator[str]:
    """What a reader of the summary alone should know."""
    case = result.case
    for lineage in case.lineages:
        yield f"The {lineage.kind} haplotype: {lineage.describe()}."
    yield from result.qualifications
    is_kinship = any(case.hypotheses[name].parents for name in result.exclusions)
    if is_kinship and case.model.mutation == Mutation():
        yield "Mutation was assumed not to occur, although in nature it does."
    if result.comparison.fits:
        yield (
            "The number of contributors and the chance of drop-in are assumed. The contributors' shares and "
            "the other parameters of the peak heights were fitted under each hypothesis."
        )
    elif case.trace:
        yield (
            "Peak heights were not used. The number of contributors and the chances of dropout and drop-in "
            "are assumed, not estimated."
        )
    if case.trace or len({pedigree.twins for pedigree in case.hypotheses.values()}) > 1:
        yield "The ratio is about whose DNA this is, and not about how or when it came to be where it was."
    if _other_notes(result):
        yield "See also the notes on the data."


def _other_notes(result: Result) -> list[str]:
    said = set(result.qualifications)
    return [note for note in result.notes if note not in said]


def _database(case: Case) -> str:
    sizes = [case.alleles_counted[locus] for locus in case.loci if locus in case.alleles_counted]
    if not sizes:
        return "its size is not stated"
    words = f"{min(sizes):,}" if min(sizes) == max(sizes) else f"{min(sizes):,} to {max(sizes):,}"
    if len(sizes) < len(case.loci):
        return f"{words} alleles were counted at {len(sizes):,} of the loci, and an unstated number elsewhere"
    return f"{words} alleles were counted at each locus"


def _assumptions(case: Case) -> Section:
    facts = case.assumptions | _STANDING
    blocks: list[Block] = [Facts(facts), _terms(case)] if case.loci else [Facts(facts)]
    if 0 < len(case.loci) <= MOST_LOCI:
        blocks.append(frequency_table(case))
    return Section("assumptions", "Assumptions", blocks)


def _terms(case: Case) -> Paragraph:
    """What the figures among the assumptions mean."""
    text = "A locus is a place in the DNA, at which a person has two alleles, one from each parent."
    if case.model.mutation != Mutation():
        text += " A mutation rate is the chance that an allele changes as it passes from parent to child."
    if "stepwise" in case.assumptions["Mutation"].lower():
        text += (
            " In a stepwise model, the range is the chance of each further step relative to the one before, "
            "and the microvariant rate is that of a change by part of a repeat."
        )
    text += " A silent allele is one that the test never shows. Dropout is an allele's loss in a sample."
    if case.trace:
        text += (
            " Drop-in is the appearance in a sample of an allele that comes from none of its contributors, "
            "as through slight contamination. Its chance is stated for each locus and sample."
        )
    return Paragraph(text)
