"""Network classes: inputs and parameters as fields, nodes and instances as members."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from inspect import Parameter, Signature, get_annotations
from keyword import iskeyword
from types import FunctionType
from typing import (
    Any,
    ClassVar,
    Generic,
    Self,
    TypeAlias,
    TypeVar,
    dataclass_transform,
    get_origin,
    get_type_hints,
    overload,
)

from oobn.errors import ModelError, WiringError, suggestion
from oobn.nodes import Alias, Node, Unbound, building, current_maker, not_a_node, table
from oobn.notebook import DisplayedAsClassToo
from oobn.states import UNKNOWN, States, as_states

T = TypeVar("T")
Part = TypeVar("Part", bound="Node[Any] | Network")

In: TypeAlias = Node[T]
"""Declares an input: `p: In[Allele]`."""
Ports: TypeAlias = Mapping[Any, Node[T]]
"""Declares an array of inputs, bound to a dict of nodes: `n: Ports[int]` has the ports `n_A1`, `n_A2`, ..."""

_REQUIRED: Any = object()
_NUMBER = re.compile(r"^(typing.Union\[)?float\b|\| float$")
"""`float | Node[float]` declares a parameter, which becomes an input only when it is given a node."""


@dataclass(frozen=True)
class Field:
    """An input or a parameter, as its class declares it."""

    is_input: bool = False
    is_array: bool = False
    default: Any = _REQUIRED
    states: States | None = None


def port(*, states: Any = None, default: Any = _REQUIRED) -> Any:
    """Say which states an input accepts, or what it is when nothing is bound to it.

    `default` is a distribution `{state: p}`, or a function from the instance to a node.
    """
    return Field(True, False, default, None if states is None else as_states(states))


class member(Generic[T]):
    """Marks a method that makes a hidden node, an instance, or a dict or list of them. It runs once."""

    is_output: ClassVar[bool] = False

    def __init__(self, make: Callable[[Any], T]) -> None:
        self.make = make
        self.name = getattr(make, "__name__", "")
        self.__doc__ = make.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: Network, owner: type) -> T: ...
    def __get__(self, instance: Network | None, owner: type) -> Any:
        if instance is None:
            return self
        # Keyed by descriptor, so that an override and the member it replaces each keep their value.
        made = instance._made
        if self in made:
            if made[self] is _REQUIRED:
                raise _cycle(instance, self.name)
            return made[self]
        made[self] = _REQUIRED
        try:
            value = made[self] = _build(instance, self.name, self._made_for, instance)
        except BaseException:
            del made[self]
            raise
        return value

    def _made_for(self, instance: Network) -> Any:
        return self._adopt(instance, self.make(instance))

    def _adopt(self, instance: Network, value: Any) -> Any:
        """Name what the method made. A node that has a name already gets an alias."""
        if isinstance(value, Node):
            if value.name or value.maker is not instance:
                value = Alias(value.states, [value])
            value.name = self.name
        elif isinstance(value, Network):
            vars(value)["_name"] = value._name or self.name
        elif isinstance(value, Mapping):
            return {key: self._adopt(instance, part) for key, part in value.items()}
        elif isinstance(value, list | tuple):
            return [self._adopt(instance, part) for part in value]
        elif value is not None:
            raise not_a_node(value, f"What {type(instance).__name__}.{self.name} returns")
        elif not re.search("None|Optional", str(get_annotations(self.make).get("return", ""))):
            # Bound to an input, None would bring in that input's default.
            raise WiringError(
                f"{type(instance).__name__}.{self.name} returns None. Is `return` missing? "
                "A member that may be absent says so: `-> Node[...] | None`."
            )
        return value


class output(member[T]):
    """Marks a member that other instances may use."""

    is_output = True


@dataclass_transform(kw_only_default=True, frozen_default=True, eq_default=False, field_specifiers=(port,))
class Network:
    """The base of all network classes. Calling a class with keywords instantiates and wires it.

    >>> from oobn import choose, coin
    >>> class Either(Network):
    ...     a: In[str]
    ...     b: In[str]
    ...
    ...     @member
    ...     def flip(self) -> Node[bool]:
    ...         return coin()
    ...
    ...     @output
    ...     def c(self) -> Node[str]:
    ...         return choose(self.flip, self.a, self.b)
    """

    _fields: ClassVar[dict[str, Field]] = {}
    _inputs: ClassVar[Sequence[str]] = ()
    _parameters: ClassVar[Sequence[str]] = ()
    _members: ClassVar[dict[str, member[Any]]] = {}
    __signature__: ClassVar[Signature]

    def __init_subclass__(cls) -> None:
        fields: dict[str, Field] = {}
        members: dict[str, member[Any]] = {}
        for base in reversed(cls.__mro__):
            hints = {name: str(hint) for name, hint in get_annotations(base).items() if name[0] != "_"}
            for name, hint in hints.items():
                if "ClassVar" not in hint:
                    is_input = bool(re.search(r"\b(In|Ports|Node)\b", hint)) and not _NUMBER.search(hint)
                    fields[name] = Field(is_input, is_input and bool(re.search(r"\b(Ports|Mapping)\b", hint)))
                    members.pop(name, None)
            for name, value in vars(base).items():
                if fault := base is cls and _declaration_fault(name, value, name in fields, name in members):
                    raise WiringError(f"{cls.__name__}.{name} {fault}")
                if isinstance(value, member):
                    if name in hints:
                        raise WiringError(f"{base.__name__}.{name} is both a field and a member. Rename one.")
                    members[name] = value
                    fields.pop(name, None)
                elif name in fields:
                    given = isinstance(value, Field)
                    is_array = fields[name].is_array
                    fields[name] = (
                        replace(value, is_array=is_array) if given else replace(fields[name], default=value)
                    )
                else:
                    members.pop(name, None)
        cls._fields, cls._members = fields, members
        cls._inputs = [name for name, field in fields.items() if field.is_input]
        cls._parameters = [name for name, field in fields.items() if not field.is_input]
        cls.__signature__ = _signature(cls)
        for name, value in vars(cls).items():
            if type(value) is property and value.fget:
                setattr(cls, name, value.getter(_making_nothing(value.fget)))

    def __init__(self, /, *unnamed: Any, **arguments: Any) -> None:
        if unnamed or not arguments.keys() <= self._fields.keys():
            raise _wrong_arguments(type(self), unnamed, arguments)
        self._maker: Network | None
        self._made: dict[member[Any], Any]
        self._name: str
        self._label: str
        self._carried: list[Node[Any]]
        self._arguments: Mapping[str, Any]
        self._defaults: Mapping[tuple[type[Network], str], float]
        """Other values for the defaults of classes, which are handed down to all instances within."""
        maker, values = current_maker(), vars(self)
        values.update(_maker=maker, _made={}, _name="", _label="", _carried=[])
        values.update(_arguments=arguments, _defaults=maker._defaults if maker else {})
        # Parameters come first, then bound inputs, since the default of an input may depend on them.
        for name in self._parameters:
            values[name] = (
                self._parameter(name, arguments[name]) if name in arguments else self._default(name)
            )
        for name in sorted(self._inputs, key=arguments.__contains__, reverse=True):
            values[name] = _build(self, name, self._bind, name, arguments.get(name))

    def _parameter(self, name: str, value: Any) -> Any:
        if isinstance(value, Node):
            return self._carry(name, value)
        if hasattr(value, "with_nodes") and not isinstance(value, type):
            return value.with_nodes(self._carry)
        return value

    def _default(self, name: str) -> Any:
        value = self._defaults.get((type(self), name), self._fields[name].default)
        if value is _REQUIRED:
            title = type(self).__name__
            raise WiringError(f"{title} needs the parameter {name}. Write {title}({name}=...).")
        return value

    def _carry(self, name: str, node: Node[T]) -> Node[T]:
        """A node that is given in place of a number comes in through an input of its own."""
        for known in self._carried:
            if known.parents[0] is node:
                return known
        self._carried.append(_build(self, name, self._port, name, node))
        return self._carried[-1]

    def _bind(self, name: str, value: Any) -> Any:
        field = self._fields[name]
        if value is None:
            return self._unbound(name, field)
        if not field.is_array:
            return self._port(name, value)
        if not isinstance(value, Mapping | list | tuple):
            raise WiringError(
                f"The input {name} of {type(self).__name__} is an array of ports. "
                "Bind it to a dict or list of nodes."
            )
        items = value.items() if isinstance(value, Mapping) else enumerate(value, 1)
        return {key: self._port(name, node) for key, node in items}

    def _port(self, name: str, node: Any) -> Node[Any]:
        if not isinstance(node, Node):
            raise not_a_node(node, f"The input {name} of {type(self).__name__}")
        return _named(Alias(node.states, [node]), name)

    def _unbound(self, name: str, field: Field) -> Any:
        if field.default is None:
            return None
        if field.default is _REQUIRED:
            count = 2 if field.is_array else 1
            ports: dict[int, Node[Any]] = {
                i + 1: _named(Unbound(field.states or UNKNOWN), name) for i in range(count)
            }
            return ports if field.is_array else ports[1]
        made: Any = (
            field.default(self) if callable(field.default) else table(field.default, states=field.states)
        )
        if field.is_array:
            return {key: _named(node, name) for key, node in made.items()}
        return _named(made if made.maker is self and not made.name else Alias(made.states, [made]), name)

    @classmethod
    def example(cls) -> Self:
        """An instance with unbound inputs, for drawing the class. Override it to supply parameters."""
        required = [name for name in cls._parameters if cls._fields[name].default is _REQUIRED]
        hints = get_type_hints(cls) if required else {}
        for name in required:
            if not hasattr(hints[name], "example"):
                raise ModelError(
                    f"{cls.__name__} cannot be drawn without its parameter {name}. Draw an instance, "
                    "give the parameter a default, or override the class method example()."
                )
        return cls(**{name: hints[name].example() for name in required})

    def __setattr__(self, name: str, value: object) -> None:
        title = type(self).__name__
        raise WiringError(
            f"An instance cannot be changed, not even in __init__. With {name} as a field of the class, "
            f"write {title}({name}=...)."
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} instance>"

    _repr_html_ = DisplayedAsClassToo()


def network_class(
    name: str, fields: Mapping[str, Any], members: Mapping[str, member[Any]], doc: str = ""
) -> type[Network]:
    """A class made from data. `fields` maps each input's name to its `port(...)`."""
    namespace = {"__annotations__": dict.fromkeys(fields, "In[Any]"), "__doc__": doc, **fields, **members}
    return type(name, (Network,), namespace)


