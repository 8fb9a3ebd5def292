"""Java programs, what `java` makes of them, and our ways of running them.

A program is a class with a `main`. Its output and exit status must be those of `java`, which runs
without its "helpful" messages for null pointers. What `javac` and `java` give is cached.
"""

import json
import os
from dataclasses import dataclass, replace
from difflib import unified_diff
from functools import cache
from pathlib import Path

import pytest
from lowerdeck.frontends.java.classpath import find_jdk
from lowerdeck.runtime.cache import cached

from . import ROOT, WARM_ENVIRONMENT, need, run

PROGRAMS = ROOT / "tests" / "java" / "programs"
SUBJECTS = ROOT / "tests" / "java" / "subjects"
"""Sources that single tests use."""
JARS = tuple(f"/usr/share/java/{name}.jar" for name in ("jbzip2", "jzlib", "jama"))

JIT_WAYS = {
    "jet": ("-Xjet",),
    "opt": ("-Xopt",),
    "tiered": ("-Xhot:20,200", "-Xbatch"),
    "background": ("-Xhot:20,200",),
}
BUILT_WAYS = ("-O0", "-O2")


def default_jdk():
    need("javac")
    return find_jdk()


def jdk25():
    home = os.environ.get("LOWERDECK_JDK25")
    if not home:
        pytest.skip("needs a JDK 25, named by LOWERDECK_JDK25")
    return Path(home)


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str


@dataclass(frozen=True)
class Program:
    jdk: Path
    class_path: str
    main: str
    arguments: tuple = ()
    stdin: str = ""
    heap: str = ""
    variables: tuple = ()
    """Pairs of a name and a value, for the environment."""
    options: tuple = ()
    """For `java` and the JIT alike."""

    @property
    def environment(self):
        fixed = {"JAVA_HOME": str(self.jdk), "LC_ALL": "C.UTF-8"}
        return {**WARM_ENVIRONMENT, **fixed, **dict(self.variables)}

    def launch(self, *command, **variables):
        environment = {**self.environment, **variables}
        return run(*command, *self.arguments, stdin=self.stdin, env=environment, check=False)

    @property
    def _words(self):
        heap = [f"-Xmx{self.heap}"] * bool(self.heap)
        return (*heap, *self.options, "-cp", self.class_path, self.main)

    def under_java(self):
        def record(folder):
            java = (self.jdk / "bin" / "java", "-XX:-ShowCodeDetailsInExceptionMessages")
            result = self.launch(*java, "-XX:-OmitStackTraceInFastThrow", *self._words)
            (folder / "outcome").write_text(json.dumps([result.returncode, result.stdout]))

        folder = cached("test-java-outcome", [repr(self)], record)
        return Outcome(*json.loads((folder / "outcome").read_text()))

    def under_jit(self, *options):
        return self.launch("lowerdeck", "java", *options, *self._words)

    def build(self, level, output):
        command = ("lowerdeck", "build", level, "-cp", self.class_path, "--main", self.main)
        return run(*command, "-o", output, env=self.environment)

    def check(self, way, tmp_path=None, stress=0):
        """Run it in one of `JIT_WAYS` or `BUILT_WAYS`, collecting at every `stress`th safepoint."""
        if way in JIT_WAYS:
            result = self.under_jit(*JIT_WAYS[way], *[f"-Xstress:{stress}"] * bool(stress))
        else:
            executable = tmp_path / f"{self.main}{way}"
            if not executable.exists():
                self.build(way, executable)
            variables = {"LOWERDECK_HEAP": self.heap, "LOWERDECK_GC_STRESS": str(stress)}
            result = self.launch(executable, **variables)
        expected = self.under_java()
        assert "lowerdeck:" not in result.stderr, result.stderr
        outputs = (text.splitlines(keepends=True) for text in (expected.output, result.stdout))
        difference = "".join(unified_diff(*outputs, "java", f"{way}, stress {stress}"))
        assert not difference, difference + result.stderr
        assert result.returncode == expected.status, f"{way}: {result.returncode}\n{result.stderr}"


def compile_sources(sources, jdk=None, jars=()):
    """The class path of these sources, given as texts by file name."""
    jdk = jdk or default_jdk()
    need(*jars)

    def javac(folder):
        for name, text in sources.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        options = ("-J-XX:TieredStopAtLevel=1", "-nowarn", "-encoding", "UTF-8", "-d", ".")
        run(jdk / "bin" / "javac", *options, "-cp", ":".join(jars), *sources, cwd=folder)

    folder = cached("test-java-classes", [str(jdk), *sources, *sources.values()], javac)
    return ":".join([str(folder), *jars])


def from_text(main, text, jdk=None, **details):
    jdk = jdk or default_jdk()
    return Program(jdk, compile_sources({f"{main}.java": text}, jdk), main, **details)


@cache
def _compile_folder(folder, jdk):
    paths = sorted([*folder.glob("*.java"), *folder.glob("other/*.java")])
    sources = {str(path.relative_to(folder)): path.read_text() for path in paths}
    return compile_sources(sources, jdk, JARS if folder == PROGRAMS else ())


_DETAILS = {
    "Exhaustion": {"heap": "32m"},
    "References": {"heap": "32m"},
    "Streams": {"stdin": "3 4.5 word\nrest of the line\nçà et là\r\nlast"},
    "Traces": {"arguments": ("two words", "é")},
}


def from_file(path, jdk=None):
    """A source file's program. Its folder is compiled as a whole."""
    jdk = jdk or default_jdk()
    found = Program(jdk, _compile_folder(path.parent, jdk), path.stem)
    return replace(found, **_DETAILS.get(path.stem, {}))


def with_jars(path, names, arguments):
    """A source file's program, with these of Debian's jars."""
    jars = tuple(f"/usr/share/java/{name}.jar" for name in names)
    class_path = compile_sources({path.name: path.read_text()}, jars=jars)
    return Program(default_jdk(), class_path, path.stem, arguments)


def program(name, jdk=None):
    return from_file(PROGRAMS / f"{name}.java", jdk)


NAMES = sorted(path.stem for path in PROGRAMS.glob("*.java"))
