"""ccache and distcc never give an object that another pass, or another lowerdeck, has made."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import tomllib
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

import pytest
from lowerdeck.plugins.identity import PACKAGES
from support import ENVIRONMENT, ROOT, need, run
from support.cc import ADDED, INSERTION, PLAIN, SUBTRACTED, choose, status_of

WITH_PASS = f"--load=mine.py {INSERTION}"
SYSTEM_PYTHON = "/usr/bin/python3"


@pytest.fixture(scope="module")
def installation():
    """A copy of lowerdeck that we may change, and that distccd's own user can run."""
    need(SYSTEM_PYTHON)
    with tempfile.TemporaryDirectory() as name:
        (root := Path(name)).chmod(0o755)
        for package in PACKAGES:
            origin = Path(find_spec(f"lowerdeck.{package}").origin).parent
            shutil.copytree(origin, root / "lowerdeck" / package)
        for needed in ("lowerdeck", "xdsl", "immutabledict", "ordered-set", "typing-extensions"):
            files = distribution(needed).files
            for top in {file.parts[0] for file in files} - {"..", "__pycache__", "lowerdeck"}:
                run("cp", "-a", distribution(needed).locate_file(top), root)
        script = root / "lowerdeck-cc"
        python = sys.executable if os.getuid() else SYSTEM_PYTHON  # Root's may be private.
        script.write_text(f"#!{python} -S\nfrom lowerdeck.cli.command import main_cc\nmain_cc()\n")
        script.chmod(0o755)
        yield root


def through(tool, *words, **variables):
    Path("main.o").unlink(missing_ok=True)
    return run(tool, *words, "-c", "main.c", "-o", "main.o", env=ENVIRONMENT | variables)


def cached(*words, **variables):
    """What the program returns, and whether the cache had it."""
    for path in Path().glob("*.*"):  # ccache distrusts a file that has only just been written.
        os.utime(path, (1e9, 1e9))
    settings = {"CCACHE_DIR": "cache", "CCACHE_STATSLOG": "log"}
    settings["CCACHE_SLOPPINESS"] = "include_file_ctime,include_file_mtime"
    Path("log").unlink(missing_ok=True)
    through("ccache", *words, **settings, **variables)
    return status_of("main.o"), "cache_hit" in Path("log").read_text()


def test_ccache_notices_the_environment_and_the_loaded_files():
    need("ccache")
    assert cached("lowerdeck-cc") == (PLAIN, False)
    assert cached("lowerdeck-cc", LOWERDECK_CC_FLAGS=WITH_PASS) == (ADDED, False)
    choose("sub")
    assert cached("lowerdeck-cc", LOWERDECK_CC_FLAGS=WITH_PASS) == (SUBTRACTED, False)
    choose("add")
    assert cached("lowerdeck-cc", LOWERDECK_CC_FLAGS=WITH_PASS) == (ADDED, True)
    assert cached("lowerdeck-cc") == (PLAIN, True)


@pytest.mark.sweep_only
@pytest.mark.parametrize("mode", ["CCACHE_DIRECT", "CCACHE_DEPEND", "CCACHE_NOCPP2"])
def test_ccache_notices_a_pass_on_the_command_line_in_each_mode(mode):
    need("ccache")
    words = ["lowerdeck-cc", "-MD"]
    assert cached(*words, **{mode: "1"})[0] == PLAIN
    assert cached(*words, LOWERDECK_CC_FLAGS=WITH_PASS, **{mode: "1"})[0] == ADDED
    words += WITH_PASS.split()
    assert cached(*words, **{mode: "1"})[0] == ADDED
    Path("mine.py").write_text(Path("mine.py").read_text().replace("OPERATION(x, y)", "x - y"))
    assert cached(*words, **{mode: "1"})[0] == SUBTRACTED


def test_ccache_notices_a_change_to_lowerdeck(installation):
    need("ccache")
    compiler, edited = installation / "lowerdeck-cc", installation / "lowerdeck/ir/__init__.py"
    assert [cached(compiler), cached(compiler)] == [(PLAIN, False), (PLAIN, True)]
    original = edited.read_text()
    try:
        edited.write_text(original + "# A change.\n")
        assert cached(compiler) == (PLAIN, False)
    finally:
        edited.write_text(original)


def test_every_package_counts_as_lowerdeck():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    assert set(listed["package-dir"]) == {f"lowerdeck.{name}" for name in PACKAGES}


@pytest.fixture
def server(installation):
    """The value of DISTCC_HOSTS for a distccd of our own, whose lowerdeck is the copy."""
    need("distcc", "distccd")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    (allowed := installation / "compilers").write_text(f"{installation / 'lowerdeck-cc'}\n")
    flags = f"--listen=127.0.0.1 --allow=127.0.0.1 --port={port} --jobs=1 --log-level=info"
    command = ["distccd", "--daemon", "--no-detach", "--log-stderr", *flags.split()]
    environment = {"PATH": "/usr/bin:/bin", "DISTCC_CMDLIST": str(allowed)}
    with open("server.log", "w") as log:
        daemon = subprocess.Popen(command, env=environment, stderr=log, start_new_session=True)
    try:
        while "listening on" not in Path("server.log").read_text():
            assert daemon.poll() is None, Path("server.log").read_text()
            time.sleep(0.05)
        yield f"127.0.0.1:{port}"
    finally:
        daemon.terminate()
        daemon.wait()


def test_distccs_server_runs_the_clients_pass_or_refuses(server, installation):
    settings = {"DISTCC_HOSTS": server, "DISTCC_DIR": os.getcwd()}
    for name in ("mine.py", "chosen.py"):
        shutil.copy(name, installation)
    settings["LOWERDECK_CC_FLAGS"] = f"--load={installation / 'mine.py'} {INSERTION}"
    through("distcc", "lowerdeck-cc", DISTCC_FALLBACK="0", **settings)
    assert status_of("main.o") == ADDED

    (extra := installation / "lowerdeck/ir/newer.py").write_text("# Only the server has this.\n")
    try:
        said = through("distcc", "lowerdeck-cc", **settings).stderr
    finally:
        extra.unlink()
    assert "retrying locally" in said
    assert status_of("main.o") == ADDED


def test_elsewhere_a_preprocessed_file_loads_nothing():
    run("lowerdeck-cc", *WITH_PASS.split(), "-E", "main.c", "-o", "distccd_1.i")
    run("lowerdeck-cc", "-c", "distccd_1.i", "-pedantic-errors")
    assert status_of("distccd_1.o") == PLAIN
