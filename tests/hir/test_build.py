"""`lowerdeck build` and `run` for Java, as a user meets them."""

import os
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.plugins.java import JavaBuild
from lowerdeck.runtime.cache import cache_root
from support import ENVIRONMENT, need, run
from support.java import compile_sources

SOURCES = {
    "app/Hello.java": """package app;
        public class Hello {
            static String greet(String name) { return "Hello, ".concat(name); }
            public static void main(String[] args) { System.out.println(greet(args[0])); }
        }""",
    "Needy.java": """public class Needy {
            static class Gone { static int value() { return 1; } }
            public static void main(String[] args) {
                System.out.println((Object) null instanceof Gone);
                try { Gone.value(); } catch (NoClassDefFoundError e) { System.out.println(e); }
                if (args.length > 0) Changed.removed();
            }
        }""",
    "Changed.java": "class Changed { static void removed() {} }",
    "Ranks.java": """import java.util.*;
        class Ranks {
            static void show(Comparator<String> order) {
                System.out.println(Objects.compare("a", "b", order));
            }
        }
        class Up { public static void main(String[] args) { Ranks.show((a, b) -> 1); } }
        class Down { public static void main(String[] args) { Ranks.show((a, b) -> -1); } }""",
}


@pytest.fixture(scope="module")
def classes():
    need("cc")
    return compile_sources(SOURCES)


def test_a_jar_runs_by_its_manifest(classes, tmp_path):
    with zipfile.ZipFile(jar := tmp_path / "my app.jar", "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF", "Main-Class: app.Hello\n")
        archive.write(Path(classes, "app/Hello.class"), "app/Hello.class")
    assert run("lowerdeck", "run", jar, "--", "jar").stdout == "Hello, jar\n"


def test_what_is_missing_is_a_warning_and_then_the_error_of_the_jvm(classes, tmp_path):
    shutil.copy(Path(classes, "Needy.class"), tmp_path)
    changed = compile_sources({"Changed.java": "class Changed {}"})
    shutil.copy(Path(changed, "Changed.class"), tmp_path)
    warnings = []
    JavaBuild([tmp_path], "Needy", jobs=1, warn=warnings.append).executable(tmp_path / "needy")
    assert "Needy.main(Needy.java:5) will throw NoClassDefFoundError: Needy$Gone" in warnings
    assert any("Needy.java:6) will throw NoSuchMethodError" in each for each in warnings)
    assert run(tmp_path / "needy").stdout == "false\njava.lang.NoClassDefFoundError: Needy$Gone\n"
    failure = run(tmp_path / "needy", "reach", check=False)
    assert failure.returncode == 1 and "Changed.removed()'" in failure.stderr


def test_stored_library_code_serves_only_where_its_assumptions_hold(classes, tmp_path):
    for main, expected in (("Up", "1\n"), ("Down", "-1\n")):
        JavaBuild([classes], main, jobs=1).executable(tmp_path / main)
        assert run(tmp_path / main).stdout == expected


def test_builds_at_once_share_a_cache_and_survive_its_damage(classes, tmp_path):
    started = time.time() - 1
    JavaBuild([classes], "app.Hello", jobs=1).assembly()
    for folder in cache_root().glob("java-[lr]*"):
        (tmp_path / folder.name).symlink_to(folder)
    used = [path for path in (cache_root() / "code").iterdir() if path.stat().st_mtime > started]
    (tmp_path / "code").mkdir()
    for number, path in enumerate(sorted(used, key=lambda path: path.stat().st_size)):
        content = path.read_bytes()
        (tmp_path / "code" / path.name).write_bytes(
            content if number > 5 else content[: 10 * number]
        )
    environment = {**ENVIRONMENT, "LOWERDECK_CACHE": str(tmp_path)}
    command = ["lowerdeck", "build", "-j2", "-cp", classes, "--main", "app.Hello", "-o"]
    builds = [subprocess.Popen([*command, tmp_path / name], env=environment) for name in "ab"]
    assert [build.wait() for build in builds] == [0, 0]
    run(*command, tmp_path / "c", env=environment)
    assert len({(tmp_path / name).read_bytes() for name in "abc"}) == 1
    assert run(tmp_path / "c", "again").stdout == "Hello, again\n"


def test_why_a_method_is_compiled(classes, capfd):
    flags = ["build", "-cp", classes, "--main", "app.Hello", "--why"]
    assert dispatch([*flags, "app.Hello.greet"]) == 0
    assert capfd.readouterr().out.splitlines() == [
        "app.Hello.greet(Ljava.lang.String;)Ljava.lang.String; is reachable",
        "    from app.Hello.main(Hello.java:4)",
        "    from the runtime",
    ]
    assert dispatch([*flags, "java.util.TreeMap.put"]) == 1
    assert "no method named java.util.TreeMap.put is reachable" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--main", "Absent"], "could not find or load the main class Absent"),
        (["--main", "Ranks"], "the class Ranks has no method `public static void main"),
        (["--main", "Up", "--target", "riscv64"], "only for x86_64"),
        (["Up.class"], "Up.class: error: a Java program is a jar"),
        (["absent.jar"], "absent.jar: error: No such file"),
        (["/usr/share/java/jama.jar"], "names no Main-Class"),
    ],
)
def test_a_wrong_command_leaves_the_output_alone(classes, words, message, tmp_path, capfd):
    need(*filter(os.path.isabs, words))
    (output := tmp_path / "out").write_text("kept")
    assert dispatch(["build", "-cp", classes, *words, "-o", str(output)]) == 1
    assert message in capfd.readouterr().err
    assert output.read_text() == "kept"
