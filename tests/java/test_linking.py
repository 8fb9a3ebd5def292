"""Programs whose classes no longer fit together, or are deeply nested, behave as under `java`."""

import re
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from support import java, run

STALE = java.SUBJECTS / "stale"
FAR_BEFORE = {
    "far/Hidden.java": "package far; public class Hidden {}",
    "far/Far.java": """package far; public class Far {
        public int becomesProtected; public int becomesLocal() { return 1; } }""",
}
FAR_AFTER = {
    "far/Hidden.java": "package far; class Hidden { public Hidden() {} }",
    "far/Far.java": """package far; public class Far {
        protected int becomesProtected; int becomesLocal() { return 1; } }""",
}


def sources(*names):
    return {name: (STALE / name).read_text() for name in names}


@pytest.fixture(scope="module")
def stale(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stale")
    before = java.compile_sources(sources("Stale.java", "Before.java") | FAR_BEFORE)
    after = java.compile_sources(sources("After.java") | FAR_AFTER)
    for classes in (before, after):
        shutil.copytree(classes, folder, dirs_exist_ok=True)
    shutil.copy(Path(before, "Circle.class"), folder)
    (folder / "Gone.class").unlink()
    return java.Program(java.default_jdk(), str(folder), "Stale")


@pytest.mark.parametrize("way", ["jet", "opt", "-O2"])
def test_a_partial_recompile_gives_the_errors_of_java(stale, way, tmp_path):
    output = stale.under_java().output
    assert "VerifyError" in output and "initialised" not in output
    stale.check(way, tmp_path)


@pytest.mark.parametrize("command", [["java"], ["build", "--main"]])
def test_a_main_class_that_fails_verification_does_not_start(stale, command, tmp_path):
    words = [command[0], "-cp", stale.class_path, *command[1:], "Stale$Narrows"]
    result = run("lowerdeck", *words, check=False, cwd=tmp_path)
    assert result.returncode == 1
    assert "VerifyError: Stale$Narrows.run()V, offset 7" in result.stderr
    assert "expected Base, but found Sub" in result.stderr


def deep_program(depth):
    """Each class is compiled after its superclass, which keeps `javac` from recursing."""
    members = {n: f"int f{n}; int level() {{ return {n}; }}" for n in range(0, depth + 1, 50)}
    classes = "".join(
        f"interface I{n} extends I{n - 1} {{}} class C{n} extends C{n - 1} {{{members.get(n, '')}}}"
        for n in range(1, depth + 1)
    )
    return f"""interface I0 {{ default int one() {{ return 1; }} }}
        class C0 {{ static {{ System.out.println("top"); }} int level() {{ return 0; }} }}
        {classes}
        public class Deep extends C{depth} implements I{depth} {{
            public static void main(String[] arguments) {{
                C0 deep = new Deep();
                System.out.println(deep.level() + " " + ((I0) deep).one() + (deep instanceof C9));
            }}
        }}"""


@pytest.mark.parametrize("way", ["jet", "-O2"])
def test_a_deep_hierarchy(way, sweep, tmp_path):
    depth = 2000 if sweep else 400
    program = java.from_text("Deep", deep_program(depth))
    if way == "jet":
        result = program.under_jit("-Xjet")
    else:
        program.build(way, tmp_path / "deep")
        result = program.launch(tmp_path / "deep")
    assert (result.stdout, result.stderr) == (f"top\n{depth} 1true\n", "")


FINDER = """public class Finder {
    public static void main(String[] arguments) throws Exception {
        System.out.println(Class.forName("Part").newInstance());
        try { Class.forName(arguments[0]); } catch (Throwable error) { System.out.println(error); }
    }
}"""


def part(text):
    source = f'public class Part {{ public String toString() {{ return "{text}"; }} }}'
    return Path(java.compile_sources({"Part.java": source}), "Part.class")


def test_classes_of_a_multi_release_jar_are_found_by_name(tmp_path):
    with zipfile.ZipFile(jar := tmp_path / "parts.jar", "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF", "Multi-Release: true\r\n")
        archive.write(part("old"), "Part.class")
        archive.write(part("right"), "META-INF/versions/11/Part.class")
        for release in (9, 99):
            archive.write(part("old"), f"META-INF/versions/{release}/Part.class")
        archive.writestr("Unnamed.class", "")
    finder = java.from_text("Finder", FINDER, arguments=("Absent",))
    finder = replace(finder, class_path=f"{finder.class_path}:{jar}")
    assert finder.under_java().output.startswith("right\n")
    for way in ("jet", "-O0"):
        finder.check(way, tmp_path)
    for name in ("Unnamed", "java.util.concurrent.Phaser"):
        assert f"{name} was not built into" in run(tmp_path / "Finder-O0", name).stdout
    assert "ClassNotFoundException" in run(tmp_path / "Finder-O0", "java.util.Absent").stdout


UNLOCKS = """public class Unlocks {
    static String attempt(Object lock) {
        try { lock.hashCode(); } catch (IllegalMonitorStateException e) { return "caught"; }
        return "passed";
    }
    public static void main(String[] arguments) { System.out.println(attempt(arguments)); }
}"""


def test_an_unpaired_monitorexit_throws_to_its_own_handler(tmp_path):
    program = java.from_text("Unlocks", UNLOCKS)
    data = Path(program.class_path, "Unlocks.class").read_bytes()
    # `aload_0, invokevirtual, pop` becomes `aload_0, monitorexit`.
    changed, count = re.subn(rb"(?s)\x2a\xb6..\x57", b"\x2a\xc3\0\0\0", data)
    (tmp_path / "Unlocks.class").write_bytes(changed)
    program = replace(program, class_path=str(tmp_path))
    assert (count, program.under_java().output) == (1, "caught\n")
    for way in ("jet", "-O2"):
        program.check(way, tmp_path)


@pytest.mark.parametrize("way", ["jet", "opt", "-O0", "-O2"])
def test_results_and_booleans_out_of_range_are_narrowed(way, tmp_path):
    program = java.from_text("Lax", (java.SUBJECTS / "Lax.java").read_text())
    data = Path(program.class_path, "Lax.class").read_bytes()
    # Each `ineg, invokestatic` becomes `nop`s.
    (tmp_path / "Lax.class").write_bytes(re.sub(rb"(?s)\x74\xb8\0.", b"\0\0\0\0", data))
    program = replace(program, class_path=str(tmp_path))
    assert program.under_java().output.startswith("0 -128 33152 -32384 ")
    program.check(way, tmp_path)
