"""Call-frame information, judged by GCC's unwinder at every instruction that runs."""

import re
from functools import cache
from pathlib import Path

import pytest
from lowerdeck.dialects.interfaces import STACK_GUARD_SIZE, functions_in
from lowerdeck.frontends.c import read_c
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit
from support import need
from support.native import each_target, output_of, tools_for
from xdsl.dialects.builtin import IntegerAttr

INPUTS = Path(__file__).parent / "Inputs"
TRAPS = {"x86_64": "int3", "aarch64": "brk #0", "riscv64": ".word 0x00100073"}
INSTRUCTION = re.compile(r"^\t(?=[a-z])", re.MULTILINE)


@cache
def frames(target, optimize=True, flags=()):
    need("clang-22")
    return Build(target, optimize, c_flags=flags).compile_file(INPUTS / "frames.c")


def stepped(assembly, target, folder):
    """How many instructions ran, and before how many of them the caller was not found intact."""
    files = {
        "frames.s": INSTRUCTION.sub(f"\t{TRAPS[target]}\n\t", assembly),
        "stepper.c": (INPUTS / "stepper.c").read_text(),
    }
    printed = output_of(target, folder, files, "-pthread", "-fasynchronous-unwind-tables")
    return [int(number) for number in re.findall(r"\d+", printed)]


@each_target
@pytest.mark.parametrize("optimize", [False, True], ids=["O0", "O2"])
@pytest.mark.in_turn("optimize")
def test_each_instruction(target, optimize, tmp_path):
    traps, wrong = stepped(frames(target, optimize), target, tmp_path)
    assert traps > 400 and wrong == 0


@each_target
def test_each_instruction_of_hardened_code(target, tmp_path):
    flags = ("-fno-omit-frame-pointer", "-fstack-protector-all")
    flags += {"x86_64": ("-fcf-protection",), "aarch64": ("-mbranch-protection=standard",)}.get(
        target, ()
    )
    traps, wrong = stepped(frames(target, True, flags), target, tmp_path)
    assert traps > 400 and wrong == 0


@each_target
def test_each_instruction_of_probes(target, tmp_path):
    need("clang-22")
    text = (INPUTS / "frames.c").read_text().replace("17000000", "9000")
    (source := tmp_path / "frames.c").write_text(text)
    module = read_c(new_context(), source, tools_for(target))
    for function in functions_in(module):
        function.attributes[STACK_GUARD_SIZE] = IntegerAttr(4096, 64)
    traps, wrong = stepped(Build(target).compile_module(module, "ssa-mem2reg"), target, tmp_path)
    assert traps > 400 and wrong == 0


@pytest.mark.parametrize(
    ("target", "lost"),
    [
        ("x86_64", r"\.cfi_offset 3, .*"),
        ("aarch64", r"\.cfi_offset 72, .*"),
        ("riscv64", r"\.cfi_def_cfa_offset 0"),
    ],
)
def test_a_lost_directive_is_noticed(target, lost, tmp_path):
    assert stepped(re.sub(lost, "", frames(target)), target, tmp_path)[1] > 0


@each_target
def test_cancellation_passes_through(target, tmp_path):
    need("clang-22")
    tools_for(target)
    (tmp_path / "middle.c").write_text("int middle(void (*f)(void)) { f(); return 1; }")
    outer = r"""
        #include <pthread.h>
        #include <stdio.h>
        int middle(void (*)(void));
        static void cancel(void) { pthread_cancel(pthread_self()); pthread_testcancel(); }
        static void say(int *number) { printf("cleaned %d", *number); }
        static void *run(void *unused) {
          int number __attribute__((cleanup(say))) = 7;
          middle(cancel);
          number = 0;
          return 0;
        }
        int main(void) { pthread_t t; pthread_create(&t, 0, run, 0); pthread_join(t, 0); }"""
    files = {"middle.s": Build(target).compile_file(tmp_path / "middle.c"), "outer.c": outer}
    assert output_of(target, tmp_path, files, "-pthread", "-fexceptions") == "cleaned 7"


@pytest.mark.parametrize(
    ("flags", "has_tables"),
    [
        ("", True),
        ("-fno-asynchronous-unwind-tables", False),
        ("-fno-asynchronous-unwind-tables -fno-unwind-tables", False),
        ("-fno-asynchronous-unwind-tables -funwind-tables", True),
        ("-fno-asynchronous-unwind-tables -fasynchronous-unwind-tables", True),
    ],
)
def test_flags(flags, has_tables, tmp_path):
    (source := tmp_path / "a.ll").write_text("define void @f() {\n ret void\n}")
    assert (".cfi_startproc" in Build(c_flags=flags.split()).compile_file(source)) == has_tables


def test_the_unwinder_stops_where_the_frame_is_lost():
    text = """
    mach.func @switch_stacks for riscv64 attributes {mach.frame_size = 0 : i64} {
      rv.addi x2 = x10, 0
      mach.return
    }"""
    module = parse_mlir(new_context(), text.encode(), "test.mlir")
    assert "\tmv sp, a0\n\t.cfi_undefined 1\n\tret" in emit(new_context(), module, "rv-asm")
