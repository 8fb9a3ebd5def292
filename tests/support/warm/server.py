"""`server.py DESCRIPTOR` imports the commands, and forks to run one for each client."""

import atexit
import gc
import marshal
import os
import pkgutil
import runpy
import signal
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module
from select import select

from client import circumstances

_FOLDERS = ("dialects", "analysis", "transforms", "frontends", "targets", "plugins", "cli")
_exit_codes = []


def _import_everything():
    from lowerdeck.cli.generated_code import keeping_generated_code

    gc.disable()
    with keeping_generated_code():
        for name in ("filecheck.main", "lit.main", "lit.formats", "xdsl.tools.xdsl_opt"):
            import_module(name)
        for folder in _FOLDERS:
            package = import_module(f"lowerdeck.{folder}")
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                import_module(module.name)
        import_module("xdsl.xdsl_opt_main").xDSLOptMain(args=[])
    gc.freeze()
    gc.enable()


def _has_client(listener):
    return sys.stdin not in select([listener, sys.stdin], [], [])[0]


def _reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _attend(connection, usual):
    """Start the command and tell the client how it ends. Returns only in the command's process."""
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    with connection.makefile("rb") as file:
        theirs, sys.argv[:], environment, folder = marshal.load(file)
    code = None
    if theirs == usual:
        if not (child := os.fork()):
            os.setpgid(0, 0)
            connection.close()
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
                os.close(stream)
            os.environb.clear()
            os.environb.update(environment)
            time.tzset()
            os.chdir(folder)
            return
        if connection in select([connection, os.pidfd_open(child)], [], [])[0]:
            os.killpg(child, signal.SIGKILL)  # The client was stopped.
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with suppress(BrokenPipeError):
        connection.sendall(marshal.dumps(code))
    os._exit(0)


@atexit.register
def _leave_at_once():
    """The last thing to run. Freeing the modules would copy every page that the forks share."""
    for code in _exit_codes:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


def _run_script():
    sys.path[0] = os.path.dirname(sys.argv[0])
    del sys.modules["client"]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
        sys.exit()
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            _exit_codes.append(ending.code or 0)
        raise


def serve(descriptor):
    listener = socket.socket(fileno=int(descriptor))
    if not _has_client(listener):
        return
    usual = circumstances()
    _import_everything()
    signal.signal(signal.SIGCHLD, _reap)
    while _has_client(listener):
        connection, _ = listener.accept()
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            listener.close()
            _attend(connection, usual)
            _run_script()
        connection.close()
    _exit_codes.append(0)


if __name__ == "__main__":
    serve(*sys.argv[1:])
