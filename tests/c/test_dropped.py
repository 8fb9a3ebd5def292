"""The reader keeps, drops with a reason, or refuses by name, all that LLVM IR can say."""

import re
from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.ll import LLFrontend, checks, dropped
from lowerdeck.plugins.names import new_context
from support import need, run
from support.native import TARGETS

LLVM_HEADERS = Path("/usr/include/llvm-22/llvm/IR")
# They change how values are passed, or what is in the object file.
REFUSED_ATTRIBUTES = {"byref", "inalloca", "inreg", "nest", "preallocated"}
REFUSED_ATTRIBUTES |= {"swiftasync", "swifterror", "swiftself"}
REFUSED_ATTACHMENTS = {"absolute_symbol", "associated", "exclude", "func_sanitize"}
REFUSED_ATTACHMENTS |= {"kcfi_type", "llvm.preserve.access.index", "pcsections"}


def read(text):
    return LLFrontend().read(new_context(), text.encode(), "test.ll")


def refusal(text):
    with pytest.raises(Error) as caught:
        read(text)
    assert caught.value.place is not None
    return caught.value.cause


def llvm_header(name):
    need(str(LLVM_HEADERS / name))
    return (LLVM_HEADERS / name).read_text()


def test_each_attribute_of_llvm_is_on_one_list():
    definitions = re.findall(
        r'def \w+\s*:\s*(\w+)Attr<"([^"]+)"([^;]*);', llvm_header("Attributes.td")
    )
    assert len(definitions) > 100
    of_functions = (
        dropped.FUNCTION_ATTRIBUTES,
        checks.KEPT_FUNCTION_ATTRIBUTES,
        checks.REFUSED_ON_DEFINITIONS,
    )
    of_values = (dropped.VALUE_ATTRIBUTES, checks.KEPT_VALUE_ATTRIBUTES)
    for kind, name, places in definitions:
        is_string = kind in ("StrBool", "ComplexStr")
        for lists, applies in (
            (of_functions, is_string or "FnAttr" in places),
            (of_values, "ParamAttr" in places or "RetAttr" in places),
        ):
            spelling = f'"{name}"' if is_string else name
            holders = [each for each in (*lists, REFUSED_ATTRIBUTES) if spelling in each]
            assert len(holders) == 1 or not applies, spelling


def test_each_kind_of_metadata_of_llvm_is_on_one_list():
    kinds = re.findall(r'\(MD_\w+,\s*"([^"]+)"', llvm_header("FixedMetadataKinds.def"))
    assert len(kinds) > 40
    lists = (dropped.ATTACHMENTS, checks.KEPT_ATTACHMENTS, REFUSED_ATTACHMENTS)
    assert [kind for kind in kinds if sum(kind in each for each in lists) != 1] == []


def function(before="", parameter="", after="", body=""):
    return f"define {before} void @f(ptr {parameter} %p) {after} {{\n{body}\nret void\n}}\n"


@pytest.mark.parametrize("name", ["brand_new", '"brand-new"', *sorted(REFUSED_ATTRIBUTES)])
def test_an_attribute_on_no_list_is_refused_wherever_it_stands(name):
    group = f"attributes #0 = {{ nounwind {name} }}"
    for text in (
        function(before=name),
        function(parameter=name),
        function(after=name),
        function(after="#0") + group,
        function(body=f"call {name} void %p()"),
        function(body=f"call void %p(ptr {name} %p)"),
        function(body=f"call void %p() {name}"),
        function(body="call void %p() #0") + group,
        function(body="call void @g()") + f"declare void @g() #0\n{group}",
    ):
        assert name.strip('"') in refusal(text), text


@pytest.mark.parametrize("name", checks.REFUSED_ON_DEFINITIONS)
def test_a_request_for_other_code_binds_only_the_definition(name):
    group = f"attributes #0 = {{ {name} }}"
    assert name.strip('"') in refusal(function(after="#0", body="%s = alloca [8 x i8]") + group)
    read(function(body="call void @g()") + f"declare void @g() #0\n{group}")


