"""Runs each file under `tests/filecheck/` through lit."""

import re

import pytest
from support import ROOT, WARM_ENVIRONMENT, need, run

FOLDER = ROOT / "tests" / "filecheck"
SUFFIXES = {".mlir", ".mir", ".sy", ".ll", ".java", ".test"}
FILES = sorted(
    str(path.relative_to(FOLDER))
    for path in FOLDER.rglob("*")
    if path.suffix in SUFFIXES and "Inputs" not in path.parts
)


@pytest.mark.parametrize("name", FILES)
def test_filecheck(name, tmp_path):
    path = FOLDER / name
    for tools in re.findall(r"REQUIRES: (.*)", path.read_text(errors="replace")):
        need(*(tool.strip() for tool in tools.split(",")))
    parameters = (f"-Dscratch={tmp_path}", f"-Dpath={WARM_ENVIRONMENT['PATH']}")
    result = run("lit", "-v", "-j1", *parameters, path, check=False)
    assert result.stdout.count("PASS: ") == 1, result.stdout + result.stderr
    assert result.returncode == 0
