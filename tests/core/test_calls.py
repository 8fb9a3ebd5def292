"""Functions of the core dialects and C that GCC builds call each other."""

import pytest
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from support import mlir
from support.native import each_target

C_TYPES = {"i1": "_Bool", "i8": "signed char", "i16": "short", "i32": "int", "i64": "long"}
C_TYPES |= {"f32": "float", "f64": "double", "i128": "__int128", "!llvm.ptr": "char *"}
RESULTS = """i32 i32, f32 f32, f64 f64, i64 f64, f32 i32, i8 f64, f32 i1, f32 f64, i1 i8 i16 i32,
    f32 f32 f32, f32 f32 i32, i32 f32 f32 f32, f64 f64 f64, f64 f64 f64 f64, i64 i64 i64,
    f32 f32 f32 f32 f32, f64 !llvm.ptr, i8 i128, i16 i8 i8 i8 i8 i32 i8"""


@each_target
@pytest.mark.parametrize("optimize", [False, True], ids=["O0", "O2"])
@pytest.mark.in_turn("optimize")
def test_several_results_are_a_c_struct(target, optimize, tmp_path):
    """`make` returns its arguments to C, and `take` stores what C returns."""
    ours, theirs, checks = [], [], []
    for n, types in enumerate(shapes := [each.split() for each in RESULTS.split(",")]):
        fields, listed = range(len(types)), ", ".join(types)
        names = ", ".join(f"%v{at}" for at in fields)
        parameters = ", ".join(f"%v{at}: {types[at]}" for at in fields)
        struct = f"!llvm.struct<({listed})>"
        stores = "".join(
            f"%p{at} = llvm.getelementptr %to[0, {at}] : (!llvm.ptr) -> !llvm.ptr, {struct}\n"
            f"llvm.store %v{at}, %p{at} : {types[at]}, !llvm.ptr\n"
            for at in fields
        )
        ours.append(f"""
            func.func @make{n}({parameters}) -> ({listed}) {{
              func.return {names} : {listed}
            }}
            func.func private @give{n}() -> ({listed})
            func.func @take{n}(%to: !llvm.ptr) {{
              {names} = func.call @give{n}() : () -> ({listed})
              {stores} func.return
            }}""")
        c_types = [C_TYPES[each] for each in types]
        values = [f"({c_types[at]})({-3 - at}L)" for at in fields]
        theirs.append(f"""
            struct s{n} {{ {"".join(f"{c_types[at]} f{at};" for at in fields)} }};
            struct s{n} make{n}({", ".join(c_types)});
            struct s{n} give{n}(void) {{ return (struct s{n}){{{", ".join(values)}}}; }}
            void take{n}(struct s{n} *);
            int right{n}(struct s{n} s) {{
              return {" && ".join(f"s.f{at} == {values[at]}" for at in fields)};
            }}""")
        checks.append(f"""{{ struct s{n} s; take{n}(&s);
            printf("%d %d\\n", right{n}(make{n}({", ".join(values)})), right{n}(s)); }}""")
    caller = f"#include <stdio.h>\n{''.join(theirs)} int main(void) {{ {''.join(checks)} }}"
    assembly = mlir.by_command("".join(ours), tmp_path, target, optimize)
    found = mlir.lines_of(assembly, tmp_path, target, caller)
    mlir.assert_agree([" ".join(each) for each in shapes], ["1 1"] * len(shapes), found)


