import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def user_presets(tmp_path_factory, monkeypatch):
    """An empty preset folder, so that no test sees or touches the developer's own."""
    folder = tmp_path_factory.mktemp("user-presets")
    monkeypatch.setenv("LIVESTYLE_PRESETS", str(folder))
    return folder
