"""The proof's own tools. The proof itself is too slow for CI: see docs/proof.md."""

import shutil
import subprocess

import pytest
from hurray_proof import checks, crates, mutants, score, wrong
from hurray_proof.changes import Edit, switched, woven
from hurray_proof.mutations import mutations
from hurray_proof.score import drawn
from hurray_proof.sites import Sources, sites
from hurray_proof.switched_build import SwitchedTree
from hurray_proof.syntax import ProofError, Source
from hurray_proof.tables import read_table
from hurray_proof.workshop import PROOF, ROOT, environment, failed_changes

PROGRAM = b"""
int twice(int x) { return x * 2; }
int main(int argc, char**) {
  int total = argc + 10;
  for (int i = 0; i < 3; ++i) total += twice(i);
  switch (argc) {
    case 1: total += 100; break;
    default: total = 0;
  }
  std::printf("%d", total);
}
"""

CHECKED = b"""
Status check(int rank, int size) {
  HURRAY_EXPECT(size > 0, InvalidArgument, "size", 1, size);
  HURRAY_ASSIGN(const std::vector<int> items, load(size));
  HURRAY_REQUIRE(rank <= 64, "shape.rank-limit"_clause, InvalidShape, "rank", 64 + 1, rank);
  if (size == 7) return Error(ErrorKind::InvalidFile, cat(size - 1), "file.magic"_clause).at(8);
  return {};
}
std::string show_rank(int rank) { return cat(rank < 9 ? rank : 0); }
"""


def source(data):
    return Source("area/file.cpp", data)


def compiled(directory, data):
    (directory / "main.cpp").write_bytes(data)
    command = ["c++", "-std=c++20", "-w", "-include", PROOF / "switch.hpp", "main.cpp"]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


def test_each_woven_change_acts_alone_as_its_edit_would(tmp_path):
    edits = {
        1: ("argc + 10", "argc - 10", "97"),
        2: ("+ 10;", "+ 20;", "127"),
        3: ("i < 3", "i <= 3", "123"),
        4: ("x * 2", "x + 2", "120"),
        5: ("break;", ";", "0"),
        6: ("total += 100;", ";", "17"),
        7: ("total = 0", "total = 1", "117"),
    }
    program = source(PROGRAM)
    insertions = [
        insertion
        for number, (old, new, _) in edits.items()
        for insertion in switched(program, *Edit("", old, new).span(program), new, number)
    ]
    assert compiled(tmp_path, woven(program, insertions)).stderr == ""

    def output(number, trace=None):
        return subprocess.check_output([tmp_path / "a.out"], env=environment(number, trace))

    assert output(0, tmp_path / "trace") == b"117"
    assert sorted((tmp_path / "trace").read_text().split()) == list("123456")
    assert {n: output(n).decode() for n in edits} == {n: edit[2] for n, edit in edits.items()}


NARROWED = b"""
struct { void write(std::uint32_t x) { std::printf(" %u", x); } } out;
int main() {
  std::uint32_t sum = 0;
  for (int i = 0; i < 300; ++i) sum += 1000;
  out.write(sum);
  std::printf(" %u", static_cast<std::uint16_t>(sum));
}
"""


def test_narrowing_mutants_lose_high_bits_or_late_turns(tmp_path):
    program = source(NARROWED)
    made = [m for m in mutations(program) if m.operator in ("narrower type", "loop cut short")]
    insertions = [i for m in made for i in switched(program, m.start, m.end, m.new, m.number)]
    assert compiled(tmp_path, b"#include <cstdint>" + woven(program, insertions)).stderr == ""
    outputs = [
        subprocess.check_output([tmp_path / "a.out"], env=environment(m.number)) for m in made
    ]
    sums = [300_000 % 2**16, 300_000 % 2**8, 4_000, 256_000]
    expected = [(n, n % 2**16) for n in sums] + [(sums[0], sums[0]), (300_000, sums[1])]
    assert [tuple(map(int, output.split())) for output in outputs] == expected


def test_a_compilers_error_blames_only_its_change(tmp_path):
    program = source(PROGRAM)
    span = Edit("", "x * 2", "").span(program)
    insertions = switched(program, *span, "x + 2", 4) + switched(program, *span, "y", 5)
    assert failed_changes(compiled(tmp_path, woven(program, insertions)).stderr) == {5}


def test_wording_and_callers_arguments_are_not_mutated():
    found = {(source(CHECKED).line(m.start), m.new) for m in mutations(source(CHECKED))}
    assert found == {(5, new) for new in (";", "<", "65", "63")} | {
        (6, new) for new in (";", "!=", "8", "6")
    }


def test_keys_are_distinct_and_survive_moves():
    keys = [m.key for m in mutations(source(PROGRAM))]
    moved = b"// A comment.\n\n" + PROGRAM.replace(b"argc + 10", b"argc +\n      10")
    assert len(set(keys)) == len(keys) > 20
    assert [m.key for m in mutations(source(moved))] == keys


def test_a_seed_decides_the_draw():
    every = mutations(source(PROGRAM))
    first, again, other = ([m.key for m in drawn(every, seed, 9)] for seed in (1, 1, 2))
    assert first == again
    assert set(first) != set(other)
    rest = [m for m in every if m.key != first[0]]
    assert [m.key for m in drawn(rest, 1, 8)] == first[1:]


