"""Where chunks run: in this process, on a pool of processes, or on any executor."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import TypeVar

from oobn.errors import InputError, OobnError
from oobn.inference.limits import Spread

T = TypeVar("T")

MOST_WAITING = 64
"""No more chunks than this are handed out at once, which bounds the memory that they hold."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Runner:
    executor: Executor | None = None
    progress: bool = False
    cancels: bool = True
    """Whether to withdraw the waiting chunks after a failure or an interruption."""

    def each(self, jobs: Iterable[Callable[[], T]], count: int, title: str) -> Iterator[tuple[int, T]]:
        """Each job's position and result, as they finish."""
        if not self.progress:
            yield from self._results(enumerate(jobs))
            return
        from tqdm import tqdm

        with tqdm(total=count, desc=title, unit="chunk", leave=False) as bar:
            for done in self._results(enumerate(jobs)):
                bar.update()
                yield done

    def _results(self, jobs: Iterator[tuple[int, Callable[[], T]]]) -> Iterator[tuple[int, T]]:
        if self.executor is None:
            yield from ((i, job()) for i, job in jobs)
            return
        waiting: dict[Future[T], int] = {}
        try:
            while True:
                for i, job in islice(jobs, MOST_WAITING - len(waiting)):
                    waiting[self.executor.submit(_call, job)] = i
                if not waiting:
                    return
                # The timeout lets Ctrl-C through on Windows.
                for future in wait(waiting, 1, FIRST_COMPLETED).done:
                    yield waiting.pop(future), future.result()
        except BrokenExecutor:
            raise OobnError(
                "A worker process died, perhaps for lack of memory. Run it again with fewer workers."
            ) from None
        finally:
            if self.cancels:
                for future in waiting:
                    future.cancel()


def _call(job: Callable[[], T]) -> T:
    return job()


def check_workers(workers: int | None) -> None:
    if workers is not None and workers < 1:
        raise InputError(f"The number of workers is {workers}, but must be at least 1.")


@contextmanager
def local_runner(workers: int | None, progress: bool = False) -> Iterator[Runner]:
    """A process for each core. Unlike the standard pool, loky's needs no `__main__` guard in a script."""
    from joblib.externals import loky

    workers = workers or loky.cpu_count()
    if workers == 1:
        yield Runner(None, progress)
        return
    workers_end, our_end = Pipe(duplex=False)
    pool = loky.ProcessPoolExecutor(workers, initializer=_serve, initargs=(workers_end,), env=_ONE_THREAD)
    try:
        # Closing the pipe ends all chunks, and loky would trip over one that was cancelled before.
        yield Runner(pool, progress, cancels=False)
    finally:
        our_end.close()
        pool.shutdown()
        workers_end.close()


@contextmanager
def local_spread(workers: int | None) -> Iterator[Spread]:
    """For `Limits.spread`. The processes start only when a batch is slow enough to be handed to them."""
    check_workers(workers)
    with ExitStack() as stack:
        runner = cache(lambda: stack.enter_context(local_runner(workers)))

        def spread(jobs: Sequence[Callable[[], T]]) -> list[T]:
            results = dict(runner().each(jobs, len(jobs), ""))
            return [results[i] for i in range(len(jobs))]

        yield spread


def _serve(lifeline: Connection) -> None:
    """A worker leaves Ctrl-C to its parent, and ends as soon as the parent's end of a pipe is closed.

    Every system closes it when the parent dies, however that comes about.
    """

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def dask_pool(address: str) -> Iterator[Executor]:
    """The workers of a Dask scheduler, which itself repeats the chunks of any that it loses."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'oobn[dask]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, and that it is running."
        ) from None
    with client:
        if not client.nthreads():
            raise InputError(f"The Dask scheduler at {address} has no workers. Start some with: dask worker")
        try:
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise OobnError("Several Dask workers died on one chunk. Give them more memory.") from None
