"""Nodes, and the functions that make them.

Wrong probabilities and mismatched states are left for flattening to find, since it knows each node's path.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from itertools import product
from math import inf, prod
from numbers import Number, Real
from types import MethodType
from typing import Any, ClassVar, Generic, Literal, NoReturn, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oobn.errors import InputError, ModelError, TooLarge, WiringError
from oobn.notebook import Displayed
from oobn.states import BOOLEAN, UNKNOWN, States, as_states

T = TypeVar("T")
Array = NDArray[Any]
Instance: TypeAlias = Any
"""An instance of a network class. Nodes only remember which one made them."""
Scope: TypeAlias = Literal["", "per row", "shared", "chained"]
"""How a node stands to the rows of a network. It is empty if nothing is declared, or there are no rows."""

UTILITY = States(["utility"], "utility")
MEASURED = States(["a number"], "measured number")
MOST_FUNCTION_CALLS = 5_000_000
RULE_ERRORS = (InputError, ModelError, ArithmeticError, LookupError, TypeError, ValueError)

building: ContextVar[tuple[tuple[Instance, str], ...]] = ContextVar("building", default=())
"""The members being evaluated, innermost last. Whatever is made belongs to the innermost instance."""


def current_maker() -> Instance | None:
    stack = building.get()
    return stack[-1][0] if stack else None


class Node(Displayed, Generic[T]):
    """A random variable. The type argument only documents what it holds."""

    kind: ClassVar[str] = "node"
    scope: Scope = ""

    def __init__(self, states: States, parents: Iterable[Node[Any]] = ()) -> None:
        self.states = states
        self.parents = tuple(map(as_node, parents))
        self.maker = current_maker()
        self.name = ""
        self.label = ""

    def __bool__(self) -> bool:
        raise WiringError(
            "A node has no truth value, because its state is not known while the network is built. "
            "In place of `a if node else b`, write choose(node, a, b)."
        )

    def _has_no_state(self, _: object) -> NoReturn:
        raise WiringError(
            f"{self!r} cannot be compared or used in arithmetic, because its state is not known while the "
            "network is built. Make it a parent of function(rule, ...), whose rule gets the states."
        )

    __lt__ = __le__ = __gt__ = __ge__ = _has_no_state
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _has_no_state

    def __eq__(self, other: object) -> bool:
        # A plain False would let `a if node == "16" else b` build the wrong network without a word.
        is_other_node = isinstance(other, Node) and other is not self
        if isinstance(other, str | Number) or (is_other_node and building.get()):
            self._has_no_state(other)
        return self is other

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}: {self.states}>".replace(" :", ":")


class ProbabilityTable(Node[T]):
    kind = "table"

    def __init__(self, states: States, parents: Iterable[Node[Any]], values: Array) -> None:
        super().__init__(states, parents)
        self.values = values


class Decision(ProbabilityTable[T]):
    """A choice, made when its parents are known. To all questions but the best policy, it is random."""

    kind = "decision"


class Utility(ProbabilityTable[float]):
    """A gain. `utilities` has an axis for each parent. It has no states, and no node can depend on it."""

    kind = "utility"

    def __init__(self, parents: Iterable[Node[Any]], utilities: Array) -> None:
        super().__init__(UTILITY, parents, frozen(np.ones((*utilities.shape, 1))))
        self.utilities = utilities


class Function(Node[T]):
    """`rule` maps the parents' states to a state or to a dict of probabilities."""

    kind = "function"

    def __init__(self, states: States, parents: Iterable[Node[Any]], rule: Callable[..., Any]) -> None:
        super().__init__(states, parents)
        self.rule = rule


class Lookup(Function[T]):
    """A table written as a dict."""

    kind = "table"


class Choice(Node[T]):
    """The first parent selects: in its i-th state, the node copies the i-th of the other parents."""

    kind = "choice"


