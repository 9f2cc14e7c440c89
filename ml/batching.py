"""Working through many samples: a handful at a time, and on several cores."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice
from typing import Any

from ml.errors import Notice
from ml.tasks import Sample

HANDFUL = 64
HANDFUL_BYTES = 16 * 2**20
WORK_PER_PROCESS_S = 2.0
"""Less would not repay starting it."""
MAX_PROCESSES = 8

_work: Callable[[Any], Any]


def handfuls[Item](
    samples: Iterable[tuple[Item, Sample | Notice]],
) -> Iterator[list[tuple[Item, Sample | Notice]]]:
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


def in_order[Item, Outcome](
    work: Callable[[Item], Outcome], items: Iterable[Item], count: int
) -> Generator[Outcome]:
    """`map` over `count` items, in as many processes as the time of the first one calls for.

    Each process gets `work` once, and they stay only a few items ahead of the caller.
    """
    items, start = iter(items), time.perf_counter()
    first = list(map(work, islice(items, 1)))
    left_s = (count - 1) * (time.perf_counter() - start)
    yield from first
    if (processes := min(int(left_s / WORK_PER_PROCESS_S), count - 1, MAX_PROCESSES)) > 1:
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
