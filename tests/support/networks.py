"""Private networks with no route out, so that no test can reach a real robot."""

import ctypes
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

CLONE_NEWNET = 0x40000000
_LIBC = ctypes.CDLL(None, use_errno=True)


@contextmanager
def private_network():
    """Give this thread, and all that it starts, a network that has only loopback."""
    with Path("/proc/thread-self/ns/net").open() as previous:
        if _LIBC.unshare(CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        _ip("link set lo up multicast on")
        try:
            yield
        finally:
            _LIBC.setns(previous.fileno(), CLONE_NEWNET)


@contextmanager
def computers(count):
    """Make this private network a switch, and yield the prefixes that run commands on computers on it."""
    _ip(
        "link add switch type bridge mcast_snooping 0",
        "address add 10.9.0.1/24 dev switch",
        "link set switch up",
    )
    holders = []
    try:
        for number in range(2, count + 2):
            with private_network():
                holders.append(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
            port, pid = f"port{number}", holders[-1].pid
            _ip(f"link add {port} type veth peer name wire netns {pid}", f"link set {port} master switch up")
            _ip(f"address add 10.9.0.{number}/24 dev wire", "link set wire up", prefix=_inside(pid))
        yield [_inside(holder.pid) for holder in holders]
    finally:
        for number, holder in enumerate(holders, 2):
            _ip(f"link delete port{number}")  # the kernel would do it only later
            holder.communicate()
        _ip("link delete switch")


def _inside(pid):
    return ["nsenter", "--net", f"--target={pid}"]


def _ip(*commands, prefix=()):
    subprocess.run([*prefix, "ip", "-batch", "-"], input="\n".join(commands) + "\n", text=True, check=True)