def labelled(part: Part, label: str) -> Part:
    """Give a node or an instance the words that diagrams show for it, such as "Alleged father"."""
    vars(part)["label" if isinstance(part, Node) else "_label"] = label
    return part


def parts(name: str, value: Any) -> Iterator[tuple[str, Node[Any] | Network]]:
    """The nodes and instances of a member or input, with names such as `n_A1` and `people.mother`."""
    if isinstance(value, Node | Network):
        yield name, value
    elif isinstance(value, Iterable) and not isinstance(value, str):
        for key, part in value.items() if isinstance(value, Mapping) else enumerate(value, 1):
            yield from parts(f"{name}{'_' if isinstance(part, Node) else '.'}{key}", part)
    elif value is not None:
        repair = "Call the class." if isinstance(value, type) else "Does its class derive from Network?"
        raise WiringError(
            f"{name} must be a node or an instance of a network class, but is {value!r}. {repair}"
        )


def _signature(cls: type[Network]) -> Signature:
    """The inputs and parameters, for help(), editors and the API reference."""
    hints = {name: hint for base in reversed(cls.__mro__) for name, hint in get_annotations(base).items()}
    parameters = []
    for name, field in cls._fields.items():
        if not name.isidentifier() or iskeyword(name):  # a class from a file may have any names
            continue
        default = Parameter.empty if field.default is _REQUIRED else field.default
        if field.is_input and callable(default):
            default = None  # which brings in the default
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=hints[name]))
    return Signature(parameters)


