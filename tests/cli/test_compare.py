"""`lowerdeck compare`, and the three passes in examples/, which it shows to be worth having."""

import json
import re
import shutil
from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from support import ROOT, need, run, shared
from support.mir import llc, riscv_ir

EXAMPLES = ROOT / "examples"
PEEPHOLES = (f"--load={EXAMPLES}/peepholes.py", "--insert-after=machine-sink=peepholes")
GAP = "long gap(long start, long end) { return end - start - 1; }\n"
MAIN = """int printf(const char *, ...), scanf(const char *, ...);
long gap(long, long);
int main(void) { long end = 0; scanf("%ld", &end); printf("%ld\\n", gap(3, end)); }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    need("llc-22", "clang-22", "riscv64-linux-gnu-gcc", "qemu-riscv64")
    monkeypatch.chdir(tmp_path)
    Path("src").mkdir()
    Path("src/gap.c").write_text(GAP)
    Path("src/main.c").write_text(MAIN)
    Path("src/main.in").write_text("10")


def compared(*words, status=0):
    assert dispatch(["compare", "-q", "--json=found.json", *map(str, words)]) == status
    return json.loads(Path("found.json").read_text())


def change(found, measure):
    return found["totals"][measure]["new"] - found["totals"][measure]["base"]


def test_the_peepholes_make_code_smaller(capfd):
    found = compared(*PEEPHOLES, "--target=riscv64", "--run", "--stats", "src")
    gap, main = found["files"]
    [function] = gap["functions"]
    assert function["base"] == {"instructions": 3, "bytes": 8, "spills": 0, "reloads": 0}
    assert function["new"]["instructions"] == 3
    assert main["run"]["agree"]
    assert found["totals"]["executed"]["base"] > 1000
    assert change(found, "executed") == 0
    said = capfd.readouterr()
    assert "1 of 2 functions changed, in 2 files" in said.out
    assert re.search(r"-  not a0, a0\n.*\n.*\+  sub ", said.out)
    assert "the outputs agree for 1 of 1 program" in said.out
    assert re.search("complement.* 1", said.err)


def test_a_planted_fault_changes_the_output(capfd):
    Path("wrong.py").write_text(
        (EXAMPLES / "peepholes.py").read_text().replace("y), -1)", "y), 1)")
    )
    flags = ("--load=wrong.py", "--insert-after=machine-sink=wrong", "--target=riscv64", "--run")
    assert not compared(*flags, "src", status=1)["files"][1]["run"]["agree"]
    assert (
        "src/main.c: the outputs differ: line 1 was '6', and is now '8'" in capfd.readouterr().out
    )


@pytest.mark.sweep_only
def test_a_crash_is_a_difference(capfd):
    Path("wrong.py").write_text(
        "from lowerdeck.dialects.rv import RV\nfrom lowerdeck.rewriting.rules import *\n"
        "rv = Instructions(RV)\nRULES = [rule('load', rv.xori(x, c), rv.ld(x, 0))]"
    )
    flags = ("--load=wrong.py", "--insert-after=machine-sink=wrong", "--target=riscv64", "--run")
    compared(*flags, "src", status=1)
    assert "the base exited with 0, and the new was killed" in capfd.readouterr().out


def test_both_sides_are_cut_at_the_same_points():
    """With a cut here, x86-64 pushes no arguments, whatever runs there."""
    Path("many.c").write_text("void g(int, ...); void f(int n) { g(1, 2, 3, 4, 5, 6, n, n, n); }")
    cut = compared("--insert-after=machine-scheduler=dce", "--target=x86_64", "many.c")
    straight = compared("--new=llc", "--target=x86_64", "many.c")
    assert change(cut, "instructions") == change(straight, "instructions") == 0
    assert cut["totals"]["instructions"] != straight["totals"]["instructions"]


def test_our_back_end_against_llc():
    need("qemu-x86_64")
    Path("src/crowd.c").write_text(
        "long gap(long, long); long crowd(volatile long *p) {"
        + "".join(f"long v{n} = *p;" for n in range(20))
        + f"gap(0, 0); return {' ^ '.join(f'v{n} * *p' for n in range(20))}; }}"
    )
    found = compared("--new=build", "--target=x86_64", "--run", "src")
    crowd = found["files"][0]["functions"][0]
    assert 10 <= crowd["base"]["spills"] <= 20
    assert 10 <= crowd["new"]["spills"] <= 20
    assert crowd["new"]["bytes"] > crowd["new"]["instructions"] > 60
    assert found["files"][2]["run"]["agree"]


def test_two_of_our_own_pipelines():
    found = compared("--base=build -O0", "--new=build", "--target=aarch64", "src/gap.c")
    assert change(found, "instructions") <= 0
    assert change(found, "bytes") == 4 * change(found, "instructions")


def test_ir_and_mir_in_one_corpus(capfd):
    ir = riscv_ir(Path("src/gap.c").absolute())
    Path("a.ll").write_text(ir)
    Path("b.mir").write_text(llc(ir, "-mattr=+d", "-stop-after=machine-sink"))
    Path("bad.ll").write_text('target triple = "riscv64"\ndefine nonsense')
    assert dispatch(["compare", *PEEPHOLES, "--json=-", "a.ll", "b.mir", "bad.ll"]) == 1
    said = capfd.readouterr()
    a, b, bad = json.loads(said.out)["files"]
    assert a["functions"] == b["functions"]
    assert a["functions"][0]["changed"]
    assert "bad.ll:2:8: error: expected type" in bad["error"]
    assert "compiling 6/6" in said.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            ["--insert-after=machine-snik=dce", "src"],
            "(and 1 more files): error: new: --insert-after",
        ),
        (["--new=gcc -O2", "src"], "a pipeline starts with llc or build"),
        (["--new=build src", "src"], "both sides have one corpus"),
        (["--new=build", "nowhere"], "nowhere: error: cannot read this file"),
        (["--new=build", "src/main.in"], "the extension does not say"),
        (["--new=build", "--json=src/gap.c", "src"], "would replace this input"),
        (["--new=llc -O1", "--target=amdgcn", "src"], "name a GPU"),
    ],
)
def test_refusals(capfd, words, message):
    assert dispatch(["compare", *words]) == 1
    assert message in capfd.readouterr().err


def test_reusing_registers_makes_code_smaller_and_keeps_it_right():
    flags = (
        f"--load={EXAMPLES}/reuse_registers.py",
        "--insert-after=machine-cp:last=reuse-registers",
    )
    found = compared(*flags, "--target=riscv64", "--run", shared("riscv/drivers/sprintf.c"))
    assert change(found, "bytes") < 0
    assert change(found, "instructions") == change(found, "executed") == 0


@pytest.mark.parametrize(("gpu", "saves"), [("gfx90a", True), ("gfx908", False)])
def test_clearing_in_pairs_saves_instructions(gpu, saves):
    flags = (f"--load={EXAMPLES}/clear_in_pairs.py", "--insert-before=postrapseudos=clear-in-pairs")
    found = compared(*flags, f"-mcpu={gpu}", shared("amdgpu/hip/sgemm.hip"))
    assert (change(found, "instructions") < 0) == saves
    [kernel] = found["files"][0]["functions"]
    assert kernel["base"]["VGPRs"] == kernel["new"]["VGPRs"] > 16
    assert 1 <= kernel["new"]["occupancy"] <= 10


def test_clearing_in_pairs_leaves_other_moves_alone():
    moves = ["$vgpr1", "$vgpr5", "$vgpr0", "$vgpr6", "$vgpr2 = V_MOV_B32_e32 7", "$vgpr7", "$vgpr3"]
    lines = (each if "=" in each else f"{each} = V_MOV_B32_e32 0" for each in moves)
    body = "".join(f"    {line}, implicit $exec\n" for line in lines)
    Path("k.mir").write_text(f"name: k\nbody: |\n  bb.0:\n{body}    S_ENDPGM 0\n")
    shutil.copy(EXAMPLES / "clear_in_pairs.py", ".")
    command = ("opt", "k.mir", "--load=clear_in_pairs.py", "-p=clear-in-pairs", "-t=mir")
    written = re.findall(r"\$(\w+) = V_MOV", run("lowerdeck", *command).stdout)
    assert written == ["vgpr0_vgpr1", "vgpr5", "vgpr6", "vgpr2", "vgpr7", "vgpr3"]


@pytest.mark.parametrize("name", ["peepholes", "reuse_registers", "clear_in_pairs"])
def test_the_examples_are_short(name):
    assert len((EXAMPLES / f"{name}.py").read_text().splitlines()) < 60


def test_the_peepholes_are_proved(capfd):
    pytest.importorskip("z3")
    assert dispatch(["rules", "--prove", str(EXAMPLES / "peepholes.py")]) == 0
    assert capfd.readouterr().out.count(": proved") == 5
