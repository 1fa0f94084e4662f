"""Reads the Bayesian Interchange Format."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oobn.errors import InputError
from oobn.exchange.reading import Reading, distinct, numbers, space, syntax_error, unknown, unsupported
from oobn.exchange.specs import ClassSpec, NodeSpec
from oobn.exchange.spelling import restored_name, restored_states
from oobn.nodes import Array

# BIF is a flat list of blocks, so patterns find them in less time than a parser takes to load.
_HEAD = re.compile(
    r"""(?: network     \s* (?P<network>     "[^"]*" | [^{}\n]*+ )
          | variable    \s* (?P<variable>    "[^"]+" | [^\s{}()",;|]+ )
          | probability \s* (?P<probability> \( (?:"[^"]*"|[^(){}"]+)*+ \) )
        ) \s* \{""",
    re.VERBOSE,
)
_ENTRY = re.compile(
    r"""(?P<PROPERTY>   property\b (?:"[^"]*"|[^;"]+)*+ ; )
      | (?P<STATES>     type\s+discrete \s* \[\s*\d{1,9}\s*\] \s* \{ (?:"[^"]*"|[^{}"]+)*+ \} \s* ;? )
      | (?P<OTHER_TYPE> type\s+continuous [^;}]* ; )
      | (?P<ROWS>       (?: \( (?:"[^"]*"|[^(){};"]+)*+ \) [^(){};]* ; \s* )++ )
      | (?P<TABLE>      table\s [^(){};]* ; )
      | (?P<DEFAULT>    default\s [^(){};]* ; )""",
    re.VERBOSE,
)
_ALLOWED = {
    "network": ("PROPERTY",),
    "variable": ("PROPERTY", "STATES", "OTHER_TYPE"),
    "probability": ("PROPERTY", "ROWS", "TABLE", "DEFAULT"),
}
_NOT_SPACE = re.compile(r"\S")
_COMMENT = re.compile(r'("[^"\n]*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_WORD = re.compile(r'"([^"]*)"|([^\s,|"]+)')
_ROW = re.compile(r'\(((?:"[^"]*"|[^()"]+)*+)\)([^;]*);')
_PROPERTY = re.compile(r'property\s+(oobn_\w+)\s*=\s*"([^"]*)"')


class _Block(NamedTuple):
    kind: str
    head: str
    """A variable's name, or the brackets with a node and its parents."""
    line: int
    entries: dict[str, list[str]]
    """By their kind."""


def _blocks(text: str, path: Path) -> Iterator[_Block]:
    def after_space(position: int) -> int:
        found = _NOT_SPACE.search(text, position)
        return found.start() if found else len(text)

    def fault(position: int) -> InputError:
        return syntax_error(text, None if position and "}" not in text[position:] else position, path, "BIF")

    position, line, counted = after_space(0), 1, 0
    while position < len(text):
        if not (head := _HEAD.match(text, position)):
            raise fault(position)
        line, counted, kind = line + text.count("\n", counted, position), position, str(head.lastgroup)
        entries: dict[str, list[str]] = {name: [] for name in _ALLOWED[kind]}
        position = after_space(head.end())
        while (entry := _ENTRY.match(text, position)) and entry.lastgroup in entries:
            entries[str(entry.lastgroup)].append(entry[0])
            position = after_space(entry.end())
        if not text.startswith("}", position):
            raise fault(position)
        yield _Block(kind, head[kind], line, entries)
        position = after_space(position + 1)


