from hypothesis import HealthCheck, settings

# Load every layer first. Collecting a module's doctests would otherwise put it in place of a function of the same name.
from algstat import *  # noqa: F403

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
