"""A parent whom one hypothesis loses by a slip, beside the relationship that is in question.

If "Mum" stands for the typed "Mother" beside the other man, or no mother does, her being the mother
counts for the alleged father, and the ratio rises by many powers of ten. It is the same if the typed
siblings of a missing person lose their untyped father.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from oobn.casework.stops.connections import connections, has_one_question
from oobn.classes.genetics.pedigree import Parents, Pedigree
from oobn.classes.likelihood.checks import Doubt
from oobn.text import quoted

_ROLES = ("father", "mother")
_WORDS_FOR = (r"(?i)\b(father|paternity)\b", r"(?i)\b(mother|maternity)\b")
_WORDS_FOR_BOTH = r"(?i)\b(parents|both|couple|neither)\b"
_WORDS_FOR_NONE = r"(?i)\b(unrelated|not?|stranger)\b"


class _Loss(NamedTuple):
    child: str
    side: int
    instead: str
    """What the other hypothesis says, in words."""


def lost_parent_doubts(
    hypotheses: Mapping[str, Pedigree], typed: Collection[str], unused: Collection[str] = ()
) -> Iterator[Doubt]:
    """One for each parent. `unused` are the samples that no hypothesis names."""
    doubts = [*_forgotten_claims(hypotheses, typed, unused), *_second_questions(hypotheses, typed)]
    return iter({doubt.people: doubt for doubt in doubts}.values())


def _forgotten_claims(
    hypotheses: Mapping[str, Pedigree], typed: Collection[str], unused: Collection[str]
) -> Iterator[Doubt]:
    """Without the child's line in the first hypothesis, a paternity case is a maternity case, upside down.

    The two then differ in nothing but the mother. What shows the slip is the other man, who is an alternative
    to nobody, while a sample is to spare; or names that speak only of a father.
    """
    name, *_, last_name = hypotheses
    first, last, titles = hypotheses[name], hypotheses[last_name], f"{name} {last_name}"
    if re.search(_WORDS_FOR_NONE, name):
        return
    with_relatives = set(first.related)
    for child, parents in last.parents.items():
        if child not in typed or child in with_relatives:
            continue
        for side, parent in enumerate(parents):
            partner = parents[1 - side]
            if parent is None or parent not in typed or re.search(_WORDS_FOR[side], titles):
                continue
            is_alternative = (
                partner is not None
                and partner not in typed
                and partner not in last.parents
                and set(last.children(partner)).isdisjoint(first.children(partner))
            )
            if (is_alternative and len(typed) + len(unused) > 2) or _speak_only_of(1 - side, titles):
                yield Doubt(
                    "unrelated",
                    (parent,),
                    f"{parent} is the {_ROLES[side]} of {child} under {quoted(last_name)}, but "
                    f"{quoted(name)} gives {child} no parents.",
                    f"Check that the first hypothesis has a line for {child}, by that name. If it is meant "
                    f"to part {child} from {parent}",
                )


def _second_questions(hypotheses: Mapping[str, Pedigree], typed: Collection[str]) -> Iterator[Doubt]:
    """A parent is rightly lost if two of the hypotheses differ in nothing else: that is their question."""
    names = list(hypotheses)
    pairs = [(end, name) for end in (names[0], names[-1]) for name in names if name != end]
    doubts: dict[str, Doubt] = {}
    in_question: set[str] = set()
    for whole, lacking in dict.fromkeys([*pairs, *(pair[::-1] for pair in pairs)]):
        pair = _Pair(hypotheses[whole], hypotheses[lacking], typed, f"{whole} {lacking}")
        for parent, losses in pair.losses().items():
            if parent in in_question or pair.differs_only_in(losses):
                in_question.add(parent)
            elif parent not in doubts and (parent in typed or pair.makes_second_question(losses)):
                child, side, instead = losses[0]
                doubts[parent] = Doubt(
                    "unrelated",
                    (parent,),
                    f"{parent} is the {_ROLES[side]} of {child} under {quoted(whole)}, but "
                    f"{quoted(lacking)} {instead}.",
                    "The hypotheses then differ in more than one relationship, and the ratio weighs them "
                    "all. Give a parent who is not in question one name, in every hypothesis. If all of "
                    "that is in question",
                )
    return (doubt for parent, doubt in doubts.items() if parent not in in_question)


@dataclass
class _Pair:
    """Two hypotheses, of which the second may lack a parent that the first has."""

    whole: Pedigree
    lacking: Pedigree
    typed: Collection[str]
    titles: str

    def losses(self) -> dict[str, list[_Loss]]:
        """By parent."""
        found: dict[str, list[_Loss]] = {}
        for child, parents in self.whole.parents.items():
            if child not in self.typed and child not in self.lacking:
                continue  # nothing hangs on an untyped person who is left out whole
            for side, parent in enumerate(parents):
                if parent is None or parent == self._there(child)[side]:
                    continue
                instead = self._instead(parent, child, side)
                if instead and not _are_related(parent, child, self.lacking):
                    found.setdefault(parent, []).append(_Loss(child, side, instead))
        return found

    def differs_only_in(self, losses: list[_Loss]) -> bool:
        everyone = dict.fromkeys([*self.whole.people, *self.lacking.people])
        seen = [person for person in everyone if person in self.typed]
        cut, lacking = self._with(losses), Pedigree(self.lacking.parents)
        return connections(cut, seen, {}) == connections(lacking, seen, {})

    def makes_second_question(self, losses: list[_Loss]) -> bool:
        """True if the two would differ in one question, had both the same losses, but now differ in more."""
        lacking = Pedigree(self.lacking.parents)
        if has_one_question(Pedigree(self.whole.parents), lacking, self.typed):
            return False
        return has_one_question(self._with(losses), lacking, self.typed)

    def _with(self, losses: list[_Loss]) -> Pedigree:
        """The first hypothesis, with those losses too."""
        parents = {child: list(pair) for child, pair in self.whole.parents.items()}
        for child, side, _ in losses:
            parents[child][side] = self._there(child)[side]
        return Pedigree(parents)

    def _there(self, child: str) -> Parents:
        return self.lacking.parents.get(child, (None, None))

    def _instead(self, parent: str, child: str, side: int) -> str | None:
        """Words for what takes the parent's place, if that may be a slip."""
        stand_in, gap = self._there(child)[side], f"gives {child} no {_ROLES[side]}"
        partner, new_partner = self.whole.parents[child][1 - side], self._there(child)[1 - side]
        # Names of untyped people mean nothing, unless both hypotheses use them for this family.
        keeps_names = partner and partner == new_partner and _has_relatives(parent, self.lacking)
        if parent not in self.typed and not keeps_names:
            return None
        if stand_in:
            return f"has {stand_in} there, who is not typed" if self._replaces(stand_in, parent) else None
        if parent not in self.typed:
            return gap
        if partner and new_partner and partner != new_partner:
            backwards = replace(self, whole=self.lacking, lacking=self.whole)
            is_partner_in_question = self._replaces(new_partner, partner) or backwards._replaces(
                partner, new_partner
            )
            if is_partner_in_question or not _has_relatives(parent, self.lacking):
                return gap
        for other in self.lacking.children(parent):
            # An untyped child who stands for a missing person has both the same parents.
            has_new_partner = partner and self.lacking.parents[other][1 - side] not in (partner, None)
            if has_new_partner and self._is_new(other) and not self.lacking.children(other):
                return f"has {other} as the child, who is not typed"
        # "The remains are the missing father" speaks of the child, and not of the child's father.
        is_missing = self.whole.children(child) or any(map(self._is_new, self.lacking.children(parent)))
        if not is_missing and _speak_only_of(1 - side, self.titles):
            return f"{gap}, although the names speak only of a {_ROLES[1 - side]}"
        return None  # to have neither parent is the usual alternative for a missing person

    def _is_new(self, person: str) -> bool:
        return person not in self.typed and not _has_relatives(person, self.whole)

    def _replaces(self, person: str, parent: str) -> bool:
        """True for a mere stranger: a new founder, who has no children but those of the `parent`."""
        is_founder = person not in self.lacking.parents
        has_own_children = set(self.lacking.children(person)) - set(self.whole.children(parent))
        return self._is_new(person) and is_founder and not has_own_children


def _speak_only_of(side: int, titles: str) -> bool:
    is_other_named = re.search(_WORDS_FOR[1 - side], titles) or re.search(_WORDS_FOR_BOTH, titles)
    return bool(re.search(_WORDS_FOR[side], titles)) and not is_other_named


def _has_relatives(person: str, pedigree: Pedigree) -> bool:
    return person in pedigree.parents or bool(pedigree.children(person))


def _are_related(first: str, second: str, pedigree: Pedigree) -> bool:
    lines = [{pedigree.twin_of.get(p, p) for p in (one, *pedigree.ancestors(one))} for one in (first, second)]
    return not lines[0].isdisjoint(lines[1])
