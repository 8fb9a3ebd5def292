"""Loops over bits that become lookups, against GCC."""

import re
from pathlib import Path

from lowerdeck.cli.command import dispatch
from support import need, run

SOURCE = str(Path(__file__).with_name("bits.c"))


def test_linear_loops_are_looked_up_and_give_the_same(tmp_path):
    need("clang-22", "gcc")
    ours = tmp_path / "ours.s"
    assert dispatch(["build", "--check", "-S", SOURCE, "-o", str(ours)]) == 0
    functions = dict(re.findall(r"^(\w+):\n(.*?)^\s*\.size", ours.read_text(), re.M | re.S))
    with_tables = {name for name, code in functions.items() if "bits." in code}
    assert with_tables == {name for name in functions if name.startswith("linear")} != set()
    printed = []
    for source in (SOURCE, ours):
        run("gcc", "-w", source, "-o", tmp_path / "program")
        printed.append(run(tmp_path / "program").stdout)
    assert printed[0] == printed[1]