EXTENSIONS = """
func.func private @unsigned_byte(i8 {llvm.zeroext}) -> i32
llvm.func @signed_short(i32, i16 {llvm.signext}) -> i32
func.func @core(%x: i32) -> i32 {
  %byte = arith.trunci %x : i32 to i8
  %r = func.call @unsigned_byte(%byte) : (i8) -> i32
  func.return %r : i32
}
llvm.func @low(%x: i32) -> i32 {
  %short = llvm.trunc %x : i32 to i16
  %r = llvm.call @signed_short(%x, %short) : (i32, i16) -> i32
  llvm.return %r : i32
}
func.func @result(%x: i32) -> (i8 {llvm.zeroext}) {
  %byte = arith.trunci %x : i32 to i8
  func.return %byte : i8
}
"""
EXTENSIONS_CALLER = r"""
#include <stdio.h>
/* With wider types, C sees the whole of each register. */
int unsigned_byte(int x) { return x; }
int signed_short(int unused, int x) { return x; }
int core(int), low(int), result(int);
int main(void) { printf("%d %d %d", core(0x1c8), low(0x1fffe), result(0x1c8)); }
"""


@pytest.mark.parametrize("is_printed", [False, True], ids=["read", "printed and read"])
def test_extensions(is_printed, tmp_path):
    text = str(parse_mlir(new_context(), EXTENSIONS.encode(), "x")) if is_printed else EXTENSIONS
    assembly = mlir.by_command(text, tmp_path, "riscv64")
    assert mlir.lines_of(assembly, tmp_path, "riscv64", EXTENSIONS_CALLER) == ["200 -2 200"]


INTERFACE = """
func.func private @inspect(memref<2xf32, strided<[3], offset: 1>>, i32) -> memref<2xi32>
    attributes {llvm.emit_c_interface}
func.func @kernel(%m: memref<2x3xf32>, %any: memref<2xf32, strided<[1], offset: ?>>)
    -> (i32, memref<2xf32, strided<[3], offset: 1>>, f32) attributes {llvm.emit_c_interface} {
  %column = memref.subview %m[0, 1] [2, 1] [1, 1]
    : memref<2x3xf32> to memref<2xf32, strided<[3], offset: 1>>
  %five = arith.constant 5 : i32
  %given = func.call @inspect(%column, %five)
    : (memref<2xf32, strided<[3], offset: 1>>, i32) -> memref<2xi32>
  %x = affine.load %given[1] : memref<2xi32>
  %y = affine.load %any[1] : memref<2xf32, strided<[1], offset: ?>>
  func.return %x, %column, %y : i32, memref<2xf32, strided<[3], offset: 1>>, f32
}
func.func @scalar(%x: i32) -> i32 attributes {llvm.emit_c_interface} { func.return %x : i32 }
"""
INTERFACE_CALLER = r"""
#include <stdio.h>
struct row { void *allocated, *aligned; long offset, size, stride; };
struct matrix { void *allocated, *aligned; long offset, sizes[2], strides[2]; };
struct results { int x; struct row column; float y; };
void _mlir_ciface_kernel(struct results *, struct matrix *, struct row *);
int _mlir_ciface_scalar(int);
float items[] = {10, 11, 12, 13, 14, 15};
void show(struct row *r) {
  printf("%d %ld %ld %ld\n", r->aligned == items, r->offset, r->size, r->stride);
}
void _mlir_ciface_inspect(struct row *result, struct row *column, int x) {
  static int pair[2];
  show(column);
  pair[1] = x + 1;
  *result = (struct row){0, pair, 0, 2, 1};
}
int main(void) {
  struct results r;
  _mlir_ciface_kernel(&r, &(struct matrix){0, items, 0, {2, 3}, {3, 1}},
                      &(struct row){0, items, 3, 2, 1});
  show(&r.column);
  printf("%d %g %d\n", r.x, r.y, _mlir_ciface_scalar(8));
}
"""
INTERFACE_OUTPUT = ["1 1 2 3", "1 1 2 3", "6 14 8"]


@each_target
def test_c_interface(target, tmp_path):
    assembly = mlir.by_command(INTERFACE, tmp_path, target)
    assert mlir.lines_of(assembly, tmp_path, target, INTERFACE_CALLER) == INTERFACE_OUTPUT


def test_mlir_has_the_same_c_interface(tmp_path):
    assert (
        mlir.lines_of(mlir.by_mlir(INTERFACE), tmp_path, None, INTERFACE_CALLER) == INTERFACE_OUTPUT
    )


