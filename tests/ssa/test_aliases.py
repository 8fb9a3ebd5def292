"""Who relies on types, and the programs that must still work when we do."""

from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from support import need, run

PUNNING = "int pun(int *p, float *f) { *p = 12345; *f = 0; return *p; }"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    need("clang-22", "gcc")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("command", "relies"),
    [
        ("build", False),
        ("build -fstrict-aliasing", True),
        ("build -fstrict-aliasing -fno-strict-aliasing", False),
        ("cc -O1", False),
        ("cc -O1 -fstrict-aliasing", True),
        ("cc -O2", True),
        ("cc -Os", True),
        ("cc -O2 -fno-strict-aliasing", False),
    ],
)
def test_types_count_only_where_promised(command, relies):
    Path("pun.c").write_text(PUNNING)
    assert dispatch([*command.split(), "--target=riscv64", "-S", "pun.c", "-o", "pun.s"]) == 0
    assert ("\tlw" not in Path("pun.s").read_text()) == relies


def test_all_that_c_allows_still_works():
    source = str(Path(__file__).with_name("aliases.c"))
    # As a library, so that no pass learns what `main` passes.
    flags = ["-w", "-fstrict-aliasing", "-fPIC", "--check"]
    assert dispatch(["build", *flags, source, "-o", "aliases"]) == 0
    assert run("./aliases").returncode == 0
