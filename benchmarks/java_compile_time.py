"""What it costs to translate and to build Java, in CPU time beside a peer."""

import gc
import os
import resource
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from pathlib import Path

from java_speed import JARS, SOURCES
from lowerdeck.frontends.java.bytecode import decode
from lowerdeck.frontends.java.classpath import Jar
from lowerdeck.frontends.java.frontend import JarFrontend, program_of, translate_module
from lowerdeck.frontends.java.program import Program
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.runtime.cache import cache_root
from rich.console import Console
from rich.table import Table

HELLO = 'class Hello { public static void main(String[] a) { System.out.println("Hello"); } }'
Row = tuple[str, float, str, float]


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def child_seconds(*command: str | Path, cache: Path | None = None) -> float:
    environment = {**os.environ, "LOWERDECK_CACHE": str(cache or cache_root())}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, env=environment, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def translation(path: Path) -> Sequence[Row]:
    start = time.process_time()
    module = JarFrontend().read(new_context(), path.read_bytes(), str(path))
    whole = time.process_time() - start
    text = str(module).encode()
    parsing = seconds(lambda: parse_mlir(new_context(), text, "printed.mlir"))
    methods = [m for cls in Jar(path).classes() for m in cls.methods.values() if m.code]
    sizes = {method: len(decode(method)) for method in methods}
    largest, fresh = max(sizes, key=sizes.__getitem__), Program(program_of(module).hierarchy)
    alone = seconds(lambda: translate_module(fresh, [largest]))
    average = whole * sizes[largest] / sum(sizes.values())
    return [
        (f"translate {path.name}", whole, "parse its HIR", parsing),
        (f"its largest method, {sizes[largest]} bytecodes", alone, "as many on average", average),
    ]


def builds(folder: Path, programs: Sequence[str]) -> Sequence[Row]:
    (source := folder / "Hello.java").write_text(HELLO)
    class_path = os.pathsep.join([str(folder), *JARS])
    child_seconds("javac", "-cp", class_path, "-d", folder, *SOURCES.glob("*.java"))
    javac = child_seconds("javac", "-d", folder, source)

    def build(main: str, level: str, cache: Path | None = None) -> float:
        flags = ("-j1", level, "-cp", class_path, "--main", main, "-o", folder / main)
        return child_seconds(
            sys.executable,
            Path(sys.executable).with_name("lowerdeck"),
            "build",
            *flags,
            cache=cache,
        )

    def build_anew(main: str, level: str) -> float:
        """With the runtime and the library's classes cached, but none of its methods."""
        cache = Path(tempfile.mkdtemp(dir=folder))
        for built in cache_root().glob("java-[lr]*"):
            (cache / built.name).symlink_to(built)
        return build(main, level, cache)

    build("Hello", "-O2")
    rows = [("build hello world, warm cache", build("Hello", "-O2"), "javac", javac)]
    ours = min(child_seconds(folder / "Hello") for _ in range(5))
    java = min(child_seconds("java", "-cp", folder, "Hello") for _ in range(5))
    rows.append(("run hello world", ours, "java", java))
    for main in ("Hello", *programs):
        rows.append(
            (
                f"build {main} at -O2, no method cached",
                build_anew(main, "-O2"),
                "at -O0",
                build_anew(main, "-O0"),
            )
        )
    return rows


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--jar", type=Path, action="append", default=[], help="a jar to translate")
    parser.add_argument(
        "--build", nargs="*", metavar="PROGRAM", help="of java_speed.py, besides hello"
    )
    options = parser.parse_args()
    if not options.jar and options.build is None:
        parser.error("give --jar or --build")
    gc.disable()
    rows = [row for jar in options.jar for row in translation(jar)]
    if options.build is not None:
        with tempfile.TemporaryDirectory() as folder:
            rows += builds(Path(folder), options.build)
    table = Table("work", "s", "beside", "s", "ratio")
    for work, ours, peer, theirs in rows:
        table.add_row(work, f"{ours:.3f}", peer, f"{theirs:.3f}", f"{ours / theirs:.2f}")
    Console().print(table)


if __name__ == "__main__":
    main()