class Dirichlet(Node[T]):
    """Unknown probabilities for `states`. Only `draw` can use it.

    With a node `above`, the probabilities vary around those of that node, and `mean` is that node's mean.
    With a node `spread`, that node's state is the concentration, and `concentration` lists its states.
    """

    kind = "dirichlet"

    def __init__(
        self,
        states: States,
        mean: Array,
        concentration: Array,
        above: Node[Any] | None = None,
        spread: Node[Any] | None = None,
    ) -> None:
        super().__init__(states, [parent for parent in (above, spread) if parent is not None])
        self.mean = mean
        self.concentration = concentration
        self.above = above
        self.spread = spread


class Draw(Node[T]):
    kind = "draw"


class Measurement(Node[float]):
    """An observed number. It has no table: `oobn.measurements` takes its likelihood given the parents."""

    kind = "measurement"
    scope = "per row"

    def __init__(self, parents: Sequence[Node[Any]], is_used: Sequence[ArrayLike]) -> None:
        super().__init__(MEASURED, parents)
        self.is_used = is_used


class Alias(Node[T]):
    """Another name for its one parent: a bound input, or an output that passes a node on."""

    kind = "alias"


class Unbound(Node[T]):
    kind = "unbound"


_PASSING_ON = (Alias, Choice)


def as_node(value: object, what: str = "A node's parent") -> Node[Any]:
    if not isinstance(value, Node):
        raise not_a_node(value, what)
    return value


def not_a_node(value: object, what: str) -> WiringError:
    outputs = [name for name, member in getattr(type(value), "_members", {}).items() if member.is_output]
    if outputs:
        return WiringError(
            f"{what} must be a node, but is a whole {type(value).__name__}. "
            f"Use one of its outputs: {', '.join('.' + name for name in outputs)}."
        )
    if isinstance(value, type) or hasattr(value, "is_output"):
        hint = "That belongs to a class. Make an instance by calling the class, and use its outputs."
    elif isinstance(value, MethodType):
        hint = "Is @member or @output missing above it?"
    elif callable(value):
        hint = "Make a node of it with function(rule, *parents), or call it."
    elif isinstance(value, list | tuple | Mapping):
        hint = "Give nodes one by one, as in function(rule, a, b) or table(probabilities, a, b)."
    else:
        hint = "For a fixed value, use constant()."
    return WiringError(f"{what} must be a node, but is {value!r}. {hint}")


def origin_of(node: Node[T]) -> Node[T]:
    """The node that a chain of bound inputs and outputs starts from."""
    while isinstance(node, Alias):
        node = node.parents[0]
    return node


def shared(node: Node[T]) -> Node[T]:
    """Declare that a node has one value for all rows, as a hypothesis has for all loci.

    Its posterior is given the findings in all rows. Its ancestors are then shared too.
    """
    return _declared(node, "shared")


def per_row(node: Node[T]) -> Node[T]:
    """Declare that a node is drawn anew in each row, as a typing error is at each locus."""
    return _declared(node, "per row")


def _declared(node: Node[T], scope: Scope) -> Node[T]:
    source = origin_of(as_node(node, f"What is declared {scope}"))
    may_change = source.scope != "chained" and source.maker is current_maker()
    if source.scope not in ("", scope) and not may_change:
        raise WiringError(
            f"{source!r} is {source.scope}, and cannot also be {scope}. "
            "To change that, replace the member that makes it, in a subclass."
        )
    source.scope = scope
    return node


def numbers(node: Node[Any]) -> tuple[float, ...]:
    """The states of a node that stands for a number."""
    if holds_probabilities(node):
        raise ModelError(f"{node!r} is continuous. This number needs a node whose states are its values.")
    if len(node.states.rows) > 1 or not all(isinstance(state, Real) for state in node.states):
        raise ModelError(f"A node in place of a number needs numbers as states, but has {node.states}.")
    return node.states.labels()


