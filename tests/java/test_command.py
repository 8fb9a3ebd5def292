"""`lowerdeck java` keeps `java`'s conventions."""

import shutil
import signal
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from support import ENVIRONMENT, java, run

SOURCE = (java.SUBJECTS / "Tool.java").read_text()
LATER = "interface Promise {} class Changed implements Promise { static void nowStatic() {} }"


@pytest.fixture(scope="module")
def classes():
    return java.compile_sources({"Tool.java": SOURCE})


def tool(classes, *words, options=(), **details):
    return run("lowerdeck", "java", *options, "-cp", classes, "Tool", *words, **details)


def test_properties_arguments_and_standard_input(classes):
    result = tool(classes, "echo", "-cp", options=["-Dgreeting=a=é"], stdin="A")
    assert result.stdout == "a=é-cp65\n"


def test_a_jar(classes, tmp_path):
    with zipfile.ZipFile(jar := tmp_path / "my tool.jar", "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF", "Main-Class: Tool\r\n")
        archive.write(Path(classes, "Tool.class"), "Tool.class")
    assert run("lowerdeck", "java", "-jar", jar, "echo", "x").stdout == "nullx-1\n"


def test_files(classes, tmp_path):
    assert tool(classes, "files", tmp_path).stdout == "onetwo 7truefalse\n"


def test_an_uncaught_exception(classes):
    result = tool(classes, "throw", check=False)
    assert result.returncode == 1
    assert result.stderr == (
        'Exception in thread "main" java.lang.IllegalStateException: why\n'
        "\tat Tool.main(Tool.java:9)\n"
    )


def test_assertions_are_off_unless_asked_for(classes):
    tool(classes, "assert")
    assert "AssertionError: checked" in tool(classes, "assert", options=["-ea"], check=False).stderr


def test_assertions_are_no_property():
    body = 'System.out.print(System.getProperties().containsKey(""));'
    text = f"class Listing {{ public static void main(String[] arguments) {{ {body} }} }}"
    assert java.from_text("Listing", text).under_jit("-ea").stdout == "false"


def test_the_unnamed_package_takes_nothing_from_a_manifest(tmp_path):
    body = "System.out.print(Bare.class.getPackage().getImplementationVersion());"
    text = f"class Bare {{ public static void main(String[] arguments) {{ {body} }} }}"
    program = java.from_text("Bare", text)
    with zipfile.ZipFile(jar := tmp_path / "bare.jar", "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF", "Implementation-Version: 2\r\n")
        archive.write(Path(program.class_path, "Bare.class"), "Bare.class")
    program = replace(program, class_path=str(jar))
    assert program.under_jit().stdout == program.under_java().output


def test_heap_and_stack_limits(classes):
    small = tool(classes, "limits", options=["-Xjet", "-Xmx64m", "-Xss256k"]).stdout.split()
    large = tool(classes, "limits", options=["-Xjet", "-Xmx1G", "-Xss8m"]).stdout.split()
    assert (small[0], large[0]) == ("64", "1024")
    assert int(large[1]) > 20 * int(small[1])


def test_log_and_dump(classes):
    options = ["-Xhot:45", "-Xbatch", "-Xlog", "-Xdump:Tool.sq*"]
    said = tool(classes, "square", options=options).stderr
    for piece in ("[JET] Tool.square(I)I", "[OPT] Tool.square(I)I", "hir.func", "lir.", "imul"):
        assert piece in said
    assert "// Tool.main" not in said


@pytest.mark.parametrize(("word", "last_words"), [("spin", ""), ("hook", "bye\n")])
def test_ctrl_c(classes, word, last_words):
    with subprocess.Popen(
        ["lowerdeck", "java", "-Xjet", "-cp", classes, "Tool", word],
        stdout=subprocess.PIPE,
        text=True,
        env=ENVIRONMENT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stdout.read()) == (130, last_words)
        finally:
            process.kill()


def test_linkage_errors_come_where_java_throws_them(classes, tmp_path):
    folder = shutil.copytree(classes, tmp_path / "classes")
    (folder / "Gone.class").unlink()
    (folder / "Damaged.class").write_bytes((folder / "Damaged.class").read_bytes()[:40])
    shutil.copy(Path(java.compile_sources({"Later.java": LATER}), "Changed.class"), folder)
    program = replace(java.from_text("Tool", SOURCE), main="Linked", class_path=str(folder))
    assert program.under_java().output.count("Error") == 11
    for way in ("jet", "opt"):
        program.check(way)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["Absent"], "could not find or load the main class Absent"),
        (["NoMain"], "the class NoMain has no method"),
        (["-jar", "absent.jar"], "absent.jar: error: No such file"),
    ],
)
def test_a_program_that_cannot_start(classes, words, message):
    result = run("lowerdeck", "java", "-cp", classes, *words, check=False)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "a class or a jar is needed"),
        (["-cp"], "-cp needs a value"),
        (["-Xmxlots", "A"], "-Xmxlots needs a size"),
        (["-Xhot:0", "A"], "-Xhot:0 needs a positive number"),
        (["-Xfast", "A"], "unknown option '-Xfast'"),
    ],
)
def test_bad_options(words, message, capsys):
    assert dispatch(["java", *words]) == 1
    assert message in capsys.readouterr().err
