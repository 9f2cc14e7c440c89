"""Working through many samples: a handful at a time, and on several cores."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from ml.errors import Notice
from ml.tasks import Sample

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

HANDFUL = 64
HANDFUL_BYTES = 16 * 2**20
SAMPLES_PER_PROCESS = 500
"""Starting a process costs about as much as examining a few hundred recordings."""
MAX_PROCESSES = 8

_work: Callable[[Any], Any]


def in_runs(items: Iterable[Item], length: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while run := list(islice(remaining, length)):
        yield run


def handfuls(samples: Iterable[tuple[Item, Sample | Notice]]) -> Iterator[list[tuple[Item, Sample | Notice]]]:
    """As many as may be in memory at once.

    Taking each step for all of them before the next is faster than taking each through all the steps, since
    the code of one step stays in the processor's cache.
    """
    handful, size = [], 0
    for item, sample in samples:
        handful.append((item, sample))
        size += 0 if isinstance(sample, Notice) else sample.size_bytes
        if size >= HANDFUL_BYTES or len(handful) == HANDFUL:
            yield handful
            handful, size = [], 0
    if handful:
        yield handful


def in_order(
    work: Callable[[Item], Outcome], items: Iterable[Item], samples: int
) -> Generator[Outcome, None, None]:
    """`map`, in as many processes as this number of samples repays, and only a few items ahead of the caller.

    Each process gets `work` once.
    """
    if (processes := min(samples // SAMPLES_PER_PROCESS, MAX_PROCESSES)) > 1:
        # Unlike multiprocessing, loky neither forks a threaded parent nor runs its main module again.
        from joblib.externals import loky

        processes = min(processes, loky.cpu_count())
    if processes < 2:
        yield from map(work, items)
        return
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    # The timeout ends processes whose parent was killed.
    pool = loky.ProcessPoolExecutor(processes, timeout=60, env=one_thread, initializer=_take, initargs=[work])
    try:
        submitted = (pool.submit(_do, item) for item in items)
        pending = deque(islice(submitted, 2 * processes))
        while pending:
            future = pending.popleft()
            pending.extend(islice(submitted, 1))
            yield future.result()
    finally:
        pool.shutdown()


def _take(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work


def _do(item: object) -> Any:
    return _work(item)
