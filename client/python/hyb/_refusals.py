"""Refusals that no call was waiting for, each kept for the thread that queued its command."""

import bisect
import copy
import threading
import weakref
from collections import deque

from hyb._errors import Error

# A refusal comes long before this many more changes of thread.
_MOST_RUNS = 1 << 16


class Refusals:
    def __init__(self) -> None:
        self._runs: deque[tuple[int, threading.Thread]] = deque(maxlen=_MOST_RUNS)  # From which command on, whose.
        self._unreported: dict[threading.Thread | None, Error] = {}
        self._commands: weakref.WeakKeyDictionary[Error, int] = weakref.WeakKeyDictionary()
        self._shown: weakref.WeakSet[Error] = weakref.WeakSet()

    def note_caller(self, command: int) -> None:
        thread = threading.current_thread()
        if not self._runs or self._runs[-1][1] is not thread:
            self._runs.append((command, thread))

    def __bool__(self) -> bool:
        return bool(self._unreported)

    def add(self, command: int, ring_thread: int, error: Error) -> None:
        after = bisect.bisect(self._runs, command, key=lambda run: run[0])
        thread = self._runs[after - 1][1] if after else None
        if ring_thread:
            thread = next((each for each in threading.enumerate() if each.native_id == ring_thread), None)
        # Later refusals tend to follow from the first, as a write does from an allocation.
        self._commands[error] = command
        kept = self._unreported.setdefault(thread, error)
        if 0 < command < self._commands[kept]:  # It had to wait for the compiler.
            self._unreported[thread] = error

    def take(self) -> Error | None:
        """This thread's, or one of a thread that has ended."""
        for thread in self._unreported:
            if thread is threading.current_thread():
                return self._unreported.pop(thread)
            if (thread is None or not thread.is_alive()) and self._unreported[thread] not in self._shown:
                return self._unreported.pop(thread)
        return None

    def show(self) -> Error | None:
        """One of any thread, once. It stays for its own thread too."""
        for error in self._unreported.values():
            if error not in self._shown:
                self._shown.add(error)
                return copy.copy(error)
        return None
