"""A module that is compiled in parts means the same, and is the same text, as when it is whole."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from lowerdeck.analysis.kept import Checking, keeping_analyses
from lowerdeck.diagnostics import Error
from lowerdeck.ir import uses_of
from lowerdeck.plugins.building import LANGUAGES, Build
from lowerdeck.plugins.incremental.parts import Partition
from lowerdeck.plugins.inserting import parse_insertion
from lowerdeck.plugins.names import new_context, parse_target
from lowerdeck.plugins.reading import read_module
from lowerdeck.plugins.running import emit, run_passes
from lowerdeck.transforms.insertion import Insertion
from lowerdeck.transforms.pipeline import single_passes
from lowerdeck.transforms.ssa import summarize
from support import c, need
from support.native import each_target, output_of
from xdsl.passes import ModulePass

ACROSS = Path(__file__).with_name("Inputs") / "across.c"
PRINTS = "3 -3\n3121 9\n8 5 two\n1.2345 2.2345 2 1\ngreen ring\n"
FLAGS = ["-fno-math-errno", "-w"]


def whole(build, path):
    """Pass by pass, as `lowerdeck opt` would."""
    language = LANGUAGES[path.suffix]
    module, ctx = language.read(path, build), new_context()
    run_passes(ctx, module, single_passes(build.passes(language.lowering)))
    return emit(ctx, module, f"{build.codegen.dialect}-asm")


def without_made_names(assembly):
    """A part adds a digest to the name of a table, and has it follow the functions."""
    functions = re.findall(r"^\t\.type \S+ @function$.*?^\t\.size", assembly, re.M | re.S)
    return re.sub(r"(table|switch)\.[\w.]+", "table", "\n".join(functions))


@each_target
def test_parts_know_enough_of_each_other(target, compiled, tmp_path):
    need("clang-22")
    build = Build(target, c_flags=FLAGS)
    assembly = build.compile_file(ACROSS)
    assert output_of(target, tmp_path, {"a.s": assembly}) == PRINTS
    assert without_made_names(assembly) == without_made_names(whole(build, ACROSS))
    assert "dies_late" in compiled and "dies_late" not in assembly and "never\\" not in assembly
    assert "only_written" not in assembly
    assert compiled.count("rest") == 2  # Again, once it was seen to call this file's `fmod`.


def test_the_expected_output_is_gccs(tmp_path):
    text = ACROSS.read_text().replace("__builtin_elementwise_trunc", "")
    (tmp_path / "a.c").write_text(text)
    assert c.by_gcc(tmp_path / "a.c", tmp_path) == PRINTS


def test_a_false_summary_is_seen(compiled, monkeypatch, tmp_path):
    need("clang-22")
    honest = summarize._Facts._of_function
    monkeypatch.setattr(
        summarize._Facts, "_of_function", lambda *each: replace(honest(*each), apart={(0, 1)})
        if each[1].name == "sometimes_same" else honest(*each)
    )  # fmt: skip
    assert output_of(None, tmp_path, {"a.s": Build(c_flags=FLAGS).compile_file(ACROSS)}) != PRINTS


def test_line_tables_and_landing_pads_are_joined(compiled, tmp_path):
    need("clang-22")
    (tmp_path / "one.h").write_text("inline int one(int x) { if (x) throw x; return 1; }\n")
    (tmp_path / "two.h").write_text("int other(int);\ninline int two(int x) { return other(x); }\n")
    (source := tmp_path / "a.cpp").write_text(
        '#include "one.h"\n#include "two.h"\n'
        "int f(int x) { try { return two(x); } catch (int y) { return y; } }\n"
        "int g(int x) { try { return one(x) + two(x); } catch (int) { return 0; } }\n"
        "int h(int x) { return one(x); }\n"
    )
    build = Build("aarch64", c_flags=["-g", "-fexceptions", "-fPIC"])
    assert build.compile_file(source) == whole(build, source)
    assert len(compiled) >= 3


def test_unique_numbers_in_assembly_keep_the_module_whole(compiled, tmp_path):
    need("clang-22")
    body = '(void) { __asm__ volatile("here%=:" :::); }\n'
    (tmp_path / "a.c").write_text(f"void f{body}void g{body}")
    assembly = Build(optimize=False).compile_file(tmp_path / "a.c")
    assert compiled and re.findall(r"here\d+", assembly) == ["here0", "here1"]


def test_a_restored_module_does_not_tell_which_parts_this_process_took():
    need("clang-22")

    def restored(parts_taken):
        module = LANGUAGES[".c"].read(ACROSS, Build(c_flags=FLAGS))
        for op in module.walk(reverse=True):
            op.operands = [*op.operands]  # Now the order of uses tells of these edits.
        partition = Partition.of(module, part_size=1)
        for functions in partition.groups[:parts_taken]:
            partition.take(partition.part(functions))
        partition.restore()
        numbers = {op: number for number, op in enumerate(module.walk())}
        values = [value for op in numbers for value in op.operands]
        return [[(numbers[user], at) for user, at in uses_of(each)] for each in values]

    assert restored(parts_taken=0) == restored(parts_taken=1000)


def test_no_analysis_outlasts_the_taking_of_a_body(compiled, tmp_path):
    need("clang-22")
    (tmp_path / "a.c").write_text("int f(int x) { return x + 1; } int g(int x) { return -x; }")
    with keeping_analyses(Checking.EVERYTHING):
        Build(optimize=False).compile_file(tmp_path / "a.c")
    assert compiled == ["f", "g"]


def test_an_error_in_a_worker_has_its_place(compiled, tmp_path):
    need("clang-22")
    (tmp_path / "a.c").write_text(
        "static __attribute__((noinline, used)) double fmod(double x, double y) { return x; }\n"
        "double f(double x) { return __builtin_fmod(x, 3); }\n"
    )
    with pytest.raises(Error, match=r"a\.c:1.* 'fmod' hides the library's function"):
        Build("aarch64", c_flags=FLAGS, jobs=2).compile_file(tmp_path / "a.c")


TWO = """
define internal i32 @get(ptr %p) noinline {
  %x = load i32, ptr %p
  ret i32 %x
}
define i32 @twice(ptr %p) {
  %x = call i32 @get(ptr %p)
  %y = call i32 @get(ptr %p)
  %sum = add i32 %x, %y
  ret i32 %sum
}
"""


@each_target
def test_each_function_lists_the_symbols_that_it_uses(target, tmp_path):
    body = "() {\n  call void @used()\n  call void @used()\n  ret void\n}\n"
    (tmp_path / "a.ll").write_text(
        f"declare void @used()\ndefine void @f{body}define void @g{body}"
    )
    module, codegen = read_module(new_context(), tmp_path / "a.ll"), Build(target).codegen
    run_passes(new_context(), module, [codegen])
    printed = parse_target(f"{codegen.dialect}-asm").printer(module).each_alone(module.ops)
    assert [each.uses for each in printed.values()] == [{"f", "used"}, {"g", "used"}]


class Look(ModulePass):
    name = "look"

    def apply(self, ctx, module):
        print(*(op.sym_name.data for op in module.ops), "ssa.summary" in str(module))


@pytest.mark.parametrize("anchor", ["ssa-summarize", "ssa-sink", "mach-lay-out-frame"])
def test_a_users_pass_sees_the_whole_module_and_no_summary(anchor, compiled, tmp_path, capsys):
    (tmp_path / "a.ll").write_text(TWO)
    Build(insertions=[Insertion(anchor, (Look(),))]).compile_file(tmp_path / "a.ll")
    assert capsys.readouterr().out == "get twice False\n"
    assert bool(compiled) == anchor.startswith("ssa-")


def test_summaries_follow_the_last_inserted_pass():
    steps = Build(insertions=[parse_insertion("ssa-sink=ssa-inline")]).passes()
    names = ",".join(step.name for step in steps)
    assert "ssa-sink,ssa-inline,ssa-summarize," in names and names.count("ssa-summarize") == 1


def test_a_users_pass_in_a_list_takes_the_summaries_away(tmp_path, capsys):
    (tmp_path / "a.ll").write_text(TWO)
    module = read_module(new_context(), tmp_path / "a.ll")
    run_passes(new_context(), module, [summarize.SummarizePass(0)])
    assert "ssa.summary" in str(module)
    run_passes(new_context(), module, [Look()])
    assert capsys.readouterr().out == "get twice False\n"
