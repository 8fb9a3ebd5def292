"""`"probe-stack"` is refused only in a frame that needs a probe."""

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit
from support.native import each_target

PROBED = '"probe-stack"="inline-asm"'


def function(name, size, attributes=PROBED, then=""):
    return f"""define void @{name}(i64 %n) {attributes} {{
      %buffer = alloca i8, i64 {size}
      call void @use(ptr %buffer)
      {then}
      ret void
    }}\n"""


def read(text):
    return LLFrontend().read(new_context(), f"{text}\ndeclare void @use(ptr)".encode(), "test.ll")


def is_refused(text, target="x86_64"):
    try:
        Build(target).compile_module(read(text))
    except Error as error:
        assert "probe-stack" in error.cause and error.place is not None
        return True
    return False


@each_target
@pytest.mark.parametrize("size", [8, 1000, 2000, 4096, "%n"])
def test_by_the_size_of_the_frame(size, target):
    small = (8, 1000) if target == "aarch64" else (8, 1000, 2000)
    assert is_refused(function("f", size), target) == (size not in small)


def test_the_size_of_the_guard():
    assert is_refused(function("f", 600, f'{PROBED} "stack-probe-size"="512"'))
    assert not is_refused(function("f", 5000, f'{PROBED} "stack-probe-size"="65536"'))


def test_inlining_neither_makes_a_need_nor_hides_one():
    call = "call void @g(i64 0)"
    assert not is_refused(function("f", 3000, then=call) + function("g", 3000))
    private = function("g", 5000).replace("define", "define internal")
    assert is_refused(function("f", 8, "", then=call) + private)


def test_it_is_written_back():
    assert PROBED in emit(new_context(), read(function("f", 8)), "ll")
