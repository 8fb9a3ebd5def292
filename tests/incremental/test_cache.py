"""What a second build may take from the first. Each case plants a change that it must notice."""

import logging
import os
import sys
from hashlib import sha256
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.plugins import building
from lowerdeck.plugins.incremental import code_cache, dependencies
from lowerdeck.plugins.workers import largest_first
from lowerdeck.runtime import stamps
from lowerdeck.runtime.cache import cached, is_trusted
from lowerdeck.runtime.store import Store
from lowerdeck.transforms.insertion import Insertion
from support import need

PROGRAM = """\
@limit = internal constant i32 10
@count = internal global i32 0
@other = internal global i32 0
@address = global ptr null
define internal i32 @small(i32 %x) {
  %y = add i32 %x, 1000
  ret i32 %y
}
define internal void @touch() noinline {
  store i32 1, ptr @other
  ret void
}
define internal i32 @both(ptr %p, ptr %q) noinline {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}
define i32 @inlines(i32 %x) {
  %y = call i32 @small(i32 %x)
  %z = mul i32 %y, 1
  ret i32 %z
}
define i32 @calls(i32 %x, ptr %p) {
  store i32 %x, ptr @count
  store i32 0, ptr %p
  call void @touch()
  %y = load i32, ptr @count
  ret i32 %y
}
define i32 @passes() {
  %a = alloca i32
  %b = alloca i32
  %x = call i32 @both(ptr %a, ptr %b)
  ret i32 %x
}
define double @alone(double %x) {
  %y = fadd double %x, 0x7FF8000000000001
  ret double %y
}
define void @spare() {
  ; spare
  ret void
}
"""