def read(path: Path, reading: Reading) -> ClassSpec:
    text = reading.text(path)
    if "//" in text or "/*" in text:
        text = _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
    blocks = list(_blocks(text, path))
    variables = [block for block in blocks if block.kind == "variable"]
    if refused := [("continuous", block.head) for block in variables if block.entries["OTHER_TYPE"]]:
        raise unsupported(refused, str(path))
    distinct((block.head.strip('"') for block in variables), "variable", str(path))
    nodes, written = {}, {}
    for _, name, line, entries in variables:
        key = name.strip('"')
        nodes[key], written[key] = _variable(key, entries, f"{path}, line {line}: {key}")
    for _, family, line, entries in (block for block in blocks if block.kind == "probability"):
        where = f"{path}, line {line}"
        names = distinct(_words(family[1:-1]) or [""], "variable", where)
        for name in names:
            if name not in nodes:
                raise unknown("variable", name, nodes, where)
        node, where, axes = nodes[names[0]], f"{where}: {names[0]}", (*names[1:], names[0])
        if node.table is not None:
            raise InputError(f"{where} has two probability blocks. Remove one.")
        spaces = [nodes[name].states for name in axes]
        values = _table(entries, reading.reserve(spaces, where), {p: written[p] for p in names[1:]}, where)
        node.parents = tuple(nodes[name].name for name in names[1:])
        node.table = reading.table(values, spaces, where)
    for node in nodes.values():
        if node.table is None:
            raise InputError(
                f"{node.where} has no probability block. Add one, or check that the file is whole."
            )
    distinct((node.name for node in nodes.values()), "name", str(path))
    return ClassSpec(path.name.partition(".")[0], {n.name: n for n in nodes.values()}, where=str(path))


def _words(text: str) -> list[str]:
    if '"' in text:
        return [quoted or bare for quoted, bare in _WORD.findall(text)]
    return text.replace(",", " ").replace("|", " ").split()


def _variable(name: str, entries: Mapping[str, list[str]], where: str) -> tuple[NodeSpec, Sequence[str]]:
    """The node, and its states as the rows of tables spell them."""
    types = entries["STATES"]
    if len(types) != 1:
        raise InputError(f"{where} needs one line such as: type discrete [ 2 ] {{ yes, no }};")
    head, _, listing = types[0].partition("{")
    labels = space(_words(listing.rpartition("}")[0]), where).rows[0]
    if (count := int(head[head.index("[") + 1 : head.index("]")])) != len(labels):
        raise InputError(f"{where} declares {count} states, but lists {len(labels)}. Make them agree.")
    properties = {found[1]: found[2] for entry in entries["PROPERTY"] if (found := _PROPERTY.match(entry))}
    states = restored_states(labels, properties, where)
    return NodeSpec(restored_name(name, properties), states, where=where), labels


def _table(
    entries: Mapping[str, list[str]], shape: tuple[int, ...], parents: Mapping[str, Sequence[str]], where: str
) -> Array:
    count, size = prod(shape[:-1]), shape[-1]
    whole, defaults = entries["TABLE"], entries["DEFAULT"]
    rows = [row for entry in entries["ROWS"] for row in _ROW.findall(entry)]
    if len(whole) + bool(rows) > 1 or len(whole) + len(defaults) > 1:
        raise InputError(f"{where} has its probabilities twice. Keep one table, or one row for each case.")
    if whole:  # the node's own state changes slowest
        return numbers(_words(whole[0][:-1])[1:], count * size, where).reshape(size, -1).T.reshape(shape)
    values = np.empty((count, size))
    positions = [{label: i for i, label in enumerate(labels)} for labels in parents.values()]
    places, cells = [], []
    for heading, row in rows:
        places.append(_position(_words(heading), positions, parents, where))
        words = row.replace(",", " ").split()
        if len(words) != size:
            numbers(words, size, f"{where} given {heading}")
        cells += words
    if len(set(places)) < len(places):
        distinct((", ".join(_words(heading)) for heading, _ in rows), "row", where)
    if defaults:
        values[:] = numbers(_words(defaults[0][:-1])[1:], size, f"{where}: the default row")
    elif len(places) < count:
        seen = set(places)
        missing = next(", ".join(row) for i, row in enumerate(product(*parents.values())) if i not in seen)
        given = f" given {missing}" if parents else ""
        raise InputError(f"{where} has no probabilities{given}. Add them.")
    values[places] = numbers(cells, len(cells), where).reshape(-1, size)
    return values.reshape(shape)


def _position(
    states: list[str], positions: list[dict[str, int]], parents: Mapping[str, Any], where: str
) -> int:
    if len(states) != len(positions):
        raise InputError(f"{where}: the row ({', '.join(states)}) must name one state for each parent.")
    place = 0
    for state, known, parent in zip(states, positions, parents, strict=True):
        if state not in known:
            raise unknown(f"state of {parent} called", state, known, where)
        place = place * len(known) + known[state]
    return place
