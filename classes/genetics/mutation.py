"""Mutation models. Each gives the chance that a parent's allele i reaches the child as allele j."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from oobn.classes.genetics.loci import Alleles, Loci, Locus, allele_order
from oobn.compiling.tables import SUM_TOLERANCE
from oobn.errors import ModelError
from oobn.nodes import Array, Node, choose, coin, frozen, holds_probabilities, numbers, per_row, table
from oobn.states import UNKNOWN

ROUNDING = 1e-12

Bind: TypeAlias = Callable[[str, Node[Any]], Any]
"""Takes the name of a parameter and the node that it is, and gives what is to stand in its place."""


class MutationModel(ABC):
    """To add a model, subclass this and write `changes`.

    A parameter may be a node with numbers as states, and a rate may be a `beta` node. `changes` still
    sees only numbers.
    """

    @property
    def is_stock(self) -> bool:
        """Only our own models are remembered. A user's may read values that change between calls."""
        return type(self).__module__ == __name__ and not self.nodes()

    def nodes(self) -> list[Node[Any]]:
        """The parameters that are nodes."""
        return list(dict.fromkeys(value for value in vars(self).values() if isinstance(value, Node)))

    def with_nodes(self, bind: Bind) -> Self:
        """This model, with something else in place of each node."""
        if not self.nodes():
            return self
        changed = copy(self)
        vars(changed).update({name: bind(name, v) for name, v in vars(self).items() if isinstance(v, Node)})
        return changed

    @abstractmethod
    def changes(self, locus: Locus) -> Array:
        """The matrix over `locus.alleles`. Its diagonal is replaced by 1 minus the rest of the row."""

    def matrix(self, locus: Locus) -> Array:
        """The whole matrix over the states of the locus. Nothing mutates to or from a silent allele."""
        count = len(locus.alleles)
        values = np.zeros((locus.states.size,) * 2)
        if count > 1:
            values[:count, :count] = self.changes(locus)
        np.fill_diagonal(values, 0)
        np.fill_diagonal(values, 1 - values.sum(1))
        if not values.min() >= -ROUNDING:
            allele = locus.alleles[(values >= -ROUNDING).all(1).argmin()]
            raise ModelError(
                f"{self} is not possible at {locus.name}: allele {allele} would mutate with a chance "
                "outside 0 to 1. Lower the rate, or use another model at this locus."
            )
        return np.maximum(values, 0)

    @classmethod
    def example(cls) -> MutationModel:
        return Equal(0.001)


@dataclass(frozen=True)
class _ByRate(MutationModel):
    """A model whose parameters are a rate and perhaps more, all of which are checked."""

    rate: float | Any
    """A number, or a node."""

    def __post_init__(self) -> None:
        for name, given in vars(self).items():
            if not isinstance(given, Node):
                _check_parameter(name, given)
            elif given.states is not UNKNOWN and not (name == "rate" and holds_probabilities(given)):
                for value in numbers(given):
                    _check_parameter(name, value)


def _check_parameter(name: str, value: float) -> None:
    if not (0 < value <= 1 if name == "range" else 0 <= value < 1):
        bounds = "above 0 and at most 1" if name == "range" else "at least 0 and below 1"
        raise ModelError(f"The mutation parameter {name} is {value}, but must be {bounds}.")


class Equal(_ByRate):
    """Every other allele is equally likely. This is Bonaparte's uniform model; it is not stationary."""

    def changes(self, locus: Locus) -> Array:
        return np.full((len(locus.alleles),) * 2, self.rate / (len(locus.alleles) - 1))


class Proportional(_ByRate):
    """An allele is the result in proportion to its frequency. Stationary; `rate` is the population mean."""

    def changes(self, locus: Locus) -> Array:
        p = _visible(locus)
        return np.tile(self.rate * p / ((p * (1 - p)).sum() or 1), (len(p), 1))


@dataclass(frozen=True)
class Stepwise(_ByRate):
    """Each further repeat is `range` times as likely. `microvariant` is the rate of partial steps."""

    range: float = 0.1
    microvariant: float = 1e-6

    def changes(self, locus: Locus) -> Array:
        repeats = np.array([allele_order(allele)[0] for allele in locus.alleles])
        if not np.isfinite(repeats).all():
            raise ModelError(
                f"The stepwise model needs repeat numbers, but {locus.name} has the allele "
                f"{locus.alleles[np.isfinite(repeats).argmin()]!r}. Use the equal model there."
            )
        steps = abs(repeats[:, None] - repeats)
        is_whole = abs(steps - steps.round()) < 1e-6
        near = np.where(is_whole, self.range ** steps.round(), 0)
        return self.rate * _shares(near) + self.microvariant * _shares(~is_whole * 1.0)


