"""Which sample is whose, and the checks that catch a misspelt name or swapped samples."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from oobn.casework.casefile.sections import toml_value
from oobn.casework.lab.data import Profiles
from oobn.casework.lab.names import is_autosomal
from oobn.classes.genetics.pedigree import Pedigree
from oobn.classes.likelihood.checks import Doubt
from oobn.classes.likelihood.names import difference, is_one_key_apart, is_slip, plain
from oobn.errors import InputError, suggestion
from oobn.text import listing, quoted


def check_named(names: Iterable[str], people: Collection[str], key: str) -> None:
    for name in names:
        if name not in people:
            advice = suggestion(name, people) or f" They name {listing(people)}."
            raise InputError(f"{key} names {name!r}, but no hypothesis does.{advice}")


def match_samples(
    people: Sequence[str],
    profiles: Profiles,
    given: Mapping[str, str],
    untyped: Collection[str],
    taken: Collection[str],
    notes: list[str],
) -> dict[str, str]:
    """Each typed person's sample: the one `given`, or else the one with their name. None is `taken`."""
    check_named(given, people, "samples")
    check_named(untyped, people, "untyped")
    folded: dict[str, list[str]] = {}
    free = [sample for sample in profiles if sample not in taken]
    for sample in free:
        folded.setdefault(sample.casefold(), []).append(sample)
    wanted = {person: given.get(person, person) for person in people if person not in untyped}
    samples, exact = dict[str, str](), set(wanted.values())
    for person, name in wanted.items():
        alike = [sample for sample in folded.get(name.casefold(), ()) if sample not in exact]
        if name in profiles or len(alike) == 1:
            samples[person] = name if name in profiles else alike[0]
            if name not in profiles:
                notes.append(f"The sample {alike[0]} was taken as {person}'s; only the letter case differs.")
        elif person in given:
            advice = suggestion(name, profiles) or f" There are {listing(profiles, 10)}."
            raise InputError(
                f"samples gives {person} the sample {name!r}, but no profile is so named.{advice}"
            )
    owners: dict[str, str] = {}
    for person, sample in samples.items():
        if owners.setdefault(sample, person) != person:
            raise InputError(
                f"{profiles.where(sample)}: the sample {sample} would be both {owners[sample]}'s and "
                f"{person}'s. Give each their own under samples, or list one under untyped."
            )
    unused = [_Name.of(sample) for sample in free if sample not in owners]
    doubts = (_misspelling(person, unused, profiles, notes) for person in wanted if person not in samples)
    if faults := list(islice(filter(None, doubts), 10)):
        raise InputError("\n".join(faults))
    if unused:
        _check_stray_rows(list(samples.values()), unused, profiles)
    return samples


class _Name(NamedTuple):
    text: str
    plain: str
    words: list[str]

    @classmethod
    def of(cls, text: str) -> _Name:
        folded = text.casefold()
        return cls(text, plain(text), [*re.split(r"[\W_]+", folded), folded.rpartition("/")[2]])

    def among(self, names: Iterable[_Name]) -> list[str]:
        return [name.text for name in names if _resembles(self, name)]


def _misspelling(person: str, unused: Sequence[_Name], profiles: Profiles, notes: list[str]) -> str | None:
    near = _Name.of(person).among(unused)
    # M1, M2 and M3 are a series on a plate, and no misspelling of M. But F1/M is M of the family F1.
    is_series = len(near) > 1 and all(re.search(r"\d", sample.rpartition("/")[2]) for sample in near)
    if near and (not is_series or any(sample.endswith(f"/{person}") for sample in near)):
        return (
            f"{profiles.where(near[0])}: no hypothesis names the sample {near[0]!r}, and {person!r} has no "
            f'profile. If it is theirs, correct the name or add samples = {{ "{person}" = "{near[0]}" }}. '
            f'If not, add untyped = ["{person}"].'
        )
    if near:
        notes.append(f"{person} counts as untyped. {len(near)} unused samples have like names.")
    return None


