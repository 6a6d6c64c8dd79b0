"""Starts a confined Python process over copies of some files, and talks to it in JSON."""

import json
import os
import selectors
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
import time
import weakref
import zoneinfo
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ratchet.workspace.errors import SetupError
from ratchet.workspace.files import write_all
from ratchet.workspace.processes import KillWithParent
from ratchet.workspace.protection import CONFIG

PACKAGE = Path(__file__).resolve().parent.parent
START = """
import json, sys
settings = json.loads(sys.argv[1])
sys.path += settings["path"]
from ratchet.sandbox.inside import main
main(settings)
"""
START_SECONDS = 60
MAX_MEMORY_BYTES = 2 << 30
MAX_REPLY_BYTES = 64 << 20
SYSTEM = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache", "/dev/urandom")
MACOS = ("/System/Library", "/private/var/db/dyld", "/opt/homebrew/Cellar", "/usr/local/Cellar")
ENVIRONMENT = {
    **{"LC_ALL": "C.UTF-8", "PYTHONUTF8": "1", "PYTHONHASHSEED": "0", "TZ": "UTC"},
    # Each thread's stack and arena count against the memory limit, and machines differ in their cores.
    **dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_ARENA_MAX"), "1"),
}


class Stopped(Exception):
    """The confined code gave no answer. The text says why, in our words and never in its own."""


class Sandbox:
    """`program` names a module with `serve(request) -> JSON text`. It starts in a folder that holds `files`."""

    def __init__(
        self, program: str, files: Mapping[str, bytes], *, scratch: bool = False, memory: int = MAX_MEMORY_BYTES
    ) -> None:
        stack = ExitStack()
        self.close = weakref.finalize(self, stack.close)
        try:
            folder = Path(tempfile.mkdtemp(prefix="ratchet-")).resolve()
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            self._process = stack.enter_context(_start(program, files, folder, scratch, memory))
            stack.callback(KillWithParent(self._process.pid).release)
            stack.callback(self._process.kill)
            why = self._exchange(b"", START_SECONDS)
        except Stopped as error:
            why = f"the sandbox {error}"
        if why:
            self.close()
            raise _unavailable(why)

    def ask(self, request: object, seconds: float) -> Any:
        try:
            return self._exchange(f"{json.dumps(request)}\n".encode(), seconds)
        except BaseException:
            self.close()
            raise

    def _exchange(self, request: bytes, seconds: float) -> Any:
        """Neither pipe may block: the other side need not read, nor ever finish its line."""
        assert self._process.stdin and self._process.stdout
        sink, source = self._process.stdin.fileno(), self._process.stdout.fileno()
        os.set_blocking(sink, False)
        unsent, reply, deadline = memoryview(request), bytearray(), time.monotonic() + seconds
        with selectors.DefaultSelector() as pipes:
            pipes.register(source, selectors.EVENT_READ)
            pipes.register(sink, selectors.EVENT_WRITE)
            while not reply.endswith(b"\n"):
                if (left := deadline - time.monotonic()) <= 0:
                    raise Stopped(f"took more than {seconds:.0f} s")
                for pipe, _ in pipes.select(left):
                    if pipe.fd == source:
                        reply += _read(source, MAX_REPLY_BYTES - len(reply))
                    elif not (unsent := _write(sink, unsent)):
                        pipes.unregister(sink)
        try:
            return json.loads(reply)
        except (ValueError, RecursionError):
            raise Stopped("answered with something other than JSON") from None


def one_line(message: object) -> str:
    """Return what confined code said as one short line that can be printed."""
    return " ".join(str(message)[:400].encode(errors="replace").decode().split())


def _read(source: int, room: int) -> bytes:
    data = os.read(source, 1 << 20)
    if not data:
        raise Stopped("ended its process without an answer")
    if len(data) > room:
        raise Stopped(f"answered with more than {MAX_REPLY_BYTES >> 20} MB")
    return data


def _write(sink: int, data: memoryview) -> memoryview:
    """Write what the pipe takes, and return what is left to send."""
    try:
        return data[os.write(sink, data) :]
    except BrokenPipeError:
        return data[:0]


def _start(
    program: str, files: Mapping[str, bytes], folder: Path, scratch: bool, memory: int
) -> "subprocess.Popen[bytes]":
    work, temporary, library, forbidden = (folder / name for name in ("work", "tmp", "lib", "forbidden"))
    for made in (work, temporary, library):
        made.mkdir()
    forbidden.touch()
    write_all(work, files)
    # An editable install puts the whole checkout on the path, gold and all. So only the package is linked in.
    (library / PACKAGE.name).symlink_to(PACKAGE)
    installed = [*site.getsitepackages(), *(path for path in sys.path if path.endswith("-packages"))]
    packages = [path for path in sys.path if path in installed]
    readable = [*_libraries(packages), str(work), str(library)]
    writable = [os.devnull, *([str(temporary)] if scratch else [])]
    settings = {"program": program, "path": [str(library), *packages], "forbidden": str(forbidden)}
    limits = {"readable": readable, "writable": writable, "memory": memory}
    command = [*_wrapper(readable, writable), sys.executable, "-sSPB", "-c", START, json.dumps(settings | limits)]
    loader = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
    return subprocess.Popen(
        command,
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=work,
        env={**ENVIRONMENT, **loader, "HOME": str(temporary), "TMPDIR": str(temporary)},
        start_new_session=True,
    )


def _libraries(packages: list[str]) -> list[str]:
    """Return the folders of Python and its libraries. A whole environment could hold the workspace."""
    python = [sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib", *packages, str(PACKAGE)]
    system = [*SYSTEM, *zoneinfo.TZPATH, *(MACOS if sys.platform == "darwin" else ())]
    paths = sorted({Path(path).resolve() for path in (*python, *system) if Path(path).exists()})
    for path in paths:
        if Path.cwd().is_relative_to(path) or (path / CONFIG).is_file():
            raise _unavailable(f"it must be able to read {path}, and the workspace is in there")
    return list(map(str, paths))


def _wrapper(readable: list[str], writable: list[str]) -> list[str]:
    """Return the command that confines the process. On Linux there is none, because it confines itself."""
    if sys.platform == "linux":
        return []
    if sys.platform != "darwin":
        raise _unavailable(f"Ratchet has no sandbox for {sys.platform}")

    def under(paths: list[str]) -> str:
        return " ".join(f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in paths)

    python = [str(Path(sys.executable).resolve()), f"{sys.prefix}/pyvenv.cfg", f"{sys.base_prefix}/Python"]
    profile = (
        "(version 1) (deny default) (allow process-exec file-read-metadata) (allow signal (target self))"
        '(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "kern.os") (sysctl-name "kern.version")'
        ' (sysctl-name "kern.hostname"))'
        f'(allow file-read* (literal "/") {under([*readable, *python, f"{sys.base_prefix}/Resources"])})'
        f"(allow file-read* file-write* {under(writable)})"
    )
    return ["/usr/bin/sandbox-exec", "-p", profile]


def _unavailable(why: str) -> SetupError:
    return SetupError(
        f"A workspace's Python runs only confined, and that cannot be done here: {why}.",
        "use built-in normalizers, or a Linux machine with Landlock",
    )
