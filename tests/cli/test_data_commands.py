"""The commands that work on a data file, as processes."""

import json
import os
import pty
import signal
import subprocess
from select import select

import pytest

from perceptron_ref import __version__
from tests.support import CLI, FIXTURES, ROOT, TIMEOUT, run_cli, start_process

FOUR_POINTS = ROOT / "docs/examples/four_points.csv"
XOR = ROOT / "docs/examples/xor.csv"
ENDLESS_COMMAND = [
    *CLI,
    "train",
    XOR,
    "--max-epochs",
    str(10**15),
    "--convention",
    "order=shuffled",
]
DATED = (
    "date,a,b,move\nMon,2,1,Up\nTue,0,-1,down\n"
    "Wed,1,-1,down\nThu,-1,2,up\nFri,5,5,down\nSat,0,-3,down\n"
)


def test_json_keeps_the_released_fields():
    document = json.loads(run_cli("train", FOUR_POINTS, "--json", "--trace", "--eta", "0.1").stdout)
    assert json.loads((FIXTURES / "four_points_model.json").read_text()).items() <= document.items()
    assert (document["errors"], document["feature_names"], document["labels"]) == (
        0,
        ["x1", "x2"],
        ["-1", "+1"],
    )


def test_released_results_open():
    assert run_cli("predict", FIXTURES / "four_points_model.json", FOUR_POINTS).stdout.split() == [
        "1",
        "-1",
        "-1",
        "1",
    ]
    for name, own, other in ("four_points", FOUR_POINTS, XOR), ("xor", XOR, FOUR_POINTS):
        statuses = [
            run_cli("verify", FIXTURES / f"{name}_certificate.json", path).returncode
            for path in (own, other)
        ]
        assert statuses == [0, 1]


def test_released_results_with_column_roles_open():
    examples = ROOT / "docs/examples"
    result = run_cli("predict", FIXTURES / "prices_model.json", examples / "new_prices.csv")
    assert result.stdout.split() == ["up", "down"]
    result = run_cli("verify", FIXTURES / "prices_certificate.json", examples / "prices.csv")
    assert result.returncode == 0


def test_from_a_dated_file_to_predictions(tmp_path):
    (tmp_path / "all.csv").write_text(DATED)
    command = ["train", "all.csv", "--ignore", "date", "--positive", "up", "--test-last", "2"]
    text = run_cli(*command, cwd=tmp_path).stdout
    assert "Label column: move. Omitted column: date." in text
    assert "1 of 2 test rows; always predicting Up gives 2" in text
    (tmp_path / "model.json").write_text(output := run_cli(*command, "--json", cwd=tmp_path).stdout)
    assert (
        json.loads(output).items()
        >= {"w": ["1", "3"], "errors": 0, "test_rows": 2, "test_errors": 1}.items()
    )
    for content in [
        "b,note,a\n1,x,2\n-1,y,0\n",
        "2,1\n0,-1\n",
        "7,2,1\n8,0,-1\n",
        "Mon,2,1,?\nTue,0,-1,?\n",
    ]:
        (tmp_path / "new.csv").write_text(content)
        assert run_cli("predict", "model.json", "new.csv", cwd=tmp_path).stdout == "Up\ndown\n"
    certificate = run_cli("certify", *command[1:6], "--json", cwd=tmp_path).stdout
    (tmp_path / "certificate.json").write_text(certificate)
    assert run_cli("verify", "certificate.json", "all.csv", cwd=tmp_path).returncode == 0
    (tmp_path / "new.csv").write_text("a,c\n1,2\n")
    assert (
        "feature 'b' matches 0 columns"
        in run_cli("predict", "model.json", "new.csv", cwd=tmp_path).stderr
    )


def test_predict_drops_no_row_silently(tmp_path):
    def run_predict(content):
        (tmp_path / "new.csv").write_text(content)
        return run_cli("predict", FIXTURES / "four_points_model.json", tmp_path / "new.csv")

    assert "line 2, column 1" in run_predict("a,b\nNA,NA\n1,2\n").stderr
    result = run_predict("Title\na,b\n1,2\n,\n3,4\n")
    assert (result.stdout, "lines 1 and 4" in result.stderr) == ("1\n1\n", True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:50], "not valid JSON"),
        (lambda text: "[]", "expected a JSON object"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version is 2"),
        (lambda text: text.replace('"b"', '"bias"'), "the field 'b' is missing"),
        (lambda text: text.replace('"1/10"', "null"), "wrong type"),
        (lambda text: text.replace('"features": 2', '"features": 3'), "w has 2 entries"),
    ],
)
def test_corrupt_model(change, message, tmp_path):
    (tmp_path / "model.json").write_text(change((FIXTURES / "four_points_model.json").read_text()))
    result = run_cli("predict", tmp_path / "model.json", FOUR_POINTS)
    assert (result.returncode, message in result.stderr) == (2, True)


