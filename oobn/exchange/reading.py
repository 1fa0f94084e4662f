"""What the readers share: a file's text, parse errors, limits, and the checks on states and tables."""

from __future__ import annotations

import gzip
import warnings
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from oobn.errors import InputError, TooLarge, suggestion
from oobn.files import decode
from oobn.nodes import UTILITY, Array
from oobn.states import States
from oobn.text import listing

if TYPE_CHECKING:
    from lark import Lark

MOST_BYTES = 100_000_000
"""For all the files of a network together, unpacked."""
MOST_CELLS = 20_000_000
"""For all the tables of a network together."""
MOST_PARENTS = 30
ROUNDING = 0.02
"""How far from 1 a row of probabilities may sum."""
UNREMARKABLE = 1e-4
"""Rows that are this near to 1 are scaled without a note."""


class NetworkNote(UserWarning):
    """Something in a network file was scaled, filled in or passed over."""


class Padded(States):
    """One state, which the file lists with a second, impossible one."""


class Reading:
    """One network being read, from one file or several."""

    def __init__(self) -> None:
        self.files: list[Path] = []
        self._bytes = self._cells = 0
        self._notes: dict[str, list[str]] = {}

    def data(self, path: Path) -> bytes:
        try:
            with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
                data: bytes = file.read(MOST_BYTES - self._bytes + 1)
        except (OSError, EOFError, ValueError, zlib.error) as error:
            cause = "it is a folder" if path.is_dir() else getattr(error, "strerror", None) or error
            raise InputError(
                f"{path}: cannot read this file ({cause}). Check the path and the file."
            ) from None
        self.files.append(path.absolute())
        self._bytes += len(data)
        if self._bytes > MOST_BYTES:
            raise TooLarge(
                f"{path}: the network is over {MOST_BYTES // 10**6} MB unpacked, which is the limit."
            )
        if not data.strip():
            raise InputError(f"{path}: the file is empty. Save it again.")
        return data

    def text(self, path: Path) -> str:
        return decode(self.data(path), path).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")

    def reserve(self, spaces: Sequence[States], where: str) -> tuple[int, ...]:
        """The shape of a table over the parents and the node, before any memory is spent on it."""
        shape = tuple(len(space.rows[0]) + isinstance(space, Padded) for space in spaces)
        self._cells += prod(shape)
        if self._cells > MOST_CELLS or len(shape) > MOST_PARENTS + 1:
            raise TooLarge(
                f"{where} has {len(shape) - 1} parents and {prod(shape):,} cells. The limits are "
                f"{MOST_PARENTS} parents, and {MOST_CELLS:,} cells in all. Give the node fewer parents."
            )
        return shape

    def table(self, values: Array, spaces: Sequence[States], where: str, weights: bool = False) -> Array:
        """Scale each row to sum to 1. Unless the format allows `weights`, only rounding is scaled away."""
        values = values[tuple(slice(len(space.rows[0])) for space in spaces)]
        with np.errstate(all="ignore"):
            sums = values.sum(-1, keepdims=True)
        off = abs(sums - 1)
        if not (off.max() <= UNREMARKABLE and values.min() >= 0):
            allowed = np.isfinite(sums) & (sums > 0) if weights else off <= ROUNDING * (1 + 1e-9)
            is_wrong = ~(allowed[..., 0] & (values.min(-1) >= 0))
            if is_wrong.any():
                row = tuple(np.argwhere(is_wrong)[0])
                least = values[row].min()
                fault = f"include {least:g}" if least < 0 else f"sum to {sums[row][0]:.6g}"
                raise InputError(
                    f"{where}{given(spaces, row)}: the probabilities {fault}. "
                    "Correct them, so that they are 0 or more and sum to 1."
                )
            if (values % 1)[off[..., 0] > UNREMARKABLE].any():  # whole numbers are plainly meant as weights
                worst = sums.flat[off.argmax()]
                self.note("Rows that do not sum to 1 were scaled", f"{where} (sum {worst:.6g})")
        # A row that is right to the last digit or two stays as written.
        scaled: Array = values / np.where(off < 1e-14, 1, sums)
        scaled.flags.writeable = False
        return scaled

    def utilities(self, words: Sequence[str], parents: Sequence[States], where: str) -> Array:
        """The table of a utility node, with a last axis of length 1."""
        shape = self.reserve([*parents, UTILITY], where)
        values = numbers(words, prod(shape), where).reshape(shape)
        if not np.isfinite(values).all():
            raise InputError(f"{where} has a utility that is not a finite number. Correct it.")
        return values[tuple(slice(len(space.rows[0])) for space in parents)]

    def note(self, what: str, where: str) -> None:
        self._notes.setdefault(what, []).append(where)

    def warn(self) -> None:
        for what, places in self._notes.items():
            more = f"; and {len(places) - 3} more" if len(places) > 3 else ""
            warnings.warn(f"{what}: {'; '.join(places[:3])}{more}.", NetworkNote, stacklevel=3)


