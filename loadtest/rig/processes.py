"""Limits and signals for a measurement, and the CPU and memory that its processes use."""

import asyncio
import resource
import signal
from contextlib import suppress
from dataclasses import dataclass

import psutil

from sayonce.config.settings import MEGABYTE


def allow_many_connections() -> None:
    """For this process and all that it starts. The usual limit is 1,024 open files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 16_384)), hard))


def unwind_on_signals() -> None:
    """Cancels the current task on SIGTERM or SIGHUP, as on Ctrl-C, so that it ends what it started."""
    task = asyncio.current_task()
    assert task
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)


@dataclass(frozen=True, slots=True)
class Usage:
    cpu_seconds: float
    memory_mb: float
    """Resident, with what a child shares counted once. The kernel's cache of files is not in it."""


def family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def usage(*pids: int) -> Usage:
    """Of these processes and their children, added up."""
    seconds = resident = 0.0
    for process in (member for pid in pids for member in family(pid)):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:2])
            resident += process.memory_info().rss if process.pid in pids else process.memory_full_info().uss
    return Usage(seconds, resident / MEGABYTE)
