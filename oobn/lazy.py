"""A package's public names, each loaded on first use, so that a command starts with only what it needs."""

import ast
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any


def lazy(package: dict[str, Any]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__` for a package, given its `globals()`.

    Its imports under `if TYPE_CHECKING:` say where each name comes from.
    """

    @cache
    def modules() -> dict[str, str]:
        statements = ast.walk(ast.parse(Path(package["__file__"]).read_bytes()))
        imports = [each for each in statements if isinstance(each, ast.ImportFrom)]
        return {alias.name: each.module or "" for each in imports for alias in each.names}

    def load(name: str) -> Any:
        if name not in package["__all__"]:
            raise AttributeError(f"module {package['__name__']!r} has no attribute {name!r}")
        package[name] = getattr(import_module(modules()[name]), name)
        return package[name]

    return load, lambda: sorted({*package, *package["__all__"]})
