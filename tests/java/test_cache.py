"""Code from earlier runs and builds serves where what it assumed still holds, and only there."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from lowerdeck.frontends.java.assumptions import AssumingStore
from lowerdeck.plugins.java import JavaBuild, build, store
from lowerdeck.runtime.cache import cache_root
from lowerdeck.runtime.java.build import World, library_path, runtime_path
from lowerdeck.runtime.store import Store
from lowerdeck.vm import saved
from lowerdeck.vm.class_files import ClassFiles
from lowerdeck.vm.ledger import Ledger
from support import java

SOURCE = (java.SUBJECTS / "Assuming.java").read_text()
EDITS = {
    "inlined": "class Inlined { static int value() { return 2; } }",
    "layout": "class Crate { int first = 77; }",
    "table": "class Figure { int area() { return 99; } }",
    "subtype": "class Metal implements Round {}",
    "closed": """class Seal { int value() { return 1; } }
        class Maker {
            static Seal seal() { return new Seal() { int value() { return 2; } }; }
            static Animal bird() { return new Bird(); }
        }""",
    "overridden": "class Bird extends Animal { int legs() { return 2; } }",
    "initialiser": "class Quiet { static int count; static { Log.lines = 3; } }",
    "missing": "class Optional { static int value() { return 8; } }",
    "verified": "class Book {}",
    "loop": "class Step { static int size() { return 2; } }",
}
"""By the probe whose code each makes wrong."""
HOT = ("-Xbatch", "-Xhot:200,2000", "-Xlog")


def without_optional(classes, folder):
    return shutil.copytree(classes, folder, ignore=shutil.ignore_patterns("Optional.class"))


@pytest.fixture(scope="module")
def programs():
    """The program, and the program with the edited classes ahead of its own."""
    whole = java.compile_sources({"Assuming.java": SOURCE})
    folder = java.cached(
        "test-java-classes", [whole], lambda to: without_optional(whole, to / "classes")
    )
    before = java.Program(java.default_jdk(), str(folder / "classes"), "Assuming")
    edited = java.compile_sources({"Edits.java": "\n".join(EDITS.values())}, jars=[whole])
    return before, replace(before, class_path=f"{edited.partition(':')[0]}:{before.class_path}")


def empty_cache(folder):
    """It has the runtime and the library, and no compiled code."""
    built = runtime_path(), library_path(java.default_jdk(), World.OPEN)
    for path in (*built, *cache_root().glob("generated-*")):
        (folder / path.name).symlink_to(path)
    return folder


def within(cache, program, *arguments, megabytes=256):
    variables = ("LOWERDECK_CACHE", str(cache)), ("LOWERDECK_CACHE_MB", str(megabytes))
    return replace(program, arguments=arguments, variables=variables)


def checked(cache, program, *arguments, flags=HOT):
    """What a run says on standard error, which must print what `java` does."""
    result = within(cache, program, *arguments).under_jit(*flags)
    assert result.stdout == replace(program, arguments=arguments).under_java().output, result.stderr
    return result.stderr


def fresh(log, tier="OPT|OSR"):
    return set(re.findall(rf"^\[(?:{tier})\] \S+?\.(\w+)\(.* \d+ bytes", log, re.M))


def cached(log):
    return set(re.findall(r"^\[(?:OPT|OSR)\] Assuming\.(\w+)\(.* cached bytes", log, re.M))


@pytest.fixture(scope="module")
def first_run(programs, tmp_path_factory):
    cache = empty_cache(tmp_path_factory.mktemp("cache"))
    assert fresh(checked(cache, programs[0])) >= {*EDITS, "untouched", "initialised"}
    return cache


@pytest.fixture
def cache(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "cache", symlinks=True)


def under_python(program, prelude, *flags):
    text = f"{prelude}\nfrom lowerdeck.cli.command import main\nmain()"
    words = ("java", *flags, "-cp", program.class_path, program.main)
    return program.launch(sys.executable, "-c", text, *words)


def test_a_second_run_imports_no_compiler_even_if_the_classes_have_moved(programs, cache, tmp_path):
    moved = replace(
        programs[0], class_path=str(shutil.copytree(programs[0].class_path, tmp_path / "m"))
    )
    barred = ("xdsl.ir", "lowerdeck.vm.jet", "lowerdeck.frontends.java.classfile")
    prelude = f"import sys; sys.modules.update(dict.fromkeys({barred}))"
    result = under_python(within(cache, moved), prelude, *HOT)
    assert result.stdout == programs[0].under_java().output, result.stderr
    assert cached(result.stderr) >= {*EDITS, "untouched", "initialised"}


def test_each_edit_outdates_the_code_that_assumed_otherwise(programs, cache):
    before, after = programs
    log = checked(cache, after)
    assert fresh(log) >= EDITS.keys() and cached(log) == {"untouched", "initialised"}
    assert not fresh(checked(cache, before), "JET|OPT|OSR")


def test_a_cache_that_takes_any_file_for_the_same_is_caught(programs, cache):
    prelude = "from lowerdeck.vm.saved import Saved; Saved._has_file = lambda *_: True"
    result = under_python(within(cache, programs[1]), prelude, *HOT)
    assert result.stdout != programs[1].under_java().output


def test_code_waits_for_the_classes_that_it_takes_for_initialised(programs, cache):
    assert "initialised" not in cached(checked(cache, programs[0], "late"))


def test_a_cache_that_takes_any_class_for_initialised_is_caught(programs, cache):
    prelude = "from lowerdeck.vm.linker import Linker; Linker._has_ended = lambda _, n: n == 'Lazy'"
    late = replace(programs[0], arguments=("late",))
    assert under_python(within(cache, late, "late"), prelude, "-Xjet").stdout != (
        late.under_java().output
    )


def test_other_flags_share_only_the_code_of_jet(programs, cache):
    log = checked(cache, programs[0], flags=("-march=x86-64", "-Xbatch", "-Xhot:200,2000", "-Xlog"))
    assert not cached(log) and not fresh(log, "JET")


def test_no_cache_reads_and_writes_nothing(programs, cache):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in (cache / "code").iterdir()}

    before = stamps()
    assert "cached" not in checked(cache, programs[0], flags=("--no-cache", "-Xjet", "-Xlog"))
    assert stamps() == before


def test_racing_runs_mend_a_damaged_cache(programs, cache):
    paths = sorted((cache / "code").iterdir())
    for number, path in enumerate(paths[::2]):
        data, middle = path.read_bytes(), path.stat().st_size // 2
        flipped = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
        path.write_bytes((b"", data[:middle], flipped, paths[1].read_bytes())[number % 4])
    program = within(cache, programs[0])
    command = ["lowerdeck", "java", "-cp", program.class_path, program.main]
    options = {"env": program.environment, "stdout": subprocess.PIPE, "text": True}
    racing = [subprocess.Popen(command, **options) for _ in range(3)]
    assert {each.communicate()[0] for each in racing} == {programs[0].under_java().output}
    checked(cache, programs[0], flags=())
    assert not fresh(checked(cache, programs[0], flags=("-Xlog",)), "JET")


def test_no_thread_runs_on_while_an_exit_saves_the_code(cache):
    text = """public class Leaving { public static void main(String[] arguments) {
        new Thread() { public void run() {
            try { Thread.sleep(300); } catch (InterruptedException never) {}
            System.out.println("too late");
        } }.start();
        System.exit(3); } }"""
    program = within(cache, java.from_text("Leaving", text))
    slowly = """import time; from lowerdeck.vm.classes import Classes
