"""What ELF or our reader cannot carry is refused at its line."""

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.building import Build

CASES = {
    '@a = global i32 1, section ".bss.a"': "can hold only zeros",
    '@a = global i32 1, section ".tdata"': "would mix thread-local",
    '@a = thread_local global i32 1, section "mixed"': "would mix thread-local",
    '@a = global i32 1, section "x\\22 #"': "section name",
    "@a = common global i32 1": "a common variable",
    '@a = global i32 1, partition "p"': "'partition' is not supported",
    "@a = appending global [1 x i32] [i32 1]": "appending linkage",
    "@a = thread_local(fast) global i32 1": "a model of thread-local storage",
    "@llvm.unknown = global i32 1": "'@llvm.unknown' is not supported",
    "$a = comdat largest": "'largest' is not supported",
}


@pytest.mark.parametrize("line", CASES)
def test_refused(line, tmp_path):
    (tmp_path / "a.ll").write_text(f'@first = global i32 1, section "mixed"\n{line}\n')
    with pytest.raises(Error, match=CASES[line]) as caught:
        Build("x86_64").compile_file(tmp_path / "a.ll")
    assert caught.value.place.line == 2