@pytest.mark.parametrize("kind", ["brand.new", *sorted(REFUSED_ATTACHMENTS)])
def test_metadata_on_no_list_is_refused_wherever_it_stands(kind):
    for text in (
        function(after=f"!{kind} !0"),
        function(body=f"store i8 0, ptr %p, align 1, !tbaa !0, !{kind} !0"),
        function(body=f"%v = getelementptr i8, ptr %p, i64 1, !{kind} !0"),
        function(body=f"br label %x\nx: br i1 true, label %x, label %y, !{kind} !0\ny:"),
        function(body="call void @g()") + f"declare !{kind} !0 void @g()",
    ):
        assert kind in refusal(text + "\n!0 = !{}"), text


def module_flag(rest):
    return f"!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, {rest}}}"


@pytest.mark.parametrize(
    "text, name",
    [
        (module_flag('!"stack-protector-guard-offset", i32 8'), "stack-protector-guard-offset"),
        (module_flag('!"target-abi", !"lp64"'), "target-abi"),
        ('target datalayout = "e-i64:32"', "i64:32"),
        ('target datalayout = "e-m:w"', "m:w"),
        ('target datalayout = "E"', "'E'"),
        (function(after='"target-features"="+cx8,-sse2"'), "-sse2"),
        (function(after='"target-features"="+neon,+reserve-x18"'), "+reserve-x18"),
        (function(after='"zero-call-used-regs"="all"'), "zero-call-used-regs"),
        (function(after="addrspace(1)"), "addrspace"),
        (function(before="spir_func"), "spir_func"),
        (function(before="coldcc"), "coldcc"),
        (function(body='call void %p() [ "kcfi"(i32 1) ]'), "kcfi"),
        (function(body="call void %p(ptr no_cfi @f)"), "no_cfi"),
    ],
)
def test_refused_by_name(text, name):
    assert name in refusal(text)


def test_what_asks_for_nothing_is_read():
    after = '"sign-return-address"="none" "target-features"="+avx2,-sse4a"'
    flags = module_flag('!"cf-protection-branch", i32 0') + "\n!llvm.linker.options = !{}"
    assert str(read(function(after=after) + flags)) == str(read(function()))


def test_a_forbidden_builtin_is_recorded():
    assert "ext.no_builtins" in str(read(function(after='"no-builtin-memcpy"')))


SCALAR = ("-fno-vectorize", "-fno-slp-vectorize")
HARMLESS_FLAGS = [
    ("-O0", "-g", "-fno-builtin", "-fPIC"),
    ("-O2", "-g", "-ffast-math", "-fno-delete-null-pointer-checks", *SCALAR),
    ("-Oz", "-flto", "-ffreestanding", "-fno-jump-tables", "-fno-plt", *SCALAR),
]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("clang", ["clang-14", "clang-22"])
def test_all_that_clang_says_of_plain_c_is_on_a_list(clang, target):
    need(clang)
    source = Path(__file__).parent / "Inputs" / "attributes.c"
    for flags in HARMLESS_FLAGS:
        command = (clang, f"--target={target}-linux-gnu", *flags, "-S", "-emit-llvm", "-o", "-")
        assert "@use(" in str(read(run(*command, source).stdout))


@pytest.mark.parametrize(
    "flag, name",
    [
        ("-pg", "instrument-function-entry-inlined"),
        ("-fzero-call-used-regs=all", "zero-call-used-regs"),
        ("-mstackrealign", "stackrealign"),
        ("-mgeneral-regs-only", "-sse"),
        ("-mretpoline", "retpoline"),
        ("-frounding-math", "constrained"),
    ],
)
def test_what_clang_asks_of_the_back_end_is_refused(flag, name):
    need("clang-22")
    command = ("clang-22", "--target=x86_64-linux-gnu", flag, "-S", "-emit-llvm", "-o", "-")
    text = run(*command, "-xc", "-", stdin="int f(int x) { return x * 0.5; }").stdout
    assert name in refusal(text)