@dataclass(frozen=True)
class ListStepwise(_ByRate):
    """Steps are counted along the list of alleles, whatever their names, as in older Familias files."""

    range: float = 0.1

    def changes(self, locus: Locus) -> Array:
        return self.rate * _shares(_decay(len(locus.alleles), self.range))


@dataclass(frozen=True)
class StationaryStepwise(_ByRate):
    """Steps along the list of alleles, scaled so that frequencies stay as they are (Dawid et al. 2002)."""

    range: float = 0.1

    def changes(self, locus: Locus) -> Array:
        flow = _decay(len(locus.alleles), self.range)
        np.fill_diagonal(flow, 0)
        values: Array = self.rate * flow / flow.sum() / np.maximum(_visible(locus), 1e-300)[:, None]
        return values


@dataclass(frozen=True, init=False)
class Matrix(MutationModel):
    """A user's own matrix: rows in the order of the locus's alleles, each summing to 1."""

    rows: tuple[tuple[float, ...], ...]

    def __init__(self, rows: ArrayLike) -> None:
        values = frozen(rows)
        if values.ndim != 2 or not (values.min() >= 0 and abs(values.sum(1) - 1).max() <= SUM_TOLERANCE):
            raise ModelError("Each row of a mutation matrix must hold probabilities that sum to 1.")
        vars(self)["rows"] = tuple(map(tuple, values.tolist()))

    def changes(self, locus: Locus) -> Array:
        if np.shape(self.rows) != (len(locus.alleles),) * 2:
            raise ModelError(
                f"The mutation matrix has the shape {np.shape(self.rows)}, but {locus.name} has "
                f"{len(locus.alleles)} alleles. Give a row and a column each to {', '.join(locus.alleles)}."
            )
        return np.array(self.rows)


@dataclass(frozen=True, init=False)
class ByLocus(MutationModel):
    """A model for each named locus, and `default` for the others. None means no mutation."""

    models: tuple[tuple[str, MutationModel | None], ...]
    default: MutationModel | None

    def __init__(
        self, models: Mapping[str, MutationModel | None], default: MutationModel | None = None
    ) -> None:
        vars(self).update(models=tuple(models.items()), default=default)

    @cached_property
    def _nodes(self) -> list[Node[Any]]:
        models = (self.default, *dict(self.models).values())
        return list(dict.fromkeys(node for model in models if model for node in model.nodes()))

    def nodes(self) -> list[Node[Any]]:
        return self._nodes

    def with_nodes(self, bind: Bind) -> Self:
        if not self.nodes():
            return self
        models = {name: model and model.with_nodes(bind) for name, model in self.models}
        return type(self)(models, self.default and self.default.with_nodes(bind))

    @property
    def is_stock(self) -> bool:
        models = (self.default, *dict(self.models).values())
        return super().is_stock and all(model.is_stock for model in models if model)

    def at(self, locus: str) -> MutationModel | None:
        return dict(self.models).get(locus, self.default)

    def changes(self, locus: Locus) -> Array:
        return (self.at(locus.name) or Equal(0)).changes(locus)


@dataclass(frozen=True, init=False)
class Mutation:
    """The models for fathers and for mothers. `Mutation()` is no mutation."""

    male: MutationModel | None
    female: MutationModel | None

    def __init__(
        self,
        *both: MutationModel | None,
        male: MutationModel | None = None,
        female: MutationModel | None = None,
    ) -> None:
        models = both or (male, female)
        if (
            len(models) != 2
            or (both and (male or female))
            or not all(isinstance(m, MutationModel | None) for m in models)
        ):
            raise ModelError(
                "Give a mutation model, or None, for each sex: Mutation(male=Equal(0.002), female=None)."
            )
        vars(self).update(male=models[0], female=models[1])

    @property
    def is_stock(self) -> bool:
        return all(model.is_stock for model in (self.male, self.female) if model)

    def with_nodes(self, bind: Bind) -> Mutation:
        male, female = (model and model.with_nodes(bind) for model in (self.male, self.female))
        return self if male is self.male and female is self.female else Mutation(male, female)


def as_mutation(value: object) -> Mutation:
    if not isinstance(value, Mutation):
        raise ModelError(
            f"mutation is {value!r}. Give Mutation(male=..., female=...), or Mutation() for none."
        )
    return value


def mutate(allele: Node[Any], model: MutationModel) -> Node[Any]:
    """The allele after `model` has had its chance to change it, as in a mutation or a typing error."""
    states = allele.states
    nodes = model.nodes()
    if any(node.states is UNKNOWN for node in (allele, *nodes)):
        shape = [node.states.size for node in (*nodes, allele, allele)]
        return table(np.ones(shape) / states.size, *nodes, allele, states=states)
    if not isinstance(states, Alleles):
        raise ModelError(f"mutate() needs an allele of a Locus or Panel, but got a node with {states}.")
    if any(map(holds_probabilities, nodes)):
        return _at_an_unknown_rate(allele, model, states.source)
    if not nodes:
        return table(_matrices_of(model, states.source), allele, states=states)
    each = [_matrices_of(_at(model, values), states.source) for values in product(*map(numbers, nodes))]
    stacked = np.stack(each, 1).reshape(-1, *(node.states.size for node in (*nodes, allele, allele)))
    return table(_shared(stacked.tobytes(), stacked.shape), *nodes, allele, states=states)


