import pytest
from support import need
from support.cc import write_program_and_pass


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    need("cc", "clang-22")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LOWERDECK_CC_FLAGS", raising=False)
    write_program_and_pass()
