"""Pedigree charts in the standard symbols."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean

from oobn.classes.genetics.pedigree import Pedigree, Sex
from oobn.errors import InputError, suggestion
from oobn.render.charts.pedigree_rows import Descent, Row, Symbol, Unknown, Who, families
from oobn.render.charts.pedigree_spacing import space
from oobn.render.charts.strokes import ARROW, stroke
from oobn.render.picture import Picture, picture_of
from oobn.render.text import FAINT_INK, INK, Line, wrap

HALF = 11.0
"""Half the side of a symbol, in points."""
DROP = 14.0
"""From the line of a sibship to the tops of its symbols."""
MARGIN = 6.0
APART = 22.0
"""Between families that have nobody in common."""
PAGE_WIDTH = 450.0
SHADE = "#a9b4c0"


def pedigree_chart(
    pedigree: Pedigree,
    *,
    typed: Collection[str] = (),
    marked: Collection[str] = (),
    labels: Mapping[str, str] | None = None,
    sexes: Mapping[str, Sex] | None = None,
) -> Picture:
    """`typed` people are shaded, `marked` ones get an arrow, and `labels` stand under the names.

    `sexes` override those of the pedigree, so that a person keeps one symbol under every hypothesis.
    Typed people who are not in the pedigree stand alone, as the unrelated founders that they are taken for.
    No lines cross: if need be, a person is drawn more than once, with "(repeated)" under each symbol.

    >>> "<circle" in pedigree_chart(Pedigree({"C": ("F", "M")}), typed=["C", "M"], marked=["F"]).svg
    True
    """
    typed, marked = ([people] if isinstance(people, str) else people for people in (typed, marked))
    pedigree = pedigree.including(sorted(typed) if isinstance(typed, set | frozenset) else typed)
    for person in marked:
        if person not in pedigree:
            raise InputError(f"{person!r} is not in the pedigree.{suggestion(person, pedigree.people)}")
    sexes = {**pedigree.sexes, **(sexes or {})}
    charts = [_Chart(rows, pedigree, typed, marked, labels or {}, sexes) for rows in families(pedigree)]
    room = max([PAGE_WIDTH, *(chart.width for chart in charts)])
    x = y = width = height = 0.0
    groups = []
    for chart in charts:
        if x + chart.width > room:
            x, y = 0, height + APART / 2
        body = "\n".join(chart.elements())
        groups.append(f'<g transform="translate({x + MARGIN:.1f} {y + MARGIN:.1f})">\n{body}\n</g>')
        width, height = max(width, x + chart.width), max(height, y + chart.height)
        x += chart.width + APART
    return picture_of(groups, width + 2 * MARGIN, height + 2 * MARGIN, "Pedigree chart")


@dataclass
class _Chart:
    """One connected family."""

    rows: list[Row]
    pedigree: Pedigree
    typed: Collection[str]
    marked: Collection[str]
    labels: Mapping[str, str]
    sexes: Mapping[str, Sex]

    def __post_init__(self) -> None:
        copies = Counter(symbol.who for row in self.rows for symbol in row.symbols)
        self.captions = {who: self._caption(who, count > 1) for who, count in copies.items()}
        self.width = space(self.rows, self._reach)
        self.middles = []
        self.height = 0.0
        for row in self.rows:
            self.middles.append(self.height + HALF + (DROP + 8 if self.height else 0))
            tallest = max((sum(line.height for line in self.captions[s.who]) for s in row.symbols), default=0)
            self.height = self.middles[-1] + HALF + 4 + tallest if row.symbols else 0.1

    def _caption(self, who: Who, is_repeated: bool) -> list[Line]:
        if isinstance(who, Unknown):
            return [Line("unknown", 9.5, "italic", FAINT_INK)]
        remarks = (
            wrap(self.labels.get(who, ""), 56, 9.5, "italic", most=12) if self.labels.get(who) != who else []
        )
        if is_repeated:
            remarks.append("(repeated)")
        return [
            *(Line(text) for text in wrap(who, 64, 11, most=12)),
            *(Line(text, 9.5, "italic", FAINT_INK) for text in remarks),
        ]

    def _reach(self, symbol: Symbol) -> float:
        sides = HALF + (12 if symbol.who in self.marked else 5)
        return max([sides, *(line.width / 2 for line in self.captions[symbol.who])])

    def elements(self) -> Iterator[str]:
        for row, y, below in zip(self.rows, self.middles, self.middles[1:], strict=False):
            for descent in row.descents:
                yield from self._descent(descent, y, below)
        for row, y in zip(self.rows, self.middles, strict=True):
            for symbol in row.symbols:
                yield from self._person(symbol.who, symbol.x, y)

    def _descent(self, descent: Descent, y: float, below: float) -> Iterator[str]:
        bar = below - HALF - DROP
        births: dict[Who, list[float]] = {}
        for child in descent.children:
            births.setdefault(self._first_twin(child.who), []).append(child.x)
        for twins in births.values():
            apex = fmean(twins) if len(births) > 1 else descent.x
            for x in twins:
                yield stroke((apex, bar), (x, below - HALF))
            if len(twins) > 1:
                yield stroke(*((apex + 0.6 * (x - apex), bar + 0.6 * DROP) for x in (twins[0], twins[-1])))
        if len(births) > 1:
            ends = [descent.x, *map(fmean, births.values())]
            yield stroke((min(ends), bar), (max(ends), bar))
        if descent.parents:
            left, right = descent.parents
            offsets = (-1.6, 1.6) if self._are_related(left.who, right.who) else (0,)
            for offset in offsets:
                yield stroke((left.x, y + offset), (right.x, y + offset))
            yield stroke((descent.x, y + offsets[-1]), (descent.x, bar))

    def _first_twin(self, who: Who) -> Who:
        return self.pedigree.twin_of.get(who, who) if isinstance(who, str) else who

    def _are_related(self, one: Who, other: Who) -> bool:
        if isinstance(one, Unknown) or isinstance(other, Unknown):
            return False
        lines = [set(map(self._first_twin, {who, *self.pedigree.ancestors(who)})) for who in (one, other)]
        return bool(lines[0] & lines[1])

    def _person(self, who: Who, x: float, y: float) -> Iterable[str]:
        look = f'fill="{SHADE if who in self.typed else "#fff"}" stroke="{INK}"'
        if isinstance(who, Unknown):
            yield _shape(who.sex, x, y, f'{look} stroke-dasharray="2.5 2"')
        else:
            weight = 2.2 if who in self.marked else 1.2
            yield _shape(self.sexes.get(who), x, y, f'{look} stroke-width="{weight}"')
        if who in self.marked:
            yield f'<path d="M{x - HALF - 2.5:.1f} {y + 6:.1f}{ARROW}" fill="{INK}"/>'
        y += HALF + 4
        for line in self.captions[who]:
            yield line.svg(x, y + line.height / 2)
            y += line.height


def _shape(sex: Sex | None, x: float, y: float, look: str) -> str:
    if sex == "male":
        return (
            f'<rect x="{x - HALF:.1f}" y="{y - HALF:.1f}" width="{2 * HALF:g}" height="{2 * HALF:g}" {look}/>'
        )
    if sex == "female":
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{HALF + 0.5:g}" {look}/>'
    r = HALF + 2
    return f'<path d="M{x:.1f} {y - r:.1f}l{r:g} {r:g} {-r:g} {r:g} {-r:g} {-r:g}z" {look}/>'