save = Classes.save
Classes.save = lambda self: (time.sleep(0.6), save(self))"""
    result = under_python(program, slowly)
    assert (result.returncode, result.stdout) == (3, "")
    assert "cached" in program.under_jit("-Xlog").stderr.partition("Leaving.main")[2].split("\n")[0]


SHORT = """public class Short {
    static int mix(int x) { return x * 31 + (x >>> 7); }
    public static void main(String[] arguments) {
        int x = 1;
        for (int i = 0; i < 60_000_000; i++) x = mix(x);
        System.out.println(x); } }"""
ON_A_BUSY_MACHINE = "from lowerdeck.vm import tiers; tiers._LONGEST_WAIT = 600"


def test_a_run_too_short_for_opt_has_the_next_one_finish_the_work(cache):
    program = java.from_text("Short", SHORT)
    patiently = f"{ON_A_BUSY_MACHINE}; tiers._OVERTIME = 600"
    results = [under_python(within(cache, program), patiently, "-Xlog") for _ in range(3)]
    assert {result.stdout for result in results} == {program.under_java().output}
    logs = [result.stderr for result in results]
    assert [bool(fresh(log)) for log in logs] == [False, True, False]
    assert re.search(r"^\[OSR\] Short.main.* cached", logs[2], re.M)


def test_an_exit_does_not_wait_for_long_work_and_no_run_begins_it_again(cache):
    program = within(cache, java.from_text("Short", SHORT))
    endlessly = f"""{ON_A_BUSY_MACHINE}; tiers._OVERTIME = 0.2
