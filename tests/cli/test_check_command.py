"""Many targets in one command."""

import csv
import io
import runpy
import shutil

from tests.support import ROOT, run_cli

COURSE = ROOT / "docs/examples/course"
SOLUTION = (COURSE / "solution.py").read_text()
OPTIONS = [
    "--adapter",
    f"{COURSE}/course.py:adapt",
    "--reference",
    f"{COURSE}/solution.py:averaged_perceptron",
]

# Three correct styles and seven faults: (old text, new text, whether the result is correct).
EDITS = [
    ("", "", True),
    ("total = list(theta)", "total = list(theta)\n    print('\\x1b[2J', input)", True),
    (
        "sum(p * q for p, q in zip(theta, z, strict=True))",
        "__import__('math').sumprod(z, theta)",
        True,
    ),
    ("<= 0", "< 0", False),
    ("Random(1)", "Random(2)", False),
    ("[*features[i], 1]", "[*features[i], 0]", False),
    ("order * epochs", "order * (epochs + 1)", False),
    ("order * epochs", "order[1:] * epochs", False),
    ("(len(order) * epochs)", "epochs", False),
    ("        total = [p + q", "            total = [p + q", False),
]


def write_class(directory, submission_count):
    """Write the submissions, and return each target with whether it is correct."""
    expected = {}
    for index in range(submission_count):
        old, new, is_correct = EDITS[index % len(EDITS)]
        (directory / f"{index}.py").write_text(SOLUTION.replace(old, new))
        expected[f"{index}.py:averaged_perceptron"] = is_correct
    return expected


def test_class_is_graded_against_a_reference(tmp_path):
    expected = write_class(tmp_path, len(EDITS))
    result = run_cli("check", *expected, *OPTIONS, "--csv", cwd=tmp_path)
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [(row["target"], row["ok"] == "true") for row in rows] == list(expected.items())
    assert all(bool(row["stage"]) == bool(row["causes"]) for row in rows)
    assert (result.returncode, "\x1b" in result.stdout + result.stderr) == (1, False)


def test_feedback_comes_from_the_one_run(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(COURSE, tmp_path / "course"))
    command = "check submissions/:averaged_perceptron --reference solution.py:averaged_perceptron"
    result = run_cli(*command.split(), "--json", cwd=".")
    (tmp_path / "course/reports.jsonl").write_text(result.stdout)
    runpy.run_path("write_feedback.py")
    texts = [path.read_text() for path in sorted(tmp_path.glob("course/submissions/*.txt"))]
    assert [text.partition(":")[0] for text in texts] == ["conforms", "explained", "explained"]
    assert "It returns the last weights, but averaging=all-epochs is required" in " ".join(
        texts[2].split()
    )


def test_broken_submission_affects_no_other(tmp_path):
    sources = {
        "hangs": "def fit(*_):\n    while True: pass",
        "exits": "import os\ndef fit(*_): os._exit(0)",
        "=syntax": "def fit(",
        "raises": "def fit(*_): raise ValueError('=1+1\\n\\x1b[2J')",
        "correct": "from tests.crosscheck.subjects.loops import build_fit\nfit = build_fit()",
    }
    for name, source in sources.items():
        (tmp_path / f"{name}.py").write_text(source)
    result = run_cli(
        "check", *(f"{name}.py:fit" for name in sources), "--csv", "--timeout", "1", cwd=tmp_path
    )
    header, *rows = csv.reader(io.StringIO(result.stdout))
    assert header == ["target", "ok", "verdict", "causes", "stage", "summary"]
    assert [row[2] for row in rows] == ["error"] * 4 + ["conforms"]
    assert not any(cell.startswith("=") or not cell.isprintable() for row in rows for cell in row)


def test_inconclusive_has_status_3(tmp_path):
    (tmp_path / "early.py").write_text(
        "from tests.crosscheck.subjects.loops import build_fit\nfit = "
        "build_fit(get_epochs=lambda e: min(e, 50))"
    )
    assert run_cli("check", "early:fit", "--allow", "stops-early", cwd=tmp_path).returncode == 3
