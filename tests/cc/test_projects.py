"""Real projects build with their own build files, and pass the tests that they come with."""

from pathlib import Path

import pytest
from support import ENVIRONMENT, SHARED, need, run

SLOW = pytest.mark.sweep_only
at_both_levels = pytest.mark.parametrize("flags", ["-O0", "-O2 -g"], ids=["O0", "O2"])


@pytest.fixture
def source(tmp_path):
    def unpack(package):
        need("clang-22", "cc", "make")
        if not (tool := SHARED / "tools/debian-source").exists():
            pytest.skip("needs ../shared/tools/debian-source")
        fetched = run(tool, package, tmp_path, check=False)
        if fetched.returncode:
            pytest.skip(f"needs Debian's source of {package}")
        return Path(fetched.stdout.strip())

    return unpack


def step(folder, *command, **variables):
    """What it printed."""
    options = {"cwd": folder, "env": ENVIRONMENT | variables, "errors": "replace"}
    done = run(*command, timeout=3600, check=False, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout + done.stderr


def assert_is_ours(flags, *objects):
    """GCC and clang sign their objects, so one that a build file has handed to them shows."""
    sections = run("readelf", "-SW", *objects).stdout
    assert ".comment" not in sections
    assert (".debug_line" in sections) == ("-g" in flags)


@pytest.mark.parametrize("flags", ["-O0", pytest.param("-O2 -g", marks=SLOW)], ids=["O0", "O2"])
def test_bzip2(source, flags):
    folder = source("bzip2")
    said = step(folder, "make", "test", "CC=lowerdeck-cc", f"CFLAGS=-Wall -Winline {flags}")
    assert "cmp sample3.tst sample3.ref" in said
    assert_is_ours(flags, *folder.glob("*.o"))


@SLOW
def test_bzip2_for_rv64_through_llc(source):
    need("llc-22", "qemu-riscv64", "riscv64-linux-gnu-gcc")
    folder = source("bzip2")
    compiler = "CC=lowerdeck-cc --target=riscv64-linux-gnu --via-llc --stats"
    tools = ["AR=riscv64-linux-gnu-ar", "RANLIB=riscv64-linux-gnu-ranlib"]
    assert "sextw-removal" in step(folder, "make", "bzip2", compiler, *tools)
    program = (folder / "bzip2").rename(folder / "bzip2.rv64")
    emulated = f'#!/bin/sh\nexec qemu-riscv64 -L /usr/riscv64-linux-gnu {program} "$@"\n'
    (folder / "bzip2").write_text(emulated)
    (folder / "bzip2").chmod(0o755)
    assert "cmp sample3.tst sample3.ref" in step(folder, "make", "test", "CC=false")


@SLOW
@at_both_levels
def test_lua(source, flags):
    folder, script = source("lua5.4"), Path(__file__).with_name("exercise.lua")
    step(folder, "make", "linux", "CC=cc -std=gnu99", "MYCFLAGS=-O0")
    expected = step(folder, "src/lua", script)
    step(folder, "make", "clean")
    step(folder, "make", "linux", "CC=lowerdeck-cc -std=gnu99", f"MYCFLAGS={flags}")
    assert_is_ours(flags, *folder.glob("src/*.o"))
    assert step(folder, "src/lua", script) == expected
    step(folder, "src/luac", "-o", "compiled", script)
    assert step(folder, "src/lua", "compiled") == expected


@SLOW
@at_both_levels
def test_lz4(source, flags):
    folder = source("lz4")
    step(folder, "make", "check", "CC=lowerdeck-cc", f"CFLAGS={flags}")
    assert_is_ours(flags, *folder.glob("lib/*.o"))


@SLOW
@at_both_levels
def test_expat_with_cmake(source, flags):
    need("cmake", "ninja", "ccache", "c++")
    folder = source("expat") / "expat"
    options = ["-DEXPAT_SHARED_LIBS=ON", "-DEXPAT_BUILD_DOCS=OFF", "-G", "Ninja"]
    options.append("-DCMAKE_C_COMPILER_LAUNCHER=ccache")  # Its tests compile the library again.
    step(folder, "cmake", "-B", "built", *options, CC="lowerdeck-cc", CFLAGS=flags)
    step(folder, "ninja", "-C", "built", "-j", "1", CCACHE_DIR=str(folder / "cache"))
    assert "100% tests passed" in step(folder / "built", "ctest")
    assert_is_ours(flags, *folder.glob("built/**/lib/*.c.o"))
    assert_uses_shared_expat(folder / "built/xmlwf/xmlwf", folder / "built")


@SLOW
@at_both_levels
def test_expat_with_autotools(source, flags):
    need("autoreconf", "automake", "libtoolize", "c++")
    folder = source("expat") / "expat"
    step(folder, "./buildconf.sh")
    options = ["--disable-static", "--without-docbook", "CC=lowerdeck-cc", f"CFLAGS={flags}"]
    step(folder, "./configure", *options)
    assert "# PASS:  2" in step(folder, "make", "check")
    assert_is_ours(flags, *folder.glob("lib/.libs/*.o"))
    assert_uses_shared_expat(folder / "xmlwf/.libs/xmlwf", folder / "lib/.libs")


def assert_uses_shared_expat(xmlwf, libraries):
    options = {"env": ENVIRONMENT | {"LD_LIBRARY_PATH": str(libraries)}}
    assert f"{libraries}/libexpat.so" in run("ldd", xmlwf, **options).stdout
    assert run(xmlwf, stdin="<a><b/></a>", **options).stdout == ""
    assert "mismatched tag" in run(xmlwf, stdin="<a><b></a>", check=False, **options).stdout