def _wrong_arguments(cls: type[Network], unnamed: Sequence[Any], names: Iterable[str]) -> WiringError:
    wanted = f"It takes {', '.join(name + '=' for name in cls._fields) or 'nothing'}."
    if unnamed:
        return WiringError(f"{cls.__name__} takes its inputs and parameters by name. {wanted}")
    name = next(name for name in names if name not in cls._fields)
    return WiringError(
        f"{cls.__name__} has no input or parameter {name!r}. {wanted}{suggestion(name, cls._fields)}"
    )


def _declaration_fault(name: str, value: Any, is_field: bool, replaces_member: bool) -> str:
    """What is wrong with a statement in the body of a class, if anything."""
    if isinstance(value, Node) or (isinstance(value, Network) and not is_field):
        return "would be shared by all instances. Return it from a method under @member or @output."
    if get_origin(value) is Node or (isinstance(value, Field) and not is_field):
        return f"needs an annotation to be an input. Write `{name}: In[...]`."
    if isinstance(value, FunctionType | property) and replaces_member:
        return "replaces a member, and so needs @member or @output above it."
    return ""


def _making_nothing(get: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A property reads like a member, but two uses of a coin that it made would be two coins."""

    @wraps(get)
    def checked(instance: Network) -> Any:
        value = get(instance)
        if isinstance(value, Node | Network) and value is not get(instance):
            raise WiringError(f"{get.__qualname__} is made anew at each use. Write @member for @property.")
        return value

    return checked


def _named(node: Node[T], name: str) -> Node[T]:
    node.name = name
    return node


def _build(instance: Network, name: str, make: Callable[..., T], *arguments: Any) -> T:
    token = building.set((*building.get(), (instance, name)))
    try:
        return make(*arguments)
    finally:
        building.reset(token)


def _cycle(instance: Network, name: str) -> WiringError:
    def path(owner: Network | None, name: str) -> str:
        while owner is not None and owner._maker is not None:
            owner, name = owner._maker, f"{owner._name or type(owner).__name__}.{name}"
        return name

    stack = building.get()
    loop = [path(*step) for step in stack[stack.index((instance, name)) :]]
    return WiringError(
        f"There is a cycle in {type(instance).__name__}: {' needs '.join([*loop, loop[0]])}. "
        "A node cannot depend on itself; remove one of these links."
    )