def _check_stray_rows(used: Sequence[str], unused: Sequence[_Name], profiles: Profiles) -> None:
    """A name misspelt in some rows of a table makes a second sample, with the markers the first lacks."""
    markers = {sample: set(filter(is_autosomal, profiles[sample])) for sample in used}
    everyone = set().union(*markers.values())
    for sample, typed in markers.items():
        if typed == everyone:
            continue
        for other in _Name.of(sample).among(unused):
            if (stray := everyone.intersection(profiles[other])) and not stray & typed:
                raise InputError(
                    f"{profiles.where(other)}: the sample {other!r} has only markers that {sample!r} lacks: "
                    f"{listing(sorted(stray), 5)}. If they are one person, give them one name. "
                    "If not, give it a name that is less alike."
                )


def _resembles(person: _Name, sample: _Name) -> bool:
    """True for one slip of the keyboard, or for the name with a label around it."""
    a, b = sorted((person.plain, sample.plain), key=len)
    if a.replace("0", "o") == b.replace("0", "o") or person.text.casefold() in sample.words:
        return True
    if len(b) - len(a) > 1:
        return len(a) >= 4 and b.startswith(a) and not a[-1].isdigit()
    if not is_one_key_apart(a, b):
        return False
    start, missing, typed = difference(a, b)
    if not missing:
        # GM is another person than M, and S12 than S1.
        is_digit_more = typed.isdigit() and any(map(str.isdigit, a))
        return not is_digit_more and (len(a) >= 3 or start > 0)
    if missing[0].isdigit() and typed[0].isdigit():
        return False
    # Another letter makes another person in short names and in a series: PGF and MGF, ChildA and ChildB.
    return len(missing) == 2 or is_slip(person.text, sample.text) or (len(a) >= 4 and start < len(a) - 1)


def title_doubts(
    hypotheses: Mapping[str, Pedigree], samples: Mapping[str, str], profiles: Profiles
) -> Iterator[Doubt]:
    """A report words its conclusion with the names of the hypotheses, so each must name the right person."""
    used = set(samples.values())
    for name, pedigree in hypotheses.items():
        claim = re.fullmatch(r"(.+) is (?:the )?(?:biological )?(father|mother)(?: of \w+)?\.?", name)
        if not claim or pedigree.children(person := claim[1]):
            continue
        if any(person in group for group in pedigree.twins):
            continue
        if person in samples and any(other.children(person) for other in hypotheses.values()):
            reason = "another does"
        elif person not in samples and person not in used and person in profiles:
            reason = "that sample is not used"
        else:
            continue
        yield Doubt(
            "titles",
            (person,),
            f"The hypothesis {quoted(name)} does not make {person} a {claim[2]}, and {reason}.",
            "Correct its parents or its name. If both are right",
        )


def check_sexes(
    hypotheses: Mapping[str, Pedigree],
    samples: Mapping[str, str],
    profiles: Profiles,
    ignored: Collection[str],
    notes: list[str],
) -> None:
    """Amelogenin must agree with each person's part in the pedigrees."""
    faults = {}
    for person, sample in samples.items():
        seen = profiles.sex(sample)
        for name, pedigree in hypotheses.items():
            if seen is None or pedigree.sexes.get(person, seen) == seen:
                continue
            sex, children = pedigree.sexes[person], pedigree.children(person)
            part = f"the {'father' if sex == 'male' else 'mother'} of {children[0]}" if children else sex
            call = "X,Y" if seen == "male" else "X,X"
            finding = f"{person} is {part} under {quoted(name)}, but Amelogenin shows {call}"
            if person in ignored:
                notes.append(f"{finding}. This was ignored at the user's request.")
            else:
                faults[person] = f"{profiles.where(sample, 'AMEL')}: {finding}."
            break
    if faults:
        advice = (
            "Check for swapped samples. If the samples are right, as with a deletion on the Y chromosome, "
            f"add ignore_amelogenin = {toml_value(list(faults))}."
        )
        raise InputError("\n".join([*faults.values(), advice]))