def test_limit_on_updates_is_reported():
    assert (
        "reached the limit of 2 updates"
        in run_cli("train", FOUR_POINTS, "--max-updates", "2").stdout
    )


def test_cycle_is_printed_once():
    output = run_cli("train", XOR, "--trace", "--positive", "true").stdout
    assert output.count(" yes ") == 4
    assert "Epoch 1 repeats 999 more times." in output
    assert "no separator exists and more epochs cannot help" in " ".join(output.split())
    assert f"certify {XOR} --positive true" in output
    assert len(json.loads(run_cli("train", XOR, "--trace", "--json").stdout)["steps"]) == 4000


def test_conflicting_rows_are_named_by_line(tmp_path):
    (tmp_path / "a.csv").write_text("x,z,y\n\n1,1,1\n5,9,1\n\n1,1,0\n")
    output = run_cli("certify", tmp_path / "a.csv").stdout
    assert "average to (1, 1)" in " ".join(output.split())
    assert [line.split() for line in output.splitlines()[-2:]] == [
        ["3", "+1", "0.5"],
        ["6", "-1", "0.5"],
    ]


def test_stored_certificate_of_thousands_of_digits_verifies(tmp_path):
    (tmp_path / "a.csv").write_text("1e-2500,3e2500,1\n-1e-2500,3e2500,-1\n")
    (tmp_path / "a.json").write_text(
        output := run_cli("certify", "a.csv", "--json", cwd=tmp_path).stdout
    )
    assert len(json.loads(output)["max_updates"]) > 4300
    assert run_cli("verify", "a.json", "a.csv", cwd=tmp_path).returncode == 0


def test_output_supports_any_encoding_and_escapes_control_characters(tmp_path):
    (tmp_path / "a.csv").write_text("x\x1b[2J,y\n1,1\n-1,0\n")
    result = run_cli("certify", tmp_path / "a.csv", PYTHONIOENCODING="cp1252")
    assert (result.returncode, "x\\x1b[2J" in result.stdout, "\\u03b3" in result.stdout) == (
        0,
        True,
        True,
    )
    assert run_cli("--version").stdout.split() == ["perceptron-ref", __version__]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "absent.csv"], "absent.csv: No such file"),
        (["certify", "docs"], "docs: Is a directory"),
        (["train", XOR, "--eta", "-1"], "eta must be positive"),
        (["train", XOR, "--eta", "fast"], "eta: 'fast' is not a number"),
        (["train", XOR, "--max-epochs", "-1"], "at least 0"),
        (["train", XOR, "--test-last", "4"], "--test-last must be from 1 to 3"),
        (["train", XOR, "--test-last", "3"], "leaves one class"),
        (["train", XOR, "--convention", "speed=2"], "not KEY=VALUE"),
        (["train", XOR, "--ignore", "z"], "--ignore: 'z' matches 0 columns"),
        (["train", XOR, "--svg", XOR], "would overwrite"),
        ([], "required"),
    ],
)
def test_bad_usage(arguments, message):
    result = run_cli(*arguments)
    assert result.returncode == 2
    assert message in result.stderr


def test_a_closed_pipe_prints_no_error():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with start_process([*ENDLESS_COMMAND, "--trace"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_terminal_shows_progress_and_ctrl_c_prints_no_error():
    controller, terminal = pty.openpty()
    with start_process(
        ENDLESS_COMMAND,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a runner may ignore it
    ) as process:
        assert select([controller], [], [], TIMEOUT)[0]
        output = os.read(controller, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert select([controller], [], [], TIMEOUT)[0]
    output += os.read(controller, 10_000)
    os.close(controller)
    os.close(terminal)
    assert b"epoch" in output
    assert output.endswith(b"\r\x1b[K")
