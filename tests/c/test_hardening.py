"""With the flags that distributions build with, an overflow stops the program."""

import re
import signal
from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.building import Build
from support import need, run
from support.native import each_target, tools_for

SOURCE = Path(__file__).with_name("Inputs") / "hardened.c"
EVERYWHERE = [
    "-fstack-protector-strong",
    "-fstack-clash-protection",
    "-fno-omit-frame-pointer",
    "-D_FORTIFY_SOURCE=3",
    "-Wno-frame-address",
]
BRANCHES = {
    "x86_64": ["-fcf-protection"],
    "aarch64": ["-mbranch-protection=standard"],
    "riscv64": [],
}
SMASHED, CAUGHT = "stack smashing detected", "buffer overflow detected"


def assembly(text, flags, folder, target="x86_64"):
    need("clang-22")
    (folder / "unit.c").write_text(text)
    return Build(target, c_flags=flags.split()).compile_file(folder / "unit.c")


@each_target
def test_each_guard_fires_on_an_overflow_and_only_then(target, tmp_path):
    need("clang-22", "readelf")
    tools, program = tools_for(target), tmp_path / "program"
    build = Build(target, check=True, c_flags=[*EVERYWHERE, *BRANCHES[target]])
    (written := tmp_path / "hardened.s").write_text(build.compile_file(SOURCE))
    tools.link([written], program, [])
    for case, message in {
        **dict.fromkeys("abcd", SMASHED),
        **dict.fromkeys("efgh", CAUGHT),
    }.items():
        run(*tools.launcher(), program, case, "16")
        stopped = run(*tools.launcher(), program, case, "17", check=False, cwd=tmp_path)
        assert (stopped.returncode, message in stopped.stderr) == (-signal.SIGABRT, True), case
    for case in "ij":
        run(*tools.launcher(), program, case, "5")
    tools.link([written], tmp_path / "hardened.o", ["-c"])
    features = {"x86_64": "IBT, SHSTK", "aarch64": "BTI, PAC"}.get(target, "")
    assert features in run("readelf", "-n", tmp_path / "hardened.o").stdout


@each_target
def test_exceptions_pass_through_hardened_frames(target, tmp_path):
    need("clang-22")
    tools, program = tools_for(target), tmp_path / "program"
    (source := tmp_path / "throws.cpp").write_text("""
        struct Counted { int &n; ~Counted() { n++; } };
        [[gnu::noinline]] void raise(char *p) { if (p) throw 40; }
        [[gnu::noinline]] void between(int &n) { Counted c{n}; char a[9000]; raise(a); }
        int main() { int n = 0; try { between(n); } catch (int x) { return x + n; } }""")
    Build(target, c_flags=[*EVERYWHERE, *BRANCHES[target]]).executable([source], program)
    assert run(*tools.launcher(), program, check=False).returncode == 41


def test_the_emulator_enforces_our_landing_marks(tmp_path):
    """Without the C library's start files, which have no marks, the whole program is guarded."""
    tools, program = tools_for("aarch64"), tmp_path / "program"
    cases = "".join(f"case {n}: seen = seen * {n + 3} + {n}; break;" for n in range(9))
    text = f"""volatile int seen; void step(int n) {{ switch (n) {{ {cases} }} }}
        void (*volatile pointer)(int) = step;
        void _start(void) {{ pointer(3); asm volatile("mov x0, 0; mov x8, 93; svc 0"); }}"""
    marked = assembly(text, "-mbranch-protection=standard", tmp_path, "aarch64")
    for removed, status in (
        ("nothing", 0),
        ("hint #34", -signal.SIGILL),
        ("hint #36", -signal.SIGILL),
    ):
        (tmp_path / "a.s").write_text(marked.replace(removed, "nop"))
        run(f"{tools.triple}-gcc", "-nostdlib", "-static", tmp_path / "a.s", "-o", program)
        assert run("qemu-aarch64", program, check=False, cwd=tmp_path).returncode == status


