"""The checks of a whole case, and the advice when it has no ratio."""

from __future__ import annotations

from math import inf

from oobn.casework.case_data import CaseData
from oobn.casework.casefile.mutation import forbids_microvariants
from oobn.casework.results.ratios import Ratios
from oobn.casework.stops.contributors import contributor_doubts
from oobn.casework.stops.lost_parents import lost_parent_doubts
from oobn.casework.stops.mismatches import SILENT_TRIED, misfit_doubts, silent_findings
from oobn.casework.stops.sex_linked import homozygous_women_doubts
from oobn.classes.likelihood.checks import Doubt, check_hypotheses
from oobn.classes.mixtures import Trace
from oobn.errors import InputError
from oobn.text import listing

_LEAST_SHARE = 0.002
_DENSE_PANEL = 501


def check_case(case: CaseData) -> list[str]:
    """Raise InputError for a probable slip. Return notes on those that the case lets pass."""
    if case.checked is None:
        return []
    notes = check_hypotheses(case.hypotheses, case.profiles, case.model.loci, case.checked)
    # Someone who is in a mixture under every hypothesis, as a foetus is, is as good as typed.
    contributors = [set(hypothesis.people) for hypothesis in case.contributors.values()]
    seen = {*case.profiles, *(set.intersection(*contributors) if contributors else ())}
    notes += case.checked.settle(lost_parent_doubts(case.hypotheses, seen, case.unused))
    notes += case.checked.settle(homozygous_women_doubts(case))
    if isinstance(case.trace, Trace):
        notes += case.checked.settle(contributor_doubts(case.trace, case.contributors, case.profiles))
    if step := len(case.loci) // _DENSE_PANEL:
        # Some hundreds of markers show a wrong sample as well as all do, and `error` covers single calls.
        part = case.typed_people.at(range(0, len(case.loci), step))
        mismatches = {name: part.mismatches(pedigree) for name, pedigree in case.hypotheses.items()}
        return notes + case.checked.settle(misfit_doubts(part, case.hypotheses, mismatches))
    notes += case.checked.settle(misfit_doubts(case.typed_people, case.hypotheses, case.mismatches))
    if case.model.loci.is_silent.any():
        return notes
    findings = list(silent_findings(case.typed_people, case.hypotheses, case.mismatches))
    if findings and not case.states_silent:
        raise InputError(
            f"{findings[0]} The case does not say how frequent silent alleles are. Add a line at its "
            f"top, with your laboratory's figure or with 0 for none:\n    silent = {SILENT_TRIED}"
        )
    return notes + [f"{finding} The case states that there is none." for finding in findings]


def check_shares(result: Ratios) -> list[str]:
    """With peak heights, the model explains away a wrong reference by giving that person no share."""
    case, shares = result.case, [fit.shares for fit in result.fits.values() if fit.log_likelihood > -inf]
    if not shares or case.checked is None:
        return []
    return case.checked.settle(
        Doubt(
            "mismatches",
            (person,),
            f"{person} contributes under every hypothesis, but their estimated share is next to nothing.",
            "Check the samples. If they are right",
        )
        for person in case.typed
        if all(person in hypothesis.people for hypothesis in case.contributors.values())
        and all(share[person] < _LEAST_SHARE for share in shares)
    )


def undecidable(case: CaseData) -> InputError:
    if not case.profiles and not case.trace:
        return InputError('Nobody is typed, so there is no ratio yet. Add profiles = "profiles.csv".')
    return InputError(
        f"The typed people ({listing(case.typed)}) cannot tell the hypotheses apart at these loci. "
        f"Untyped people: {listing(case.untyped) or 'none'}. "
        f"Unused samples: {listing(case.unused) or 'none'}. "
        "Check that names are spelt as in the profiles and that the hypotheses differ, "
        "or type another relative."
    )


def ways_to_be_possible(case: CaseData) -> str:
    """Only those that could help, and that the case has not taken already."""
    model, ways = case.model, []
    if any(pedigree.parents for pedigree in case.hypotheses.values()):
        if None in (model.mutation.male, model.mutation.female):
            ways.append("mutation")
        elif any(map(forbids_microvariants, (model.mutation.male, model.mutation.female))):
            ways.append("microvariant mutations")
        if not model.loci.is_silent.any():
            ways.append("silent alleles")
    if case.trace and not case.trace.drop_in:
        ways.append("drop-in")
    if not case.heights and not (case.trace.dropout if isinstance(case.trace, Trace) else case.dropout):
        ways.append("dropout")
    allowances = f", or allow for {' or '.join(ways)}" if ways else ""
    return f"Check the genotypes and the hypotheses{allowances}."
