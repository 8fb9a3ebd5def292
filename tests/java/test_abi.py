"""The contract says the same in C and in Python, and symbols lose nothing."""

import re

from hypothesis import given
from hypothesis import strategies as st
from lowerdeck.runtime.java import abi
from support import ROOT


def test_the_header_agrees():
    header = (ROOT / "runtime/java/native/abi.h").read_text()
    in_c = {name: int(value) for name, value in re.findall(r"#define (\w+) (\d+)", header)}
    in_python = {name: value for name, value in vars(abi).items() if type(value) is int}
    assert in_c == in_python


@given(st.text(st.characters(codec=None)))
def test_any_literal_is_a_plain_name_that_reads_back(text):
    symbol = abi.string_symbol(text)
    assert re.fullmatch(r"[a-z][\w.$]*", symbol, re.ASCII)
    assert abi.parse_symbol(symbol) == (abi.SymbolKind.STRING, (text,))


def test_a_member_reads_back():
    member = ("a/B$c_1", "<init>", "([Ljava/lang/String;)V")
    assert abi.parse_symbol(abi.method_symbol(*member)) == (abi.SymbolKind.METHOD, member)
    assert abi.parse_symbol("ld_yield") is None
