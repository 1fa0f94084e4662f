"""The explorer as one page. Offline, it holds the answers for each row; live, it asks the engine."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from typing import Any, Literal

import numpy as np

from oobn.classes.likelihood.comparison import Comparison
from oobn.compiling.wiring import origin
from oobn.errors import OobnError
from oobn.inference.limits import limits
from oobn.render.diagrams.subject import BAR_ERROR, Subject
from oobn.render.diagrams.view import View
from oobn.render.explorer import answers
from oobn.render.explorer.outline import outline
from oobn.render.text import printable
from oobn.tree import Place

MOST_ROWS = 100
"""A network with more has answers for one row only."""
MOST_POSTERIORS = 5_000
SECONDS = 20.0
"""For the posteriors of all rows together, by the engine's estimate."""

Link = Literal["stored", "served", "widget"]
"""How the view gets its answers."""


def asset(name: str) -> str:
    return (files("oobn.render.explorer") / "templates" / name).read_text("utf-8")


def script(link: Link) -> str:
    return "\n".join(asset(f"{name}.js") for name in ("elements", "stage", "drawing", "panel", "view", link))


def page(link: Link, data: dict[str, Any]) -> str:
    import jinja2

    environment = jinja2.Environment(autoescape=True, keep_trailing_newline=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    source = script(link)
    return environment.from_string(asset("explorer.html.j2")).render(
        title="; ".join(data["titles"][:3]),
        data=data,
        script=source,
        style=asset("explorer.css"),
        digest=base64.b64encode(hashlib.sha256(source.encode()).digest()).decode(),
        may_connect="'self'" if link == "served" else "'none'",
    )


def title_of(subject: Subject, view: View) -> str:
    return printable(view.words(subject.top) or subject.top.class_name)


def with_question(view: View, subject: Subject, question: Place | None) -> View:
    """The question is always in sight."""
    is_inner = question and question.box is not subject.top and question.box in subject.top.walk()
    return replace(view, lifted=(*view.lifted, question)) if question and is_inner else view


def offline_page(
    panels: Sequence[tuple[Subject, View]], has_key: bool, compare: Callable[[], Comparison] | None
) -> str:
    """`compare` gives the ratios, if the networks are the hypotheses of a case."""
    both, pool, networks = None, _Pool(), []
    with suppress(OobnError):  # a case that has no ratio can still be looked at
        both = compare() if compare else None
    for subject, view in panels:
        question = None if compare else answers.default_question(subject)
        shown = outline(subject, with_question(view, subject, question))
        stored = list(_stored(subject, view, question, both, pool, SECONDS / len(panels)))
        networks.append({"outline": shown | {"rows": [row for row, _ in stored]}, "answers": stored})
    first = panels[0][0]
    return page(
        "stored",
        {
            "titles": [title_of(*panel) for panel in panels],
            "row": first.row_labels[first.row or 0],
            "hasKey": has_key,
            "networks": networks,
            "pool": pool.values,
        },
    )


class _Pool:
    """Bars and tables that are alike are stored once, and found by their number."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self._numbers: dict[str, int] = {}
        self._tables: dict[Hashable, int] = {}

    def add(self, value: Any) -> int:
        number = self._numbers.setdefault(json.dumps(value), len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number

    def table(self, place: Place, row: int) -> int:
        node, prefix = place.node, place.box.path + "."
        content = [vars(node).get(name) for name in ("values", "rule", "mean", "concentration", "tally")]
        spaces = [one.states for one in (node, *node.parents)]
        parents = [source.path.removeprefix(prefix) for source in place.sources]
        key = (node.kind, place.name, row, *parents, *map(_identity, content), *map(id, spaces))
        if key not in self._tables:
            self._tables[key] = self.add(answers.table(place, row))
        return self._tables[key]


def _identity(content: object) -> Hashable:
    """Instances share their large tables, but each coin has a small one of its own."""
    if isinstance(content, np.ndarray) and content.size <= 4:
        return content.shape, content.tobytes()
    return id(content)


def _stored(
    subject: Subject, view: View, question: Place | None, both: Comparison | None, pool: _Pool, seconds: float
) -> Iterator[tuple[str, dict[str, Any]]]:
    chosen = subject.row or 0
    rows = range(subject.root.rows) if subject.root.rows <= MOST_ROWS else [chosen]
    places, remark = subject.discrete(), ""
    if len(places) > MOST_POSTERIORS:
        places = list(dict.fromkeys(map(origin, view.bars)))
        remark = f" Only some are stored, since the network has over {MOST_POSTERIORS:,} nodes."
    policy = answers.policy(subject)
    try:
        by_row = subject.answering(lambda asked: _posteriors(asked, places, rows, seconds))
    except OobnError as error:
        by_row = [{"bars": [], "given": f"There are no posteriors. {error}"} for _ in rows]
    for row, found in zip(rows, by_row, strict=True):
        here = subject.in_row(row)
        found["given"] += remark
        found["bars"] = [(path, pool.add(bars)) for path, bars in found["bars"]]
        found["tables"] = [(p.path, pool.table(p, row)) for p in subject.places if not p.is_binding]
        found["policy"] = policy
        if both:
            found["ratio"] = answers.case_ratio(both, subject.row_labels[row])
        elif question:
            found["ratio"] = answers.network_ratio(here, question, None, limits)
        yield subject.row_labels[row], found | answers.marks(here)


def _posteriors(
    subject: Subject, places: Sequence[Place], rows: Sequence[int], seconds: float
) -> list[dict[str, Any]]:
    """In each of the rows. All are found at once, unless one row is at fault and the others need not be."""
    # The limit of time is for one locus, or for a whole chain.
    is_chained = any(place.scope == "chained" for place in subject.places)
    share = limits.but(
        seconds=min(limits.seconds, seconds / (1 if is_chained else len(rows))), error=BAR_ERROR
    )
    if subject.is_bound and len(rows) > 1:
        try:
            found = subject.network.posteriors(subject.by_path, [p.path for p in places], limits=share)
        except OobnError:
            if subject.are_rows_joined:
                raise
        else:
            return [answers.in_row(subject.in_row(row), places, found) for row in rows]
    chosen = subject.row or 0
    return [
        answers.posteriors(subject.in_row(row), places, limits if row == chosen else share) for row in rows
    ]
