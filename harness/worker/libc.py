"""The system calls that Python does not wrap."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: int | bytes | None) -> int:
    # Variadic functions read whole registers, and prctl refuses leftovers in the ones that it does not use.
    padded = [*arguments, *[0] * (5 - len(arguments))]
    result = getattr(_libc, name)(*(ctypes.c_long(value) if isinstance(value, int) else value for value in padded))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return int(result)
