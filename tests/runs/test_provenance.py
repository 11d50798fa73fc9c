from importlib.metadata import version

from twenty48.runs import provenance


def test_a_library_that_pip_has_not_installed_does_not_stop_a_run(monkeypatch):
    monkeypatch.setattr(provenance, "_LIBRARIES", ("numpy", "never-installed"))
    found = provenance.versions()
    assert (found["numpy"], found["never-installed"]) == (version("numpy"), "unknown")
