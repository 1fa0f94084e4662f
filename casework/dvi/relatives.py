"""A blind search of profiles for duplicates and relatives, and the stock relationships of two people."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from math import inf, log10
from typing import Any

import numpy as np

from oobn.casework.building.build import build_case
from oobn.casework.building.calls import clean_calls
from oobn.casework.case import Case
from oobn.casework.casefile.settings import Settings
from oobn.casework.dvi.markers import choose
from oobn.casework.dvi.read import settings_of
from oobn.casework.dvi.screen.codebook import encode
from oobn.casework.dvi.screen.links import RELATIONS, SAME_DROPOUT, Link, find_links
from oobn.casework.lab.data import FrequencyTable, Profiles
from oobn.casework.lab.profiles import as_profiles
from oobn.casework.lab.table import Source, csv_cell
from oobn.casework.workers import Runner, check_workers, local_runner
from oobn.classes.genetics.mutation import Mutation, Proportional
from oobn.classes.genetics.pedigree import Pedigree, Sex
from oobn.classes.genetics.relationships import relationship
from oobn.errors import InputError, suggestion
from oobn.files import FilePath, write_whole
from oobn.render.text import printable
from oobn.text import ratio, text_table

MUTATION_RATE = 0.001
"""Of the proportional model, which suits any marker. Without mutation, one true child in 30 would be lost."""
TYPING_ERROR = 0.001
"""For each allele. Without it, a duplicate with one wrong call would pass for a sibling."""
LEAST_LR = 100.0
MOST_LINES = 50
_FEW_PAIRS = 4_000_000


@dataclass(frozen=True, repr=False)
class Relatives:
    """The pairs that were found, the highest ratio first."""

    pairs: Sequence[Link]
    compared: int
    """The number of pairs."""
    min_lr: float
    assumptions: dict[str, str]
    notes: Sequence[str]

    def lines(self) -> Iterator[str]:
        each = ",".join(f"log10_lr_{name.replace(' ', '_')}" for name in RELATIONS)
        yield f"first,second,relationship,log10_lr,loci,differing,{each}\n"
        for pair in self.pairs:
            words = f"{csv_cell(pair.first)},{csv_cell(pair.second)},{pair.relation}"
            ratios = ",".join(f"{log10_lr:.10f}" for log10_lr in pair.log10_lrs)
            yield f"{words},{pair.log10_lr:.10f},{pair.loci},{pair.differing},{ratios}\n"

    def write(self, path: FilePath) -> None:
        write_whole(path, "".join(self.lines()))

    def __str__(self) -> str:
        listed = f"With a ratio of {self.min_lr:,.10g} or more: {len(self.pairs):,}."
        lines = [f"Pairs compared: {self.compared:,}. {listed}"]
        rows = [["First", "Second", "Relationship", "LR", "Against the next best", "Loci", "Differing"]]
        for pair in self.pairs[:MOST_LINES]:
            *_, (second_best, name), _ = sorted(zip(pair.log10_lrs, RELATIONS, strict=True))
            margin = f"{ratio(pair.log10_lr - second_best)} ({name})"
            names = printable(pair.first), printable(pair.second)
            rows.append(
                [*names, pair.relation, ratio(pair.log10_lr), margin, str(pair.loci), str(pair.differing)]
            )
        if self.pairs:
            lines += ["", *text_table(rows, indent=2)]
        if len(self.pairs) > MOST_LINES:
            lines.append(f"  ... and {len(self.pairs) - MOST_LINES:,} more; see -o.")
        return "\n".join([*lines, *closing_lines(self.assumptions, self.notes)])

    def __repr__(self) -> str:
        return f"<Relatives: {len(self.pairs):,} of {self.compared:,} pairs>"


def closing_lines(assumptions: dict[str, str], notes: Sequence[str]) -> list[str]:
    lines = ["", "Assumptions", *text_table(assumptions.items(), indent=2)]
    if notes:
        lines += ["", "Notes", *(f"  {printable(note)}" for note in notes)]
    return lines


def relate(
    frequencies: Source | FrequencyTable,
    profiles: Source | Sequence[Source] | Profiles,
    against: Source | Sequence[Source] | Profiles | None = None,
    *,
    samples: Sequence[str] = (),
    theta: float = 0.0,
    mutation: Mutation | None = None,
    min_lr: float | None = None,
    workers: int | None = None,
    **options: Any,
) -> Relatives:
    """All pairs of the profiles; or each of them `against` a database; or some `samples` against the rest.

    The options are other settings of a case file. `min_lr` is by default the number of profiles that each
    is compared with, and at least 100.
    """
    mutation = mutation or Mutation(Proportional(MUTATION_RATE), Proportional(MUTATION_RATE))
    settings = settings_of(frequencies, theta, mutation, options)
    if options:
        raise InputError(f"relate has no option {next(iter(options))!r}.")
    database = None if against is None else as_profiles(against)
    return search(settings, as_profiles(profiles), database, samples, min_lr, workers)


def search(
    settings: Settings,
    profiles: Profiles,
    database: Profiles | None = None,
    samples: Sequence[str] = (),
    min_lr: float | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> Relatives:
    _check(settings, profiles, samples)
    if min_lr is not None and not 0 < min_lr < inf:
        raise InputError(f"The least ratio to list is {min_lr}, but must be a number above 0.")
    check_workers(workers)
    searched = dict.fromkeys(samples or profiles)
    groups = [clean_calls(profiles.with_dropout(settings.dropout), searched)]
    if database is not None:
        groups.append(clean_calls(database.with_dropout(settings.dropout)))
    elif samples:
        rest = [name for name in profiles if name not in searched]
        groups.append(clean_calls(profiles.with_dropout(settings.dropout), rest))
    names = [name for group in groups for name in group.samples]
    if unknown := sorted(settings.dropout.keys() - names):
        raise InputError(f"dropout names {unknown[0]!r}, which is no sample.")
    fitted = choose(settings, groups).fitted
    codebook, calls = encode(settings, fitted.model, [(group, settings.dropout) for group in groups])
    others = len(names) - len(searched)
    compared = len(searched) * others + (0 if database else len(searched) * (len(searched) - 1) // 2)
    min_lr = min_lr or max(LEAST_LR, others if database else len(names) - 1)
    is_quick = compared < _FEW_PAIRS and not workers
    with nullcontext(Runner(None, progress)) if is_quick else local_runner(workers, progress) as runner:
        sides = len(searched), len(searched) if database else 0
        links = find_links(
            codebook, np.vstack(calls), names, log10(min_lr), runner, tuple(RELATIONS), sides, TYPING_ERROR
        )
    assumptions = Case(fitted.model, {}, {}, frequencies=settings.table.source).assumptions
    assumptions["Dropout"] = (
        f"at least {SAME_DROPOUT:g} for the same person, and a typing error of {TYPING_ERROR:g}"
    )
    return Relatives(links, compared, min_lr, assumptions, fitted.notes)


def _check(settings: Settings, profiles: Profiles, samples: Sequence[str]) -> None:
    if settings.subpopulations:
        raise InputError("A blind search has one population. Leave out subpopulations.")
    if unknown := [sample for sample in samples if sample not in profiles]:
        raise InputError(f"There is no sample {unknown[0]!r}.{suggestion(unknown[0], profiles)}")


def rank_relationships(settings: Settings, profiles: Profiles, first: str, second: str) -> Case:
    """Two people as a case, with a hypothesis for each stock relationship and the last for none."""
    _check(settings, profiles, [first, second])
    if first == second:
        raise InputError(f"{first} is named twice. Name two samples.")
    sexes: dict[str, Sex] = {name: sex for name in (first, second) if (sex := profiles.sex(name))}
    hypotheses: dict[str, Pedigree] = {"Same person": relationship("same person", first, second)}
    for elder, younger in (first, second), (second, first):
        for name in "parent", "grandparent", "aunt" if sexes.get(elder) == "female" else "uncle":
            words = f"{elder} is {'an' if name[0] in 'au' else 'a'} {name} of {younger}"
            hypotheses[words] = relationship(name, elder, younger, sexes=sexes)
    for name in "full siblings", "half siblings", "first cousins", "second cousins", "unrelated":
        hypotheses[name.capitalize()] = relationship(name, first, second)
    dropout = {name: rate for name, rate in settings.dropout.items() if name in (first, second)}
    both = profiles.only({first: first, second: second})
    untyped = {person for pedigree in hypotheses.values() for person in pedigree.people} - {first, second}
    return build_case(
        replace(settings, dropout=dropout), both, hypotheses, untyped=sorted(untyped), stops=False
    )
