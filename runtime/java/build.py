"""Builds the C runtime and the class library on first use, into the user's cache, and links."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cache, partial
from pathlib import Path

from ...diagnostics import Error, Place
from ..cache import cached

NATIVE = Path(__file__).parent / "native"
LIBRARY = Path(__file__).parent / "library"
OLDEST_JDK = 17
_DESCRIBE_JDK = Path(__file__).parent / "DescribeJdk.java"

_C_FLAGS = (
    *("-O2", "-g", "-fPIC", "-fvisibility=hidden", "-fno-strict-aliasing", "-fno-math-errno"),
    "-pthread",
)
_EXECUTABLE_ONLY = "executable"
_JIT_ONLY = ("jit", "jni")
_QUICK_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
_JAVAC_FLAGS = (
    *("-XDstringConcat=inline", "-proc:none", "-encoding", "UTF-8"),
    *("-nowarn", "-Xlint:-removal", "-XDignore.symbol.file", "-XDsuppressNotes"),
)


class World(Enum):
    """Which part of our library joins `LIBRARY`. Its folder has a folder for each module."""

    CLOSED = "closed_world"
    """An executable's, which holds all that it can reach, and so has small classes of ours."""
    OPEN = "open_world"
    """The JIT's, which compiles only what runs, and so can use the JDK's."""

    @property
    def folder(self) -> Path:
        return LIBRARY.with_name(self.value)


def _contents(folder: Path) -> Iterator[str | bytes]:
    for parent, folders, names in os.walk(folder):
        folders.sort()
        for name in sorted(names):
            with open(os.path.join(parent, name), "rb") as file:
                yield from (name, file.read())


def _build_runtime(folder: Path) -> None:
    from ..toolchain import host_cpu, toolchain
    from ..tools import run_tool

    if host_cpu() != "x86_64":
        raise Error("Java programs run only on x86-64 Linux")
    compiler = toolchain().compiler()
    objects = {}
    for source in sorted([*NATIVE.glob("*.c"), *NATIVE.glob("*.S")]):
        objects[source.stem] = output = folder / f"{source.name}.o"
        run_tool([compiler, *_C_FLAGS, "-c", source, "-o", output])
    static = [path for name, path in objects.items() if name not in _JIT_ONLY]
    shared = [path for name, path in objects.items() if name != _EXECUTABLE_ONLY]
    run_tool([compiler, "-r", "-nostdlib", "-o", folder / "runtime.o", *static])
    flags = ["-shared", "-pthread", "-Wl,-Bsymbolic,-z,now"]
    run_tool([compiler, *flags, "-o", folder / "runtime.so", *shared, "-lm", "-ldl"])
    for path in objects.values():
        path.unlink()


@cache
def runtime_path() -> Path:
    """The folder with `runtime.o`, for executables, and `runtime.so`, for the JIT."""
    return cached("java-runtime", [*_C_FLAGS, *_contents(NATIVE)], _build_runtime)


def feature_release(jdk: Path) -> int:
    release = jdk / "release"
    text = release.read_text(errors="replace") if release.is_file() else ""
    version = re.search(r'^JAVA_VERSION="(\d+)', text, re.M)
    if not version or int(version[1]) < OLDEST_JDK:
        raise Error(f"this is no JDK of version {OLDEST_JDK} or later", Place(str(jdk)))
    return int(version[1])


def _sources(folders: Sequence[Path], feature: int) -> list[Path]:
    """A file hides that of its name in an earlier folder. One such as `Name.19.java` takes the
    place of `Name.java` from that release on."""

    def release(path: Path) -> int:
        return int(path.stem.partition(".")[2] or 0)

    chosen: dict[Path, Path] = {}
    for folder in folders:
        for path in sorted(sorted(folder.rglob("*.java")), key=release):
            if release(path) <= feature:
                chosen[path.relative_to(folder).with_name(path.name.split(".")[0])] = path
    return list(chosen.values())


def _identity(jdk: Path) -> list[bytes]:
    release = (jdk / "release").read_bytes()
    return [os.fsencode(jdk.resolve()), release, _DESCRIBE_JDK.read_bytes()]


def _release_path(jdk: Path) -> Path:
    """The folder with the source of `java.lang.Release`."""

    def describe(folder: Path) -> None:
        from ..tools import run_tool

        source = folder / "java" / "lang" / "Release.java"
        source.parent.mkdir(parents=True)
        run_tool([jdk / "bin" / "java", *_QUICK_JVM, _DESCRIBE_JDK, source])

    return cached("java-release", _identity(jdk), describe)


def _compile_library(jdk: Path, world: World, output: Path) -> None:
    from ..tools import run_tool

    javac = jdk / "bin" / "javac"
    if not javac.exists():
        raise Error(f"{javac} was not found; it comes with the package default-jdk-headless")
    patches = {module.name: [module] for module in sorted(world.folder.iterdir())}
    patches["java.base"][:0] = _release_path(jdk), LIBRARY
    command = [javac, *(f"-J{flag}" for flag in _QUICK_JVM), *_JAVAC_FLAGS]
    for module, folders in patches.items():
        command += ["--patch-module", f"{module}={os.pathsep.join(map(str, folders[::-1]))}"]
        command += _sources(folders, feature_release(jdk))
    # javac patches several modules only beside a path for modules of one's own, which is empty.
    run_tool([*command, "--module-source-path", output, "-d", output])
    for module in patches:
        shutil.copytree(output / module, output, dirs_exist_ok=True)
        shutil.rmtree(output / module)


@cache
def library_path(jdk: Path, world: World = World.CLOSED) -> Path:
    """The folder of our class library, compiled against this JDK's."""
    feature_release(jdk)
    inputs = [*_identity(jdk), *_contents(LIBRARY), *_contents(world.folder)]
    return cached("java-library", inputs, partial(_compile_library, jdk, world))


def link(parts: Sequence[str | Path], output: Path) -> None:
    """Make an executable of the runtime and these texts of assembly, or files."""
    import tempfile

    from ..toolchain import toolchain

    with tempfile.TemporaryDirectory(prefix="lowerdeck-") as folder:
        files = []
        for index, part in enumerate(parts):
            if isinstance(part, str):
                text, part = part, Path(folder, f"{index}.s")
                part.write_text(text)
            files.append(part)
        flags = ["-no-pie", "-pthread", "-ldl", "-Wl,--strip-debug"]
        toolchain("x86_64").link([*files, runtime_path() / "runtime.o"], output, flags)
