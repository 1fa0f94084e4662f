"""The live explorer for a case, and the widget for anything."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from oobn.analysis import Formula
from oobn.casework.analysis.parameters import case_parameters, with_values
from oobn.casework.case import Case
from oobn.casework.lab.table import defused
from oobn.classes.likelihood.comparison import Comparison
from oobn.classes.mixtures import Trace
from oobn.errors import ImpossibleEvidence, InputError, TooLarge
from oobn.flat import Findings, flatten
from oobn.render.diagrams.diagram import default_view, hypothesis_titles
from oobn.render.diagrams.subject import Subject, Target
from oobn.render.diagrams.view import View
from oobn.render.explorer import answers
from oobn.render.explorer.session import MOST_SLIDERS, Change, Request, Session, changed, slider

if TYPE_CHECKING:
    from oobn.render.explorer.widget import Explorer


def explore(
    target: Target | Case,
    findings: Findings | None = None,
    *,
    question: Any = None,
    row: str | None = None,
    height: int = 620,
) -> Explorer:
    """The live explorer as a notebook widget, for a class, an instance, a flat network or a case.

    findings: those to begin with. A case brings its own.
    question: the node whose likelihood ratio is shown. By default it is the first hypothesis node.
    row: the row, such as a locus, to begin at.
    height: in pixels.
    """
    from oobn.render.explorer.widget import Explorer

    return Explorer(session_for(target, findings, question, row), height)


def session_for(target: Target | Case, findings: Findings | None, question: Any, row: str | None) -> Session:
    if not isinstance(target, Case):
        return Session(target, findings, question, row)
    if findings or question is not None:
        raise InputError(
            "A case has its own findings and hypotheses. Leave out the findings and the question."
        )
    return CaseSession(target, row)


class CaseSession(Session):
    """Genotypes are entered in the case, and so reach every hypothesis. Other findings move only the bars."""

    def __init__(self, case: Case, row: str | None = None) -> None:
        self._case = case
        self._subject_of = lru_cache(maxsize=32)(lambda family: Subject(flatten(family), None, None))
        self._compared = lru_cache(maxsize=16)(self._compare)
        super().__init__(self._subject_of(self.case(Request()).network(locus=row)).network, row=row)

    def titles(self) -> list[str]:
        return list(hypothesis_titles(self._case).values())

    def rows(self) -> Sequence[str]:
        return self._case.loci

    def sliders(self) -> list[dict[str, Any]]:
        return [slider(parameter) for parameter in case_parameters(self._case)[:MOST_SLIDERS]]

    def start(self) -> dict[str, Any]:
        return super().start() | {"isCase": True}

    def case(self, request: Request) -> Case:
        """With the request's parameters and genotypes, and nothing uncertain."""
        case = replace(self._case, uncertainty=None, checked=None)
        if request.parameters:
            case = with_values(case, request.parameters)
        profiles = {person: dict(profile) for person, profile in case.profiles.items()}
        for change in request.changes:
            if (person := _person(change)) is None:
                continue
            if change.alleles:
                profiles.setdefault(person, {})[change.row] = tuple(change.alleles)
            else:
                profiles.get(person, {}).pop(change.row, None)
        typed = {person: calls for person, calls in profiles.items() if calls or person in case.profiles}
        return replace(case, profiles=typed)

    def subject(self, request: Request) -> Subject:
        case = self.case(request)
        family = case.network(request.network, locus=request.row or None)
        subject = self._subject_of(family).with_findings(case.findings(family))
        return changed(subject, [change for change in request.changes if not _person(change)], request.row)

    def view(self, request: Request, subject: Subject) -> View:
        return default_view(subject, self.titles()[request.network], self._case.in_question)

    def question(self, request: Request, subject: Subject) -> None:
        return None

    def ratio(self, request: Request, subject: Subject) -> dict[str, Any]:
        found = self._compared(tuple(filter(_person, request.changes)), tuple(request.parameters.items()))
        if isinstance(found, str):
            return {"title": "No ratio", "lines": [], "bars": [], "remark": found}
        shown = answers.case_ratio(found, subject.row_labels[subject.row or 0])
        if self._case.uncertainty:
            shown["remark"] += (
                " The case's uncertainty is left out: theta and the frequencies count as known."
            )
        if request.changes or request.parameters:
            shown["remark"] += " This is not the result of the case, since you have changed it."
        if not all(map(_person, request.changes)):
            shown["remark"] += " Only genotypes enter the ratio; other findings move the bars alone."
        return shown

    def _compare(self, changes: Sequence[Change], values: Sequence[tuple[str, float]]) -> Comparison | str:
        """Or why there is no ratio. It is kept, as most requests only move to another locus or node."""
        try:
            return self.case(Request(changes=changes, parameters=dict(values))).compare()
        except (ImpossibleEvidence, InputError, TooLarge) as error:
            return str(error)

    def ratio_formula(self, request: Request) -> Formula | None:
        from oobn.casework.analysis.formulas import locus_formulas  # which loads FLINT

        case, locus = self.case(request), request.row or self._case.loci[0]
        return None if case.heights else locus_formulas(case, loci=[locus])[locus]

    def file(self, request: Request) -> dict[str, Any]:
        """The genotypes, as a table for the key `profiles` of a case file."""
        case = self.case(request)
        rows = [["Sample Name", "Marker", "Allele 1", "Allele 2"]]
        for person, profile in case.profiles.items():
            rows += [[case.samples.get(person, person), locus, *call] for locus, call in profile.items()]
        # Peak heights have their own file.
        samples = case.trace.replicates if isinstance(case.trace, Trace) else ()
        for name, sample in zip(case.replicates, samples, strict=False):
            rows += [[name, locus, *alleles] for locus, alleles in sample.items()]
        count = max(map(len, rows))
        rows[0][2:] = [f"Allele {i}" for i in range(1, count - 1)]
        text = io.StringIO()
        csv.writer(text).writerows([*map(defused, row), *[""] * (count - len(row))] for row in rows)
        return {"name": "profiles.csv", "text": text.getvalue()}


def _person(change: Change) -> str | None:
    """Whose genotype it changes, if anyone's."""
    name = change.path.removeprefix("people.").removesuffix(".gt")
    return name if change.path == f"people.{name}.gt" else None
