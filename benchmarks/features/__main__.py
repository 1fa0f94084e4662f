"""Every feature through the library and the command line, at a usual size and at ten times that.

    python benchmarks/features [WORD ...]

With words, only the rows that have one of them are run. All inputs are simulated. These are processor times
on one core: of the whole process for a command, and of a first call without the imports for the library.
`oobn explore` is stopped after its first answer. A growth of 10 is linear, but `screen` and `relate` have
100 times the pairs.
"""

from __future__ import annotations

import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

sys.path.append(str(Path(__file__).parents[1]))

from jobs import JOBS, Input, Job, call_seconds
from measure import ONE_CORE, duration, print_table
from serving import served

WORKERS = multiprocessing.get_context("forkserver")


def in_fresh_process(job: Job, folder: Path) -> float:
    with ProcessPoolExecutor(1, WORKERS) as pool:
        return pool.submit(call_seconds, JOBS.index(job), folder).result()


def command_seconds(job: Job, folder: Path) -> float:
    words, start = job.command.split(), children_seconds()
    if words[0] == "explore":
        with served(words, folder) as address:
            request = Request(address, b"{}", {"Content-Type": "application/json"})
            assert "outline" in json.load(build_opener(ProxyHandler({})).open(request))
    else:
        run = subprocess.run(
            [sys.executable, "-m", "oobn", *words], cwd=folder, capture_output=True, text=True
        )
        # A plate's swapped cases are stopped, which gives the status 2 but no message.
        if run.returncode and run.stderr:
            sys.exit(f"{job.command}: {run.stderr}")
    return children_seconds() - start


def children_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def folders_of(given: Input, scratch: Path) -> list[Path]:
    folders = []
    for size in (given.size, 10 * given.size) if "{}" in given.words else [given.size]:
        folders.append(scratch / f"{given.write.__name__}-{size}")
        if not folders[-1].exists():
            folders[-1].mkdir()
            given.write(folders[-1], size)
    return folders


def cells(seconds: list[float]) -> list[str]:
    if len(seconds) < 2:
        return [*map(duration, seconds), "", "", ""][:3]
    return [*map(duration, seconds), f"{seconds[1] / seconds[0]:.1f}x"]


def main() -> None:
    os.environ.update(ONE_CORE)
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)  # the fork server ignores sys.path
    WORKERS.set_forkserver_preload(["jobs"])
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for job in JOBS:
            titles = [f"oobn {job.command}", job.input.words.format(f"{job.input.size:,}")]
            if sys.argv[1:] and not any(word in " ".join(titles) for word in sys.argv[1:]):
                continue
            folders = folders_of(job.input, Path(scratch))
            library = [in_fresh_process(job, folder) for folder in folders] if job.call else []
            rows.append([*titles, *cells(library), *cells([command_seconds(job, each) for each in folders])])
            print(*rows[-1], sep="; ", file=sys.stderr)
    print_table(["Feature", "Usual input", "Library", "10x", "Growth", "Command", "10x", "Growth"], rows)


if __name__ == "__main__":
    main()
