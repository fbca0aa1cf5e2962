"""The parent of a job: it starts the job, reports how it ended, and leaves none of its processes.

This runs as a script, inside the sandbox, so it imports nothing of Otto's. Its argument is the descriptor
of a socket to Otto. The job arrives there, and the answer is "started" and then the exit status. The end
of the socket is the order to stop: that also comes when Otto is killed.
"""

import ctypes
import marshal
import os
import selectors
import signal
import socket
import sys
import time
from contextlib import suppress

SET_DUMPABLE, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVS = 4, 36, 38
LINUX = sys.platform == "linux"


def prctl(option: int, value: int) -> None:
    if LINUX:
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def hand_out_listener(control: socket.socket, host: str, port: int) -> None:
    """Otto accepts on this socket from outside, so nothing has to relay inside the network namespace."""
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        listener.bind((host, port))
        listener.listen(256)
        socket.send_fds(control, [b" "], [listener.fileno()])


def find_program(name: bytes, path: bytes) -> bytes:
    if b"/" in name:
        return name
    for folder in path.split(b":"):
        program = os.path.join(folder, name)  # noqa: PTH118 - Path takes no bytes
        if os.access(program, os.X_OK) and os.path.isfile(program):  # noqa: PTH113
            return program
    raise FileNotFoundError(2, "command not found")


def start(argv: list[bytes], env: dict[bytes, bytes], cwd: bytes, user: tuple[int, int] | None) -> int:
    """The job's process id. If it cannot start, that process says why and exits as a shell would."""
    if pid := os.fork():
        return pid
    try:
        os.setpgid(0, 0)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would keep that
            signal.signal(number, signal.SIG_DFL)
        if user:
            for stream in range(3):  # or /dev/stdout could not be opened
                os.fchown(stream, *user)
            prctl(SET_NO_NEW_PRIVS, 1)
            os.setgroups([])
            os.setgid(user[1])
            os.setuid(user[0])
        os.chdir(cwd)
        os.execve(find_program(argv[0], env[b"PATH"]), argv, env)
    except OSError as error:
        os.write(2, argv[0] + f": {error.strerror}\n".encode())
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)
    finally:
        os._exit(126)


def watch_signals() -> int:
    """A descriptor that becomes readable when a child ends. The usual signals to stop are passed over."""
    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return readable


def wait(job: int, control: socket.socket, signals: int) -> int:
    """The job's exit status, or that of a kill if Otto gives the order to stop first."""
    with selectors.PollSelector() as selector:
        selector.register(control, selectors.EVENT_READ)
        selector.register(signals, selectors.EVENT_READ)
        while all(key.fileobj is not control for key, _ in selector.select()):
            os.read(signals, 4096)
            while True:
                pid, status = os.waitpid(-1, os.WNOHANG)
                if pid == job:
                    return os.waitstatus_to_exitcode(status)
                if not pid:
                    break
    return -int(signal.SIGKILL)


def kill(pid: int) -> None:
    with suppress(OSError):
        os.kill(pid, signal.SIGKILL)


def is_child(pid: str) -> bool:
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat:  # noqa: PTH123
            _state, parent, *_ = stat.read().rpartition(b")")[2].split()
            return int(parent) == os.getpid()
    except (OSError, ValueError):
        return False


def end_children() -> None:
    """Orphans fall to a subreaper, so ending its children until there are none ends the whole tree."""
    with suppress(ChildProcessError):
        while True:
            ended, _ = os.waitpid(-1, os.WNOHANG)
            if ended:
                continue
            for name in os.listdir("/proc"):  # noqa: PTH208
                if name.isdigit() and is_child(name):
                    kill(-int(name))
                    kill(int(name))
            time.sleep(0.002)


def end_marked(mark: bytes) -> None:
    """macOS has no subreaper. There, a process that left the job's group is known by its environment."""
    import subprocess

    listing = subprocess.run(["/bin/ps", "-axEww", "-o", "pid=,command="], capture_output=True).stdout
    for process in listing.splitlines():
        if mark in process:
            kill(int(process.split()[0]))


def main() -> None:
    prctl(SET_CHILD_SUBREAPER, 1)
    prctl(SET_DUMPABLE, 0)  # so that the job cannot reach the socket through /proc
    signals = watch_signals()
    control = socket.socket(fileno=int(sys.argv[1]))
    control.set_inheritable(False)
    with control.makefile("rb") as orders:
        argv, env, cwd, user, listen = marshal.load(orders)
    for host, port in listen:
        hand_out_listener(control, host, port)
    control.sendall(b"started ")
    job = start(argv, env, cwd, user)
    try:
        code = wait(job, control, signals)
    finally:
        kill(-job)
        if not LINUX:
            end_marked(b"OTTO_JOB=" + env[b"OTTO_JOB"])
        elif os.getpid() != 1:  # a process namespace ends with its first process
            end_children()
    control.sendall(b"%d" % code)


if __name__ == "__main__":
    main()
