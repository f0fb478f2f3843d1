"""Locking the worker in. This runs before it has a second thread or any of the root's code."""

import importlib
import os
import resource
import signal
import struct

from rootstill.harness.worker.libc import call
from rootstill.harness.worker.seccomp import restrict_syscalls

LARGEST_FILE = 1 << 30
NOBODY = 65534
# A chroot holds no libraries, so these are loaded first.
PRELOADED = """
    _socket _strptime ast base64 bisect collections concurrent.futures.thread copy csv dataclasses datetime decimal
    difflib encodings.ascii encodings.cp1252 encodings.latin_1 encodings.unicode_escape enum fnmatch fractions glob
    functools hashlib heapq html itertools math operator pathlib pprint statistics string tempfile textwrap unicodedata
"""

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = 2, 4, 8, 16, 32
_MAKE_DIR, _MAKE_FILE, _REFER, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14


def confine(mode: str, libraries: list[str], importable: list[str], memory: int, cpu_s: int) -> None:
    """The working folder is the scratch folder. `libraries` may be read; `importable` only listed."""
    parent = os.getppid()
    limits = {resource.RLIMIT_AS: memory, resource.RLIMIT_CPU: cpu_s, resource.RLIMIT_FSIZE: LARGEST_FILE}
    for limit, value in (limits | {resource.RLIMIT_CORE: 0}).items():
        hard = resource.getrlimit(limit)[1]
        lowest = value if hard == resource.RLIM_INFINITY else min(value, hard)
        resource.setrlimit(limit, (lowest, lowest))
    call("prctl", 38, 1)  # PR_SET_NO_NEW_PRIVS
    if mode == "landlock":
        _landlock(libraries, importable)
        call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))  # Root could raise its limits again.
    elif mode == "chroot":
        _chroot()
    call("prctl", 1, signal.SIGKILL)  # PR_SET_PDEATHSIG, which a change of user would clear.
    if os.getppid() != parent:
        os._exit(1)
    if mode != "none":
        restrict_syscalls()


def _landlock(libraries: list[str], importable: list[str]) -> None:
    version = call("syscall", _CREATE_RULESET, None, 0, 1)
    handled = (1 << {1: 13, 2: 14}.get(version, 15)) - 1
    ruleset = call("syscall", _CREATE_RULESET, struct.pack("Q", handled), 8, 0)

    def allow(path: str, access: int) -> None:
        if not os.path.isdir(path):
            access &= _READ_FILE | _WRITE_FILE | _TRUNCATE
        descriptor = os.open(path, os.O_PATH)
        call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", access & handled, descriptor), 0)
        os.close(descriptor)

    for path in libraries:
        allow(path, _READ_FILE | _READ_DIR)
    for path in importable:
        allow(path, _READ_DIR)
    writing = _READ_FILE | _READ_DIR | _WRITE_FILE | _TRUNCATE | _REFER
    allow(".", writing | _MAKE_FILE | _MAKE_DIR | _REMOVE_FILE | _REMOVE_DIR)
    allow(os.devnull, writing)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _chroot() -> None:
    for name in PRELOADED.split():
        importlib.import_module(name)
    os.chown(".", NOBODY, NOBODY)
    os.chroot(".")
    os.chdir("/")
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
