"""Equal seeds for every call, which make the user's code a function of its input."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

SEED = 0


@contextmanager
def seed_generators() -> Iterator[None]:
    """Seed `random`, and NumPy and PyTorch if they are loaded. Restore their states afterwards."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        random.seed(SEED)
        if numpy := sys.modules.get("numpy"):
            stack.callback(numpy.random.set_state, numpy.random.get_state(legacy=False))
            numpy.random.seed(SEED)
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(SEED)
        yield


def seed_new_generators() -> None:
    """Make a generator that is created without a seed take one from `random`.

    This cannot be undone, so it is only for a worker process.
    """
    set_seed = random.Random.seed

    def seed_from_global(generator: random.Random, a: int | None = None, version: int = 2) -> None:
        set_seed(generator, random.getrandbits(64) if a is None else a, version)

    random.Random.seed = seed_from_global  # type: ignore[assignment, method-assign]
    vars(random)["_urandom"] = random.randbytes  # NumPy draws its entropy through this
