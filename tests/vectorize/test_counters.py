"""Loops that mix `int`, `unsigned` and `size_t`, against GCC's."""

import re
from pathlib import Path

import pytest
from lowerdeck.plugins.building import Build
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.transforms.ext.vectorize.guards import Guards
from support import need, run
from support.native import tools_for

SOURCE = Path(__file__).parent / "Inputs" / "counters.c"


def printed(source, folder):
    tools_for("x86_64").link([source], folder / "program", [])
    return run(*Build(march="x86-64-v2").launcher(), folder / "program", check=False).stdout


def printed_by_ours(folder):
    need("clang-22")
    with monitored_by(Monitor(wants_remarks=True)):
        (folder / "ours.s").write_text(Build(march="x86-64-v2").compile_file(SOURCE))
    return printed(folder / "ours.s", folder)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    digests = printed(SOURCE, tmp_path_factory.mktemp("gcc"))
    assert len(digests.split()) == 9
    return digests


def test_they_are_vectorised_and_right_where_they_wrap(expected, tmp_path, capsys):
    assert printed_by_ours(tmp_path) == expected
    vectorised = re.findall(r"the loop in (\w+) is vectorised", capsys.readouterr().err)
    assert vectorised == re.findall(r"\nLOOP\((\w+)", SOURCE.read_text())


def test_the_check_for_wrapping_is_needed(expected, tmp_path, monkeypatch):
    monkeypatch.setattr(Guards, "_never_wraps", lambda *_: ())
    assert printed_by_ours(tmp_path) != expected