from lowerdeck.vm.compilers import Compilers
def optimize(self, linked, *_):
    print("begun", linked, flush=True)
    while True: pass
Compilers._optimize = optimize"""
    outputs = "".join(under_python(program, endlessly).stdout for _ in range(3))
    begun = re.findall("^begun .*", outputs, re.M)
    assert begun and len(set(begun)) == len(begun)


@pytest.mark.parametrize(("is_cut_short", "runs_to_come"), [(False, 10), (True, 2)])
def test_work_that_a_later_run_has_left_must_pay_sooner(
    is_cut_short, runs_to_come, tmp_path, monkeypatch
):
    monkeypatch.setenv("LOWERDECK_CACHE", str(tmp_path))
    monkeypatch.setenv("LOWERDECK_CACHE_MB", "1")
    totals = []
    for _ in range(3):
        kept = saved.Saved(ClassFiles([], tmp_path), tmp_path, is_wanted=True)
        ledger = Ledger(kept, "A")
        totals.append(ledger.total(("A.f()V", None), 1e9))
        ledger.close(is_cut_short)
        kept.flush()
    assert totals == [1e9, 11e9, (1 + runs_to_come) * 1e9]


def test_xopt_does_not_make_do_with_the_code_that_jet_has_left(cache):
    text = "class Idle { public static void main(String[] arguments) {} }"
    program = within(cache, java.from_text("Idle", text))
    program.under_jit()
    # OPT's failure leaves a method to JET, which is quicker than compiling the library's start.
    refusing = "from lowerdeck.vm import pipelines; pipelines.OPT_ON_FIRST_CALL = (None,)"
    assert "OPT failed on Idle.main" in under_python(program, refusing, "-Xopt").stderr


@pytest.mark.sweep_only  # It compiles much of the library.
def test_classes_that_a_program_defines_are_never_taken_from_the_cache(tmp_path):
    text = """import java.lang.invoke.MethodHandles; import java.nio.file.*;
        public class Defining extends ClassLoader {
            static int call() { return Made.value(); }
            public static void main(String[] arguments) throws Exception {
                byte[] file = Files.readAllBytes(Path.of(arguments[0], "Made.class"));
                var own = new Defining().defineClass("Made", file, 0, file.length);
                System.out.println(own.getMethod("value").invoke(null));
                MethodHandles.lookup().defineClass(file);
                System.out.println(call());
            }
        }"""
    made = "public class Made { public static int value() { return %d; } }"
    shutil.copy(
        Path(
            java.compile_sources({"Defining.java": text, "Made.java": made % 0}), "Defining.class"
        ),
        tmp_path,
    )
    program = java.Program(java.default_jdk(), str(tmp_path), "Defining")
    cache = empty_cache(tmp_path)
    for value in (1, 2):
        folder = java.compile_sources({"Made.java": made % value})
        assert within(cache, program, folder).under_jit().stdout == f"{value}\n{value}\n"


@pytest.mark.sweep_only
def test_programs_that_share_a_cache_print_what_java_does(tmp_path):
    cache = empty_cache(tmp_path)
    for name in java.NAMES:
        program = java.program(name)
        keeping = replace(program, variables=within(cache, program).variables)
        for flags in (
            ("-Xhot:5000,50000", "-Xbatch"),
            ("-Xhot:5000,50000", "-Xbatch", "-Xstress:997"),
        ):
            result = keeping.under_jit(*flags)
            assert java.Outcome(result.returncode, result.stdout) == program.under_java(), name


def test_another_compiler_or_jdk_shares_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERDECK_CACHE", str(tmp_path))
    monkeypatch.setenv("LOWERDECK_CACHE_MB", "1")
    (tmp_path / "release").write_text("17")

    def opened(compiler):
        monkeypatch.setattr(saved, "compiler_stamps", lambda: compiler)
        return saved.Saved(ClassFiles([], tmp_path), tmp_path, is_wanted=True)

    (first := opened("this one")).keep_hint("A", "name", 7)
    first.flush()
    assert [opened(each).find("A", "name") for each in ("this one", "the next")] == [7, None]
    (tmp_path / "release").write_text("17.0.1")
    assert opened("this one").find("A", "name") is None


def test_variants_and_bundles_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERDECK_CACHE", str(tmp_path))

    def opened(world):
        return AssumingStore(Store("code", 64 << 20), "", lambda _, answer: answer == world)

    for world in range(12):
        (each := opened(world)).keep("A", "method", world, [(("world",), world)])
        each.keep("B", world, bytes(1 << 20), [])
        each.flush()
    assert [world for world in range(12) if opened(world).find("A", "method")] == [*range(4, 12)]
    assert sum(path.stat().st_size for path in (tmp_path / "code").iterdir()) < 5 << 20


@pytest.fixture
def rebuild(monkeypatch, tmp_path):
    """Builds with a cache that has nothing of the program's own, and says what was compiled."""
    monkeypatch.setenv("LOWERDECK_CACHE_MB", "256")
    bundle, compile_unit, compiled = store.UnitStore._bundle, build.compile_unit, []

    def apart(self, method, is_shared):
        name = bundle(self, method, is_shared)
        return name if is_shared or name is None else f"{tmp_path} {id(compiled)} {name}"

    def counting(program, method, *rest):
        compiled.append(f"{method.owner}.{method.name}")
        return compile_unit(program, method, *rest)

    def assemble(class_path, **flags):
        compiled.clear()
        flags = {"jobs": 1, "cache": True, "warn": lambda _: None, **flags}
        return JavaBuild(class_path.split(":"), "Assuming", **flags).assembly(), {*compiled}

    monkeypatch.setattr(store.UnitStore, "_bundle", apart)
    monkeypatch.setattr(build, "compile_unit", counting)
    return assemble


