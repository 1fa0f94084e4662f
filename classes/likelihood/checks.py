"""The stops that need only pedigrees and profiles: misspelt names, crossed roles and duplicate profiles."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from oobn.classes.genetics.loci import Loci
from oobn.classes.genetics.pedigree import Pedigree
from oobn.classes.genotypes import Profile
from oobn.classes.likelihood.names import difference, is_one_key_apart, like_names, may_be_slip, plain
from oobn.errors import InputError, suggestion
from oobn.nodes import Array

_MOST_LOCI_COMPARED = 500
_FEWEST_EQUAL_LOCI = 7
_EQUAL_LOCI_PER_DIFFERENCE = 4
"""Two profiles are one if they agree at 7 telling loci, and at 4 more for each at which they differ.

Siblings agree at about 35% of such loci with STRs and 45% with SNPs; benchmarks/stops.py counts the errors.
"""


class Doubt(NamedTuple):
    """A finding that stops a case, unless these people are listed under the `key` of `Checked`."""

    key: str
    people: tuple[str, ...]
    finding: str
    advice: str
    """Ends with the condition for going on, such as "If they are two people"."""


@dataclass(frozen=True)
class Checked:
    """The people, markers or hypotheses at which an analyst has checked a doubt, and found all right."""

    like_names: Collection[str] = ()
    """Different people, although their names are nearly the same."""
    roles: Collection[str] = ()
    """A mother under one hypothesis and a father under another."""
    same_profile: Collection[str] = ()
    """Their profiles are the same or nearly so, and no hypothesis says why."""
    mismatches: Collection[str] = ()
    """They do not fit their relatives, or a mixture, at several loci."""
    unrelated: Collection[str] = ()
    """Parents who are meant to lose that place under a hypothesis, beside what else is in question."""
    extra_alleles: Collection[str] = ()
    """Their samples are from one person, although they show three alleles at several markers."""
    sexes: Collection[str] = ()
    """Women, although they show one allele at nearly every marker on the X."""
    titles: Collection[str] = ()
    """A hypothesis calls them a father or a mother, and rightly does not make them one."""
    unlisted_alleles: Collection[str] = ()
    """Markers at which the calls are right, although they are unlike the alleles of the table."""
    few_contributors: Collection[str] = ()
    """Hypotheses that are meant to have too few contributors for the mixture."""

    def __post_init__(self) -> None:
        for key, names in vars(self).items():
            vars(self)[key] = (names,) if isinstance(names, str) else tuple(names)

    @classmethod
    def of(cls, given: Checked | Mapping[str, Collection[str]] | None) -> Checked:
        if isinstance(given, Checked):
            return given
        known = [field.name for field in fields(cls)]
        if unknown := [key for key in given or {} if key not in known]:
            advice = suggestion(unknown[0], known) or f" It has {', '.join(known)}."
            raise InputError(f"checked has no key {unknown[0]!r}.{advice}")
        return cls(**(given or {}))

    def settle(self, doubts: Iterable[Doubt]) -> list[str]:
        """Stop at the doubts that were not checked, with the line to add. Return notes on the others."""
        notes = []
        unsettled: dict[str, list[Doubt]] = {}
        for doubt in doubts:
            if set(doubt.people) <= set(getattr(self, doubt.key)):
                notes.append(f"{doubt.finding} The analyst has checked this, and chose to go on.")
            else:
                unsettled.setdefault(doubt.key, []).append(doubt)
        lines = []
        for key, group in unsettled.items():
            people = dict.fromkeys([*getattr(self, key), *(p for doubt in group for p in doubt.people)])
            lines += [doubt.finding for doubt in group[:10]]
            lines.append(f"{group[0].advice}, add this line at the top of the file:")
            lines.append(f"    checked.{key} = {json.dumps(list(people), ensure_ascii=False)}")
        if lines:
            error = InputError("\n".join(lines))
            error.add_note(f'In Python, that is checked={{"{next(iter(unsettled))}": [...]}}.')
            raise error
        return notes


def check_hypotheses(
    pedigrees: Mapping[str, Pedigree],
    profiles: Mapping[str, Profile],
    loci: Loci,
    checked: Checked | Mapping[str, Collection[str]] | None = None,
) -> list[str]:
    """Raise InputError for a probable slip. Return notes on those that `checked` lets pass."""
    doubts = [
        *pedigree_doubts(tuple(pedigrees.items()), tuple(profiles)),
        *profile_doubts(pedigrees, profiles, loci),
    ]
    return Checked.of(checked).settle(doubts) if doubts or checked else []


@lru_cache(maxsize=32)
def pedigree_doubts(named: tuple[tuple[str, Pedigree], ...], typed: tuple[str, ...]) -> tuple[Doubt, ...]:
    """Those that need no genotypes, and so hold for every case of one design."""
    return *name_doubts(dict(named), set(typed)), *role_doubts(dict(named))


def name_doubts(pedigrees: Mapping[str, Pedigree], typed: Collection[str]) -> Iterator[Doubt]:
    """A misspelt name makes one more untyped person, and takes a relative from the person who was meant."""
    first_under: dict[str, str] = {}
    sexes: dict[str, str] = {}
    for name, pedigree in pedigrees.items():
        for person in pedigree.people:
            first_under.setdefault(person, name)
        sexes |= pedigree.sexes
    pairs = [
        (a, b)
        for a, b in like_names(first_under)
        if not (a in typed and b in typed) and not _named_after_others(a, b, first_under)
    ]
    pairs += _like_stand_ins(pedigrees, typed)
    pairs += [pair for pedigree in pedigrees.values() for pair in _like_parents(pedigree, typed)]
    for a, b in {frozenset(pair): pair for pair in pairs}.values():
        are_of_two_sexes = {sexes.get(a), sexes.get(b)} == {"male", "female"} and plain(a) != plain(b)
        if are_of_two_sexes:
            continue
        yield Doubt(
            "like_names",
            (a, b),
            f'"{a}" (under "{first_under[a]}") and "{b}" (under "{first_under[b]}") are nearly the same '
            "name, but count as two people.",
            "If they are one person, correct the spelling. If they are two",
        )


def _named_after_others(first: str, second: str, people: Collection[str]) -> bool:
    """True for "father of Anna" and "father of Anne", if there are such people."""
    ends = {name.rpartition(" of ")[2] for name in (first, second) if " of " in name}
    return len(ends) == 2 and all(end in people for end in ends)


def _like_stand_ins(pedigrees: Mapping[str, Pedigree], typed: Collection[str]) -> Iterator[tuple[str, str]]:
    """Short names say little. But N is suspect where the first or last hypothesis has M in that place."""
    listed = list(pedigrees.values())
    for model in listed[:1] + listed[1:][-1:]:
        for pedigree in listed:
            changes = {pair: difference(*pair)[1:] for pair in _exchanged(model, pedigree)}
            uses = Counter(changes.values())
            for (meant, written), change in changes.items():
                if uses[change] > 1:  # GF and GM for HF and HM is a system, and no slip
                    continue
                if written in model or not _is_suspect(meant, written, model, pedigree, typed):
                    continue
                # If nothing else differs, this exchange is the question of the case.
                if _relations(pedigree, {written: meant}) != _relations(model):
                    yield meant, written


def _is_suspect(
    meant: str, written: str, model: Pedigree, pedigree: Pedigree, typed: Collection[str]
) -> bool:
    if written not in typed:
        has_stray_key = meant in typed and len(meant) > 2 and written[:-1] == meant
        return has_stray_key or (may_be_slip(meant, written) and (meant in typed or len(meant) > 1))
    # On a plate, a slip in a number names another sample. Several newcomers are another family.
    newcomers = [person for person in pedigree.people if person in typed and person not in model]
    is_alone = newcomers == [written] and meant in typed and meant not in pedigree
    return is_alone and len(meant) > 2 and is_one_key_apart(plain(meant), plain(written))


def _like_parents(pedigree: Pedigree, typed: Collection[str]) -> Iterator[tuple[str, str]]:
    """Mum beside Mun makes half siblings of full ones. Initials, such as GF and HF, are no words."""
    for side in 0, 1:
        parents = dict.fromkeys(pair[side] for pair in pedigree.parents.values())
        words = [p for p in parents if p and len(p) == 3 and p.isalpha() and p[1:].islower()]
        for a, b in combinations(words[:100], 2):
            if not (a in typed and b in typed) and may_be_slip(a, b):
                yield a, b


def _exchanged(first: Pedigree, second: Pedigree) -> Iterator[tuple[str, str]]:
    """People of the first pedigree, each with someone who is in their place in the second."""
    children_of: dict[tuple[int, str], list[str]] = {}
    for child, parents in second.parents.items():
        for side, parent in enumerate(parents):
            if parent and child not in first:
                children_of.setdefault((side, parent), []).append(child)
    for child, parents in first.parents.items():
        for side, parent in enumerate(parents):
            other = second.parents.get(child, (None, None))[side]
            if parent and other and other != parent:
                yield parent, other
            if parent and child not in second.parents:
                yield from ((child, other) for other in children_of.get((side, parent), ()))


def _relations(pedigree: Pedigree, renamed: Mapping[str, str] | None = None) -> set[tuple[str, str]]:
    names = renamed or {}
    pairs = [(parent, child) for child, parents in pedigree.parents.items() for parent in parents if parent]
    return {(names.get(a, a), names.get(b, b)) for a, b in [*pairs, *pedigree.twin_of.items()]}


def role_doubts(pedigrees: Mapping[str, Pedigree]) -> Iterator[Doubt]:
    fathers: dict[str, str] = {}
    mothers: dict[str, str] = {}
    for name, pedigree in pedigrees.items():
        for child, (father, mother) in pedigree.parents.items():
            for parent, known in (father, fathers), (mother, mothers):
                if parent:
                    known.setdefault(parent, f'{child} under "{name}"')
    for person in fathers:
        if person in mothers:
            yield Doubt(
                "roles",
                (person,),
                f"{person} is the father of {fathers[person]}, but the mother of {mothers[person]}.",
                "Correct one of them. If this person's sex is in question",
            )


def profile_doubts(
    pedigrees: Mapping[str, Pedigree], profiles: Mapping[str, Profile], loci: Loci
) -> Iterator[Doubt]:
    """One person's DNA in two tubes looks like the closest of relationships."""
    people = list(profiles)
    compared = loci.loci[:: len(loci.loci) // _MOST_LOCI_COMPARED + 1]
    if len(people) < 2 or len(compared) < _FEWEST_EQUAL_LOCI:
        return
    if len(people) * len(compared) < 200 and not _may_be_same(profiles):
        return
    positions = [(locus.name, {allele: i for i, allele in enumerate(locus.alleles)}) for locus in compared]
    codes = np.array(
        [[_coded(profiles[person].get(name), known) for name, known in positions] for person in people]
    )
    is_str = np.array([len(locus.alleles) > 4 for locus in compared])
    twins = [set(group) for pedigree in pedigrees.values() for group in pedigree.twins]
    for i, j in same_profiles(codes[..., 0], codes[..., 1], is_str):
        pair = people[i], people[j]
        if any(group.issuperset(pair) for group in twins):
            continue
        is_shared = (codes[[i, j]] >= 0).all((0, 2))
        is_equal = (np.sort(codes[i]) == np.sort(codes[j])).all(1) & is_shared
        yield Doubt(
            "same_profile",
            pair,
            f"{pair[0]} and {pair[1]} have the same genotype at {is_equal.sum()} of the {is_shared.sum()} "
            "loci compared, as if they were one person. No hypothesis makes them one, or identical twins.",
            "Check that no sample was entered or pipetted twice. If they are twins, say so with twins in "
            "the hypotheses. If the case is right as it is",
        )


def _may_be_same(profiles: Mapping[str, Profile]) -> bool:
    """A quick look at a small case, most of which have no two people with enough equal heterozygotes."""
    heterozygotes = [
        {
            (locus, frozenset((str(call[0]), str(call[-1]))))
            for locus, call in profile.items()
            if call and call[0] != call[-1]
        }
        for profile in profiles.values()
    ]
    return any(len(a & b) >= _FEWEST_EQUAL_LOCI for a, b in combinations(heterozygotes, 2))


def _coded(call: Sequence[object] | None, positions: Mapping[str, int]) -> tuple[int, int]:
    if not call:
        return -1, -1
    return positions.get(str(call[0]), -1), positions.get(str(call[-1]), -1)


def same_profiles(first: Array, second: Array, is_str: Array) -> list[tuple[int, int]]:
    """The pairs of rows that are too alike for siblings, allowing for some errors and for dropout.

    `first` and `second` number the two alleles, with a row for each person and a column for each locus;
    -1 is no allele. `is_str` marks the loci with many alleles.
    """
    low, high = np.minimum(first, second), np.maximum(first, second)
    is_typed, is_heterozygous = low >= 0, low != high
    pairs = []
    for i in range(len(low) - 1):
        later = slice(i + 1, None)
        is_shared = is_typed[i] & is_typed[later]
        is_equal = (low[i] == low[later]) & (high[i] == high[later]) & is_shared
        differs = is_shared & ~is_equal
        # Two equal homozygotes say little, above all at SNPs.
        is_same = _are_enough(is_equal & is_heterozygous[i], differs)
        # At an STR, one allele of the other's two may be what dropout left.
        shares_one = (low[i] == low[later]) | (high[i] == high[later])
        may_be_dropout = shares_one & (is_heterozygous[i] != is_heterozygous[later])
        is_same |= _are_enough(is_equal & is_heterozygous[i] & is_str, differs & ~may_be_dropout & is_str)
        pairs += [(i, i + 1 + int(j)) for j in np.flatnonzero(is_same)]
    return pairs


def _are_enough(is_equal: Array, differs: Array) -> Array:
    enough: Array = is_equal.sum(1) >= _FEWEST_EQUAL_LOCI + _EQUAL_LOCI_PER_DIFFERENCE * differs.sum(1)
    return enough
