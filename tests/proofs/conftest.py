import pytest

from tests.proofs.harness.solvers import SOLVERS


@pytest.fixture(params=SOLVERS)
def solver(request):
    return SOLVERS[request.param]
