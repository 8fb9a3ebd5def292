"""`--html`: what the page holds, and what a browser makes of it."""

import json
import re
import shutil
from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from support import ROOT, need, run
from support.reducible import ll_for

HOSTILE = "</script><img src=x onerror=alert(1)><!--"
PROGRAM = f"""\
func.func @count(%n: i32) -> i32 {{
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  cf.br ^head(%zero : i32)
^head(%i: i32):
  %same = arith.ori %i, %i : i32
  %next = arith.addi %same, %one : i32
  %more = arith.cmpi slt, %next, %n : i32
  cf.cond_br %more, ^head(%next : i32), ^done
^done:
  func.return %next : i32
}}
func.func @"{HOSTILE}"(%a: i32) -> i32 attributes {{note = "<b>bold</b>"}} {{
  func.return %a : i32
}}
"""
OPT = ["opt", "in.mlir", "-o", "out.mlir", "--html", "page.html"]
QUIET_BROWSER = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.mlir").write_text(PROGRAM)


def recorded():
    """Each function's stages by their titles, with their text."""
    data = json.loads(re.search(r'id="data">(.*?)</script>', Path("page.html").read_text())[1])
    for stage in (stage for function in data["functions"] for stage in function["stages"]):
        stage["text"] = "\n".join(data["lines"][number] for number in stage["lines"])
    return {f["name"]: {stage["title"]: stage for stage in f["stages"]} for f in data["functions"]}


def test_a_function_has_a_stage_for_each_pass_that_changed_it():
    assert dispatch([*OPT, "-p", "ssa-simplify,ssa-mem2reg"]) == 0
    count, other = recorded().values()
    assert list(count) == ["input", "ssa-simplify"]
    assert ["or-self", 1] in count["ssa-simplify"]["patterns"]
    assert count["ssa-simplify"]["idle"] == ["ssa-mem2reg"]
    assert list(other) == ["input"]


def test_the_page_changes_nothing_in_the_output():
    Path("walk.ll").write_text(ll_for("riscv64"))
    build = ["build", "walk.ll", "--target", "riscv64", "-S", "-o"]
    assert dispatch([*build, "plain.s"]) == 0
    assert dispatch([*build, "watched.s", "--html", "page.html", "--html-function", "walk"]) == 0
    assert Path("plain.s").read_text() == Path("watched.s").read_text()
    [stages] = recorded().values()
    assert "divw" in stages["assembly"]["text"] and "unrelated" not in stages["assembly"]["text"]
    # The quotient keeps its name through the optimiser and selection.
    quotient = re.search(r"(%\w+) = llvm.sdiv", stages["input"]["text"])[1]
    assert f"{quotient} = rv.divw" in stages["convert-llvm-to-rv"]["text"]


@pytest.mark.sweep_only
def test_a_java_method_keeps_its_history_when_it_gets_a_symbol():
    need("javac")
    run("javac", "-J-XX:TieredStopAtLevel=1", "-d", ".", ROOT / "examples" / "Hello.java")
    passes = ["-p", "hir-optimize,hir-codegen", "-t", "lir-asm", "-o", "out.s"]
    assert dispatch(["opt", "Hello.class", *passes, "--html", "page.html"]) == 0
    stages = recorded()["Hello.main([Ljava/lang/String;)V"]
    assert {"input", "hir-lower", "mach-allocate-registers", "assembly"} <= {*stages}


def test_llc_shows_mir():
    need("llc-22")
    Path("f.ll").write_text(
        "define signext i32 @f(i32 signext %a, i32 signext %b) {\n"
        "  %s = sdiv i32 %a, %b\n  ret i32 %s\n}\n"
    )
    assert dispatch(["llc", "-mtriple=riscv64", "-mattr=+m", "f.ll", "--html", "page.html"]) == 0
    stages = recorded()["f"]
    assert "%2:gpr = DIVW %0, %1" in stages["input"]["text"]
    assert "divw" in stages["assembly"]["text"]


def test_a_failing_pass_leaves_the_stages_before_it(capfd):
    assert dispatch([*OPT, "-p", "ssa-simplify,convert-llvm-to-rv"]) == 1
    assert "ssa-simplify" in recorded()["count"]
    assert re.search('"failure":"[^"]*not supported', Path("page.html").read_text())
    assert not Path("out.mlir").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--html", "in.mlir"], "would replace this input"),
        (["--html", "out.mlir"], "cannot both go here"),
        (["--html-function", "cont"], "did you mean 'count'"),
    ],
)
def test_refusals(flags, message, capfd):
    assert dispatch([*OPT, *flags]) == 1
    assert message in capfd.readouterr().err
    assert Path("in.mlir").read_text() == PROGRAM and not Path("page.html").exists()


def test_in_a_browser():
    need("chromium")
    api = pytest.importorskip("playwright.sync_api")
    assert dispatch([*OPT, "-p", "ssa-simplify,convert-core-to-llvm"]) == 0
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET_BROWSER
        )
        page, complaints, requests = browser.new_page(), [], []
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("dialog", lambda dialog: complaints.append(dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        address = Path("page.html").resolve().as_uri()
        page.goto(address)

        first, simplified, lowered = page.locator(".stage").all()
        assert first.bounding_box()["x"] < simplified.bounding_box()["x"]
        assert "or-self ×1" in simplified.locator(".chip").all_inner_texts()
        [removed] = simplified.locator(".line.removed").all_inner_texts()
        assert "arith.ori" in removed
        assert simplified.locator(".changed .differs").all_inner_texts() == ["%i"]
        assert [first.locator(kind).count() for kind in (".node", ".edge", ".back")] == [3, 3, 1]

        first.locator('[data-key="%next"]').first.click()
        for stage in (first, simplified, lowered):
            assert (
                stage.locator(".line:not(.removed) [data-light]").all_inner_texts() == ["%next"] * 4
            )
        page.keyboard.press("Escape")
        first.locator('.node[data-key="^done"]').click()
        assert simplified.locator(".line [data-light]").all_inner_texts() == ["^done"] * 2
        simplified.locator(".title").click()
        assert not simplified.locator(".code").is_visible()

        page.select_option("#function", index=1)
        assert HOSTILE in page.title() and HOSTILE in page.locator(".code").first.inner_text()
        assert page.locator("img, .code b").count() == 0
        assert complaints == [] and requests == [address]
        browser.close()
