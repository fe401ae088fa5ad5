"""Runs tasks in order, several at a time. A task whose worker dies is run again in this process."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_tasks(work: Callable[[Task], Outcome], tasks: Iterable[Task], jobs: int) -> Iterator[Outcome]:
    """Outcomes as they come. A task is drawn only when a worker is free, so it can depend on earlier outcomes.

    Workers are forked, so `work` may be any closure. The standard pools would not do: one hangs when a worker
    is killed, and the other cannot be stopped promptly.
    """
    remaining = iter(tasks)
    if jobs <= 1 or "fork" not in multiprocessing.get_all_start_methods():
        yield from map(work, remaining)
        return
    context = multiprocessing.get_context("fork")
    workers: list[Any] = []
    idle: list[Connection] = []
    busy: dict[Any, Task] = {}
    try:
        while True:
            while len(busy) < jobs and (drawn := [task for _, task in zip([0], remaining)]):
                if not idle:
                    ours, theirs = context.Pipe()
                    workers.append(context.Process(target=_serve, args=(work, theirs, os.getpid()), daemon=True))
                    workers[-1].start()
                    theirs.close()
                    idle.append(ours)
                busy[pipe := idle.pop()] = drawn[0]
                with suppress(OSError):  # a dead worker is noticed below
                    pipe.send(drawn[0])
            if not busy:
                return
            for ready in wait(list(busy)):
                assert isinstance(ready, Connection)
                task = busy.pop(ready)
                try:
                    outcome = ready.recv()
                    idle.append(ready)
                except (EOFError, OSError):
                    outcome = work(task)
                yield outcome
    finally:
        for worker in workers:
            worker.kill()
            worker.join()


def _serve(work: Callable[[Any], Any], pipe: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    # On any error the worker just leaves; the parent then meets the same error itself, and reports it.
    with suppress(Exception):
        while True:
            pipe.send(work(pipe.recv()))


def _follow(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
