"""`lowerdeck rules`, and through it the proof of every rule of ours."""

import re
from collections import Counter

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.plugins.catalogue import our_passes, patterns_of, rules_of_passes
from lowerdeck.rewriting.rules import Rule
from lowerdeck.transforms.ssa.algebra import RULES
from support import run

NOTATION = "from lowerdeck.rewriting.rules import *\n"


@pytest.fixture
def rules(tmp_path, capfd, monkeypatch):
    """Runs the command on a file of rules, and gives its status, its output and its errors."""
    monkeypatch.chdir(tmp_path)

    def command(text, *flags):
        (tmp_path / "mine.py").write_text(NOTATION + text)
        return dispatch(["rules", "mine.py", *flags]), *capfd.readouterr()

    return command


def test_a_sample_of_our_rules_is_right():
    names = [rule.name for rule in RULES[::25]]
    lines = run("lowerdeck", "rules", "--prove", "-j1", *(f"--name={name}" for name in names))
    verdicts = dict(line.split(": ", 1) for line in lines.stdout.splitlines())
    assert verdicts.keys() == set(names) and "proved" in verdicts.values()


@pytest.mark.sweep_only
def test_every_rule_of_ours_is_right():
    """`make proofs` runs it, and so CI does."""
    lines = run("lowerdeck", "rules", "--prove", timeout=3600).stdout.splitlines()
    verdicts = dict(line.split(": ", 1) for line in lines)
    assert list(verdicts) == [rule.name for rule in rules_of_passes(our_passes())]
    assert verdicts["add-zero"] == "proved"
    # Only running them can check some instructions, but no rule of the algebra has that excuse.
    assert [rule.name for rule in RULES if verdicts[rule.name].startswith("not checked")] == []


def test_names_are_unique():
    """One name is one line of `--stats`, and one switch for `--disable-pattern`."""
    listed = [pattern for each in our_passes() for pattern in patterns_of(each)]
    kinds = {each if isinstance(each, Rule | type) else type(each) for each in listed}
    names = Counter(each.name for each in kinds)
    assert [name for name, count in names.items() if count > 1] == []


def test_no_rule_of_ours_escapes_the_list():
    script = """
from lowerdeck.plugins.catalogue import our_passes, rules_of_passes
from lowerdeck.rewriting.rules.rule import DEFINED
listed = rules_of_passes(our_passes())
print(*(rule.name for rule in DEFINED if rule not in listed))
"""
    assert run("python", "-c", script).stdout.split() == []


def test_rules_are_chosen_by_pass_and_by_name(capfd):
    assert dispatch(["rules", "-p", "lowerdeck-optimize", "--name=add-zero", "--name=*-self"]) == 0
    lines = capfd.readouterr().out.splitlines()
    assert "add-zero: add(x, 0) => x" in lines and len(lines) > 2
    assert all(re.match(r"(add-zero|\S+-self): ", line) for line in lines)
    assert dispatch(["rules", "--name", "add-zerro"]) == 1
    assert "did you mean 'add-zero'?" in capfd.readouterr().err


def test_a_file_gives_its_own_rules_alone(rules):
    text = """from lowerdeck.transforms.ssa.algebra import RULES
rule("bare", add(x, 0), x)
MINE = [rule("listed", or_(x, x), x)]"""
    assert rules(text) == (0, "bare: add(x, 0) => x\nlisted: or_(x, x) => x\n", "")


@pytest.mark.parametrize("jobs", ["-j1", "-j2"])
def test_a_wrong_rule_and_a_malformed_one_are_caught_among_right_ones(jobs, rules):
    text = """rule("planted", ashr(shl(x, c), c), and_(x, ones >> c))
rule("malformed", add(x, 0), y)
for n in range(5):
    rule(f"right-{n}", sub(add(x, n), n), x)"""
    status, output, errors = rules(text, "--prove", jobs)
    first, *rest = output.splitlines()
    assert status == 1 and first.startswith("planted: wrong: with x = i")
    assert rest == [f"right-{n}: proved" for n in range(5)]
    assert "mine.py:2:1: error: the rule 'planted' is wrong" in errors
    assert "mine.py:3:1: error: in the rule 'malformed'" in errors


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('rule("a", ad(x, 0), x)', "mine.py:2:11: error: NameError: name 'ad' is not defined"),
        ('rule("a", add(x, 0), x', "mine.py:2:5: error: '(' was never closed"),
        ('rule("a", add(x, c), x, when=0 < c < 5)', "mine.py:2:30: error: TypeError: "),
        ("raise SystemExit(0)", "mine.py:2:1: error: SystemExit: 0"),
        ("", "mine.py: error: this file makes no rule"),
    ],
)
def test_a_fault_in_the_file_has_its_place(text, message, rules):
    status, output, errors = rules(text, "--prove")
    assert (status, output) == (1, "") and errors.startswith(message)


def test_only_proving_needs_z3():
    script = """
import sys
from lowerdeck.cli.command import dispatch
sys.modules["z3"] = None
print(dispatch(["rules", "--name=add-zero"]), dispatch(["rules", "--name=add-zero", "--prove"]))
"""
    result = run("python", "-c", script)
    assert result.stdout.splitlines() == ["add-zero: add(x, 0) => x", "0 1"]
    assert "lowerdeck[proofs]" in result.stderr
