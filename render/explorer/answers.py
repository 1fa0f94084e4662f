"""What the explorer shows for one set of findings in one row: marks, bars, tables and the ratio."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import inf, log
from typing import Any

import numpy as np

from oobn.classes.genetics.loci import SILENT, Alleles, allele_order
from oobn.classes.genotypes import Genotype, Readout
from oobn.classes.likelihood.comparison import Comparison
from oobn.classes.paper import Paternity
from oobn.compiling.wiring import origin
from oobn.errors import ImpossibleEvidence, InputError, ModelError, OobnError, TooLarge
from oobn.inference.limits import Limits
from oobn.nodes import Array, holds_probabilities
from oobn.queries.posterior import Posterior
from oobn.render.diagrams.subject import BAR_ERROR, Subject
from oobn.render.diagrams.view import View
from oobn.render.findings import (
    Entry,
    by_genotype,
    entries,
    entry_words,
    genotype_words,
    state_name,
    state_names,
)
from oobn.render.tables import Grid, node_grid
from oobn.render.text import printable
from oobn.states import BOOLEAN
from oobn.text import listing, percents, ratio
from oobn.tree import Box, Place

MOST_GENOTYPES = 200
MOST_IN_CONFLICT = 60
MOST_HYPOTHESES = 8

Bars = list[tuple[str, float, str]]
"""Each state with its probability, and that as a percentage."""


def bars(names: Iterable[str], chances: Array, possible: Iterable[bool] | None = None) -> Bars:
    rounded = [float(f"{p:.6g}") for p in chances.tolist()]
    return list(zip(names, rounded, percents(chances, possible), strict=False))


def bars_in_row(place: Place, posterior: Posterior, row: int) -> Bars:
    names = state_names(place.node.states, row)
    chances = posterior.array[row] if posterior.array.ndim > 1 else posterior.array
    return bars(names, chances[: len(names)])


def posteriors(subject: Subject, places: Sequence[Place], limits: Limits) -> dict[str, Any]:
    """The bars of some nodes in the subject's row, by path; or else why there are none."""
    if not subject.is_bound:
        return {"bars": [], "given": "There are no posteriors, since some inputs are unbound."}
    if not places and not subject.findings:
        return in_row(subject, places, {})

    def ask(asked: Subject) -> dict[str, Any]:
        paths, bounded = [place.path for place in places], limits.but(error=BAR_ERROR)
        return in_row(
            asked, places, asked.network.posteriors(asked.by_path, paths, row=asked.row, limits=bounded)
        )

    try:
        return subject.answering(ask)
    except ImpossibleEvidence as error:
        return {"bars": [], "given": "", "impossible": _conflict(subject) or str(error)}
    except (InputError, ModelError, TooLarge) as error:
        return {"bars": [], "given": f"There are no posteriors. {error}"}


def in_row(subject: Subject, places: Sequence[Place], found: Mapping[str, Posterior]) -> dict[str, Any]:
    words = _given(subject)
    if any(place.node.kind == "decision" for place in subject.places):
        words += " A decision without a finding is taken as random here."
    return {
        "bars": [(p.path, bars_in_row(p, found[p.path], subject.row or 0)) for p in places],
        "given": " ".join([words, *subject.cautions(found.values())]),
    }


def _given(subject: Subject) -> str:
    if not subject.findings:
        return "There are no findings."
    if subject.root.rows == 1:
        return "Posteriors are given the findings."
    if subject.are_rows_joined:
        return f"Posteriors are given the findings of all {subject.rows_words}."
    return f"Posteriors are given the findings at {subject.row_labels[subject.row or 0]} alone."


def marks(subject: Subject) -> dict[str, Any]:
    """The findings in the subject's row, and everyone who can have a genotype."""
    found = _entries(subject, subject.row or 0)
    on_origins = {origin(place): entry for place, entry in found.items() if entry is not None}
    genotypes = []
    for box in genotype_boxes(subject)[:MOST_GENOTYPES]:
        seen = [found[place] for place in box.places if place in found and place.role == "output"]
        if not any(seen):  # a founder's genotype may have been entered on the two alleles themselves
            inputs = [on_origins.get(origin(place)) for place in box.places if place.role == "input"]
            seen = inputs if all(isinstance(entry, str) for entry in inputs) else []
        names = state_names(box.places[0].node.states, subject.row or 0)
        alleles = [name for name in names if name != SILENT]
        genotypes.append(
            {
                "path": box.path,
                "words": genotype_words(seen) if any(seen) else "",
                "called": _called(seen),
                "alleles": alleles,
            }
        )
    findings = [(place.path, entry_words(entry)) for place, entry in on_origins.items()]
    return {"findings": findings, "genotypes": genotypes}


def _called(seen: Sequence[Entry]) -> list[str]:
    """The two alleles as a laboratory would write them. One that is seen alone is written twice."""
    names = [entry_words(entry) for entry in seen if entry is not None]
    if len(seen) == 1 or any(isinstance(entry, Mapping) and len(entry) > 1 for entry in seen):
        return names[:1] * 2
    return sorted(names, key=allele_order)


def genotype_boxes(subject: Subject) -> list[Box]:
    return [
        box
        for box in subject.boxes
        if isinstance(box.network, Genotype | Readout) and isinstance(box.network.p.states, Alleles)
    ]


def _entries(subject: Subject, row: int) -> dict[Place, Entry]:
    found: dict[Place, Entry] = {}
    for place, finding in subject.findings.items():
        try:
            [found[place]] = entries(place, finding, subject.root.rows, [row])
        except InputError:
            found[place] = "a batch"
    return found


