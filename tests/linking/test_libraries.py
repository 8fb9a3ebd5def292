"""Libraries from each input language, and what symbols ask of the linker."""

import ctypes

import pytest
from lowerdeck.plugins.building import Build
from support import need, run
from support.native import each_target, tools_for

COUNTERS = {
    ".c": "int count = 1; int step(void) { return 2; } int bump(void) { return count += step(); }",
    ".ll": """
        @count = dso_local global i32 1
        define dso_local i32 @step() {
          ret i32 2
        }
        define dso_local i32 @bump() {
          %step = call i32 @step()
          %old = load i32, ptr @count
          %new = add i32 %old, %step
          store i32 %new, ptr @count
          ret i32 %new
        }""",
    ".mlir": """
        "memref.global"() <{sym_name = "count", sym_visibility = "public", type = memref<i32>,
                            initial_value = dense<1> : tensor<i32>}> : () -> ()
        func.func @step() -> i32 {
          %two = arith.constant 2 : i32
          return %two : i32
        }
        func.func @bump() -> i32 {
          %step = call @step() : () -> i32
          %count = memref.get_global @count : memref<i32>
          %old = memref.load %count[] : memref<i32>
          %new = arith.addi %old, %step : i32
          memref.store %new, %count[] : memref<i32>
          return %new : i32
        }""",
}
USER = r"""
int printf(const char *, ...), bump(void);
extern int count;
int step(void) { return 100; }
int main(void) { count += 10; bump(); printf("%d\n", count); }
"""
MAINS = {
    ".c": "static int calls; int main(void) { return ++calls; }",
    ".sy": "int calls; int main() { calls = calls + 1; return calls; }",
}


def build(folder, files, output, target=None, c_flags=(), link_flags=()):
    need("clang-22")
    tools_for(target)
    for name, text in files.items():
        (folder / name).write_text(text)
    paths = [folder / name for name in files]
    Build(target, True, True, c_flags, link_flags).executable(paths, folder / output)
    return folder / output


def used_by_gcc(library, target=None):
    tools, folder = tools_for(target), library.parent
    (folder / "user.c").write_text(USER)
    run(tools.compiler(), "-O2", "-fno-pic", "-no-pie", "user.c", library, cwd=folder)
    return run(*tools.launcher(), folder / "a.out").stdout


@each_target
@pytest.mark.parametrize("suffix", COUNTERS)
@pytest.mark.in_turn("target")
def test_the_executable_shares_variables_and_replaces_functions(suffix, target, tmp_path):
    library = build(tmp_path, {f"a{suffix}": COUNTERS[suffix]}, "a.so", target, (), ["-shared"])
    assert used_by_gcc(library, target) == "111\n"


def test_without_semantic_interposition_only_variables_are_shared(tmp_path):
    flags = ["-fno-semantic-interposition"]
    library = build(tmp_path, {"a.c": COUNTERS[".c"]}, "a.so", None, flags, ["-shared"])
    assert used_by_gcc(library) == "13\n"


@pytest.mark.parametrize("suffix", MAINS)
@pytest.mark.parametrize("flag", ["-shared", "-c"])
def test_main_may_run_again_outside_a_whole_executable(suffix, flag, tmp_path):
    made = build(tmp_path, {f"a{suffix}": MAINS[suffix]}, "a.out", link_flags=[flag])
    if flag == "-c":
        run("cc", "-shared", made, "-o", made := tmp_path / "a.so")
    main = ctypes.CDLL(str(made)).main
    assert [main(), main(), main()] == [1, 2, 3]


def test_another_file_may_call_main(tmp_path):
    early = "int main(void); __attribute__((constructor)) static void early(void) { main(); }"
    program = build(tmp_path, {"a.c": MAINS[".c"], "b.c": early}, "program")
    assert run(program, check=False).returncode == 2


def test_a_weak_constructor_runs_before_the_first_store_of_main(tmp_path):
    text = """
        static int mode;
        int seen = 9;
        __attribute__((weak, constructor)) void early(void) { seen = mode; }
        int main(void) { mode = 4; return seen + mode; }"""
    assert run(build(tmp_path, {"a.c": text}, "program"), check=False).returncode == 4


@pytest.mark.parametrize("suffix", MAINS)
def test_a_whole_executable_needs_no_variable_for_main_alone(suffix, tmp_path):
    program = build(tmp_path, {f"a{suffix}": MAINS[suffix]}, "program")
    assert " calls\n" not in run("nm", program).stdout


GROUP = """
$pick = comdat any
define i32 @pick(i32 %n) comdat {{
  switch i32 %n, label %other [i32 0, label %a  i32 1, label %b  i32 2, label %c
                               i32 3, label %d  i32 4, label %e]
a: {0}
b: {0}
c: {0}
d: {0}
e: {0}
other:
  ret i32 {1}
}}
define i32 @{2}() {{
  %picked = call i32 @pick(i32 9)
  ret i32 %picked
}}
declare void @srand(i32)
"""


@each_target
def test_one_copy_of_a_group_survives_with_its_jump_table(target, tmp_path):
    case = "\n  call void @srand(i32 %n)\n  ret i32 0"
    files = {"a.ll": GROUP.format(case, 5, "first"), "b.ll": GROUP.format(case, 6, "main")}
    program = build(tmp_path, files, "program", target)
    assert run(*tools_for(target).launcher(), program, check=False).returncode == 5


@each_target
def test_library_code_links_statically_and_unused_sections_go(target, tmp_path):
    text = """
        void undefined(void);
        void unused(void) { undefined(); }
        __attribute__((retain, used)) static int retained = 1;
        __thread int mine = 3;
        extern __thread int theirs;
        int main(void) { return ++mine + theirs; }"""
    files = {"a.c": text, "b.c": "__thread int theirs = 20;"}
    c_flags, link_flags = ["-fPIC", "-ffunction-sections"], ["-static", "-Wl,--gc-sections"]
    program = build(tmp_path, files, "program", target, c_flags, link_flags)
    assert run(*tools_for(target).launcher(), program, check=False).returncode == 24
    assert " retained\n" in run("nm", program).stdout
