"""Chained coins that matter only relative to one another.

Take two roots with the same distribution, which only fair coins choose between: a founder's two alleles.
Swapping the roots and turning all those coins over changes nothing. So the findings depend only on whether
each chained coin *agrees* with the first of them, and the chain needs half as many states.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from oobn.inference.problem import Step, Structure, children_of, relevant, structure_of


class Group(NamedTuple):
    """Chained variables that move from row to row as one."""

    free: tuple[int, ...]
    reference: int | None = None
    """If there is one, it is held at its first state, and the free ones say whether they differ from it."""


@lru_cache(maxsize=256)
def grouped(
    structure: Structure, observed: tuple[int, ...], chained: tuple[int, ...], fair: tuple[int, ...]
) -> tuple[Structure, tuple[Group, ...]]:
    """The chained variables that the findings depend on, and a structure that does without the references.

    The `fair` ones are coins that start even, and change either way with the same chance.
    """
    steps = relevant(structure, observed, ())
    users = children_of(steps)
    groups = []
    done: set[int] = set()
    for variable in chained:
        if variable not in steps or variable in done:
            continue
        coins = _coins_of_one_pair(variable, steps, users, observed)
        together = [coin for coin in coins if coin in chained]
        if together and set(together) <= set(fair):
            groups.append(Group(free=tuple(together[1:]), reference=together[0]))
            done.update(together)
        else:
            groups.append(Group(free=(variable,)))
    references = {group.reference for group in groups if group.reference is not None}
    return held_at_first_state(structure, references), tuple(group for group in groups if group.free)


def _coins_of_one_pair(
    coin: int, steps: Mapping[int, Step], users: Mapping[int, list[int]], observed: Collection[int]
) -> list[int]:
    """If `coin` chooses between two roots that can be swapped, all the coins that choose between them."""
    if not users[coin]:
        return []
    selector, *pair = steps[users[coin][0]].parents
    if selector != coin or len(set(pair)) != 2:
        return []
    a, b = pair[:2]
    are_alike = steps[a] == steps[b] and not steps[a].parents
    return coins_between(a, b, steps, users, observed) if are_alike else []


def coins_between(
    a: int, b: int, steps: Mapping[int, Step], users: Mapping[int, list[int]], observed: Collection[int]
) -> list[int]:
    """The fair coins that choose between a and b, if nothing else depends on any of them; else none."""
    choices = users[a]
    if choices != users[b] or not all(_is_choice_between(steps[choice], a, b) for choice in choices):
        return []
    coins = sorted({steps[choice].parents[0] for choice in choices})
    do_nothing_else = all(steps[one].kind == "uniform" and set(users[one]) <= set(choices) for one in coins)
    is_seen = any(variable in observed for variable in (a, b, *coins))
    return coins if do_nothing_else and not is_seen else []


def _is_choice_between(step: Step, a: int, b: int) -> bool:
    return step.kind == "choice" and step.parents[1:] in ((a, b), (b, a)) and step.parents[0] not in (a, b)


def held_at_first_state(structure: Structure, references: Collection[int]) -> Structure:
    """Whatever used a choice that a reference makes now uses its first option."""
    if not references:
        return structure
    steps: list[Step] = []
    option_of: dict[int, int] = {}
    for variable, step in enumerate(structure.steps):
        parents = tuple([option_of.get(parent, parent) for parent in step.parents])
        if step.kind == "choice" and parents[0] in references:
            option_of[variable] = parents[1]
            parents = (parents[0], parents[1], parents[1])  # it stays, since it may have a finding
        steps.append(step if parents == step.parents else step._replace(parents=parents))
    return structure_of(tuple(steps))
