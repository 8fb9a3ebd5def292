"""`-j`."""

import errno
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.diagnostics import Error
from lowerdeck.plugins import building
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.workers import Workers, largest_first
from support import need, run

SOURCES = {
    "a.c": "int b(int), c(int);\nint a(int x) { return x * 1; }\nint main() { return a(b(c(2))); }",
    "b.c": "#warning in b\nint b(int x) { return x + 0 + 3; }\nint d(int x) { return x - x; }",
    "c.c": "#warning in c\nint c(int x) { return x * 4; }",
}


@pytest.fixture
def files(tmp_path, monkeypatch):
    need("clang-22", "cc")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(building, "_SMALL_INPUT", 1)
    for name, text in SOURCES.items():
        Path(name).write_text(text)
    return list(SOURCES)


@pytest.mark.parametrize("command", [["build"], ["cc", "-O2"]], ids=lambda words: words[0])
def test_any_number_of_workers_gives_the_same(command, files, compiled, capfd):
    def outcome(jobs):
        assert dispatch([*command, *files, f"-j{jobs}", "--stats", "-Wl,-s", "-o", "out"]) == 0
        return Path("out").read_bytes(), capfd.readouterr().err

    (alone, said), count = outcome(1), len(compiled)
    together, also_said = outcome(3)
    assert together == alone and len(compiled) == count > 0
    assert also_said == said
    assert "in b" in said and "mul-" in said and run("./out", check=False).returncode == 11


def test_nothing_is_forked_unless_asked(files, compiled, monkeypatch):
    monkeypatch.delattr(os, "fork")
    Build(c_flags=["-w"]).executable(files, Path("out"))
    assert compiled


def test_a_system_without_semaphores_does_the_work_in_one_process(monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("multiprocessing.context.BaseContext.Semaphore", refuse)
    assert largest_first(lambda number: os.getpid(), [1, 1, 1], 2) == [os.getpid()] * 3


@pytest.mark.parametrize("allowed", [0, 1])
def test_if_a_fork_fails_this_process_does_the_work(allowed, monkeypatch):
    forks = [os.fork] * allowed

    def fork():
        if not forks:
            raise OSError(errno.EAGAIN, "Resource temporarily unavailable")
        return forks.pop()()

    monkeypatch.setattr(os, "fork", fork)
    assert largest_first(lambda number: os.getpid(), [1, 1, 1], 2) == [os.getpid()] * 3
    assert not forks and not multiprocessing.active_children()


@pytest.mark.parametrize("command", ["build", "run", "cc"])
def test_a_bad_number_is_refused(command, files, capsys):
    with pytest.raises(SystemExit):
        dispatch([command, "a.c", "-j", "0"])
    assert "-j: needs a positive number, not '0'" in capsys.readouterr().err


def test_a_task_gets_the_cores_that_others_have_left():
    def outer(number):
        if number:
            return set()

        def inner(_):
            time.sleep(0.02)
            return os.getpid()

        return set(largest_first(inner, [1] * 25, 2)) - {os.getpid()}

    assert largest_first(outer, [2, 1], 2)[0]


def test_long_tasks_do_not_wait_for_each_other_once_a_core_is_free():
    context = multiprocessing.get_context("fork")
    has_begun, both_run = context.Event(), context.Barrier(2, timeout=60)

    def inner(_):
        has_begun.set()
        return both_run.wait()

    def outer(number):
        if number:
            return has_begun.wait(60)  # It holds the other core until the first task has begun.
        time.sleep(0.1)
        return sorted(largest_first(inner, [1, 1], 2, are_long=True))

    assert largest_first(outer, [2, 1], 2) == [[0, 1], True]


def test_an_error_stops_the_other_tasks_after_what_came_before(capsys):
    def work(number):
        print(number)
        if number == 1:
            raise Error("refused")
        time.sleep(600 if number else 0)

    with pytest.raises(Error, match="refused"), Workers(work, 3) as workers:
        list(workers.map(range(9)))
    assert capsys.readouterr().out == "0\n1\n"


_WAITS = """
import os, signal, time
from lowerdeck.plugins.workers import largest_first
signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background ignores it.
largest_first(lambda n: (os.write(1, b"."), time.sleep(600)), [1, 1], 2)
"""


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_workers_end_with_their_parent(number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", _WAITS], **pipes) as parent:
        assert parent.stdout.read(2) == b".."
        parent.send_signal(number)
        assert parent.communicate(timeout=60)[0] == b""  # A worker would hold the pipe open.
