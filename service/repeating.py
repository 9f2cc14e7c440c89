"""Chores that go on in the background."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context

WAIT_S = 5

logger = logging.getLogger(__name__)


@contextmanager
def repeating(name: str, chore: Callable[[], object], interval_s: float) -> Iterator[None]:
    """Do `chore` after every `interval_s`, in a thread, while the block lasts. A fault only skips a turn."""
    done = threading.Event()

    def repeat() -> None:
        failing = False
        while not done.wait(interval_s):
            try:
                chore()
                failing = False
            except Exception as error:
                if not failing:
                    logger.warning("The %s failed, and will go on trying", name, exc_info=error)
                failing = True

    thread = threading.Thread(target=copy_context().run, args=(repeat,), name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(WAIT_S)
