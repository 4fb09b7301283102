"""The user's own daemon, and one that serves this process alone and ends with it."""

import atexit
import os
import select
import shutil
import socket
import stat
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from hyb._errors import Error, ErrorCode

_START_SECONDS = 120
_STOP_SECONDS = 5
_LONGEST_PARENT = 80  # A socket's whole path must fit 108 bytes.


def listens(path: str | Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except OSError as error:
            return isinstance(error, BlockingIOError)  # A listener with a full backlog.
    return True


def default_socket() -> Path | None:
    """If a daemon answers there, and nobody else can write to its folder."""
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    folder = Path(runtime, "hyb") if runtime else Path(f"/tmp/hyb-{os.geteuid()}")
    try:
        status = folder.lstat()
    except OSError:
        return None
    private = stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid() and not status.st_mode & 0o022
    return folder / "hybd.sock" if private and listens(folder / "hybd.sock") else None


def find_program() -> str:
    folders = f"{Path(__file__).parent / '_programs' / 'bin'}{os.pathsep}{Path(sys.executable).parent}"
    return os.environ.get("HYB_DAEMON") or shutil.which("hybd", path=folders) or "hybd"


class PrivateDaemon:
    def __init__(self) -> None:
        short = len(tempfile.gettempdir()) <= _LONGEST_PARENT
        self.socket = Path(tempfile.mkdtemp(prefix="hyb-", dir=None if short else "/tmp"), "hybd.sock")
        self._owner = os.getpid()
        self._process: subprocess.Popen[bytes] | None = None
        # The daemon exits when this closes, however this process ends.
        self._lifeline, theirs = socket.socketpair()
        program = find_program()
        try:
            with theirs:
                self._process = subprocess.Popen(
                    [program, "--listen", f"unix:{self.socket}", "--lifeline", str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,  # So that Ctrl-C is the client's to handle.
                )
        except OSError as error:
            self.stop()
            advice = "put hybd on PATH, or set HYB_DAEMON or HYB_SERVER"
            raise Error(f"cannot start {program}: {error.strerror}; {advice}", ErrorCode.UNAVAILABLE) from None
        if not self._stirs(_START_SECONDS) or not self._lifeline.recv(1):
            self.stop()
            raise Error(f"the private daemon {program} did not start", ErrorCode.UNAVAILABLE)

    def alive(self) -> bool:
        return not self._stirs(0)

    def _stirs(self, seconds: float) -> bool:
        """Whether the daemon has written to the lifeline, or closed it."""
        watcher = select.poll()
        watcher.register(self._lifeline, select.POLLIN)
        return bool(watcher.poll(1000 * seconds))

    def stop(self) -> None:
        # A forked child shares the daemon, but it is the parent's to end.
        if os.getpid() != self._owner:
            return
        if process := self._process:
            self._process = None
            self._lifeline.shutdown(socket.SHUT_WR)
            if not self._stirs(_STOP_SECONDS):
                process.kill()
            process.wait()
        self._lifeline.close()
        shutil.rmtree(self.socket.parent, ignore_errors=True)


_lock = threading.Lock()
_daemon: PrivateDaemon | None = None


def private_socket() -> Path:
    """The process's own daemon is started on first use, and again if it has died."""
    global _daemon
    with _lock:
        if _daemon is None or not _daemon.alive():
            _stop_daemon()
            _daemon = PrivateDaemon()
        return _daemon.socket


@atexit.register  # At import, so that it runs after the contexts are closed.
def _stop_daemon() -> None:
    if _daemon:
        _daemon.stop()
