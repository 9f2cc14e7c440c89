"""Training runs side by side on one machine."""

from collections.abc import Callable, Iterator, Sequence

import torch
from joblib import Parallel, cpu_count, delayed, parallel_config

from ml.training.device import best_device


def in_processes[Item, Outcome](
    work: Callable[[Item], Outcome], items: Sequence[Item], count: int | None
) -> Iterator[Outcome]:
    """Outcomes as they come. By default there is a process for each core, or just one on a GPU."""
    count = min(count or (cpu_count() if best_device().type == "cpu" else 1), max(len(items), 1))
    with parallel_config("loky", inner_max_num_threads=1):
        parallel = Parallel(count, return_as="generator_unordered", batch_size=1)
    yield from parallel(delayed(_on_one_thread)(work, item) for item in items)


def _on_one_thread[Item, Outcome](work: Callable[[Item], Outcome], item: Item) -> Outcome:
    """Sums depend on the number of threads, and a result must not depend on the number of processes."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return work(item)
    finally:
        torch.set_num_threads(threads)
