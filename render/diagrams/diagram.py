"""Nested diagrams of network classes and instances, in the conventions of Hepler and Weir (2008)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, get_args, runtime_checkable

from oobn.classes.likelihood.comparison import Comparison
from oobn.classes.people import Person
from oobn.errors import InputError, OobnError
from oobn.flat import Findings
from oobn.network import Network
from oobn.nodes import Node
from oobn.render.diagrams.layout import lay_out
from oobn.render.diagrams.legend import legend_svg
from oobn.render.diagrams.limits import has_short_arrays, levels_of, within_limits
from oobn.render.diagrams.painting import paint
from oobn.render.diagrams.scene import Scene
from oobn.render.diagrams.shapes import SMALL, Part
from oobn.render.diagrams.subject import Subject, Target
from oobn.render.diagrams.view import Fold, View
from oobn.render.picture import Picture, svg_document
from oobn.render.text import FAINT_INK, Line, wrap
from oobn.tree import Box

MARGIN = 6
GAP = 16


@runtime_checkable
class Hypotheses(Protocol):
    """What drawing needs of a case, whose class belongs to a layer above this one."""

    @property
    def hypotheses(self) -> Mapping[str, Any]: ...
    @property
    def in_question(self) -> Sequence[str]: ...
    def network(self, hypothesis: str | int, /, *, locus: str | None = None) -> Network: ...
    def compare(self) -> Comparison: ...
    def findings(self, network: Any, /) -> Findings: ...


@dataclass(frozen=True)
class _Panel:
    subject: Subject
    scene: Scene


class Diagram(Picture):
    """A drawn network. It has `svg`, `dot` and `html` as text, and `save` writes those, PDF and PNG.

    `notes` says what was left out for reasons of size. The picture itself says so too.
    """

    suffixes = (*Picture.suffixes, ".dot", ".gv", ".html", ".htm")

    def __init__(self, panels: Sequence[_Panel], legend: bool, case: Hypotheses | None = None) -> None:
        self._panels, self._has_legend, self._case = tuple(panels), legend, case
        self._scenes = [panel.scene for panel in panels]
        self.notes = list(dict.fromkeys(note for scene in self._scenes for note in scene.notes))
        super().__init__(self._draw())

    @cached_property
    def dot(self) -> str:
        from oobn.render.diagrams.dot import dot_source  # which loads the graphviz package

        return dot_source(self._scenes, self.notes)

    @cached_property
    def html(self) -> str:
        """The explorer: one offline page on which a reader can open instances and inspect nodes."""
        from oobn.render.explorer.page import offline_page  # most diagrams start faster without it

        views = [(panel.subject, panel.scene.view) for panel in self._panels]
        if self._case is None:
            return offline_page(views, self._has_legend, None)
        people = self._case.in_question
        views = [(subject, replace(view, marked=subject.people(people))) for subject, view in views]
        return offline_page(views, self._has_legend, self._case.compare)

    def _content(self, suffix: str, paper: str | None) -> str | bytes:
        if suffix in Picture.suffixes:
            return super()._content(suffix, paper)
        return self.dot if suffix in (".dot", ".gv") else self.html

    def _draw(self) -> str:
        roots = [scene.root for scene in self._scenes]
        is_row = sum(root.width + GAP for root in roots) < 540
        parts, x, y, room, bottom = [], float(MARGIN), float(MARGIN), 0.0, 0.0
        for root in roots:
            parts.append(f'<g transform="translate({x:g} {y:g})">\n{paint(root)}\n</g>')
            room, bottom = max(room, x + root.width - MARGIN), max(bottom, y + root.height)
            x, y = (x + root.width + GAP, y) if is_row else (x, y + root.height + GAP)
        y = bottom
        if self._has_legend or self.notes:
            room, y = max(room, 260), y + 10
        if self._has_legend:
            legend, height = legend_svg(self._scenes, room)
            parts.append(f'<g transform="translate({MARGIN} {y:.1f})">\n{legend}\n</g>')
            y += height
        for text in (text for note in self.notes for text in wrap(note, room, SMALL, "italic", most=9)):
            line = Line(text, SMALL, "italic", FAINT_INK)
            parts.append(line.svg(MARGIN, y + line.height / 2, "start"))
            y += line.height + 1
        title = "; ".join(" ".join(line.text for line in root.lines) for root in roots)
        return svg_document("\n".join(parts), room + 2 * MARGIN, y + MARGIN, f"Network diagram: {title}")


def diagram(
    target: Target | Hypotheses,
    *,
    hypothesis: str | int | None = None,
    only: Any = None,
    depth: int | None = 1,
    expand: Iterable[Any] = (),
    ports: bool | None = None,
    arrays: bool | None = None,
    flat: bool = False,
    fold: Fold = "alike",
    lift: Iterable[Any] = (),
    parameters: bool = False,
    findings: Findings | None = None,
    posteriors: Iterable[Any] | bool = (),
    row: int | str | None = None,
    title: str = "",
    labels: Mapping[Any, str] | None = None,
    names: bool = False,
    legend: bool = False,
) -> Diagram:
    """Draw a class, an instance, a flat network or a case. Give nodes and instances as such, or by path.

    hypothesis: for a case, the one to draw, by name or position. By default all are drawn.
    only: an inner instance to draw alone. An inner instance may also be the target itself.
    depth: how many levels of instances to show. 0 shows the ports alone, and None shows everything.
    expand: instances, or classes of them, to open besides.
    ports: whether collapsed instances show their ports, or have one arrow for each pair. By default they
        show them if there are at most 12 instances.
    arrays: whether each node of an array is drawn, or one for them all. By default each is drawn if the
        target itself has arrays, and they are few and short.
    flat: draw the flat network, which has no instances and no bindings.
    fold: what is drawn as one stack: six or more members that are "alike" and wired alike, the instances of
        all "lists", or "none".
    lift: inner nodes to draw outside their instances. Nodes that all rows share always are.
    parameters: list the parameters of each collapsed instance in its box.
    findings: are marked, and the posteriors are given them.
    posteriors: the nodes that get bars. True means all those in sight.
    row: the row, such as a locus of a panel, whose findings and posteriors are shown.
    labels: words to show in place of names, besides those given with `labelled`.
    names: show the names in the code, and not the words given with `labelled`.

    >>> from oobn.classes import Child
    >>> diagram(Child, expand=["fmeiosis"], legend=True).svg[:4]
    '<svg'
    """
    if depth is not None and (not isinstance(depth, int) or depth < 0):
        raise InputError(f"The depth is {depth!r}. Give a whole number, 0 or more, or None for everything.")
    if fold not in get_args(Fold):
        raise InputError(f'fold is {fold!r}. Choose "alike", "lists" or "none".')
    expand, lift = list(_several(expand)), list(_several(lift))
    posteriors = posteriors if isinstance(posteriors, bool) else list(_several(posteriors))

    def panel(network: Target, of_case: Findings, heading: str) -> _Panel:
        subject = Subject(network, {**of_case, **(findings or {})}, row)
        if only is not None:
            subject.top = subject.instances(only)[0]
        words = {subject.find(key): label for key, label in (labels or {}).items()}
        view = View(
            _opened(subject, 1 if depth == 0 and posteriors else depth, expand),
            arrays=has_short_arrays(subject.top) if arrays is None else arrays,
            flat=flat,
            fold=fold,
            names=names,
            parameters=parameters,
            lifted=tuple(map(subject.place, lift)),
            labels=words | ({subject.top: title or heading} if title or heading else {}),
        )
        return _Panel(subject, _scene(subject, view, ports, posteriors))

    if isinstance(target, type | Network) or not isinstance(target, Hypotheses):
        if hypothesis is not None:
            raise InputError("Only a case has hypotheses. Leave hypothesis= out.")
        return Diagram([panel(target, {}, "")], legend)
    panels: list[_Panel] = []
    titles = hypothesis_titles(target)
    for key in titles if hypothesis is None else [hypothesis]:
        network = target.network(key, locus=row if isinstance(row, str) else None)
        heading = titles[key] if isinstance(key, str) else list(titles.values())[key]
        try:
            under = f"{only}, under " if isinstance(only, str) else ""
            panels.append(panel(network, target.findings(network), under + heading))
        except OobnError as error:
            if not panels:
                raise
            raise type(error)(f"{heading}: {error} Or draw one hypothesis alone.") from None
    return Diagram(panels, legend, target)


def default_view(subject: Subject, title: str = "", people: Iterable[str] = ()) -> View:
    """As `diagram` shows it, without the ports of a family. `people` are those in question."""
    top = subject.top
    labels: dict[Part, str] = {top: title} if title else {}
    view = View(frozenset([top]), arrays=has_short_arrays(top), labels=labels, marked=subject.people(people))
    return within_limits(
        top, view, False if any(isinstance(box.network, Person) for box in top.boxes) else None
    )[0]


def hypothesis_titles(case: Hypotheses) -> dict[str, str]:
    return {name: f"H{i}: {name}" for i, name in enumerate(case.hypotheses, 1)}


def _opened(subject: Subject, depth: int | None, expand: Iterable[Any]) -> frozenset[Box]:
    levels = levels_of(subject.top)
    opened = {box for box, level in levels.items() if depth is None or level < depth}
    for key in expand:
        for chosen in subject.instances(key):
            box: Box | None = chosen
            while box and box in levels:
                opened.add(box)
                box = box.parent
    return frozenset(opened)


def _scene(subject: Subject, view: View, ports: bool | None, posteriors: Iterable[Any] | bool) -> Scene:
    view, notes = within_limits(subject.top, view, ports)
    if isinstance(posteriors, bool):
        shown = set(subject.top.walk()) if view.flat else view.opened
        barred = [place for place in subject.discrete() if posteriors and place.box in shown]
    else:
        barred = list(map(subject.place, posteriors))
    if barred:
        bars, remarks = subject.answering(lambda asked: asked.posteriors(barred))
    else:
        bars, remarks = {}, subject.row_notes(has_posteriors=False)
    scene = Scene(subject, subject.top, replace(view, bars=bars))
    scene.notes = [*notes, *scene.notes, *remarks]
    lay_out(scene)
    return scene


def together(*diagrams: Diagram) -> Diagram:
    """Several diagrams as one, such as the hypotheses of a case: side by side if they fit a page."""
    if not diagrams:
        raise InputError("together() needs one or more diagrams.")
    return Diagram([p for one in diagrams for p in one._panels], any(one._has_legend for one in diagrams))


def key_for(*diagrams: Diagram, width: float = 450) -> Picture:
    """One key for several diagrams."""
    body, height = legend_svg([scene for one in diagrams for scene in one._scenes], width - 2 * MARGIN)
    moved = f'<g transform="translate({MARGIN} {MARGIN})">{body}</g>'
    return Picture(svg_document(moved, width, height + MARGIN, "Key to the diagrams"))


def _several(keys: Any) -> Iterable[Any]:
    return [keys] if isinstance(keys, str | type | Node | Network) else keys
