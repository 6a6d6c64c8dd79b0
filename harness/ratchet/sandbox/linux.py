"""A process gives up, for good, its privileges, all but some folders, and all but some system calls.

Landlock and seccomp need no privilege, no namespace and nothing installed, so they also work in a container.
"""

import ctypes
import os
import struct
from pathlib import Path

from ratchet.sandbox import seccomp

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
WRITE_FILE, READ_FILE, READ_FOLDER, TRUNCATE = 1 << 1, 1 << 2, 1 << 3, 1 << 14
SPECIAL_FILES = 0b1111 << 9 | 1 << 6  # making sockets, pipes, devices and links
RIGHTS_BY_VERSION = {1: 13, 2: 14}
RIGHTS = 15
NO_NEW_PRIVILEGES, SET_SECCOMP, FILTER = 38, 22, 2
CAPABILITIES_V3, READ_ANY_FILE = 0x20080522, 1 << 2

libc = ctypes.CDLL(None, use_errno=True)


def confine(readable: list[str], writable: list[str]) -> None:
    """Confine this process for good. Raise `OSError` if this machine cannot."""
    machine = os.uname().machine
    if machine not in seccomp.MACHINES or struct.calcsize("P") != 8:
        raise OSError(f"there is no system-call filter for this Python on {machine}")
    _call("prctl", NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _drop_capabilities()
    _landlock(readable, writable)
    code = seccomp.program(machine)
    instructions = ctypes.create_string_buffer(code)
    _call("prctl", SET_SECCOMP, FILTER, struct.pack("HP", len(code) // 8, ctypes.addressof(instructions)), 0, 0)


def _drop_capabilities() -> None:
    """Root could otherwise raise its own limits. It keeps the right to read another user's Python, within Landlock."""
    header, held = struct.pack("Ii", CAPABILITIES_V3, 0), ctypes.create_string_buffer(24)
    _call("capget", header, held)
    kept = struct.unpack("6I", held.raw)[0] & READ_ANY_FILE
    _call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))


def _landlock(readable: list[str], writable: list[str]) -> None:
    try:
        version = _call("syscall", CREATE_RULESET, 0, 0, 1)
    except OSError as error:
        raise OSError(f"the kernel offers no Landlock ({error.strerror}), which came with Linux 5.13") from None
    every = (1 << RIGHTS_BY_VERSION.get(version, RIGHTS)) - 1
    ruleset = _call("syscall", CREATE_RULESET, struct.pack("Q", every), 8, 0)
    for paths, rights in ((readable, READ_FILE | READ_FOLDER), (writable, every & ~SPECIAL_FILES)):
        for path in paths:
            allowed = rights if Path(path).is_dir() else rights & (READ_FILE | WRITE_FILE | TRUNCATE)
            handle = os.open(path, os.O_PATH)
            _call("syscall", ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, handle), 0)
            os.close(handle)
    _call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _call(function: str, *arguments: object) -> int:
    result = int(getattr(libc, function)(*(ctypes.c_long(one) if isinstance(one, int) else one for one in arguments)))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
