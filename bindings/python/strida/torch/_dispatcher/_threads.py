"""Lends PyTorch's threads to the extension. native/cpu/threads.hpp says why."""

import ctypes

from ..._records import cpu
from .._private import NATIVE_LIBRARY


def lend_threads() -> None:
    library = ctypes.CDLL(NATIVE_LIBRARY)

    def address_of(name: str) -> int:
        return ctypes.cast(getattr(library, name, 0), ctypes.c_void_p).value or 0

    cpu.borrow_threads(address_of("torch_parallel_for"), address_of("GOMP_parallel"))
