"""Reflection, handles and class loaders behave as under `java`, and a build keeps what it is told."""

import zipfile
from dataclasses import replace

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.java import JavaBuild
from support import ROOT, java, need, run

SOURCES = ROOT / "tests" / "java" / "reflection"
ASM = "/usr/share/java/asm.jar"
KEPT = ("Keeping$Part", "Keeping$Greeter")


@pytest.fixture(scope="module")
def resources(tmp_path_factory):
    with zipfile.ZipFile(jar := tmp_path_factory.mktemp("jar") / "resources.jar", "w") as archive:
        archive.writestr("data/a b.txt", "A")
        archive.writestr("data/next.txt", "N")
        archive.writestr("META-INF/services/Loading$Greeter", "# a comment\nLoading$Polite\n")
    return jar


def program(name, resources, jdk=None):
    jdk = jdk or java.default_jdk()
    texts = {str(path.relative_to(SOURCES)): path.read_text() for path in SOURCES.rglob("*.java")}
    classes = java.compile_sources(dict(sorted(texts.items())), jdk, [ASM])
    return java.Program(jdk, f"{classes}:{resources}", name)


@pytest.mark.parametrize("name", ["Members", "Annotated", "Invoking", "Loading", "Bootstraps"])
def test_programs(name, resources, sweep):
    program(name, resources).check("jet", stress=997)
    if sweep:
        program(name, resources).check("tiered", stress=101)
        program(name, resources, java.jdk25()).check("jet")


def test_opt_compiles_the_classes_of_each_loader(resources):
    loading = replace(program("Loading", resources), arguments=("only name spaces",))
    result = loading.under_jit("-Xhot:1000000,250", "-Xbatch", "-Xlog")
    assert result.stdout == loading.under_java().output
    optimized = [line for line in result.stderr.splitlines() if line.startswith("[OPT] Loading$P")]
    assert len({line.split()[1] for line in optimized if ".sum(" in line}) == 2
    assert "warning" not in result.stderr


OPENER = """public class Opener { public static void main(String[] arguments) throws Exception {
    System.exit(java.util.ArrayList.class.getDeclaredField("size").trySetAccessible() ? 3 : 4); } }"""


def test_add_opens():
    opener = java.from_text("Opener", OPENER)
    assert opener.under_jit("--add-opens", "java.base/java.util=ALL-UNNAMED").returncode == 3
    assert opener.under_jit("--add-exports=java.base/java.util=ALL-UNNAMED").returncode == 4
    assert "needs MODULE/PACKAGE=" in opener.under_jit("--add-opens", "java.util").stderr


def build_of(jar, **flags):
    return JavaBuild(program("Keeping", jar).class_path.split(":"), "Keeping", **flags)


def test_a_pattern_keeps_the_classes_that_it_matches(resources):
    reachable = set(
        map(str, build_of(resources, reflect=["Keeping$U*", "other.*"]).program.closure.reasons)
    )
    assert {"Keeping$Unkept.run()V", "other/Hidden.run()V"} <= reachable
    assert "Keeping$Part.grown(I)J" not in reachable


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"reflect": ["other.Absent"]}, "there is no class other.Absent"),
        ({"reflect": ["*.*.*"]}, "matches no class"),
        ({"reflect": ["Keeping$Greeter+Keeping$Part"]}, "is no interface"),
        ({"resources": ["*.txt"]}, "matches no file"),
    ],
)
def test_a_pattern_that_keeps_nothing_is_refused(flags, cause, resources):
    with pytest.raises(Error, match=cause):
        build_of(resources, **flags).assembly()


def test_an_executable_has_what_was_kept_and_names_the_flag_for_the_rest(
    resources, sweep, tmp_path
):
    if not sweep:
        pytest.skip("builds a thousand methods; --sweep runs it")
    need("cc")
    keeping, executable = program("Keeping", resources), tmp_path / "keeping"
    flags = ("-O0", "-ea", "--reflect", ",".join(KEPT), "--resource", "data/a*", "-o", executable)
    run("lowerdeck", "build", "-cp", keeping.class_path, "--main", "Keeping", *flags)
    expected = keeping.under_java().output.replace("false", "true")
    assert keeping.launch(executable, LOWERDECK_GC_STRESS="1").stdout == expected
    assert run(executable, "/data/a b.txt").stdout == expected + "65\n"
    for argument, flag in (
        ("method", "--reflect 'Keeping$Unkept'"),
        ("proxy", "--reflect 'java.lang.Runnable+java.lang.Cloneable'"),
        ("Show.java", "--resource 'Show.java'"),
    ):
        assert f"build it with {flag}" in run(executable, argument, check=False).stderr


def test_assertions_in_an_executable(tmp_path):
    need("cc")
    text = "class Sure { public static void main(String[] words) { assert words.length > 1 : words[0]; } }"
    command = ("lowerdeck", "build", "-O0", "-cp", java.from_text("Sure", text).class_path)
    run(*command, "--main", "Sure", "-ea", "-o", tmp_path / "sure")
    assert "AssertionError: one" in run(tmp_path / "sure", "one", check=False).stderr
