"""What a diagram is about: an instance tree, with the findings and posteriors that belong on it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import numpy as np

from oobn.classes.genetics.loci import Alleles, Panel
from oobn.compiling.variables import Variable
from oobn.compiling.wiring import origin
from oobn.errors import InputError, TooLarge, suggestion
from oobn.findings import encode
from oobn.flat import Findings, FlatNetwork, flatten, outline
from oobn.inference.limits import limits
from oobn.inference.problem import UNOBSERVED, WEIGHTED
from oobn.network import Network, member, network_class, parts
from oobn.nodes import Measurement, Node, Unbound, Utility, holds_probabilities
from oobn.queries.posterior import Posterior
from oobn.render.diagrams.shapes import Distribution
from oobn.render.findings import state_name
from oobn.states import row_index
from oobn.tree import Box, Place

BAR_ERROR = 1e-4
"""The error that a posterior may have, if it is too large to find exactly."""

T = TypeVar("T")
Target: TypeAlias = type[Network] | Network | FlatNetwork


class Subject:
    """`row` picks one row, such as a locus, of a network that has several."""

    def __init__(self, target: Target, findings: Findings | None, row: int | str | None) -> None:
        if isinstance(target, type) and issubclass(target, Network):
            target = target.example()
        if isinstance(target, FlatNetwork):
            self.root, self.network = target.root, target
        elif isinstance(target, Network):
            self.root = outline(_surroundings(target))
        else:
            raise InputError(
                f"Only a network class, an instance, a flat network or a case can be drawn, not {target!r}."
            )
        self.boxes = list(self.root.walk())
        self.top = next((box for box in self.boxes if box.network is target), self.root)
        """The instance that is drawn. The rest of the tree still bears on its posteriors."""
        self.places = [place for box in self.boxes for place in box.places]
        self.row_names = next((p.node.states.row_names for p in self.places if p.node.states.row_names), ())
        self.findings = self._placed(findings or {})
        self.row = self._row(row)
        self.lacks_linkage = False
        """True if it stands in for a linked network whose posteriors are too large."""
        self._stand_in: list[Subject] = []
        """Filled once they have been refused. Copies share the list, and so do not try again."""

    def with_findings(self, findings: Findings) -> Subject:
        return self._but(findings=self._placed(findings))

    def in_row(self, row: int) -> Subject:
        return self if self.root.rows == 1 else self._but(row=row)

    def _but(self, **changes: Any) -> Subject:
        if self.is_bound:
            changes["network"] = self.network  # so that it is flattened once for all copies
        other = copy(self)
        vars(other).update(changes)
        vars(other).pop("observed", None)
        return other

    def _placed(self, findings: Findings) -> dict[Place, Any]:
        placed: dict[Place, Any] = {}
        for key, finding in findings.items():
            if (place := self.place(key)) in placed:
                raise InputError(f"{place.path} has two findings. Keep one.")
            placed[place] = finding
        return placed

    @property
    def by_path(self) -> dict[str, Any]:
        """The findings, as the flat network takes them."""
        return {place.path: finding for place, finding in self.findings.items()}

    @cached_property
    def observed(self) -> dict[Place, str]:
        """For each place with a finding, its words: "= 12", or nothing if it has no single value."""
        return {place: text for place in self.findings if (text := self._finding(place)) is not None}

    @cached_property
    def is_bound(self) -> bool:
        return not any(isinstance(place.node, Unbound) for place in self.places)

    @cached_property
    def are_rows_joined(self) -> bool:
        return any(place.scope in ("shared", "chained") for place in self.places)

    @cached_property
    def row_labels(self) -> Sequence[str]:
        """The names of the rows, or else their numbers."""
        return self.row_names or [str(row) for row in range(1, self.root.rows + 1)]

    @cached_property
    def network(self) -> FlatNetwork:
        return flatten(self.root.network)

    @cached_property
    def row_word(self) -> str:
        return "locus" if any(isinstance(place.node.states, Alleles) for place in self.places) else "row"

    @property
    def rows_words(self) -> str:
        return f"{self.root.rows:,} {'loci' if self.row_word == 'locus' else 'rows'}"

    @cached_property
    def _known(self) -> dict[object, Box | Place]:
        known: dict[object, Box | Place] = {}
        for box in self.boxes:
            known[box.path] = known[box.network] = box
        for place in self.places:
            known[place.path] = known[place.node] = place
        return known

    def __contains__(self, path: object) -> bool:
        return path in self._known

    def has_node(self, path: str | None) -> bool:
        return isinstance(self._known.get(path), Place)

    def find(self, key: object) -> Box | Place:
        """By object, by path, or by the end of a path that only one has: `C` for `people.C`."""
        key = key.path if isinstance(key, Variable) else key
        if isinstance(key, str) and f"{self.top.path}.{key}" in self._known:
            return self._known[f"{self.top.path}.{key}"]
        if key in self._known:
            return self._known[key]
        if not isinstance(key, str):
            raise InputError(f"{key!r} is not in this network. Take it from the instance that is drawn.")
        paths = [path for path in self._known if isinstance(path, str)]
        ends = [path for path in paths if path.endswith("." + key)]
        if len(ends) == 1:
            return self._known[ends[0]]
        hint = f" Give a whole path, such as {ends[0]!r}." if ends else suggestion(key, paths[:2000])
        raise InputError(f"The network has no {'single ' if ends else ''}node or instance {key!r}.{hint}")

    def place(self, key: object) -> Place:
        if isinstance(found := self.find(key), Box):
            names = ", ".join(place.path for place in found.places[:8])
            raise InputError(f"{found.path!r} is a whole instance. Name one of its nodes: {names}.")
        return found

    def instances(self, key: object) -> list[Box]:
        """One instance, or all those of a class, which may be given by name."""
        if isinstance(key, type) or (isinstance(key, str) and key not in self._known):
            of_class = [
                box
                for box in self.boxes
                if any(key in (base, base.__name__) for base in type(box.network).__mro__)
            ]
            if of_class:
                return of_class
        if isinstance(found := self.find(key), Place):
            raise InputError(f"{found.path} is a node, but an instance is needed here.")
        return [found]

    def people(self, names: Iterable[str]) -> frozenset[Box]:
        """The instances of those of a family's people that are in it."""
        found = (self._known.get(f"people.{name}") for name in names)
        return frozenset(box for box in found if isinstance(box, Box))

    def discrete(self) -> list[Place]:
        """The places of the flat network's nodes that have states."""
        return [place for place in self.places if not place.is_binding and has_states(place)]

    def answering(self, ask: Callable[[Subject], T]) -> T:
        """What `ask` gives for this subject or, if that is too large, for the same without linkage."""
        if not self._stand_in:
            try:
                return ask(self)
            except TooLarge:
                if (unlinked := _without_linkage(self.root.network)) is None:
                    raise
                self._stand_in.append(Subject(flatten(unlinked), None, None)._but(lacks_linkage=True))
        return ask(self._stand_in[0].with_findings(self.by_path)._but(row=self.row))

    def posteriors(self, places: Sequence[Place]) -> tuple[dict[Place, Distribution], list[str]]:
        """With the notes that say what they are given, and how exact they are."""
        if self.network.rows > 1 and self.row is None and any(p.scope != "shared" for p in places):
            example = repr(self.row_names[0]) if self.row_names else 0
            raise InputError(f"Posteriors are shown for one row, or locus, at a time. Give row={example}.")
        found = self.network.posteriors(
            self.by_path, [place.path for place in places], row=self.row, limits=limits.but(error=BAR_ERROR)
        )
        distributions = {}
        for place in places:
            array = found[origin(place).path].array
            if array.ndim > 1:
                raise InputError("Posteriors are shown for one case. Give single findings, not a batch.")
            states = map(state_name, place.node.states.labels(self.row or 0))
            distributions[place] = list(zip(states, array.tolist(), strict=True))
        return distributions, [*self.row_notes(has_posteriors=True), *self.cautions(found.values())]

    def cautions(self, posteriors: Iterable[Posterior]) -> list[str]:
        words = []
        if self.lacks_linkage:
            words.append("The posteriors leave out linkage, since with it they would take too long.")
        if any(posterior.error for posterior in posteriors):
            start = "Apart from that, they" if words else "The posteriors"
            words.append(f"{start} are proven to be within {BAR_ERROR:g} of the exact ones.")
        return words

    def row_notes(self, has_posteriors: bool) -> list[str]:
        """Says which row the marks belong to, and what the posteriors are given."""
        if self.row is None or len(self.row_names) < 2:
            return []
        row = self.row_names[self.row]
        if not has_posteriors:
            return [f"The findings are those of {row} alone."] if self.observed else []
        if self.are_rows_joined:
            return [f"The plate shows {row}. The posteriors are given the findings of all {self.rows_words}."]
        return [f"The {'findings and ' if self.observed else ''}posteriors are those of {row} alone."]

    def _row(self, row: int | str | None) -> int | None:
        if row is None:
            return 0 if len(self.row_names) == 1 else None
        return row_index(row, self.row_names, len(self.row_names) or self.network.rows)

    def _finding(self, place: Place) -> str | None:
        states = place.node.states
        codes, _ = encode(self.findings[place], states, place.path)
        if self.row is not None and codes.ndim and codes.shape[-1] > 1:
            codes = codes[..., self.row]
        if np.all(codes == UNOBSERVED):
            return None
        if codes.size > 1 or (len(states.rows) > 1 and self.row is None):
            return ""
        if (code := codes.item()) == WEIGHTED:
            return "(likelihood)"
        return f"= {state_name(states.labels(self.row or 0)[code])}"


def has_states(place: Place) -> bool:
    node = origin(place).node
    return not (holds_probabilities(node) or isinstance(node, Utility | Measurement))


def _without_linkage(top: Network) -> Network | None:
    """A like instance whose loci are independent, or None if its own are."""
    given = top._arguments
    unlinked = {name: loci.unlinked for name, loci in given.items() if isinstance(loci, Panel) and loci.links}
    return type(top)(**{**given, **unlinked}) if unlinked else None


def _surroundings(instance: Network) -> Network:
    """The outermost instance around this one, or a new one if its inputs come from outside any class."""
    while instance._maker is not None:
        instance = instance._maker
    inputs = [getattr(instance, name) for name, field in instance._fields.items() if field.is_input]
    nodes = [part for value in inputs for _, part in parts("", value) if isinstance(part, Node)]
    if all(parent.maker is instance for node in nodes for parent in node.parents):
        return instance
    return network_class("Network", {}, {type(instance).__name__.lower(): member(lambda _: instance)})()
