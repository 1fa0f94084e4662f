"""The live explorer's answers. The view keeps all the state, and sends it with each request."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import isfinite
from threading import Lock
from typing import Any

import tomli_w

from oobn.analysis import Formula, Parameter, formula, parameters, with_parameters
from oobn.classes.genetics.loci import Alleles
from oobn.classes.genotypes import Genotype, Reading, Readout
from oobn.classes.paper import Paternity
from oobn.compiling.wiring import origin
from oobn.errors import InputError, OobnError
from oobn.flat import Findings
from oobn.inference.limits import limits
from oobn.nodes import holds_probabilities
from oobn.render.diagrams.diagram import default_view
from oobn.render.diagrams.subject import Subject, Target, has_states
from oobn.render.diagrams.view import View
from oobn.render.explorer import answers
from oobn.render.explorer.outline import outline
from oobn.render.explorer.page import title_of, with_question
from oobn.render.findings import Entry, as_finding, entries, row_count
from oobn.render.formulas import explained, written
from oobn.tree import Box, Place

LONGEST_FORMULA = 400
MOST_SLIDERS = 24
MOST_THETA = 0.1
"""The end of its slider, unless it is larger to begin with."""


@dataclass(frozen=True)
class Change:
    """In one row, a node's new state or a `Genotype`'s new alleles. With neither, a finding is taken back."""

    path: str
    row: str
    state: str | None = None
    alleles: Sequence[str] | None = None

    def __post_init__(self) -> None:
        vars(self)["alleles"] = None if self.alleles is None else tuple(self.alleles)


@dataclass(frozen=True)
class Request:
    ask: str = "answer"
    network: int = 0
    row: str = ""
    changes: Sequence[Change] = ()
    """To the findings that the session began with."""
    parameters: Mapping[str, float] = field(default_factory=dict)
    question: str | None = None
    state: str | None = None
    """Of the question."""
    nodes: Sequence[str] = ()
    """Those whose bars are wanted."""
    chosen: str | None = None
    """The node whose table is wanted."""
    outline: str = ""
    """The name of the outline that the view has."""


class Session:
    """For a network. A subclass can stand for several, as the hypotheses of a case are."""

    def __init__(
        self, target: Target, findings: Findings | None = None, question: Any = None, row: str | None = None
    ) -> None:
        self._first = Subject(target, findings, row)
        asked = answers.default_question(self._first) if question is None else self._first.place(question)
        self._question = None if asked is None else origin(asked).path
        self._locks = {"answer": Lock(), "formula": Lock(), "file": Lock()}
        self._with_values = lru_cache(maxsize=16)(self._make)

    def start(self) -> dict[str, Any]:
        """What the view needs before its first request."""
        row = self._first.row_labels[self._first.row or 0]
        return {"titles": self.titles(), "row": row, "sliders": self.sliders(), "isLive": True}

    def handle(self, message: Mapping[str, Any]) -> dict[str, Any]:
        """A fault that the user can mend comes back as `error`."""
        changes = [Change(**change) for change in message.get("changes", ())]
        request = Request(**{**message, "changes": changes})
        reply = {"answer": self.answer, "formula": self.formula, "file": self.file}[request.ask]
        try:
            with self._locks[request.ask]:  # so that a long formula holds up no bars
                return reply(request)
        except OobnError as error:
            return {"error": str(error)}

    def answer(self, request: Request) -> dict[str, Any]:
        subject = self.subject(request)
        question, row = self.question(request, subject), subject.row or 0
        paths = [*request.nodes, *([question.path] if question else [])]
        places = list(dict.fromkeys(origin(subject.place(p)) for p in paths if subject.has_node(p)))
        places = [place for place in places if has_states(place) or holds_probabilities(place.node)]
        found = answers.posteriors(subject, places, limits) | answers.marks(subject)
        chosen = [origin(subject.place(request.chosen))] if subject.has_node(request.chosen) else []
        found["tables"] = [(place.path, answers.table(place, row)) for place in chosen]
        found["policy"] = answers.policy(subject)
        found["ratio"] = self.ratio(request, subject)
        sizes = [(place.path, place.node.states.size) for place in subject.places]
        name = str(hash((request.network, question and question.path, subject.root.rows, *sizes)))
        if name != request.outline:
            view = with_question(self.view(request, subject), subject, question)
            found["outline"] = outline(subject, view) | {"name": name, "rows": self.rows()}
        return found

    def titles(self) -> list[str]:
        return [title_of(self._first, View())]

    def rows(self) -> Sequence[str]:
        return self._first.row_labels

    def sliders(self) -> list[dict[str, Any]]:
        named = parameters(self._first.network) if self._first.is_bound else []
        return [slider(parameter) for parameter in named[:MOST_SLIDERS]]

    def view(self, request: Request, subject: Subject) -> View:
        return default_view(subject)

    def subject(self, request: Request) -> Subject:
        """The network with the request's parameters, findings and row."""
        subject = self._with_values(tuple(request.parameters.items()))
        return changed(subject.with_findings(self._first.by_path), request.changes, request.row)

    def _make(self, values: tuple[tuple[str, float], ...]) -> Subject:
        if not values:
            return self._first
        return Subject(with_parameters(self._first.network, dict(values)), None, None)

    def question(self, request: Request, subject: Subject) -> Place | None:
        path = request.question or self._question
        return origin(subject.place(path)) if subject.has_node(path) else None

    def ratio(self, request: Request, subject: Subject) -> dict[str, Any] | None:
        question = self.question(request, subject)
        return answers.network_ratio(subject, question, request.state, limits) if question else None

    def formula(self, request: Request) -> dict[str, Any]:
        if (found := self.ratio_formula(request)) is None:
            return {}
        if found.text is None or len(found.text) > LONGEST_FORMULA:
            return {"remark": found.reason or "The formula is too long to show here."}
        text, values = written(found)
        meanings = [f"{name} is {words}." for name, words in explained(found).items()]
        where = f"At {request.row}, " if len(self.rows()) > 1 else ""
        return {"text": f"{where}LR = {text}", "symbols": values, "meanings": " ".join(meanings)}

    def ratio_formula(self, request: Request) -> Formula | None:
        subject = self.subject(request)
        question = self.question(request, subject)
        if question is None or subject.root.rows > 1 or not subject.findings:
            return None
        state = answers.asked_state(subject, question, request.state)
        if isinstance(top := subject.root.network, Paternity) and question.path == "tf.tf_is_pf" and state:
            return top.formula_for(subject.by_path)
        return formula(subject.network, question.path, subject.by_path, state)

    def file(self, request: Request) -> dict[str, Any]:
        """The findings, as a file for the option `--findings`."""
        subject = self.subject(request)
        values: dict[str, Any] = {}
        for place, finding in subject.findings.items():
            each = entries(place, finding, subject.root.rows)
            by_row = {row: entry for row, entry in zip(subject.row_labels, each, strict=False) if entry}
            if by_row:
                values[place.path] = by_row if len(each) > 1 else each[0]
        return {"name": "findings.toml", "text": tomli_w.dumps(values)}


