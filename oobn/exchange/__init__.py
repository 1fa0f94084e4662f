"""Networks in and out: HUGIN `.oobn` and `.net`, GeNIe `.xdsl`, BIF, and pgmpy models."""

from typing import TYPE_CHECKING

from oobn.lazy import lazy

if TYPE_CHECKING:
    from oobn.exchange.exporting import Written, write_network
    from oobn.exchange.formats import is_network_file, read_class, read_network
    from oobn.exchange.pgmpy_models import from_pgmpy, to_pgmpy
    from oobn.exchange.reading import NetworkNote

__all__ = [
    "NetworkNote", "Written", "from_pgmpy", "is_network_file", "read_class", "read_network", "to_pgmpy",
    "write_network",
]  # fmt: skip

__getattr__, __dir__ = lazy(globals())