@pytest.fixture
def build(tmp_path, monkeypatch, compiled, capsys):
    """Runs a build in this process. Gives its assembly, its messages and what it compiled."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOWERDECK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("LOWERDECK_CACHE_MB", "8")
    monkeypatch.setattr(building, "_TINY_INPUT", 0)
    monkeypatch.setattr(code_cache, "compiler_stamps", lambda: "this version")
    # An audit hook would stay with this process, and slow all later tests.
    monkeypatch.setattr(sys, "addaudithook", lambda hook: None)
    monkeypatch.setattr(dependencies.USERS_FILES, "is_auditing", False)
    Path("a.ll").write_text(PROGRAM)

    def run(*flags, command=("build", "a.ll", "--target=aarch64")):
        compiled.clear()
        assert dispatch([*command, "-S", "-o", "a.s", "-j1", *flags]) == 0
        return Path("a.s").read_text(), capsys.readouterr().err, set(compiled)

    return run


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


EDITS = {
    "its own body": ("0x7FF8000000000001", "0x7FF8000000000002", {"alone"}),
    "an inlined callee": ("1000", "2000", {"inlines"}),
    "what a callee writes": ("1, ptr @other", "1, ptr @count", {"touch", "calls"}),
    "what a caller passes": ("ptr %a, ptr %b", "ptr %a, ptr %a", {"passes", "both"}),
    "an escape elsewhere": ("; spare", "store ptr @count, ptr @address", {"spare", "calls"}),
    "a new line": ("@limit =", "; moved\n@limit =", set()),
}


@pytest.mark.parametrize(("old", "new", "affected"), EDITS.values(), ids=EDITS)
def test_an_edit_costs_what_it_touches(old, new, affected, build):
    before, _, _ = build()
    edit("a.ll", old, new)
    after, _, again = build()
    assert again == affected and (after != before) == bool(affected)
    assert after == build("--no-cache")[0]


def test_an_unchanged_file_is_not_even_read(build, monkeypatch):
    assembly, _, _ = build()
    monkeypatch.delattr(building.Build, "compile_module")
    assert build()[0] == assembly


def test_flags_and_our_own_version_are_in_the_key(build, monkeypatch):
    everything = build()[2]
    assert not build()[2]
    for flag in ("-O0", "-g", "-fPIC", "--check", "--target=riscv64", "--disable-pattern=or-self"):
        assert build(flag)[2] >= everything, flag
    assert not build()[2]
    monkeypatch.setattr(code_cache, "compiler_stamps", lambda: "the next version")
    assert build()[2] == everything


def test_each_file_of_the_compiler_is_in_its_version(monkeypatch):
    monkeypatch.setattr(stamps, "STARTED", 1 << 63)
    listed = stamps.compiler_stamps.__wrapped__()
    assert all(f"/{name}'" in listed for name in ("ssa/inline.py", "lir_asm.py", "ir/core.py"))
    monkeypatch.setattr(stamps, "STARTED", 0)  # As if they were edited during the build.
    assert stamps.compiler_stamps.__wrapped__() is None


def test_counts_are_kept_and_a_limit_is_obeyed(build):
    cold = build("--stats")
    assert build("--stats") == (*cold[:2], set()) and "InlineCall" in cold[1]
    edit("a.ll", "1000", "2000")
    assert build("--stats")[:2] == build("--stats", "--no-cache")[:2]
    for _ in range(2):
        assert "number 3" in build("--max-rewrites=3")[1]


@pytest.mark.parametrize("command", [("build", "a.c"), ("cc", "a.c")], ids=lambda words: words[0])
def test_a_header_is_read_and_a_warning_is_given_each_time(command, build):
    need("clang-22")
    Path("a.h").write_text("#define N 41\n")
    Path("a.c").write_text('#include "a.h"\nint f() { return N; }\nint g() { return 0; }\n')
    assert "41" in build(command=command)[0] and not build(command=command)[2]
    edit("a.h", "41", "42\n#warning new")
    assembly, _, again = build(command=command)
    assert "42" in assembly and again == {"f"}
    assert command[0] == "cc" or "#warning new" in build(command=command)[1]


def test_damage_is_mended(build):
    assembly, _, everything = build()
    first, *others = entries = sorted(Path("cache/code").iterdir())
    for path in others:
        path.write_bytes(first.read_bytes())  # Sound, but of another key.
    first.write_bytes(first.read_bytes()[:-1])
    assert build() == (assembly, "", everything) and not build()[2]
    assert sorted(Path("cache/code").iterdir()) == entries


def test_a_cache_that_cannot_be_written_stops_nothing(build):
    Path("cache").touch()
    assert build() == build()


def test_a_user_without_a_home_can_build(build, monkeypatch):
    def homeless():
        raise RuntimeError("Could not determine home directory.")

    monkeypatch.delenv("LOWERDECK_CACHE")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr(Path, "home", homeless)
    assert build() == build()


def test_what_others_could_have_written_is_not_used(build):
    assembly, _, everything = build()
    for path in Path("cache/code").iterdir():
        path.chmod(0o666)
    assert build() == (assembly, "", everything) and not build()[2]
    built = cached("kind", [], lambda folder: None)
    built.chmod(0o777)
    assert cached("kind", [], lambda folder: None) != built
    owned_by = {uid: SimpleNamespace(st_uid=uid, st_mode=0o644) for uid in (0, os.geteuid() + 1)}
    assert [uid for uid, status in owned_by.items() if is_trusted(status)] == [0]


def test_only_entries_are_deleted_and_no_draft_is_left(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERDECK_CACHE", str(tmp_path))
    (tmp_path / "code").mkdir()
    (tmp_path / "code/thesis.c").touch()
    Store("code", 1).put(bytes(32), b"too large")
    in_the_way = tmp_path / "code" / ("ff" * 20)
    in_the_way.mkdir()
    Store("code", 1 << 30).put(b"\xff" * 32, b"cannot be written")
    assert sorted((tmp_path / "code").iterdir()) == [in_the_way, tmp_path / "code/thesis.c"]


def test_a_bad_size_is_refused(build, monkeypatch, capsys):
    monkeypatch.setenv("LOWERDECK_CACHE_MB", "1G")
    assert dispatch(["build", "-S", "a.ll"]) == 1
    assert "LOWERDECK_CACHE_MB must be a number of megabytes" in capsys.readouterr().err


def test_builds_that_race_stay_within_the_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERDECK_CACHE", str(tmp_path))
    store = Store("code", 1 << 20)

    def fill(_):
        for number in range(150):
            key = sha256(bytes([number])).digest()
            store.put(key, key * 1000)
            assert store.get(key) in (None, key * 1000)
        return store.get(key) is not None

    assert any(largest_first(fill, [1, 1, 1], 3))
    assert 0 < sum(path.stat().st_size for path in (tmp_path / "code").iterdir()) <= 1 << 20


MINE = """\
import logging, os
from pathlib import Path
from xdsl.dialects.builtin import StringAttr
from xdsl.passes import ModulePass
import early