def test_jump_tables_and_setjmp_land_on_marks():
    need("clang-22")
    text = Build("x86_64", c_flags=["-fcf-protection", "-w"]).compile_file(SOURCE)
    code = re.sub(r"\t\.(cfi|loc).*\n", "", text)
    entries = re.findall(r"\.long (\S+)-", code)
    assert entries and all(f"{label}:\n\tendbr64" in code for label in entries)
    assert "setjmp\n\tendbr64" in code and "\nmain:\n\tendbr64" in code


@pytest.mark.parametrize(
    "flag, guarded",
    [
        ("-fno-stack-protector", ""),
        ("-fstack-protector", "array"),
        ("-fstack-protector-strong", "array escapes"),
        ("-fstack-protector-all", "array escapes plain"),
    ],
)
def test_each_level_guards_its_own_functions(flag, guarded, tmp_path):
    text = """void use(void *); void array(void) { char a[32]; use(a); }
        void escapes(void) { struct { long a, b; } s; use(&s); } void plain(void) { use(0); }"""
    bodies = re.findall(r"^(\w+):(.*?)\.size", assembly(text, flag, tmp_path), re.S | re.M)
    assert [name for name, body in bodies if "__stack_chk_fail" in body] == guarded.split()


@pytest.mark.parametrize(
    "flags, count",
    [
        ("", 0),
        ("-fno-omit-frame-pointer -momit-leaf-frame-pointer", 1),
        ("-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer", 2),
    ],
)
def test_frame_pointers(flags, count, tmp_path):
    text = "int g(void); int leaf(void) { return 1; } int calls(void) { return g() + 1; }"
    assert assembly(text, flags, tmp_path).count("movq %rsp, %rbp") == count


def test_a_check_that_cannot_fail_is_dropped(tmp_path):
    text = "#include <string.h>\nvoid f(char *a, char *b, long n) { memcpy(a, b, n); }"
    assert "_chk" not in assembly(text, "-D_FORTIFY_SOURCE=2", tmp_path)


def test_what_we_cannot_protect_is_refused(tmp_path):
    with pytest.raises(Error, match="bkey"):
        assembly("void f(void) {}", "-mbranch-protection=pac-ret+b-key", tmp_path, "aarch64")
    with pytest.raises(Error, match="acts only on C files"):
        Build(c_flags=["-fno-omit-frame-pointer"]).check_inputs(["a.ll"])


@pytest.mark.parametrize(
    "flags",
    [
        # Debian's and Ubuntu's, then Fedora's without its spec files.
        """-g -O2 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -ffile-prefix-map=/a=.
        -flto=auto -ffat-lto-objects -fstack-protector-strong -fstack-clash-protection -Wformat
        -Werror=format-security -fcf-protection -fdebug-prefix-map=/a=/b -Wdate-time
        -Werror=implicit-function-declaration -D_FORTIFY_SOURCE=3 -Wl,-z,relro
        --param=ssp-buffer-size=4""",
        """-O2 -flto=auto -ffat-lto-objects -fexceptions -g -grecord-gcc-switches -pipe -Wall
        -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -Wp,-D_GLIBCXX_ASSERTIONS -fstack-protector-strong
        -m64 -march=x86-64 -mtune=generic -fasynchronous-unwind-tables -fstack-clash-protection
        -fcf-protection -mtls-dialect=gnu2 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer""",
    ],
    ids=["debian", "fedora"],
)
def test_cc_takes_the_flags_of_distributions(flags, tmp_path):
    need("clang-22", "cc")
    if not tools_for("x86_64").is_host:
        pytest.skip("these are the flags for x86-64")
    text = "int main(int n, char **w) { volatile char a[16]; a[15 + n] = 1; }"
    (tmp_path / "a.c").write_text(text)
    run("lowerdeck", "cc", *flags.split(), "a.c", cwd=tmp_path)
    assert SMASHED in run("./a.out", check=False, cwd=tmp_path).stderr
