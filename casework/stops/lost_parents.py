"""A typed parent whom one hypothesis loses by a slip, beside the relationship that is in question.

If "Mum" stands for the typed "Mother" beside the other man, or no mother does, her being the mother
counts for the alleged father, and the ratio rises by many powers of ten.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from oobn.casework.stops.connections import connections
from oobn.classes.genetics.pedigree import Parents, Pedigree
from oobn.classes.likelihood.checks import Doubt
from oobn.errors import ModelError
from oobn.text import quoted

_ROLES = ("father", "mother")
_WORDS_FOR = (r"(?i)\b(father|paternity)\b", r"(?i)\b(mother|maternity)\b")
_WORDS_FOR_BOTH = r"(?i)\b(parents|both|couple|neither)\b"


class _Loss(NamedTuple):
    """A parent of `child` under one hypothesis, whom another replaces by a stranger or by nobody."""

    child: str
    side: int
    parent: str
    instead: str
    """What the other hypothesis says, in words."""


def lost_parent_doubts(hypotheses: Mapping[str, Pedigree], typed: Collection[str]) -> Iterator[Doubt]:
    """A parent is rightly lost if two of the hypotheses differ in nothing else: that is their question."""
    names = list(hypotheses)
    pairs = [(end, name) for end in (names[0], names[-1]) for name in names if name != end]
    doubts: dict[str, Doubt] = {}
    in_question: set[str] = set()
    for whole, lacking in dict.fromkeys([*pairs, *(pair[::-1] for pair in pairs)]):
        by_parent: dict[str, list[_Loss]] = {}
        for loss in _losses(hypotheses[whole], hypotheses[lacking], typed, f"{whole} {lacking}"):
            by_parent.setdefault(loss.parent, []).append(loss)
        for parent, losses in by_parent.items():
            if parent in in_question or _is_all_that_differs(
                losses, hypotheses[whole], hypotheses[lacking], typed
            ):
                in_question.add(parent)
            elif parent not in doubts:
                doubts[parent] = _doubt(losses[0], whole, lacking)
    return (doubt for parent, doubt in doubts.items() if parent not in in_question)


def _losses(whole: Pedigree, lacking: Pedigree, typed: Collection[str], titles: str) -> Iterator[_Loss]:
    for child, parents in whole.parents.items():
        if child not in typed and child not in lacking:
            continue  # nothing hangs on an untyped person who is left out whole
        there = lacking.parents.get(child, (None, None))
        for side, role in enumerate(_ROLES):
            parent, stand_in = parents[side], there[side]
            if parent is None or parent not in typed or stand_in == parent:
                continue
            if stand_in:
                if not _is_mere_stranger(stand_in, parent, whole, lacking, typed):
                    continue
                instead = f"has {stand_in} there, who is not typed"
            elif _have_other_partners(parents, there, side) and (
                not _has_relatives(parent, lacking)
                or _is_partner_in_question(child, side, whole, lacking, typed)
            ):
                instead = f"gives {child} no {role}"
            elif namesake := _child_by_another_name(child, side, whole, lacking, typed):
                instead = f"has {namesake} as the child, who is not typed"
            elif _speak_only_of(1 - side, titles):
                instead = f"gives {child} no {role}, although the names speak only of a {_ROLES[1 - side]}"
            else:
                continue  # to have neither parent is the usual alternative for a missing person
            if not _are_related(parent, child, lacking):
                yield _Loss(child, side, parent, instead)


def _is_mere_stranger(
    person: str, parent: str, whole: Pedigree, lacking: Pedigree, typed: Collection[str]
) -> bool:
    """A new untyped founder, who has no children but those of the `parent`."""
    if person in typed or person in lacking.parents or _has_relatives(person, whole):
        return False
    return set(lacking.children(person)) <= set(whole.children(parent))


def _have_other_partners(first: Parents, second: Parents, side: int) -> bool:
    """Both name the parent who is not on this side, and differ in that."""
    partners = {first[1 - side], second[1 - side]}
    return len(partners) == 2 and None not in partners


def _is_partner_in_question(
    child: str, side: int, whole: Pedigree, lacking: Pedigree, typed: Collection[str]
) -> bool:
    """Under one of the two, a mere stranger has the place of the child's other parent."""
    here, there = (pedigree.parents[child][1 - side] or "" for pedigree in (whole, lacking))
    return _is_mere_stranger(there, here, whole, lacking, typed) or _is_mere_stranger(
        here, there, lacking, whole, typed
    )


def _child_by_another_name(
    child: str, side: int, whole: Pedigree, lacking: Pedigree, typed: Collection[str]
) -> str | None:
    """A new untyped child of this parent. A missing person would have both the same parents."""
    parents = whole.parents[child]
    for other in lacking.children(parents[side] or ""):
        is_new = other not in typed and not _has_relatives(other, whole) and not lacking.children(other)
        if is_new and _have_other_partners(parents, lacking.parents[other], side):
            return other
    return None


def _speak_only_of(side: int, titles: str) -> bool:
    is_other_named = re.search(_WORDS_FOR[1 - side], titles) or re.search(_WORDS_FOR_BOTH, titles)
    return bool(re.search(_WORDS_FOR[side], titles)) and not is_other_named


def _has_relatives(person: str, pedigree: Pedigree) -> bool:
    return person in pedigree and person not in pedigree.loners


def _are_related(first: str, second: str, pedigree: Pedigree) -> bool:
    lines = [{pedigree.twin_of.get(p, p) for p in (one, *pedigree.ancestors(one))} for one in (first, second)]
    return not lines[0].isdisjoint(lines[1])


def _is_all_that_differs(
    losses: list[_Loss], whole: Pedigree, lacking: Pedigree, typed: Collection[str]
) -> bool:
    parents = dict(lacking.parents)
    for child, side, parent, _ in losses:
        father, mother = parents.get(child, (None, None))
        parents[child] = (father, parent) if side else (parent, mother)
    try:
        restored = Pedigree(parents)
    except ModelError:  # the parent has another role there
        return False
    seen = [person for person in dict.fromkeys([*whole.people, *lacking.people]) if person in typed]
    return connections(restored, seen, {}) == connections(Pedigree(whole.parents), seen, {})


def _doubt(loss: _Loss, whole: str, lacking: str) -> Doubt:
    return Doubt(
        "unrelated",
        (loss.parent,),
        f"{loss.parent} is the {_ROLES[loss.side]} of {loss.child} under {quoted(whole)}, but "
        f"{quoted(lacking)} {loss.instead}.",
        "The hypotheses then differ in more than one relationship, and the ratio weighs them all. Use one "
        "name for a parent who is not in question, in every hypothesis. If all of that is in question",
    )
