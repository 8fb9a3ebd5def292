"""No command loses a file or leaves one behind, whatever it is told to write to."""

import gc
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.runtime.cache import cached
from support import ENVIRONMENT, ROOT, need, run

SOURCE = "int main() { return 7; }\n"
BUILD = "lowerdeck build -O0 seven.sy"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    need("cc")
    monkeypatch.chdir(tmp_path)
    Path("seven.sy").write_text(SOURCE)


def shell(script):
    return run("bash", "-c", script, check=False)


@pytest.mark.parametrize("command", [["opt"], ["build"], ["build", "-S"], ["build", "-c"]])
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_not_replaced_under_another_name(command, link, capfd):
    link("seven.sy", "alias")
    assert dispatch([*command, "seven.sy", "-o", "alias"]) == 1
    assert "would replace this input" in capfd.readouterr().err
    assert Path("alias").read_text() == SOURCE


def test_nor_is_standard_input():
    assert shell("lowerdeck opt -f sy -o seven.sy < seven.sy").returncode == 1
    assert Path("seven.sy").read_text() == SOURCE


def test_opt_works_in_place_within_one_language():
    assert dispatch(["opt", "seven.sy", "-o", "seven.mlir"]) == 0
    assert dispatch(["opt", "seven.mlir", "-p", "cse", "-o", "seven.mlir"]) == 0
    assert dispatch(["opt", "seven.mlir", "-t", "ll", "-o", "seven.mlir"]) == 1
    assert "llvm.func @main" in Path("seven.mlir").read_text()


def test_an_output_keeps_its_link_and_its_privacy():
    Path("private").touch(0o600)
    Path("link").symlink_to("private")
    assert dispatch(["build", "-S", "seven.sy", "-o", "link"]) == 0
    assert Path("private").stat().st_mode & 0o777 == 0o600
    assert dispatch(["build", "seven.sy", "-o", "link"]) == 0
    assert Path("private").stat().st_mode & 0o777 == 0o700
    assert run("./private", check=False).returncode == 7


@pytest.mark.parametrize(
    "script",
    [
        f"{BUILD} -o - | cat > got",
        f"mkfifo pipe; cat pipe > got & {BUILD} -o pipe; wait; test -p pipe",
        f"(echo first; {BUILD} -o /dev/fd/3 3>&1) > log; tail -n +2 log > got",
    ],
    ids=["dash", "fifo", "descriptor"],
)
def test_an_executable_can_go_to_a_stream(script):
    assert shell(f"set -e; {script}; chmod +x got; ./got").returncode == 7
    assert not Path("-").exists()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (f"{BUILD} -S > /dev/full", "stdout: error: cannot write here: No space left"),
        (f"ulimit -f 0; {BUILD} -S -o old", "old: error: cannot write here: File too large"),
        (f"{BUILD} -o .", ".: error: cannot write here: Is a directory"),
        (f"{BUILD} --print-pipeline >&-", "lowerdeck: error: Bad file descriptor"),
        ("lowerdeck opt -o old <&-", "stdin: error: cannot read this file"),
        ("lowerdeck opt absent.sy 2>&-", ""),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(script, message):
    Path("old").write_text("kept")
    result = shell(script)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(message)
    assert result.stderr.count("\n") <= 1
    assert sorted(os.listdir()) == ["old", "seven.sy"]
    assert Path("old").read_text() == "kept"


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes() != b""
    except OSError:
        return False


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("waits_in", ["linker", "program"])
def test_a_signal_leaves_no_file_and_no_process(waits_in, number, tmp_path):
    for name in ("tools", "tmp"):
        Path(name).mkdir()
    wait = "echo $$ > pid.new; mv pid.new pid; exec sleep 100"
    if waits_in == "linker":
        Path("tools/cc").write_text(f"#!/bin/sh\nsh -c '{wait}'\nexit 1\n")
        Path("tools/cc").chmod(0o755)
        words = ["build", "-c", "seven.sy"]
    else:
        need("clang-22")
        source = f'#include <unistd.h>\nint main() {{ execlp("sh", "sh", "-c", "{wait}", NULL); }}'
        Path("wait.c").write_text(source)
        words = ["run", "wait.c"]
    before = set(tmp_path.rglob("*"))
    path = f"{tmp_path}/tools:{ENVIRONMENT['PATH']}"
    environment = {**ENVIRONMENT, "PATH": path, "TMPDIR": f"{tmp_path}/tmp"}
    with subprocess.Popen(
        ["lowerdeck", *words],
        env=environment,
        preexec_fn=lambda: signal.signal(
            number, signal.SIG_DFL
        ),  # A background job ignores SIGINT.
    ) as command:
        eventually(Path("pid").exists)
        command.send_signal(number)
        assert command.wait(60) in (-number, 128 + number)
    eventually(lambda: not is_running(int(Path("pid").read_text())))
    assert set(tmp_path.rglob("*")) - before == {tmp_path / "pid"}


@pytest.mark.parametrize(
    "damage", ["truncate -s 2 deep/file", "echo WHOLE > deep/file", "rm -r deep", "rm .sha256"]
)
def test_a_damaged_cache_entry_is_made_again(damage, tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERDECK_CACHE", str(tmp_path / "cache"))
    builds = []

    def build(folder):
        builds.append(folder)
        (folder / "deep").mkdir()
        (folder / "deep/file").write_text("whole\n")

    run("sh", "-c", damage, cwd=cached("kind", ["key"], build))
    for _ in range(2):
        assert (cached("kind", ["key"], build) / "deep/file").read_text() == "whole\n"
    assert len(builds) == 2
    assert len(os.listdir("cache")) == 1


def test_an_embedders_collector_is_left_alone(monkeypatch):
    calls = []
    for name in ("disable", "enable", "freeze", "unfreeze", "set_threshold"):
        monkeypatch.setattr(gc, name, lambda *_, name=name: calls.append(name))
    assert dispatch(["build", "-S", "seven.sy"]) == 0
    assert dispatch(["opt", str(ROOT / "examples/example.mlir"), "-p", "sextw-removal"]) == 0
    assert dispatch(["opt", str(ROOT / "examples/kernel.mir"), "-t", "mir"]) == 0
    assert not calls