def parse(parser: Lark, text: str, path: Path, language: str) -> Any:
    from lark import UnexpectedInput

    try:
        return parser.parse(text)
    except UnexpectedInput as error:
        is_cut = getattr(getattr(error, "token", None), "type", "") == "$END"
        raise syntax_error(text, None if is_cut else error.pos_in_stream, path, language) from None


def syntax_error(text: str, position: int | None, path: Path, language: str) -> InputError:
    """Without a position, it is at the end."""
    if position is None:
        return InputError(f"{path}: the file ends too early. Copy or save it again.")
    line, found = text.count("\n", 0, position) + 1, text[position:][:30].partition("\n")[0]
    return InputError(
        f"{path}, line {line}: {found!r} is not {language} at this point. "
        "Look for a missing bracket, quote or semicolon just before it."
    )


def numbers(words: Sequence[str], count: int, where: str) -> Array:
    try:
        values = np.array(words, float)
    except ValueError as error:
        raise InputError(
            f"{where}: {str(error).rpartition(': ')[2][:40]} is not a number. Correct it."
        ) from None
    if len(values) != count:
        raise InputError(
            f"{where} needs {count:,} numbers, but has {len(values):,}. Check its parents and states, "
            "and that decimals are written with a point."
        )
    return values


def distinct(names: Iterable[Any], what: str, where: str) -> tuple[Any, ...]:
    listed = tuple(names)
    if len(set(listed)) < len(listed):
        [(twice, _)] = Counter(listed).most_common(1)
        raise InputError(f"{where}: the {what} {twice!r} appears twice. Rename or remove one.")
    return listed


def space(labels: Iterable[Any], where: str) -> States:
    if not (listed := distinct(labels, "state", where)):
        raise InputError(f"{where} has no states. List them.")
    return States(listed)


def unknown(what: str, name: str, known: Iterable[str], where: str) -> InputError:
    return InputError(f"{where}: there is no {what} {name!r}.{suggestion(name, known) or ' Check the name.'}")


def unsupported(nodes: Sequence[tuple[str, str]], where: str) -> InputError:
    """`nodes` holds the kind and the name of each."""
    kinds: dict[str, list[str]] = {}
    for kind, name in nodes:
        kinds.setdefault(kind, []).append(name)
    listed = "; ".join(
        f"{kind} {'nodes' if len(names) > 1 else 'node'} {listing(names, 20)}"
        for kind, names in kinds.items()
    )
    return InputError(
        f"{where}: cannot read the {listed}. Only discrete chance, decision and utility nodes are supported. "
        "Remove these or turn them into such nodes; unroll a temporal model into its time slices."
    )


def given(spaces: Sequence[States], row: Iterable[int]) -> str:
    states = ", ".join(str(space.rows[0][i]) for space, i in zip(spaces, row, strict=False))
    return f" given {states}" if states else ""