def test_a_build_compiles_what_an_edit_affects(programs, rebuild, tmp_path):
    before, after = programs
    first, _ = rebuild(before.class_path)
    assert rebuild(before.class_path) == (first, set())

    aside = SOURCE.replace("aside() { return 0;", 'aside() { return "new".length();')
    aside = aside.replace("price(Item item) { return 7;", "price(Item item) { return 6;")
    folder = without_optional(java.compile_sources({"Assuming.java": aside}), tmp_path / "aside")
    text, compiled = rebuild(str(folder))
    assert text != first and compiled == {"Assuming.main"}

    text, compiled = rebuild(after.class_path)
    assert "Assuming.main" in compiled and text == rebuild(after.class_path, cache=False)[0]


@pytest.mark.sweep_only
def test_each_edit_alone_gives_the_code_of_a_fresh_build(programs, rebuild):
    whole = java.compile_sources({"Assuming.java": SOURCE})
    for optimize in (False, True):
        rebuild(programs[0].class_path, optimize=optimize)
        for probe, edit in EDITS.items():
            edited = java.compile_sources({"Assuming.java": edit}, jars=[whole]).partition(":")[0]
            path = f"{edited}:{programs[0].class_path}"
            text, _ = rebuild(path, optimize=optimize)
            assert text == rebuild(path, optimize=optimize, cache=False)[0], probe
