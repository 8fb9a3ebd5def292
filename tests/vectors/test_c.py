"""Vectors from clang, and in calls to and from GCC's code."""

from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from lowerdeck.transforms.ssa.pipeline import Optimize
from support import c, need, run
from support.native import assembly_of, each_target, output_of, tools_for

INPUTS = Path(__file__).parent / "Inputs"


def read(text):
    return LLFrontend().read(new_context(), text.encode(), "test.ll")


def from_clang(name, target, *flags):
    need("clang-22")
    words = [f"--target={target}-linux-gnu", *c.PORTABLE, *flags, "-S", "-emit-llvm", "-o", "-"]
    return run("clang-22", *words, INPUTS / name).stdout


def optimised(module, target):
    run_passes(new_context(), module, [Optimize(target)])
    return assembly_of(module, target)


@pytest.mark.parametrize("target", ["x86_64", "aarch64"])
def test_what_clang_vectorises(target, sweep, tmp_path):
    for flags in [["-O2", "-fno-unroll-loops"], *([["-O0"], ["-O3"]] if sweep else [])]:
        text = from_clang("loops.c", target, *flags)
        assert "-O0" in flags or all(each in text for each in ("vector.reduce", "x ptr>"))
        printed = output_of(target, tmp_path, {"loops.s": optimised(read(text), target)})
        assert printed == c.by_gcc(INPUTS / "loops.c", tmp_path)


@each_target
def test_calls_to_and_from_gcc(target, tmp_path):
    text = from_clang("passing.c", target, "-O1", "-DSELF=ours_", "-DOTHER=theirs_")
    files = {"ours.s": assembly_of(read(text), target), "main.c": '#include "passing.c"'}
    flags = [f"-I{INPUTS}", "-w", "-DSELF=theirs_", "-DOTHER=ours_", "-DMAIN"]
    printed = output_of(target, tmp_path, files, *flags)
    renamed = "#undef MAIN\n#undef SELF\n#undef OTHER\n#define SELF ours_\n#define OTHER theirs_\n"
    by_gcc = {"other.c": renamed + files["main.c"], "main.c": files["main.c"]}
    assert printed.count("\n") == 10 and printed == output_of(target, tmp_path, by_gcc, *flags)


SIZES = {"i8": ("signed char", 4), "i16": ("short", 4), "f32": ("float", 4), "i64": ("long", 8)}


@each_target
def test_mlir_s_signatures_follow_the_c_abi(target, tmp_path):
    """Without a triple nobody has applied the ABI yet."""
    tools_for(target)
    ours, theirs, checks = [], [], []
    for lane, (in_c, count) in SIZES.items():
        type_, add = f"vector<{count}x{lane}>", "fadd" if lane == "f32" else "add"
        ours.append(f"""
        llvm.func @theirs_{lane}(i32, {type_}) -> {type_}
        llvm.func @ours_{lane}(%a: {type_}, %k: i32, %b: {type_}) -> {type_} {{
          %c = llvm.call @theirs_{lane}(%k, %b) : (i32, {type_}) -> {type_}
          %sum = llvm.{add} %a, %c : {type_}
          llvm.return %sum : {type_}
        }}""")
        theirs.append(f"""
        typedef {in_c} {lane} __attribute__((vector_size({count} * sizeof({in_c}))));
        {lane} ours_{lane}({lane}, int, {lane});
        {lane} theirs_{lane}(int k, {lane} v) {{ return v * ({in_c})k; }}""")
        call = f"ours_{lane}(({lane}){{1, 2, 3, 4}}, 10, ({lane}){{5, 6, 7, 8}})"
        checks.append(f'printf("%d %d ", (int){call}[0], (int){call}[3]);')
    driver = "\n".join(["#include <stdio.h>", *theirs, "int main(void) {", *checks, "}"])
    module = parse_mlir(new_context(), "".join(ours).encode(), "test.mlir")
    files = {"ours.s": optimised(module, target), "main.c": driver}
    assert output_of(target, tmp_path, files, "-w") == "51 84 " * len(SIZES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            'define void @f(<8 x i32> %v) "target-features"="+avx" { ret void }',
            "in an AVX register needs -march=x86-64-v3",
        ),
        (
            "declare void @g(<8 x i32>)\n"
            "define void @f() { call void @g(<8 x i32> zeroinitializer) ret void }",
            "llc and C disagree",
        ),
    ],
)
def test_a_vector_that_others_pass_in_another_way_is_refused(text, cause):
    with pytest.raises(Error, match=cause):
        assembly_of(read(text), "x86_64")
