"""Reflection, handles and loaders behave as under `java`, and a build keeps what it is told."""

import zipfile
from dataclasses import replace

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.java import JavaBuild
from support import ROOT, java, need, run, shared

SOURCES = ROOT / "tests" / "java" / "reflection"
ASM = "/usr/share/java/asm.jar"
KEPT = ("Keeping$Part", "Keeping$Greeter")
FRAMEWORKS = (
    *("jackson-databind", "jackson-core", "jackson-annotations", "guice", "guava", "aopalliance"),
    *("atinject-jsr330-api", "snakeyaml", "commons-lang3", "picocli", "bsh", "js"),
)
USES = ("builders", "jackson", "guice", "yaml", "picocli", "bsh", "rhino")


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


def test_programs(resources, sweep):
    longer = ("Loading", "Bootstraps") if sweep else ()
    for name in ("Members", "Annotated", "Invoking", *longer):
        program(name, resources).check("jet", stress=97)
        if sweep:
            program(name, resources).check("tiered", stress=11)
            program(name, resources, java.jdk25()).check("jet")


def check_frameworks():
    frameworks = java.with_jars(java.SUBJECTS / "Frameworks.java", FRAMEWORKS, USES)
    frameworks = replace(frameworks, options=("--add-opens", "java.base/java.lang=ALL-UNNAMED"))
    assert frameworks.under_java().status == 0
    frameworks.check("jet")


def test_debians_jars(sweep):
    jars = ("gson", "jsoup", "slf4j-api", "guava", "commons-codec", "junit4", "js")
    for use in ("slf4j", "gson", "junit", "rhino") if sweep else ("slf4j",):
        sample = java.with_jars(shared("java/jars/Jars.java"), jars, (use,))
        for way in ("jet", "background", "opt") if sweep else ():
            sample.check(way)
        sample.check("jet", stress=20)
    if sweep:
        check_frameworks()


def test_opt_compiles_the_classes_of_each_loader(resources):
    loading = program("Loading", resources)
    result = loading.under_jit("-Xhot:1000000,590", "-Xbatch", "-Xlog")
    assert result.stdout == loading.under_java().output
    optimized = [line for line in result.stderr.splitlines() if line.startswith("[OPT] Loading$P")]
    assert len({line.split()[1] for line in optimized if ".sum(" in line}) == 2
    assert "warning" not in result.stderr


OPENER = """public class Opener { public static void main(String[] arguments) throws Exception {
    System.exit(java.util.ArrayList.class.getDeclaredField("size").trySetAccessible() ? 3 : 4);
} }"""


def test_add_opens():
    opener = java.from_text("Opener", OPENER)
    assert opener.under_jit("--add-opens", "java.base/java.util=ALL-UNNAMED").returncode == 3
    assert opener.under_jit("--add-exports=java.base/java.util=ALL-UNNAMED").returncode == 4
    assert "needs MODULE/PACKAGE=" in opener.under_jit("--add-opens", "java.util").stderr


def build_of(jar, **flags):
    return JavaBuild(program("Keeping", jar).class_path.split(":"), "Keeping", **flags)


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
    """It has two thousand methods, so the default run asks only which those are."""
    reachable = set(
        map(str, build_of(resources, reflect=["Keeping$U*", "other.*"]).program.closure.reasons)
    )
    assert {"Keeping$Unkept.run()V", "other/Hidden.run()V"} <= reachable
    assert "Keeping$Part.grown(I)J" not in reachable
    if sweep:
        check_executable(resources, tmp_path)


def check_executable(resources, tmp_path):
    need("cc")
    keeping, executable = program("Keeping", resources), tmp_path / "keeping"
    flags = ("-O0", "-ea", "--reflect", ",".join(KEPT), "--resource", "data/a*", "-o", executable)
    built = run("lowerdeck", "build", "-cp", keeping.class_path, "--main", "Keeping", *flags)
    assert not built.stderr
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
    text = "class Sure { public static void main(String[] a) { assert false : a[0]; } }"
    command = ("lowerdeck", "build", "-O0", "-cp", java.from_text("Sure", text).class_path)
    run(*command, "--main", "Sure", "-ea", "-o", tmp_path / "sure")
    assert "AssertionError: one" in run(tmp_path / "sure", "one", check=False).stderr
