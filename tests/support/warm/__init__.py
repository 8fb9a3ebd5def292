"""Our commands without their imports, which are most of what a short run costs.

The tests start thousands. So one process imports everything (`server.py`), and a stand-in for each
command (`client.py`) has a fork of it do the work. Each fork has the same hashes and has imported
more than it needs: a test that is about either, or about signals, passes `env=ENVIRONMENT`.
"""

import shlex
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

COMMANDS = ("lowerdeck", "xdsl-opt", "filecheck", "lit")
HERE = Path(__file__).parent


@contextmanager
def stand_ins(real_folder):
    """Gives a folder of them, to put first on the path."""
    with tempfile.TemporaryDirectory() as name, socket.socket(socket.AF_UNIX) as listener:
        folder = Path(name)
        address = str(folder / "socket")
        listener.bind(address)
        listener.listen()
        for command in COMMANDS:
            words = [sys.executable, "-S", HERE / "client.py", address, real_folder / command]
            (folder / command).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
            (folder / command).chmod(0o755)
        # Pipes, since Python's streams remember whether they could seek. It ends with its input.
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        words = [sys.executable, HERE / "server.py", str(listener.fileno())]
        with subprocess.Popen(words, pass_fds=[listener.fileno()], **pipes) as server:
            listener.close()
            yield folder
            _, errors = server.communicate()
        assert server.returncode == 0, errors.decode()
