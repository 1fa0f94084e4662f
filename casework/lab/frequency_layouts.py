"""The layouts of frequency tables: ladders, long tables, Familias text, STRidER XML and `.fam` databases."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import chain
from operator import itemgetter
from typing import TYPE_CHECKING

from oobn.casework.lab.headings import ALLELE, MARKER, SNP
from oobn.casework.lab.names import (
    is_blank,
    is_known_marker,
    marker_key,
    number,
    tidy,
)
from oobn.casework.lab.source import line_of
from oobn.casework.lab.table import Document, Table, column_of, heading
from oobn.errors import InputError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_FREQUENCY = ("frequency", "freq", "frequencies", "allelefrequency", "afreq", "percent", "percentage")
_COUNT = ("count", "counts", "allelecount")
_POPULATION = ("population", "pop", "database", "origin")
_STATISTIC = (
    r"ho|he|hobs|hexp|het\w*|hom\w*|obs\w*|exp\w*|pi|tpi|pe|ppe|pd|pm|mp|pic|hwe|pvalue|sum|total|"
    r"min\w*|maf|52n"
)
_ALLELES_COUNTED = ("n", "2n", "nalleles")
_PERSONS_COUNTED = ("samplesize", "persons", "individuals")
_SNP_LAYOUTS = (
    (("a1", "allele1"), ("a2", "allele2"), ("freq1", "frequency1")),
    (("a1",), ("a2",), ("maf",), ("nchrobs",)),  # only in PLINK's table is A1 sure to be the minor allele
    (("alt",), ("ref",), ("altfreqs", "altfreq", "af")),
)


Entry = tuple[str, str, int | str]
"""An allele and its frequency as written, and their line."""


class PopulationCells:
    """A population's cells. They are judged only if it is the one chosen."""

    def __init__(self) -> None:
        self.place = ""
        """The words that come before a line."""
        self.markers: list[tuple[str, int | str, list[Entry]]] = []
        self.counted: dict[str, tuple[str, int, str]] = {}
        self.notes: list[str] = []

    def marker(self, name: str, place: str, line: int | str) -> list[Entry]:
        entries: list[Entry] = []
        self.place = place
        self.markers.append((tidy(name), line, entries))
        return entries

    def count(self, marker: str, cell: str, alleles_each: int, where: str) -> None:
        if not is_blank(cell):
            self.counted[marker_key(marker)] = cell, alleles_each, where

    def alleles_counted(self, marker: str, entries: list[Entry]) -> int | None:
        """`1.000` is a thousand beside decimal commas, and `722.000` is 722 beside decimal points."""
        if not self.counted or marker_key(marker) not in self.counted:
            return None
        cell, alleles_each, where = self.counted[marker_key(marker)]
        thousands = "." if any("," in frequency for _, frequency, _ in entries) else ","
        size = number(re.sub(rf"[{thousands}\s'](?=\d{{3}}\b)", "", cell))
        if size is None or size != int(size) or size < 0 or 0 < size * alleles_each < 10:
            raise InputError(
                f"{where}: the sample size of {marker} is {cell[:40]!r}. Give a whole number such as 1000."
            )
        return int(size) * alleles_each or None


def read_layouts(document: Document, found: dict[str, PopulationCells]) -> None:
    if document.xml is not None:
        return _read_strider(document.xml, document.name, found)
    if document.is_familias:
        return _read_fam_database(document, found)
    sheets: dict[str, dict[str, PopulationCells]] = {}
    for sheet in document.sheets:
        here: dict[str, PopulationCells] = defaultdict(PopulationCells)
        if table := sheet.find(_is_header):
            if _is_long(table.header):
                _read_long(table, here)
            elif _snp_columns(table.header):
                _read_snps(table, here[""])
            else:
                _read_ladder(table, here)
        elif table := sheet.find(_is_familias_row):
            _read_familias_text(table, here)
        if here:
            sheets[sheet.name] = here
    for title, populations in sheets.items():
        for name, population in populations.items():
            found[f"{title} {name}".strip() if len(sheets) > 1 else name] = population


def _is_long(row: list[str]) -> bool:
    return all(column_of(row, names) is not None for names in (MARKER, ALLELE, _FREQUENCY + _COUNT))


def _allele_column(row: list[str]) -> int | None:
    column = column_of(row, (*ALLELE, "index"))
    if column is None and not row[0] and any(map(is_known_marker, row)):
        return 0
    return column


def _is_header(row: list[str]) -> bool:
    others = (*MARKER, *_FREQUENCY)
    is_ladder = _allele_column(row) is not None and column_of(row, others) is None and any(row[1:])
    return is_ladder or _is_long(row) or bool(_snp_columns(row))


def _snp_columns(row: list[str]) -> list[int]:
    """Those of the marker, its two alleles and the first one's frequency, or none."""
    for layout in _SNP_LAYOUTS:
        found = [column_of(row, names) for names in (SNP, *layout)]
        if None not in found:
            return [i or 0 for i in found[:4]]
    return []


def _read_snps(table: Table, population: PopulationCells) -> None:
    cells_of = itemgetter(*_snp_columns(table.header))
    counted = column_of(table.header, ("nchrobs", "obsct"))
    rows = list(table)
    cells = (cells_of(row)[3] for _, row in rows)
    in_percent = 2 * sum((number(cell) or 0) > 1 for cell in cells) > len(rows)
    for line, row in rows:
        marker, first, second, cell = cells_of(row)
        entries = population.marker(marker, table.sheet.place, line)
        entries.append((first, cell, line))
        p = number(cell.strip().removesuffix("%"))
        if p is not None:
            whole = 100 if in_percent or "%" in cell else 1
            entries.append((second, f"{max(whole - p, 0):.12g}{'%' if '%' in cell else ''}", line))
        if counted is not None:
            population.count(marker, row[counted], 1, table.where(line))