def test_both_kinds_of_check_get_a_switch():
    found = list(sites(source(CHECKED), Sources(ROOT)))
    text = woven(source(CHECKED), [*found[0].switch(1), *found[1].switch(2)]).decode()
    assert len(found) == 2
    assert '(rank <= 64) || ::hurray_proof::is_off(1, ("shape.rank-limit"_clause).id),' in text
    assert 'if ((size == 7) && ! ::hurray_proof::is_off(2, ("file.magic"_clause).id))' in text


def test_an_error_after_an_early_return_gets_that_returns_switch():
    late = b'Status f() { if (ok) return {}; return Error(ErrorKind::Io, "bad", kClause); }'
    (site,) = sites(source(late), Sources(ROOT))
    text = woven(source(late), site.switch(1)).decode()
    assert "if ((ok) || ::hurray_proof::is_off(1, (kClause).id)) return {};" in text


def test_a_rejection_with_no_switch_is_refused():
    unguarded = b'Status f() { return Error(ErrorKind::Io, "it is bad", "file.magic"_clause); }'
    with pytest.raises(ProofError, match="no way to switch it off"):
        list(sites(source(unguarded), Sources(ROOT)))


def test_an_edit_must_match_once():
    with pytest.raises(ProofError, match="2 occurrences"):
        Edit("", "total +=", "").span(source(PROGRAM))


def test_the_edits_and_the_listed_checks_fit_todays_sources():
    tree = SwitchedTree()
    assert len({mistake.name for mistake in tree.wrongs.values()}) == len(tree.wrongs) >= 30
    assert mutants.GOAL.verdicts() and crates.GOAL.verdicts()
    assert set(checks.unit_tests()) <= {site.key for site in tree.sites.values()}


def test_only_the_proof_mentions_its_switch():
    if shutil.which("git") is None:
        pytest.skip("needs git")
    search = ["git", "grep", "--untracked", "-ilE", "hurray_proof|proof/switch"]
    paths = subprocess.check_output(search, cwd=ROOT, text=True).split()
    outside = {path for path in paths if not path.startswith(("conformance/proof/", "docs/"))}
    assert outside == {"make/proof.mk", "pyproject.toml"}


def test_the_built_library_has_no_switch():
    built = [*ROOT.glob("build/lib/libhurray*"), *ROOT.glob("build/libexec/hurray/*")]
    if not built:
        pytest.skip("nothing is built in build/")
    assert [path for path in built if b"HURRAY_PROOF" in path.read_bytes()] == []


def test_a_journal_resumes_until_its_inputs_change(tmp_path):
    path = tmp_path / "journal"
    score.Journal(path, "one").record("a", {"outcome": "killed"})
    path.write_text(path.read_text() + '["b", {"outc')
    assert score.Journal(path, "one").outcomes == {"a": {"outcome": "killed"}}
    assert score.Journal(path, "two").outcomes == {}


def test_the_score_counts_only_what_compiles_and_can_differ():
    made = mutations(source(PROGRAM))[:8]
    names = ["killed"] * 3 + ["survived"] * 3 + ["not_compiled", "not_linked"]
    outcomes = {m.key: {"outcome": n, "case": "a/case"} for m, n in zip(made, names, strict=True)}
    listed = {0: "equivalent", 3: "breaks no rule", 4: "beyond operations"}
    verdicts = {made[i].key: {"verdict": text, "reason": "So."} for i, text in listed.items()}
    report = score.summary(9, made, outcomes, verdicts)
    assert [report[n] for n in ("seed", "killed", "survived", "equivalent")] == [9, 3, 2, 1]
    assert (report["score"], report["score_within_operations"]) == (0.6, 0.75)
    refuted, few, low = mutants.GOAL.shortfalls(report)
    assert "a/case kills it" in refuted
    assert "at least 300" in few
    assert "under 97%" in low
    assert (
        mutants.GOAL.shortfalls({"mutants": [], "killed": 291, "survived": 9, "score": 0.97}) == []
    )


def test_a_change_to_a_crate_keeps_the_numbers_of_later_lines():
    text = "// \u00e9\nfn f() -> u8 {\n    let x = 2;\n    x + 1\n}\n"

    def applied(start, end, replacement):
        span = {"start": {"line": start[0], "column": start[1]}}
        span["end"] = {"line": end[0], "column": end[1]}
        return crates.CrateMutant("c", {"span": span, "replacement": replacement}).applied(text)

    assert applied((4, 7), (4, 8), "-") == text.replace("+", "-")
    assert applied((3, 5), (4, 10), "0") == "// \u00e9\nfn f() -> u8 {\n    0\n\n}\n"


def test_a_row_needs_its_reason(tmp_path):
    (tmp_path / "table").write_text("change\treason\nx\t\n")
    with pytest.raises(ProofError, match="table:2"):
        read_table(tmp_path / "table", "change", "reason")


@pytest.mark.parametrize(
    ("failures", "problem"),
    [([], "no vector catches"), (["a/b | it is wrong"], "nothing says"), (["a", "Nibble"], None)],
)
def test_a_wrong_implementation_needs_the_right_words(monkeypatch, failures, problem):
    monkeypatch.setattr(wrong, "first_failures", lambda suite, number: failures)
    _, problems = wrong.judge(None, {1: wrong.Wrong("swaps", "nibble", Edit("", "", ""))})
    assert [text[: len(problem or "")] for text in problems] == ([problem] if problem else [])
