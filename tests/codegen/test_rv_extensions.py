"""Whole programs under RV64's extensions. `test_rules.py` has their rules one by one."""

import re

import pytest
from lowerdeck.plugins.building import Build
from support import c, need, run
from support.native import ZICOND, assembly_of, tools_for

EVERYTHING = "rv64gc_zba_zbb_zbs_zicond"

CHOICE = f"""
module attributes {{ext.march = "{EVERYTHING}"}} {{
  llvm.func @f(%flag: i1, %a: i64, %b: i64) -> i64 {{
    %chosen = llvm.select %flag, %a, %b : i1, i64
    llvm.return %chosen : i64
  }}
}}
"""


def test_llvm_reads_what_gnu_as_makes_of_zicond(tmp_path):
    need("llvm-objdump-22")
    (source := tmp_path / "f.s").write_text(assembly := assembly_of(CHOICE, "riscv64"))
    tools_for("riscv64").link([source], tmp_path / "f.o", ["-c"])
    listing = run("llvm-objdump-22", "-d", "--mattr=+zicond", tmp_path / "f.o").stdout
    meant = re.findall(r"\.insn r 0x33, ., 7, (.*)  # (.*)", assembly)
    assert len(meant) == 2 and all(f"{name}\t{operands}" in listing for operands, name in meant)


@pytest.mark.parametrize("march", [EVERYTHING, "rv64g_zbb"])
def test_csmith(march, sweep, tmp_path):
    need("clang-22")
    tools = tools_for("riscv64")
    options = () if sweep else ("--max-funcs", "2", "--max-block-depth", "4")
    seeds = range(1, 40 if sweep else 2)
    for source, expected in filter(None, (c.csmith_program(seed, *options) for seed in seeds)):
        assembly = Build(c_flags=(*c.CSMITH_FLAGS, "-w"), march=march).compile_file(source)
        (tmp_path / "ours.s").write_text(assembly)
        tools.link([tmp_path / "ours.s", ZICOND], tmp_path / "program")
        assert run(*tools.launcher(), tmp_path / "program").stdout == expected, source
