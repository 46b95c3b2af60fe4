"""Property tests are seeded and quick. `--hypothesis-profile=thorough` searches longer."""

from hypothesis import HealthCheck, settings

common = {"deadline": None, "database": None, "suppress_health_check": [HealthCheck.too_slow]}
settings.register_profile("quick", max_examples=100, derandomize=True, **common)
settings.register_profile("thorough", max_examples=3000, derandomize=False, **common)
settings.load_profile("quick")
