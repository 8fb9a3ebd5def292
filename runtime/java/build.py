"""Builds the C runtime and the class library on first use, into the user's cache, and links."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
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
_JIT_ONLY = "jit"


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
    static = [path for name, path in objects.items() if name != _JIT_ONLY]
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


def _library_sources(feature: int) -> list[Path]:
    """A file such as `Name.19.java` takes the place of `Name.java` from that release on."""

    def release(path: Path) -> int:
        return int(path.stem.partition(".")[2] or 0)

    usable = (path for path in sorted(LIBRARY.rglob("*.java")) if release(path) <= feature)
    chosen = {path.with_name(path.name.split(".")[0]): path for path in sorted(usable, key=release)}
    return list(chosen.values())


@cache
def library_path(jdk: Path) -> Path:
    """The folder of our class library, compiled against this JDK's."""
    feature = feature_release(jdk)

    def compile_library(folder: Path) -> None:
        from ..tools import run_tool

        javac = jdk / "bin" / "javac"
        if not javac.exists():
            raise Error(f"{javac} was not found; it comes with the package default-jdk-headless")
        release = folder / "java" / "lang" / "Release.java"
        release.parent.mkdir(parents=True)
        java = [jdk / "bin" / "java", "-XX:TieredStopAtLevel=1"]
        run_tool([*java, _DESCRIBE_JDK, release])
        flags = ["-J-XX:TieredStopAtLevel=1", "-XDstringConcat=inline", "-proc:none"]
        flags += ["-nowarn", "-Xlint:-removal", "-XDignore.symbol.file", "-XDsuppressNotes"]
        patch = ["--patch-module", f"java.base={LIBRARY}:{folder}", "-encoding", "UTF-8"]
        run_tool([javac, *flags, *patch, "-d", folder, release, *_library_sources(feature)])

    identity = [os.fsencode(jdk.resolve()), (jdk / "release").read_bytes()]
    sources = [_DESCRIBE_JDK.read_bytes(), *_contents(LIBRARY)]
    return cached("java-library", [*identity, *sources], compile_library)


def link(parts: Sequence[str | Path], output: Path) -> None:
    """Make an executable of the runtime and these texts of assembly, or files."""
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
