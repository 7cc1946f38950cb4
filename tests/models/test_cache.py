import pytest

from halocline_models import cache


def test_a_change_of_code_changes_the_key_unless_that_code_is_ignored(tmp_path, monkeypatch):
    def keys(name, fusion):
        (tmp_path / name / "fusion").mkdir(parents=True)
        (tmp_path / name / "sonar.py").write_text("GAIN = 1")
        (tmp_path / name / "fusion/rule.py").write_text(fusion)
        monkeypatch.setattr(cache, "PACKAGES", (tmp_path / name,))
        return cache.key("seed", 1), cache.key("seed", 1, ignoring=("fusion",))

    first = keys("first", "DOUBT = 1")
    assert keys("copy", "DOUBT = 1") == first
    assert cache.key("seed", 2) != first[0]
    changed = keys("changed", "DOUBT = 2")
    assert changed[0] != first[0]
    assert changed[1] == first[1]


def test_finished_work_is_kept_and_stopped_work_is_not(tmp_path):
    def stop():
        raise KeyboardInterrupt

    path = tmp_path / "work/step.pickle"
    with pytest.raises(KeyboardInterrupt):
        cache.cached(path, stop)
    assert cache.cached(path, lambda: [1, 2]) == [1, 2]
    assert cache.cached(path, stop) == [1, 2]
