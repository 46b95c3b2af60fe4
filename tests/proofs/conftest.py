import pytest

from tests.proofs.solvers import SOLVERS


@pytest.fixture(params=SOLVERS)
def solver(request):
    return SOLVERS[request.param]