def table(
    probabilities: Mapping[Any, Any] | ArrayLike, *parents: Node[Any], states: Iterable[Any] | None = None
) -> Node[Any]:
    """A node given by its probabilities.

    Without parents, give `{state: p}`. With parents, give one such dict for each of their states (a tuple
    of states if there are several parents). Or give `states` and an array with an axis for each parent and
    a last one for the node; for states that differ by row, a first axis holds the rows.

    >>> rain = table({"wet": 0.2, "dry": 0.8})
    >>> late = table({"wet": {True: 0.5, False: 0.5}, "dry": {True: 0.1, False: 0.9}}, rain)
    """
    parents = tuple(map(as_node, parents))
    if not isinstance(probabilities, Mapping):
        if states is None:
            raise ModelError("A table given as an array needs states=[...]; or give it as {state: p}.")
        return ProbabilityTable(as_states(states), parents, frozen(probabilities))
    rows = dict(probabilities) if parents else {(): probabilities}
    if any(isinstance(row, Mapping) != bool(parents) for row in probabilities.values()):
        raise ModelError("Write table({state: p}), or table({parent state: {state: p}}, parent).")
    rows = {key: dict(row) for key, row in rows.items()}
    space = _space(rows.values()) if states is None else as_states(states)

    def look_up(*given: Any) -> Any:
        key = given[0] if len(given) == 1 else given
        if key not in rows:
            raise ModelError("the table has no row for this. Add one")
        return rows[key]

    return Lookup(space, parents, look_up)


def function(rule: Callable[..., Any], *parents: Node[Any], states: Iterable[Any] | None = None) -> Node[Any]:
    """A node computed from its parents' states. `rule` returns a state, or a dict of probabilities.

    Without `states`, they are all the values that the rule can return.

    >>> heads = function(lambda a, b: a + b, coin(), coin())
    >>> list(heads.states)
    [0, 1, 2]
    """
    spaces = [as_node(parent).states for parent in parents]
    if states is not None:
        return Function(as_states(states), parents, rule)
    if any(space is UNKNOWN for space in spaces):
        return Function(UNKNOWN, parents, rule)
    rows = range(max((len(space.rows) for space in spaces), default=1))
    results = {}
    for given in (given for row in rows for given in combinations(spaces, row)):
        try:
            results[given] = rule(*given)
        except RULE_ERRORS as error:
            raise ModelError(
                f"The function{being_built()}{given_states(given)}: {str(error).rstrip('.')}."
            ) from error
    return Function(_space(results.values()), parents, lambda *given: results[given])


def choose(selector: Node[Any], *options: Node[T]) -> Node[T]:
    """A copy of one of the options: the first if `selector` is in its first state, and so on.

    A boolean selector reads like an if: `choose(condition, if_true, if_false)`.
    """
    if not options:
        raise WiringError("choose() needs a selector and then one option for each of its states.")
    states = next((o.states for o in map(as_node, options) if o.states is not UNKNOWN), UNKNOWN)
    labels = as_node(selector).states.rows[0]
    if labels == (False, True) and isinstance(labels[0], bool):
        options = options[::-1]
    return Choice(states, (selector, *options))


def coin(p: float | Node[Any] = 0.5) -> Node[bool]:
    """True with probability `p`: a number, a node with numbers as states, or a `beta` node."""
    if not isinstance(p, Node):
        return ProbabilityTable(BOOLEAN, (), frozen(_tails_and_heads(p)))
    if p.states is UNKNOWN or (p.states is BOOLEAN and holds_probabilities(p)):
        return Draw(BOOLEAN, (p,))
    if holds_probabilities(p):
        raise ModelError(f"coin() takes a node made by beta(), but got {p!r}. Use draw() on it.")
    return ProbabilityTable(BOOLEAN, (p,), frozen([_tails_and_heads(chance) for chance in numbers(p)]))


def _tails_and_heads(p: float) -> tuple[float, float]:
    if not isinstance(p, Real) or not 0 <= p <= 1:
        raise ModelError(f"coin() takes a number from 0 to 1, or a node of such numbers, but got {p!r}.")
    return 1 - p, p


def constant(value: Any) -> Node[Any]:
    """A node with one state."""
    return ProbabilityTable(States([value]), (), frozen([1.0]))