def slider(parameter: Parameter) -> dict[str, Any]:
    """Its ends are the parameter's own, or nearer ones where those would leave no room to aim."""
    name, value, low, high = parameter.name, parameter.value, parameter.low, parameter.high
    if name.rpartition(".")[2] == "theta":
        high = max(MOST_THETA, value)
    elif 0 < value < 0.01:
        high = min(high, 10 * value)
    reach = 3 * abs(value) or 1
    return {
        "name": name,
        "value": value,
        "low": low if isfinite(low) else value - reach,
        "high": high if isfinite(high) else value + reach,
    }


def changed(subject: Subject, changes: Sequence[Change], row: str) -> Subject:
    """In that row, if it has one so named, and with those of the changes that fit its nodes."""
    rows, labels = subject.root.rows, {label: i for i, label in enumerate(subject.row_labels)}
    findings = {origin(place): finding for place, finding in subject.findings.items()}
    edited: dict[Place, list[Entry]] = {}
    for change in changes:
        if change.path not in subject or change.row not in labels:
            continue
        part, at = subject.find(change.path), labels[change.row]
        new = {part: change.state} if isinstance(part, Place) else _genotype(subject, part, change, at)
        for place, entry in ((origin(place), entry) for place, entry in new.items()):
            if place not in edited:
                edited[place] = entries(place, findings.get(place), rows)
            edited[place][at if row_count(place, rows) > 1 else 0] = entry
    for place, each in edited.items():
        findings.pop(place, None)
        if any(entry is not None for entry in each):
            findings[place] = as_finding(place, each)
    by_path = {place.path: finding for place, finding in findings.items()}
    return subject.with_findings(by_path).in_row(labels.get(row, 0))


def _genotype(subject: Subject, box: Box, change: Change, row: int) -> Mapping[Place, Entry]:
    seen = box.network
    if not isinstance(seen, Genotype | Readout) or not isinstance(seen.p.states, Alleles):
        raise InputError(f"{box.path} is no genotype.")
    loci = seen.p.states.source
    profile = {loci.names[row if len(loci.names) > 1 else 0]: change.alleles}
    findings = (
        seen.findings(profile) if isinstance(seen, Genotype) else seen.findings(Reading.of(loci, profile))
    )
    places = {subject.place(node): finding for node, finding in findings.items()}
    return {place: entries(place, finding, subject.root.rows, [row])[0] for place, finding in places.items()}
