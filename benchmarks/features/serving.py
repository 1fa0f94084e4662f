"""`oobn explore` as a process, on a free port of this computer."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def served(words: Sequence[str], folder: Path) -> Iterator[str]:
    """Yields the address."""
    command = [sys.executable, "-m", "oobn", *words, "--no-browser"]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
