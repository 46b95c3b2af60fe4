"""Functions, modules and programs, when they work and when they fail."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from perceptron_ref import check
from perceptron_ref.crosscheck.subject import runners
from tests.crosscheck.subjects.loops import build_fit
from tests.support import CLI, ROOT, is_running, run_cli, start_process, wait_until

EXAMPLES = ROOT / "docs/examples"
SERVER = """
import json, sys, threading, time
sys.path.insert(0, {root!r})
from docs.examples.mine import fit
for line in sys.stdin:
    w, b = fit(**json.loads(line))
    {reply}
"""


def test_module_in_the_working_directory():
    result = run_cli("check", "mine:fit", "--json", cwd=EXAMPLES)
    report = json.loads(result.stdout)
    assert (result.returncode, report["causes"], report["stage"]) == (
        1,
        ["bias-per-feature"],
        "update",
    )
    assert (
        run_cli("check", "docs/examples/mine.py:fit", "--allow", "bias-per-feature").returncode == 0
    )


def test_file_may_print_pickle_and_have_any_name(tmp_path):
    (tmp_path / "random.py").write_text("raise SystemExit")
    (tmp_path / "01_my-try.v2.py").write_text(
        "import pickle\nfrom docs.examples import mine\ndef run(*arguments):\n    return "
        "mine.fit(*arguments)\n"
        "def fit(*arguments):\n    print('training')\n    return "
        "pickle.loads(pickle.dumps(run))(*arguments)\n"
    )
    assert "bias-per-feature" in run_cli("check", tmp_path / "01_my-try.v2.py:fit").stdout


def test_difference_on_a_file_is_located_by_line():
    result = run_cli(
        "check", "mine:fit", "--data", "four_points.csv", "--epochs", "5", cwd=EXAMPLES
    )
    assert (result.returncode, "epoch 1, at line 2" in result.stdout) == (1, True)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_javascript():
    assert run_cli("check", "--", "node", EXAMPLES / "fit.mjs").returncode == 0


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize(
    ("old", "new", "causes"),
    [("", "", []), ("%.17g", "%g", []), ("y * score", "y * (int)score", ["truncated-score"])],
)
def test_c_through_the_plain_protocol(old, new, causes, tmp_path):
    (tmp_path / "fit.c").write_text((EXAMPLES / "fit.c").read_text().replace(old, new))
    subprocess.run(
        ["cc", "-O2", "-Wall", "-Werror", "-o", "fit", "fit.c"], cwd=tmp_path, check=True
    )
    report = json.loads(
        run_cli("check", "--json", "--protocol", "plain", "--", tmp_path / "fit").stdout
    )
    assert (report["ok"], report["causes"]) == (not causes, causes)


@pytest.mark.parametrize(
    "reply",
    [
        'print("Starting epoch 0"); reply = dict(w=w, b=b, error=None, note=chr(0x2028)); '
        "print(json.dumps(reply, ensure_ascii=False))",
        """print(json.dumps({"w": w, "b": b}), flush=True); threading.Timer(60, print).start()""",
    ],
    ids=["log lines, a null error and U+2028", "a leftover thread"],
)
def test_benign_program_behavior_is_accepted(reply):
    command = [sys.executable, "-X", "utf8", "-c", SERVER.format(root=str(ROOT), reply=reply)]
    assert check(command, allow=["bias-per-feature"], timeout=30).ok


def test_system_without_process_groups(monkeypatch):
    monkeypatch.delattr(os, "killpg")
    assert check(f"{EXAMPLES / 'mine.py'}:fit").causes == ["bias-per-feature"]


PRINT_FOR_EACH = "import sys\nfor line in sys.stdin: print({!r})".format


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("raise SystemExit(3)", "exited with status 3"),
        (PRINT_FOR_EACH('{"w": [0, 0, 0], "b": 0}') + "\nsys.exit(4)", "status 4 after 1 reply"),
        ("import os; os.kill(os.getpid(), 9)", "crashed"),
        ("while True: print('x' * 9999)", "exceeded the stdout limit"),
        (PRINT_FOR_EACH("hello"), "0 reply lines for 1 request; 'hello' is not of the form"),
        (PRINT_FOR_EACH('{"w": [1]}'), "not JSON of the form"),
        (PRINT_FOR_EACH('{"w": [], "b": 0}'), "0 weights for 2 features"),
        (PRINT_FOR_EACH('{"error": "no GPU"}'), "no GPU"),
    ],
)
def test_failing_program(code, message):
    report = check([sys.executable, "-c", code])
    assert (report.verdict, message in report.summary) == ("error", True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--", "./absent"], "could not be started"),
        (["absent:fit"], "No module named 'absent'"),
        (["absent.py:fit"], "No such file"),
        (["docs/examples/mine.py:absent"], "no attribute 'absent'"),
        (["math:sqrt"], "needs an adapter"),
        (["node", "fit.mjs"], "a program after --"),
        (["a:b", "--eta", "2"], "--eta needs --data"),
        (["a:b", "--timeout", "0"], "positive"),
        (["a:b", "--convention", "order=sorted"], "order must be one of"),
    ],
)
def test_bad_usage(arguments, message):
    result = run_cli("check", *arguments)
    assert (result.returncode, message in " ".join((result.stdout + result.stderr).split())) == (
        2,
        True,
    )


HANGING_MODULE = """
import pathlib, subprocess
def fit(*arguments):
    pathlib.Path('pid').write_text(f"{subprocess.Popen(['sleep', '60']).pid}\\n")
    while True: pass
"""


@pytest.mark.parametrize("ending", ["timeout", "SIGHUP"])
def test_hanging_target_leaves_no_process(ending, tmp_path):
    (tmp_path / "hangs.py").write_text(HANGING_MODULE)
    pid_path = tmp_path / "pid"
    command = [*CLI, "check", "hangs:fit", "--timeout", "1" if ending == "timeout" else "60"]
    with start_process(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: pid_path.exists() and pid_path.read_text().endswith("\n"))
        if ending == "SIGHUP":
            process.send_signal(signal.SIGHUP)
        assert (b"timed out after 1 s" in process.stdout.read()) is (ending == "timeout")
    wait_until(lambda: not is_running(int(pid_path.read_text())))


def loop_forever(*_):
    while True:
        pass


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda *_: 1 / 0, "ZeroDivisionError: division by zero"),
        (lambda *_: sys.exit(0), "SystemExit"),
        (lambda *_: None, "expected a pair"),
        (lambda X, y: None, "expected one weight vector, found none"),
        (dict, "no method fit or train"),
        (lambda X, *_: ((1 / 0 for _ in X[0]), 0), "ZeroDivisionError"),
        (lambda X, *_: ([1.0] * (len(X[0]) + 3), 0), "5 weights for 2 features"),
        (build_fit(get_result=lambda w, b: ([None] * len(w), b)), "w[0]=None; expected a finite"),
        (loop_forever, "timed out after 0.3 s"),
    ],
)
def test_failing_function(fit, message):
    report = check(fit, timeout=0.3)
    assert (report.verdict, message in report.summary) == ("error", True)


def test_hanging_program_has_the_long_timeout_only_once(monkeypatch):
    monkeypatch.setattr(runners, "DEFAULT_TIMEOUT", 1)
    monkeypatch.setattr(runners, "ASSUMED_STARTUP_SECONDS", 0.05)
    text = str(check([sys.executable, "-c", "while True: pass"]))
    assert "timed out after 0.6 s" in text
    assert "X = [[1], [-1]], y = [1, -1], eta = 1, epochs = 2" in text
    assert "A correct run converges there, after 2 updates in 2 epochs" in text
