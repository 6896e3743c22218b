"""CUDA's streams and events for a program on the CPU, where work is done as soon as it is asked."""

import time
from typing import Any


class Event:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._seconds: float | None = None

    def record(self, stream: Any = None) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, end_event: "Event") -> float:
        """In milliseconds."""
        if self._seconds is None or end_event._seconds is None:
            raise ValueError("Both events must be recorded before the time between them is asked.")
        return 1e3 * (end_event._seconds - self._seconds)

    def synchronize(self) -> None:
        pass


class Stream:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def wait_stream(self, stream: "Stream") -> None:
        pass

    def wait_event(self, event: Event) -> None:
        pass

    def synchronize(self) -> None:
        pass
