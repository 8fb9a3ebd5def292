"""`client.py SOCKET COMMAND ARGUMENT...` behaves as the command, and has `server.py` do the work.

It imports only modules that cost nothing.
"""

import _signal
import _socket
import marshal
import posix
import sys

_HARMLESS = (b"PYTHONUNBUFFERED", b"PYTHONDONTWRITEBYTECODE")


def circumstances():
    """What a process gets at its start, and a fork could not take over."""
    with open("/proc/self/limits", "rb") as file:
        limits = file.read()
    posix.umask(mask := posix.umask(0))
    settings = {
        name: value
        for name, value in posix.environ.items()
        if name.startswith((b"PYTHON", b"LOWERDECK_CACHE_MB")) and name not in _HARMLESS
    }
    return [limits, mask, settings, sys.getfilesystemencoding()]


def _has_usual_streams():
    """All three and no other, but for the one that lists them."""
    streams = (sys.stdin, sys.stdout, sys.stderr)
    return all(streams) and not posix.isatty(1) and len(posix.listdir("/proc/self/fd")) == 4


def _ask(address, words):
    """The exit code, or None if only the real command will do."""
    request = marshal.dumps([circumstances(), words, posix.environ, posix.getcwd()])
    streams = b"".join(stream.to_bytes(4, sys.byteorder) for stream in range(3))
    connection = _socket.socket(_socket.AF_UNIX)
    connection.connect(address)
    connection.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
    connection.sendall(request)
    return marshal.loads(connection.recv(64))


def main(address, *words):
    code = _ask(address, words) if _has_usual_streams() else None
    if code is None:
        posix.execv(words[0], words)
    if code < 0:
        if -code != _signal.SIGKILL:
            _signal.signal(-code, _signal.SIG_DFL)
        _signal.raise_signal(-code)
    posix._exit(code)


if __name__ == "__main__":
    main(*sys.argv[1:])
