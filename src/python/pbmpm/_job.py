"""A long call to the library. It takes a thread of its own, so that the caller's is free to show
progress and to answer Ctrl-C."""

import ctypes as c
import signal
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from ._library import ERROR, NOTE, OK, Log, LogFunction, pointer, report
from ._progress import Meter

TICK_SECONDS = 0.1


def run_job(
    function: Any,
    *subject: object,
    options: Any,
    meter: Meter,
    tick: Callable[[], None] | None = None,
) -> None:
    """Calls function(*subject, &options, &log). Without `tick`, the meter shows its last note.
    Any exception here first stops the call, and waits while it leaves its files in order."""
    stop = c.c_int()
    options.size, options.stop = c.sizeof(options), c.pointer(stop)
    arrived: deque[tuple[int, bytes]] = deque()
    errors: list[tuple[int, bytes]] = []
    note = ""

    def call() -> int:
        write = LogFunction(lambda _, level, line: arrived.append((level, line)))
        return int(function(*subject, c.byref(options), c.byref(Log(c.cast(write, pointer)))))

    def pass_on_messages() -> None:
        nonlocal note
        while arrived:
            level, line = message = arrived.popleft()
            if level == ERROR:
                errors.append(message)
            else:
                report(OK, [message])
            if level == NOTE:
                note = line.decode(errors="replace")

    with meter, ThreadPoolExecutor(1, "pbmpm") as thread:
        try:
            outcome, has_ended = thread.submit(call), False
            while not has_ended:
                has_ended = bool(wait([outcome], TICK_SECONDS).done)
                pass_on_messages()
                if tick:
                    tick()
                elif note:
                    meter.say(note)
        finally:
            stop.value = signal.SIGINT
    report(outcome.result(), errors)