def _conflict(subject: Subject) -> str:
    """Findings that cannot all hold, though the rest could if any one of them were taken back."""
    network, groups = subject.network, by_genotype(subject.findings)

    def impossible_rows(kept: Iterable[Box | Place]) -> Array:
        findings = {place.path: subject.findings[place] for part in kept for place in groups[part]}
        logs = network.evidence(findings).log_probability
        return np.flatnonzero(np.atleast_1d(logs) == -inf)

    try:
        rows = impossible_rows(groups) if len(groups) <= MOST_IN_CONFLICT else np.zeros(0, int)
        if not len(rows):
            return ""
        row = int(rows[0]) if subject.are_rows_joined else subject.row or 0
        needed = list(groups)
        for part in groups:
            rest = [other for other in needed if other is not part]
            if rest and row in impossible_rows(rest):
                needed = rest
    except TooLarge:
        return ""
    found, view, words = _entries(subject, row), View(), []
    for part in needed:
        given = [found[place] for place in groups[part]]
        if isinstance(part, Box):
            person = view.words_within(part.parent or part, subject.root)
            words.append(f"{person} has {genotype_words(given)}")
        else:
            words.append(f"{view.words_within(part, subject.root)} is {entry_words(given[0])}")
    where = f" at {subject.row_labels[row]}" if subject.root.rows > 1 else ""
    start = "These findings cannot all hold" if len(words) > 1 else "This finding cannot hold"
    return f"{start}{where}: {'; '.join(words)}."


def policy(subject: Subject) -> str:
    """The best policy for the open decisions, as text, if the network has any utilities."""
    if not subject.is_bound or not any(place.node.kind == "utility" for place in subject.places):
        return ""
    try:
        return str(subject.network.best_policy(subject.by_path))
    except OobnError as error:
        return str(error)


def table(place: Place, row: int) -> dict[str, Any]:
    prefix = place.box.path + "."
    parents = [source.path.removeprefix(prefix) for source in place.sources]
    try:
        return vars(node_grid(place.node, place.name, parents, row))
    except (ModelError, TooLarge) as error:
        return vars(Grid(caption=str(error)))


def default_question(subject: Subject) -> Place | None:
    """The first boolean node that is declared shared, or else the first whose label asks a question."""
    open_ = [
        p for p in subject.discrete() if p.node.states.rows == BOOLEAN.rows and p not in subject.findings
    ]
    shared = [place for place in open_ if place.node.scope == "shared" and not place.sources]
    asking = [place for place in open_ if place.node.label.endswith("?") and place.node.kind != "decision"]
    return next(iter(shared + asking), None)


def asked_state(subject: Subject, question: Place, name: str | None) -> Any:
    """The state of that name, or else true, or else the first."""
    states = {state_name(state): state for state in question.node.states.labels(subject.row or 0)}
    return states.get(name or "true", states.get("true", next(iter(states.values()))))


def network_ratio(subject: Subject, question: Place, state: str | None, limits: Limits) -> dict[str, Any]:
    """For one state of the question against all the others."""
    row, chosen = subject.row or 0, asked_state(subject, question, state)
    state = state_name(chosen)
    others = [name for name in state_names(question.node.states, row) if name != state]
    rest = others[0] if len(others) == 1 else "the other states"
    label = View().words(question)
    shown: dict[str, Any] = {"title": printable(f"{label} {state} against {rest}"), "lines": [], "bars": []}
    if fault := _ratio_fault(subject, question):
        return shown | {"remark": fault}
    try:
        lr = subject.network.log10_likelihood_ratio(question.path, subject.by_path, chosen, limits=limits)
    except (ImpossibleEvidence, InputError, ModelError, TooLarge) as error:
        return shown | {"remark": "" if isinstance(error, ImpossibleEvidence) else str(error)}
    words = "Likelihood ratio"
    if np.ndim(lr):
        words, lr = f"At {subject.row_labels[row]}", lr[row]
    elif subject.root.rows > 1:
        words = f"All {subject.rows_words}"
    return shown | {"lines": [(words, ratio(float(lr), 4))], "question": question.path, "state": state}


def _ratio_fault(subject: Subject, question: Place) -> str:
    if not subject.is_bound or holds_probabilities(question.node):
        return "This node has no ratio."
    if question in map(origin, subject.findings):
        return "The question has a finding of its own. Take that back to see the ratio."
    if isinstance(network := subject.root.network, Paternity):
        typed = {
            part.parent.name
            for part in by_genotype(subject.findings)
            if isinstance(part, Box) and part.parent
        }
        if untyped := [
            getattr(network, name)._label or name for name in network.must_be_typed if name not in typed
        ]:
            return f"The counters take these people as typed, so enter their genotypes: {listing(untyped)}."
    return ""


def case_ratio(both: Comparison, locus: str) -> dict[str, Any]:
    """The first hypothesis against the last, with the posteriors of the hypotheses."""
    count = len(both.hypotheses)
    lines = [(f"All {len(both.loci):,} loci" if len(both.loci) > 1 else locus, ratio(both.log10_lr, 4))]
    if locus in both.loci and len(both.loci) > 1:
        logs = both.log_likelihoods[:, both.loci.index(locus)].tolist()
        lines.append((f"{locus} alone", ratio((logs[0] - logs[-1]) / log(10), 4)))
    posteriors: Bars = []
    remarks = list(both.notes)
    if count <= MOST_HYPOTHESES:
        tags = [f"H{i}" for i in range(1, count + 1)]
        posteriors = bars(tags, np.array(list(both.posteriors.values())), both.totals > -inf)
        priors = "equal priors" if both.priors is None else "the case's priors"
        remarks.insert(0, f"The bars are the posteriors, from {priors}.")
    if both.error_bound:
        remarks.append(f"The relative error of the ratio is at most {both.error_bound:.2g}.")
    return {"title": f"H1 against H{count}", "lines": lines, "bars": posteriors, "remark": " ".join(remarks)}