class Mark(ModulePass):
    name = "mark"
    def apply(self, ctx, module):
        import late
        words = ["own", early.WORD, late.WORD, Path("word").read_text(), os.environ["WORD"]]
        list(module.ops)[-1].attributes["section"] = StringAttr(".".join(words))
        pass
"""
_ADD_AUDIT_HOOK = sys.addaudithook
LOADED = ("--load=mine.py", "--insert-after=ssa-sink=mark")


@pytest.fixture
def loaded(build, monkeypatch):
    """In a process that has imported all, and is forked so that its audit hook goes with it."""
    files = {"mine.py": MINE, "early.py": "WORD = 'a'", "late.py": "WORD = 'b'", "word": "c"}
    for name, text in files.items():
        Path(name).write_text(text)
    monkeypatch.setenv("WORD", "d")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    build("--no-cache")

    def once(number):
        sys.addaudithook = _ADD_AUDIT_HOOK
        logging.basicConfig(stream=sys.stderr, force=True)
        del sys.stderr.write  # A worker holds back what is printed.
        return None if number else build(*LOADED)

    return lambda: largest_first(once, [1, 1], 2)[0]


def test_all_that_a_loaded_pass_reads_is_in_the_key(loaded, monkeypatch):
    assert "own.a.b.c.d" in loaded()[0] and not loaded()[2]
    edit("mine.py", '"own"', '"new"')
    assert "new.a.b.c.d" in loaded()[0]
    edit("early.py", "'a'", "'A'")
    assert "new.A.b.c.d" in loaded()[0]
    edit("late.py", "'b'", "'B'")
    assert "new.A.B.c.d" in loaded()[0]
    edit("word", "c", "C")
    assert "new.A.B.C.d" in loaded()[0]
    monkeypatch.setenv("WORD", "D")
    assert "new.A.B.C.D" in loaded()[0]


def test_a_pass_with_effects_runs_each_time(loaded):
    edit("mine.py", "        pass", "        open('runs', 'a').write('.')")
    loaded(), loaded()
    assert Path("runs").read_text() == ".."


def test_a_pass_that_logs_runs_each_time(loaded):
    edit("mine.py", "        pass", "        logging.warning('ran')")
    assert loaded()[1] == loaded()[1] == "WARNING:root:ran\n"


SCRIPT = """\
from xdsl.dialects.builtin import StringAttr
from xdsl.passes import ModulePass

class Mark(ModulePass):
    name = "mark"
    def apply(self, ctx, module):
        list(module.ops)[-1].attributes["section"] = StringAttr("WORD")
"""


@pytest.mark.parametrize("files", [("a.py", "a.py"), ("a.py", "b.py"), (None, None)])
def test_a_pass_of_a_script_or_a_notebook_is_told_from_its_namesake(files, build, monkeypatch):
    for file, word in zip(files, ("first", "the_second"), strict=True):
        main, text = ModuleType("__main__"), SCRIPT.replace("WORD", word)
        if file is not None:
            main.__file__ = file
            Path(file).write_text(text)
            os.utime(file, (0, 0))  # It was written before this process began.
        monkeypatch.setitem(sys.modules, "__main__", main)
        exec(text, vars(main))
        dependencies.USERS_FILES.forget()
        insertions = [Insertion("ssa-sink", (main.Mark(),))]
        compiler = building.Build("aarch64", insertions=insertions, cache=True)
        assert word in compiler.compile_file("a.ll")
    dependencies.USERS_FILES.forget()
