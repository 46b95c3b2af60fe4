"""`nox` runs lint, types, tests and docs. The slower sessions run by name, with `-s`."""

import nox

PROJECT = nox.project.load_toml("pyproject.toml")
nox.options.sessions = ["lint", "types", "tests", "docs"]
nox.options.reuse_venv = "yes"


def install_group(session: nox.Session, group: str) -> None:
    session.install("--quiet", *nox.project.dependency_groups(PROJECT, group))


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff on all code."""
    install_group(session, "lint")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    """Run mypy on the package."""
    install_group(session, "types")
    session.run("mypy", "--strict")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests, the proofs and the package's doctests."""
    install_group(session, "tests")
    session.run("pytest", "-q", "--numprocesses=auto", "--dist=worksteal", *session.posargs)


@nox.session
def docs(session: nox.Session) -> None:
    """Build the manual in docs/_build/html, and run its examples."""
    install_group(session, "docs")
    flags = ["--fail-on-warning", "--nitpicky", "--quiet", "--doctree-dir=docs/_build/doctrees"]
    session.run("sphinx-build", *flags, "--fresh-env", "-b", "html", "docs", "docs/_build/html")
    session.run("sphinx-build", *flags, "-b", "doctest", "docs", "docs/_build/doctest")


@nox.session
def mutants(session: nox.Session) -> None:
    """Run the proofs on every mutant of spec.py. `-- --fast-path` mutates the packed loop."""
    install_group(session, "core")
    session.run("python", "-m", "tests.proofs.mutants", *session.posargs)


@nox.session
def matrix(session: nox.Session) -> None:
    """Look for false passes and false alarms of the checker."""
    install_group(session, "core")
    session.run("python", "-m", "tests.crosscheck.matrix", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Measure speed as ratios. `nox -s bench -- --help` lists the options."""
    install_group(session, "peers")
    session.run("python", "-m", "tests.benchmarks", *session.posargs)


@nox.session
def torch(session: nox.Session) -> None:
    """Check the PyTorch adapter."""
    install_group(session, "torch")
    session.run("python", "-m", "perceptron_ref", "check", "docs.examples.with_torch:fit")
