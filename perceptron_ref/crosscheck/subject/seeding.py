"""Equal seeds for every call, which make the user's code a function of its input."""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from perceptron_ref.crosscheck.subject.invocation import UserCode

SEED = 0


@contextmanager
def seed_generators() -> Iterator[Callable[[], bool]]:
    """Seed `random`, and NumPy and PyTorch if they are loaded. Restore their states afterwards.

    This yields a function that tells whether any of them has been used.
    """
    generators: list[tuple[UserCode, ...]] = [
        (random.getstate, random.setstate, random.seed, random.random)
    ]
    if numpy := sys.modules.get("numpy"):
        get_state: UserCode = partial(numpy.random.get_state, legacy=False)
        generators.append((get_state, numpy.random.set_state, numpy.random.seed, numpy.random.rand))
    if torch := sys.modules.get("torch"):
        set_seed = torch.default_generator.manual_seed
        generators.append(
            (torch.get_rng_state, torch.set_rng_state, set_seed, partial(torch.rand, 1))
        )
    with ExitStack() as stack:
        first_values = {}
        for get_state, set_state, set_seed, draw_value in generators:
            stack.callback(set_state, get_state())
            set_seed(SEED)
            first_values[draw_value] = draw_value()
            set_seed(SEED)
        yield lambda: any(draw_value() != value for draw_value, value in first_values.items())


def seed_new_generators() -> None:
    """Make a generator that is created without a seed take one from `random`.

    This cannot be undone, so it is only for a worker process.
    """
    set_seed = random.Random.seed

    def seed_from_global(generator: random.Random, a: int | None = None, version: int = 2) -> None:
        set_seed(generator, random.getrandbits(64) if a is None else a, version)

    random.Random.seed = seed_from_global  # type: ignore[assignment, method-assign]
    vars(random)["_urandom"] = random.randbytes  # NumPy draws its entropy through this