def _at(model: MutationModel, values: tuple[float, ...]) -> MutationModel:
    """The model with a number for each of its nodes."""
    value_of = dict(zip(model.nodes(), values, strict=True))
    return model.with_nodes(lambda _, node: value_of[node])


def _at_an_unknown_rate(allele: Node[Any], model: MutationModel, source: Loci) -> Node[Any]:
    """A `beta` rate is the chance of a coin. If that falls, the allele changes as the rate would have it."""
    if len(model.nodes()) > 1:
        raise ModelError(
            "With a beta() node as its rate, a mutation model's other parameters must be numbers."
        )
    try:
        mutated = _matrices_of(_Certain(_at(model, (0,)), _at(model, (0.5,)), _at(model, (1,))), source)
    except ModelError as error:
        raise ModelError(
            f"A beta() rate may be anything up to 1, which {type(model).__name__} does not allow here. "
            "Give the rate as a node with numbers as states, or use the equal or stepwise model."
        ) from error
    unmutated = _matrices_of(_at(model, (0,)), source)
    is_unchanged = not (unmutated * (1 - np.eye(allele.states.size))).any()
    return choose(
        per_row(coin(model.nodes()[0])),
        table(mutated, allele, states=allele.states),
        allele if is_unchanged else table(unmutated, allele, states=allele.states),
    )


@dataclass(frozen=True)
class _Certain(MutationModel):
    """The changes that a model's rate governs, from the model at the rates 0, 1/2 and 1."""

    never: MutationModel
    half: MutationModel
    always: MutationModel

    @property
    def is_stock(self) -> bool:
        return self.never.is_stock

    def changes(self, locus: Locus) -> Array:
        never, half, always = (
            np.array(m.changes(locus), float) for m in (self.never, self.half, self.always)
        )
        if not np.allclose(half, (never + always) / 2, rtol=0, atol=ROUNDING):
            raise ModelError("The changes are not in proportion to the rate.")
        governed = always - never
        np.fill_diagonal(governed, 0)
        return np.where(governed.any(1, keepdims=True), governed, never)


def _matrices_of(model: MutationModel, source: Loci) -> Array:
    if model.is_stock:
        return _stock_matrices(model, source.unlinked)
    values = _matrices(model, source, type(model).matrix)
    return _shared(values.tobytes(), values.shape)


@lru_cache(maxsize=256)
def _stock_matrices(model: MutationModel, source: Loci) -> Array:
    return _matrices(model, source, _stock_matrix)


@lru_cache(maxsize=1024)
def _stock_matrix(model: MutationModel, locus: Locus) -> Array:
    """The parts of a panel, such as its linked loci, need the same matrices again."""
    return model.matrix(locus)


def _matrices(model: MutationModel, source: Loci, matrix: Callable[[MutationModel, Locus], Array]) -> Array:
    loci, size = source.loci, source.states.size
    # These models look only at the alleles' names, of which 100,000 SNPs have a handful of sets.
    kinds = source.states.rows if type(model) in (Equal, Stepwise, ListStepwise) else range(len(loci))
    examples = dict(zip(kinds, loci, strict=True))
    matrices = np.zeros((len(examples), size, size))
    for padded, locus in zip(matrices, examples.values(), strict=True):
        padded[: locus.states.size, : locus.states.size] = matrix(model, locus)
    number = {kind: i for i, kind in enumerate(examples)}
    values = matrices if len(matrices) == len(loci) else matrices[[number[kind] for kind in kinds]]
    values.flags.writeable = False
    return values


@lru_cache(maxsize=256)
def _shared(content: bytes, shape: tuple[int, ...]) -> Array:
    """Equal matrices are one array, so that the engine sees that they are equal."""
    return np.frombuffer(content).reshape(shape)


def _visible(locus: Locus) -> Array:
    return locus.probabilities[: len(locus.alleles)] / (1 - locus.silent)


def _decay(count: int, ratio: float) -> Array:
    values: Array = float(ratio) ** abs(np.arange(count)[:, None] - np.arange(count))
    return values


def _shares(weights: Array) -> Array:
    """Each row off the diagonal, scaled to sum to 1 if it has anything."""
    np.fill_diagonal(weights, 0)
    sums = weights.sum(1, keepdims=True)
    shares: Array = weights / np.where(sums > 0, sums, 1)
    return shares
