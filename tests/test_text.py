"""Every reader keeps a literal's bytes, skips a comment's, and names UTF-16."""

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import read_module
from support import need, run

PROGRAMS = {
    "sy": '// TEXT\nint main() { putf("TEXT\\n"); return 0; }\n',
    "c": '// TEXT\nint puts(const char *);\nint main(void) { puts("TEXT"); }\n',
    "ll": """; TEXT
@text = constant [5 x i8] c"TEXT\\00"
declare i32 @puts(ptr)
define i32 @main() {
  call i32 @puts(ptr @text)
  ret i32 0
}
""",
    "mlir": """// TEXT
llvm.mlir.global internal constant @text("TEXT\\00") : !llvm.array<5 x i8>
llvm.func @puts(!llvm.ptr) -> i32
llvm.func @main() -> i32 {
  %text = llvm.mlir.addressof @text : !llvm.ptr
  %count = llvm.call @puts(%text) : (!llvm.ptr) -> i32
  %zero = llvm.mlir.constant(0 : i32) : i32
  llvm.return %zero : i32
}
""",
}


@pytest.mark.parametrize("text", ["你好".encode("gbk"), "café".encode("latin-1")])
@pytest.mark.parametrize("language", PROGRAMS)
def test_a_literal_keeps_its_bytes(language, text, tmp_path):
    need("cc", "clang-22")
    source = tmp_path / f"program.{language}"
    source.write_bytes(PROGRAMS[language].encode().replace(b"TEXT", text))
    assert run("lowerdeck", "run", "-O0", source, stdin=b"").stdout == text + b"\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("language", ["sy", "ll", "mlir", "mir"])
def test_utf_16_is_named(language, encoding, tmp_path):
    source = tmp_path / f"program.{language}"
    source.write_text(PROGRAMS.get(language, "---\nname: f\n"), encoding)
    with pytest.raises(Error, match=r":1:1: error: this file is UTF-16"):
        read_module(new_context(), source)


def test_a_message_spells_a_file_as_the_shell_does(tmp_path):
    (tmp_path / "caf\udce9.sy").write_bytes(b"int \xe9;")
    result = run("lowerdeck", "opt", "caf\udce9.sy", stdin=b"", check=False, cwd=tmp_path)
    assert result.stderr.startswith(b"caf\xe9.sy:1:5: error: unexpected byte 0xe9\n")
