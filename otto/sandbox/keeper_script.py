"""The parent of a job: it starts the job, reports how it ended, and leaves none of its processes.

This runs as a script, so it imports only what is quick. It takes one job after another, each as four
descriptors: a line to Otto and the three streams. Orders arrive on the line, and its end is the order
to stop: that also comes when Otto is killed.
"""

import _signal as signal  # type: ignore[import-not-found]
import _socket as socket
import ctypes
import marshal
import os
import select
import sys

SET_DUMPABLE, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVS = 4, 36, 38
LINUX = sys.platform == "linux"


def prctl(option: int, value: int) -> None:
    if LINUX:
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def hand_out_listener(line: socket.socket, host: str, port: int) -> None:
    """Otto accepts on this socket from outside, so nothing has to relay inside the network namespace."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.bind((host, port))
    listener.listen(256)
    descriptor = listener.fileno().to_bytes(4, sys.byteorder)
    line.sendmsg([b" "], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, descriptor)])
    listener.close()


def start(
    streams: list[int], argv: list[bytes], env: dict[bytes, bytes], cwd: bytes, user: tuple[int, int] | None
) -> int:
    if pid := os.fork():
        return pid
    try:
        os.setpgid(0, 0)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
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
        for folder in [b""] if b"/" in argv[0] else env[b"PATH"].split(b":"):
            program = os.path.join(folder, argv[0])  # noqa: PTH118
            if not folder or (os.access(program, os.X_OK) and os.path.isfile(program)):  # noqa: PTH113
                os.execve(program, argv, env)
        raise FileNotFoundError(2, "command not found")
    except OSError as error:
        os.write(2, argv[0] + f": {error.strerror}\n".encode())
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)
    finally:
        os._exit(126)


def wait(job: int, line: socket.socket, alarm: int) -> int:
    while line.fileno() not in select.select([line.fileno(), alarm], [], [])[0]:
        os.read(alarm, 4096)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == job:
                return os.waitstatus_to_exitcode(ended[1])
    return -int(signal.SIGKILL)


def kill(pid: int) -> None:
    try:  # noqa: SIM105
        os.kill(pid, signal.SIGKILL)
    except OSError:
        pass


def is_child(pid: str) -> bool:
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat:  # noqa: PTH123
            return int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid()
    except (OSError, IndexError):
        return False


def end_children() -> None:
    """Orphans fall to a subreaper, so ending its children until there are none ends the whole tree."""
    try:
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for pid in filter(is_child, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
                    kill(-int(pid))
                    kill(int(pid))
                select.select([], [], [], 0.002)
    except ChildProcessError:
        pass


def end_marked(mark: bytes) -> None:
    """macOS has no subreaper. There, a process that left the job's group is known by its environment."""
    import subprocess

    listing = subprocess.run(["/bin/ps", "-axEww", "-o", "pid=,command="], capture_output=True).stdout
    for process in listing.splitlines():
        if mark in process:
            kill(int(process.split()[0]))


def keep(line: socket.socket, streams: list[int], alarm: int) -> None:
    with open(line.fileno(), "rb", closefd=False) as orders:
        argv, env, cwd, user, listen = marshal.load(orders)
    for host, port in listen:
        hand_out_listener(line, host, port)
    line.sendall(b"started ")
    job = start(streams, argv, env, cwd, user)
    try:
        for stream in streams:
            os.close(stream)
        code = wait(job, line, alarm)
    finally:
        kill(-job)
        if not LINUX:
            end_marked(b"OTTO_JOB=" + env[b"OTTO_JOB"])
        elif os.getpid() != 1:  # a process namespace ends with its first process
            end_children()
    line.sendall(b"%d" % code)
    line.close()


def main() -> None:
    prctl(SET_CHILD_SUBREAPER, 1)
    prctl(SET_DUMPABLE, 0)
    alarm, bell = os.pipe()
    os.set_blocking(bell, False)
    signal.set_wakeup_fd(bell, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    jobs = socket.socket(fileno=0)
    while given := jobs.recvmsg(1, socket.CMSG_SPACE(16))[1]:
        line, *streams = memoryview(given[0][2]).cast("i")
        for descriptor in (line, *streams):
            os.set_inheritable(descriptor, False)
        keep(socket.socket(fileno=line), streams, alarm)
    os._exit(0)


if __name__ == "__main__":
    main()