def _read_long(table: Table, found: dict[str, PopulationCells]) -> None:
    marker, allele, frequency = (
        column_of(table.header, n) or 0 for n in (MARKER, ALLELE, _FREQUENCY + _COUNT)
    )
    group = column_of(table.header, _POPULATION)
    markers: dict[tuple[str, str], list[Entry]] = {}
    for line, row in table:
        label, cell = row[allele], row[frequency]
        if is_blank(label) and is_blank(cell):
            continue
        name = "" if group is None else tidy(row[group])
        if heading(label) in _ALLELES_COUNTED:
            found[name].count(row[marker], cell, 1, table.where(line))
            continue
        key = name, marker_key(row[marker])
        if (entries := markers.get(key)) is None:
            entries = markers[key] = found[name].marker(row[marker], table.sheet.place, line)
        entries.append((label, cell, line))


def _read_ladder(table: Table, found: dict[str, PopulationCells]) -> None:
    header, rows = table.header, list(table)
    allele = _allele_column(header) or 0
    group, persons = column_of(header, _POPULATION), column_of(header, ("n",))
    columns = [
        i
        for i, cell in enumerate(header)
        if i not in (allele, group, persons)
        and (is_known_marker(cell) or (i > allele and any(_is_frequency(row[i]) for _, row in rows)))
    ]
    entries: dict[str, list[list[Entry]]] = {}
    for count, (line, row) in enumerate(rows):
        where, label = table.where(line), heading(row[allele])
        cells = [row[i] for i in columns]
        if not "".join(cells).strip():
            continue
        name = "" if group is None else tidy(row[group])
        population = found[name]
        if name not in entries:
            entries[name] = [population.marker(header[i], table.sheet.place, table.line) for i in columns]
            if persons is not None:
                for i in columns:
                    population.count(header[i], row[persons], 2, where)
        # The NIST workbook gives the number of persons in an unlabelled row under the markers.
        unlabelled = count == 0 and not label and all((number(cell) or 2) > 1 for cell in cells)
        if unlabelled or label in _ALLELES_COUNTED + _PERSONS_COUNTED:
            for i in columns:
                population.count(header[i], row[i], 1 if label in _ALLELES_COUNTED else 2, where)
        elif not re.fullmatch(_STATISTIC, label):
            for listed, cell in zip(entries[name], cells, strict=True):
                if cell:
                    listed.append((row[allele], cell, line))


def _is_frequency(cell: str) -> bool:
    value = number(cell.strip().removesuffix("%"))
    return value is not None and 0 <= value <= 100


def _is_familias_row(row: list[str]) -> bool:
    return bool(row[0]) and not any(row[2:]) and _is_frequency(row[1])


def _read_familias_text(table: Table, found: dict[str, PopulationCells]) -> None:
    """A marker's name on a line of its own, then a line for each allele."""
    if not table.above or (any(table.above[-1][1][1:]) and table.separator != " "):
        return
    entries: list[Entry] = []
    for line, row in chain([table.above[-1], (table.line, table.header)], table.rest):
        where, cells = table.where(line), [cell for cell in row if cell.strip()]
        if table.separator == " " and len(cells) > 1 and number(cells[0]) is None:
            named = number(cells[-1]) is None or is_known_marker("".join(cells))
            cells = [" ".join(cells)] if named else [" ".join(cells[:-1]), cells[-1]]
        if len(cells) == 2 and found:
            entries.append((cells[0], cells[1], line))
        elif len(cells) == 1 and (number(cells[0]) is None or not found):
            entries = found[""].marker(cells[0], table.sheet.place, line)
        else:
            raise InputError(
                f"{where}: expected a marker's name, or an allele and its frequency, but found "
                f"{' '.join(cells)[:60]!r}. Correct the line, or export the file again if it is cut off."
            )


def _read_strider(root: Element, source: str, found: dict[str, PopulationCells]) -> None:
    for marker in root.iterfind("marker"):
        name = marker.findtext("name", "")
        for origin in marker.iterfind("origin"):
            where = f"{source}, line {line_of(origin)}"
            population = found[tidy(origin.get("name", ""))]
            population.count(name, origin.get("n", ""), 2, where)
            population.marker(name, f"{source}, line", line_of(origin)).extend(
                (cell.get("allele", ""), cell.text or "", line_of(cell))
                for cell in origin.iterfind("frequency")
            )


def _read_fam_database(document: Document, found: dict[str, PopulationCells]) -> None:
    from oobn.casework.lab.fam.read import parse_fam  # slow to load, and seldom needed

    fam = parse_fam(document.sheets[0].text, document.name)
    population = found[""]
    for key, marker in fam.markers.items():
        place, _, line = marker.where.rpartition(" ")
        entries = population.marker(marker.name, place, line)
        entries += ((allele, repr(p), line) for allele, p in marker.frequencies.items())
        population.count(key, str(marker.database_size or 0), 1, marker.where)
    population.notes.append(
        f"Only the frequencies of {document.name} were used, not its theta, mutation or other settings."
    )
