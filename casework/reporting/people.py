"""The parts of a case's report that describe its people: hypotheses, pedigree charts and networks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from oobn.casework.case import Case
from oobn.casework.reporting.evidence import Evidence
from oobn.classes.genetics.pedigree import Pedigree, Sex
from oobn.render.charts.pedigrees import pedigree_chart
from oobn.render.document.content import Block, Facts, Figure, Paragraph, Section, Table
from oobn.render.picture import Picture


def hypotheses(case: Case, evidence: Evidence) -> Section:
    shown = people_in_detail(case, evidence)
    typed = [p if case.samples.get(p, p) == p else f"{p} (sample {case.samples[p]})" for p in shown]
    if others := len(case.typed) - len(shown):
        typed.append(f"and {others:,} more, under “The other profiles”")
    people = {
        "Typed people": ", ".join(typed) or "none",
        "Untyped people": ", ".join(case.untyped) or "none",
        # Their names may be those of people in other cases.
        "Samples not used": f"{len(case.unused):,}, not named here" if case.unused else "none",
    }
    if case.trace:
        people = {"Mixture samples": ", ".join(case.replicates)} | people
    names = {i: evidence.comparison.hypotheses[i] for i in evidence.detailed}
    blocks: list[Block] = []
    if evidence.is_abridged:
        text = (
            f"Of the {len(case.hypotheses):,} hypotheses, the report details the first, the last and those "
            "that explain the findings best. The others are under “All the hypotheses”."
        )
        blocks.append(Paragraph(text))
    if case.trace and not any(pedigree.parents or pedigree.twins for pedigree in case.hypotheses.values()):
        stated = {evidence.tag(i): f"“{name}”. {_contributors(case, name)}" for i, name in names.items()}
        return Section("hypotheses", "Hypotheses", [*blocks, Facts(stated | people)])
    case = in_detail(case, evidence)
    figures = [
        Figure(chart, _in_words(case, name, case.pedigree(name)), f"{evidence.tag(i)}: {name}")
        for i, (name, chart) in zip(names, charts(case).items(), strict=True)
    ]
    blocks += [Paragraph(" ".join(_key(case, figures))), *figures, Facts(people)]
    return Section("hypotheses", "Hypotheses", blocks)


def all_hypotheses(case: Case, evidence: Evidence) -> Iterator[Section]:
    """Where they are too many for each to have a chart."""
    if not evidence.is_abridged:
        return
    rows = []
    for i in evidence.ranking:
        name = evidence.comparison.hypotheses[i]
        words = _in_words(case, name, case.hypotheses[name])
        rows.append([evidence.tag(i), name, words, evidence.figures(evidence.log10_lr(i))])
    header = ["", "Hypothesis", "What it states", f"LR against {evidence.tag(evidence.last)}"]
    text = "Those that explain the findings best come first. People who are not named are unrelated."
    yield Section("all-hypotheses", "All the hypotheses", [Paragraph(text), Table(header, rows, [3])])


def people_in_detail(case: Case, evidence: Evidence) -> list[str]:
    """The typed people who have a part in a detailed hypothesis."""
    if not evidence.is_abridged:
        return list(case.typed)
    involved: set[str] = set()
    for i in evidence.detailed:
        name = evidence.comparison.hypotheses[i]
        involved.update(case.hypotheses[name].related)
        if case.trace:
            involved.update(case.contributors[name].people)
    return [person for person in case.typed if person in involved]


def with_detailed_hypotheses(case: Case, evidence: Evidence) -> Case:
    names = [evidence.comparison.hypotheses[i] for i in evidence.detailed]
    return replace(
        case,
        hypotheses={name: case.hypotheses[name] for name in names},
        contributors={name: case.contributors[name] for name in names if case.trace},
        priors=None,
    )


def in_detail(case: Case, evidence: Evidence) -> Case:
    """The part of a case that is drawn. It is not for computing, since it may lack typed people."""
    if not evidence.is_abridged:
        return case
    people = people_in_detail(case, evidence)
    return replace(
        with_detailed_hypotheses(case, evidence),
        profiles={person: case.profiles[person] for person in people},
        dropout={person: case.dropout[person] for person in people if person in case.dropout},
    )


def charts(case: Case) -> dict[str, Picture]:
    """The pedigree chart of each hypothesis, with the typed people shaded and those in question marked."""
    pedigrees = {name: case.pedigree(name) for name in case.hypotheses}
    known, found = _known_sexes(case), {}
    for name, pedigree in pedigrees.items():
        sexes = pedigree.sexes | {person: sex for person, sex in known.items() if person in pedigree}
        found[name] = pedigree_chart(pedigree, typed=case.typed, marked=case.in_question, sexes=sexes)
    return found


def _known_sexes(case: Case) -> dict[str, Sex]:
    """From Amelogenin, or from a role or a statement in any hypothesis, unless those disagree."""
    stated: dict[str, set[Sex]] = {}
    for pedigree in case.hypotheses.values():
        twins = _twins(pedigree)
        for person, sex in pedigree.sexes.items():
            # A twin's sex may be no more than a consequence of this hypothesis.
            if person not in twins or pedigree.children(person):
                stated.setdefault(person, set()).add(sex)
    return dict(case.sexes) | {person: sexes.pop() for person, sexes in stated.items() if len(sexes) == 1}


def _in_words(case: Case, hypothesis: str, pedigree: Pedigree) -> str:
    return " ".join([*_relations(pedigree), _contributors(case, hypothesis)]).strip()


def _contributors(case: Case, hypothesis: str) -> str:
    if not case.trace:
        return ""
    contributors = case.contributors[hypothesis]
    people = list(contributors.people)
    if contributors.unknown:
        people.append(
            f"{contributors.unknown} unknown, unrelated {'person' if contributors.unknown == 1 else 'people'}"
        )
    return f"The mixture holds the DNA of {_and(people)}."


def _twins(pedigree: Pedigree) -> set[str]:
    return {twin for group in pedigree.twins for twin in group}


def _relations(pedigree: Pedigree) -> Iterator[str]:
    """The pedigree in words, for readers who do not know the symbols."""
    children: dict[tuple[str | None, str | None], list[str]] = {}
    for child, pair in pedigree.parents.items():
        children.setdefault(pair, []).append(child)
    for (father, mother), siblings in children.items():
        if father and mother:
            yield f"{father} and {mother} are the parents of {_and(siblings)}."
        else:
            others = ""
            if len(siblings) == 1:
                others = ", whose other parent is unknown"
            elif len({pedigree.twin_of.get(child, child) for child in siblings}) == len(siblings):
                others = ", each by a different unknown parent"
            yield f"{father or mother} is the {'father' if father else 'mother'} of {_and(siblings)}{others}."
    for group in pedigree.twins:
        yield f"{_and(list(group))} are one person, or identical twins."
    if alone := [p for p in pedigree.founders if not pedigree.children(p) and p not in _twins(pedigree)]:
        yield f"{_and(alone)} {'are' if alone[1:] else 'is'} not related to anyone shown."


def _key(case: Case, figures: list[Figure]) -> Iterator[str]:
    pedigrees, marked = case.hypotheses.values(), case.in_question
    yield "In the charts, a square is a male, a circle a female, and a diamond a person of unstated sex."
    yield "Shaded people were typed" + (", and an arrow marks a person in question." if marked else ".")
    if any(pedigree.parents for pedigree in pedigrees):
        yield "Children hang from the line that joins their parents, which is double if the two are related."
    if any(pedigree.twins for pedigree in pedigrees):
        yield "A fork with a crossbar joins identical twins, or samples from one person."
    if any(">(repeated)<" in figure.picture.svg for figure in figures):
        yield "Symbols with the same name and “(repeated)” are one person."
    yield "People whom no lines connect are taken to be unrelated."


def _and(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