def dirichlet(
    mean: ArrayLike | Node[Any], concentration: ArrayLike | Node[Any], *, states: Iterable[Any] | None = None
) -> Node[Any]:
    """Unknown probabilities q ~ Dirichlet(concentration * mean), which the engine integrates out exactly.

    The mean may be another Dirichlet node, and the concentration a node with numbers as states. With an
    infinite concentration, q is the mean. For states that differ by row, both may do so too.
    """
    above, spread = None, None
    if isinstance(concentration, Node):
        spread = concentration
        concentration = [1.0] if spread.states is UNKNOWN else numbers(spread)
    if isinstance(mean, Node):
        above, top = mean, mean
        while isinstance(top, _PASSING_ON):
            top = top.parents[-1]
        mean = top.mean if isinstance(top, Dirichlet) else [1.0]
        states = above.states if states is None else states
    if states is None:
        raise ModelError("dirichlet() needs states=[...], unless its mean is another Dirichlet node.")
    return Dirichlet(as_states(states), frozen(mean), frozen(concentration), above, spread)


def beta(yes: float, no: float) -> Node[float]:
    """An unknown chance, with the distribution Beta(yes, no). `coin` uses it.

    After a uniform prior, 3 successes and 7 failures give `beta(4, 8)`.
    """
    if not all(isinstance(shape, Real) and 0 < shape < inf for shape in (yes, no)):
        raise ModelError(f"beta() takes two numbers above 0, but got {yes!r} and {no!r}.")
    return dirichlet([no / (yes + no), yes / (yes + no)], yes + no, states=BOOLEAN)


def holds_probabilities(node: Node[Any]) -> bool:
    """Whether a node is a Dirichlet node, or a choice among such. It then has no state of its own."""
    while isinstance(node, _PASSING_ON):
        node = node.parents[-1]
    return isinstance(node, Dirichlet)


def draw(probabilities: Node[Any]) -> Node[Any]:
    """One draw with the probabilities of a `dirichlet` node. Draws are independent given that node."""
    return Draw(as_node(probabilities).states, (probabilities,))


def being_built() -> str:
    """For messages: the member that is making a node, as " in Class.member"."""
    stack = building.get()
    return f" in {type(stack[-1][0]).__name__}.{stack[-1][1]}" if stack else ""


def measurement(*parents: Node[Any], is_used: Sequence[ArrayLike] | None = None) -> Node[float]:
    """An observed number, such as a peak's height, whose likelihood depends on the parents' states.

    `is_used` may say, for each parent, in which rows it matters; elsewhere it counts as in its first state.
    """
    if is_used is not None and len(is_used) != len(parents):
        raise ModelError("measurement() needs one entry of is_used for each parent.")
    return Measurement(parents, [True] * len(parents) if is_used is None else is_used)


def combinations(spaces: list[States], row: int) -> Iterable[tuple[Any, ...]]:
    """Every combination of the parents' states in one row, the last parent changing fastest."""
    count = prod(len(space.labels(row)) for space in spaces)
    if count > MOST_FUNCTION_CALLS:
        raise TooLarge(
            f"A function's {len(spaces)} parents have {count:,} combinations of states; the limit is "
            f"{MOST_FUNCTION_CALLS:,}. Split it into a chain of functions with fewer parents each."
        )
    return product(*(space.labels(row) for space in spaces))


def given_states(states: tuple[Any, ...]) -> str:
    return f" given {', '.join(map(repr, states))}" if states else ""


def _space(results: Iterable[Any]) -> States:
    seen: dict[Any, None] = {}
    ordered = False
    for result in results:
        if result is None or isinstance(result, Node | list | np.ndarray):
            raise ModelError(
                f"A function's rule returned {result!r}. It must return a state, or a dict {{state: p}}, "
                "in every case. To pass on one of several nodes, use choose()."
            )
        ordered |= isinstance(result, Mapping)
        seen.update(dict.fromkeys(result if isinstance(result, Mapping) else [result]))
    if seen and all(isinstance(label, bool | np.bool_) for label in seen):
        return BOOLEAN
    numeric = all(isinstance(label, int | float) for label in seen)
    return States(sorted(seen) if numeric and not ordered else seen)


def frozen(values: ArrayLike) -> Array:
    """A read-only array. One that is so already is shared, so the engine sees that tables are equal."""
    if isinstance(values, np.ndarray) and values.dtype == float and not values.flags.writeable:
        return values
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ModelError(f"Probabilities must be numbers in rows of equal length: {error}") from None
    array.flags.writeable = False
    return array
