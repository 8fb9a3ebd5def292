"""Each flag of a build works, cannot matter, or is refused by name."""

from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.building import Build
from support import need, run


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    need("cc", "clang-22", "ar")
    monkeypatch.chdir(tmp_path)
    Path("zero.c").write_text("int main(void) { return 0; }\n")


def status_of(source, *words):
    Path("main.c").write_text(source)
    return dispatch(["run", *words])


def archive(name, source):
    Path(f"{name}.c").write_text(source)
    run("cc", "-c", f"{name}.c")
    run("ar", "rcs", f"lib{name}.a", f"{name}.o")


@pytest.mark.parametrize(
    "flags",
    [
        "-fsanitize=thread",
        "-fsanitize=bounds",
        "-fsanitize-coverage=trace-pc",
        "-fno-split-stack -fsplit-stack",
        "-fprofile-arcs",
        "-ffixed-x18",
        "-finstrument-functions",
        "-fbasic-block-sections=all",
        "-fsyntax-only",
        "-Wframe-larger-than=100",
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(flags, capfd):
    *_, culprit = flags = flags.split()
    assert dispatch(["build", "zero.c", *flags]) == 1
    assert f"error: {culprit} is not supported" in capfd.readouterr().err
    with pytest.raises(Error, match="is not supported"):
        Build(c_flags=flags)


@pytest.mark.parametrize(
    "flags",
    [
        "-fstack-protector-all -fno-stack-protector -fcf-protection -fcf-protection=none",
        "-fsanitize=address -fno-sanitize=all -fno-omit-frame-pointer -fomit-frame-pointer",
        "-flto -fno-strict-aliasing -funroll-loops -fasynchronous-unwind-tables -g -g0 -W",
    ],
)
def test_flags_that_cannot_matter_change_nothing(flags, capfd):
    assert dispatch(["build", "-S", "zero.c"]) == 0
    plain = capfd.readouterr()
    assert dispatch(["build", "-S", *flags.split(), "zero.c"]) == 0
    assert capfd.readouterr() == plain


@pytest.mark.parametrize(
    ("flag", "expression", "value"),
    [
        ("-funsigned-char", "(char)200 > 0", 1),
        ("-fshort-enums", "sizeof(enum { A })", 1),
        ("-fpack-struct", "sizeof(struct { char c; int i; })", 5),
        ("-ffast-math", "__FAST_MATH__", 1),
        ("-pthread", "_REENTRANT", 1),
        ("-Wp,-DSEVEN=7", "SEVEN", 7),
    ],
)
def test_the_front_end_gets_its_flags(flag, expression, value):
    assert status_of(f"int main(void) {{ return {expression}; }}", "main.c", flag) == value


def test_undefined_behaviour_is_caught_on_request(capfd):
    source = "int main(int count, char **words) { return count + 2147483647 == 5; }"
    assert status_of(source, "main.c", "-fsanitize=undefined") == 0
    assert "runtime error: signed integer overflow" in capfd.readouterr().err
    assert status_of(source, "main.c", "-fsanitize=undefined", "-fsanitize-trap=all") > 128


def test_flags_for_c_are_refused_without_c(capfd):
    Path("zero.sy").write_text("int main() { return 0; }")
    assert dispatch(["build", "-S", "zero.sy", "-ftrapv"]) == 1
    assert "-ftrapv acts only on C files" in capfd.readouterr().err
    assert dispatch(["build", "--main", "App", "-shared"]) == 1
    assert "-shared does not apply to a Java program" in capfd.readouterr().err


@pytest.mark.parametrize("flag", ["-coverage", "-pg", "-mavx512f"])
def test_an_unknown_flag_is_named(flag, capfd):
    with pytest.raises(SystemExit):
        dispatch(["build", "zero.c", flag])
    assert f"unrecognized arguments: {flag}" in capfd.readouterr().err


def test_clangs_warnings_reach_the_user(capfd):
    source = "int main(void) { int idle; }"
    assert status_of(source, "main.c", "-Wall") == 0
    assert "main.c:1:22: warning: unused variable 'idle'" in capfd.readouterr().err
    assert status_of(source, "main.c", "-Wall", "-w") == 0
    assert capfd.readouterr().err == ""
    assert status_of(source, "main.c", "-Wall", "-Werror") == 1


def test_the_linkers_warnings_reach_the_user(capfd):
    assert dispatch(["build", "zero.c", "-Wl,-z,nonsense"]) == 0
    assert "warning: -z nonsense ignored" in capfd.readouterr().err
    Path("zero.sy").write_text("int main() { return 0; }")
    assert dispatch(["build", "-c", "zero.sy"]) == 0
    assert capfd.readouterr().err == ""


def test_assembly_files_get_the_preprocessors_and_the_assemblers_flags():
    Path("include").mkdir()
    Path("include/tens.h").write_text("#define TENS 20\n")
    Path("data.S").write_text('#include "tens.h"\n.data\n.globl n\nn: .long TENS + ONES + more\n')
    flags = ["-I", "include", "-DONES=3", "-Wa,--defsym,more=100"]
    assert status_of("extern int n; int main() { return n; }", "main.c", "data.S", *flags) == 123


def test_libraries_and_files_keep_their_order():
    archive("one", "int which(void) { return 1; }")
    archive("two", "int which(void) { return 2; }")
    source = "int which(void); int main(void) { return which(); }"
    assert status_of(source, "-L.", "main.c", "-lone", "libtwo.a") == 1
    assert status_of(source, "-L.", "main.c", "libtwo.a", "-l", "one") == 2
    assert status_of(source, "-L.", "-lone", "main.c") == 1


def test_a_linker_flag_covers_only_the_files_after_it():
    hook = "extern int n; __attribute__((constructor)) static void hook(void) {{ n += {}; }}"
    archive("taken", hook.format(1))
    archive("left", hook.format(10))
    words = ["-L.", "-Wl,--whole-archive", "-ltaken", "-Wl,--no-whole-archive", "libleft.a"]
    assert status_of("int n; int main(void) { return n; }", "main.c", *words) == 1