FREEING = """
func.func @NAME(%given: !m, %c: i1, %n: index, %one: index) attributes {llvm.emit_c_interface} {
  %own = memref.alloca() : !m
  BODY
  func.call @release(%freed) : (!m) -> ()
  func.return
}"""
HELPERS = """
func.func private @from_c() -> !m attributes {llvm.emit_c_interface}
func.func @second(%a: !m, %b: !m) -> !m { func.return %b : !m }
func.func @release(%m: !m) attributes {no_inline} {
  memref.dealloc %m : !m
  func.return
}"""
FREEING_CALLER = r"""
#include <stdio.h>
struct row { float *allocated, *aligned; long offset, size, stride; };
float items[8];
struct row row = {items + 1, items + 4, 0, 2, 1};
void __wrap_free(float *pointer) { printf("%td\n", pointer - items); }
void _mlir_ciface_from_c(struct row *result) { *result = row; }
"""
WAYS_TO_FREE = [
    '%freed = "memref.cast"(%x) : (!m) -> !m',
    "%freed = func.call @second(%given, %x) : (!m, !m) -> !m",
    "%freed = arith.select %c, %x, %own : !m",
    "%freed = scf.if %c -> (!m) { scf.yield %x : !m } else { scf.yield %own : !m }",
    """%any = "memref.cast"(%x) : (!m) -> memref<*xf32>
       %freed = "memref.cast"(%any) : (memref<*xf32>) -> !m""",
    """%cell = memref.alloca() : memref<!m>
       memref.store %x, %cell[] : memref<!m>
       %freed = memref.load %cell[] : memref<!m>""",
    """%freed, %other = scf.for %i = %one to %n step %one iter_args(%a = %own, %b = %given)
        -> (!m, !m) { scf.yield %x, %b : !m, !m }""",
    "cf.br ^next(%given, %x : !m, !m)\n^next(%other: !m, %freed: !m):",
    "cf.cond_br %c, ^next(%x : !m), ^next(%own : !m)\n^next(%freed: !m):",
]


def test_the_allocated_pointer_is_what_is_freed(tmp_path):
    bodies = [way.replace("%x", "%given") for way in WAYS_TO_FREE]
    bodies += [f"%x = func.call @from_c() : () -> !m\n{way}" for way in WAYS_TO_FREE]
    functions = [FREEING.replace("NAME", f"f{n}").replace("BODY", b) for n, b in enumerate(bodies)]
    text = (HELPERS + "".join(functions)).replace("!m", "memref<2xf32>")
    calls = "".join(
        f"void _mlir_ciface_f{n}(struct row *, _Bool, long, long);_mlir_ciface_f{n}(&row, 1, 2, 1);"
        for n in range(len(bodies))
    )
    caller = f"{FREEING_CALLER} int main(void) {{ {calls} }}"
    found = mlir.lines_of(mlir.by_api(text), tmp_path, None, caller, ["-Wl,--wrap=free"])
    mlir.assert_agree(bodies, ["1"] * len(bodies), found)


def test_an_argument_comes_back_with_its_allocated_pointer(tmp_path):
    text = """func.func @same(%m: memref<2xf32>) -> memref<2xf32>
        attributes {llvm.emit_c_interface} { func.return %m : memref<2xf32> }"""
    caller = r"""
    #include <stdio.h>
    struct row { float *allocated, *aligned; long offset, size, stride; };
    void _mlir_ciface_same(struct row *, struct row *);
    int main(void) {
      float items[8];
      struct row row = {items, items + 4, 0, 2, 1};
      _mlir_ciface_same(&row, &row);
      printf("%td %td\n", row.allocated - items, row.aligned - items);
    }"""
    for assembly in (mlir.by_mlir(text), mlir.by_api(text)):
        assert mlir.lines_of(assembly, tmp_path, None, caller) == ["0 4"]
