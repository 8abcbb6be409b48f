"""All that differs between Linux, macOS and Windows. It imports little, since it is loaded before the first worker."""

import errno
import io
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from typing import BinaryIO

IS_WINDOWS = sys.platform == "win32"
# On Linux the system's authorities are a file like any other.
HAS_CERTIFICATE_STORE = sys.platform in {"win32", "darwin"}

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    import colorama

    BROKEN_PIPE_ERRORS = (errno.EPIPE, errno.EINVAL)
    # Popen's `creationflags` for a child that Ctrl-C must not reach.
    IGNORES_CTRL_C = subprocess.CREATE_NEW_PROCESS_GROUP

    _SELECT_LIMIT = 512
    _EXTENDED_LIMITS, _LIMIT_PROCESS_MEMORY = 9, 0x100

    class _JobLimits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with the fields that we leave at zero in groups."""

        _fields_ = (
            ("time_limits", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("working_set", ctypes.c_size_t * 2),
            ("most_processes", wintypes.DWORD),
            ("affinity", ctypes.c_size_t),
            ("priorities", wintypes.DWORD * 2),
            ("io_counters", ctypes.c_uint64 * 6),
            ("process_memory", ctypes.c_size_t),
            ("job_memory_and_peaks", ctypes.c_size_t * 3),
        )

    def limit_own_memory(size: int) -> None:
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = wintypes.HANDLE
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
        limits = _JobLimits(flags=_LIMIT_PROCESS_MEMORY, process_memory=size)
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, wintypes.HANDLE(kernel.GetCurrentProcess()))

    def most_descriptors() -> int | None:
        """Windows limits only the sockets that an event loop can watch."""
        return _SELECT_LIMIT

    def start_python(arguments: list[str], env: dict[str, str], connection: socket.socket) -> subprocess.Popen[bytes]:
        """The child takes the connection with `parent_connection`, and Ctrl-C does not reach it."""
        # A socket is shared with one process id, and a virtual environment's python.exe only launches the real one.
        python = getattr(sys, "_base_executable", sys.executable)
        process = subprocess.Popen(
            [python, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=env | ({"__PYVENV_LAUNCHER__": sys.executable} if python != sys.executable else {}),
            creationflags=IGNORES_CTRL_C,
        )
        assert process.stdin is not None
        with process.stdin:
            process.stdin.write(connection.share(process.pid))
        return process

    def parent_connection() -> socket.socket:
        signal.signal(signal.SIGBREAK, signal.SIG_IGN)
        connection = socket.fromshare(sys.stdin.buffer.read())
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # A pair of sockets is TCP here.
        return connection

    def lock(file: BinaryIO) -> None:
        """Until the file is closed. Raises BlockingIOError if another holds the lock."""
        try:
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        except PermissionError:
            raise BlockingIOError from None

    def user_id() -> int:
        """What `st_uid` is for the user's own files, and here for all others too."""
        return 0

    def prepare_console() -> None:
        """Output to a file or a pipe is UTF-8, as on other systems, and the console obeys escape sequences."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper) and "PYTHONIOENCODING" not in os.environ:
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        colorama.just_fix_windows_console()

    def shell_word(text: str) -> str:
        """Quoted in the one way that both cmd.exe and PowerShell read."""
        return text if re.fullmatch(r"[\w+=:./\\-]+", text) else '"{}"'.format(text.replace('"', '""'))

else:
    import fcntl
    import resource
    import shlex

    BROKEN_PIPE_ERRORS = (errno.EPIPE,)
    IGNORES_CTRL_C = 0

    def limit_own_memory(size: int) -> None:
        with suppress(ValueError, OSError):  # The limit may be lower already, and macOS may refuse any.
            resource.setrlimit(resource.RLIMIT_DATA, (size, size))

    def most_descriptors() -> int | None:
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        return None if limit == resource.RLIM_INFINITY else limit

    def start_python(arguments: list[str], env: dict[str, str], connection: socket.socket) -> subprocess.Popen[bytes]:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})  # The child inherits it.
        try:
            command = [sys.executable, *arguments]
            return subprocess.Popen(command, stdin=connection.fileno(), stdout=subprocess.DEVNULL, env=env)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def parent_connection() -> socket.socket:
        return socket.socket(fileno=sys.stdin.fileno())

    def lock(file: BinaryIO) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def user_id() -> int:
        return os.geteuid()

    def prepare_console() -> None:
        pass

    def shell_word(text: str) -> str:
        return shlex.quote(text)


def shell_command(words: list[str]) -> str:
    return " ".join(map(shell_word, words))


def is_root() -> bool:
    return not IS_WINDOWS and user_id() == 0


def installed_browsers() -> list[str]:
    """Where Chrome, Chromium and Edge are installed on the systems that keep them off the PATH."""
    if IS_WINDOWS:
        roots = list(filter(None, map(os.environ.get, ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"))))
        programs = (r"Google\Chrome", "chrome"), ("Chromium", "chrome"), (r"Microsoft\Edge", "msedge")
        return [rf"{root}\{folder}\Application\{name}.exe" for folder, name in programs for root in roots]
    names = ("Google Chrome", "Chromium", "Microsoft Edge") if sys.platform == "darwin" else ()
    return [f"/Applications/{name}.app/Contents/MacOS/{name}" for name in names]
