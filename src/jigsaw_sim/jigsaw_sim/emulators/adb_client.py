"""The stand-in adb executable. Run as a script with the phone's socket, then adb's own arguments."""

import socket
import sys


def main(phone: str, *arguments: str) -> int:
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(phone):
            sys.exit("adb: the emulation has ended")
        connection.sendall("\0".join(arguments).encode())
        connection.shutdown(socket.SHUT_WR)
        answer = connection.makefile("rb").read()
    status = answer[0]
    (sys.stderr if status else sys.stdout).buffer.write(answer[1:])
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
