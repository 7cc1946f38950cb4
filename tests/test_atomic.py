import pytest

from halocline.atomic import atomic_write


def test_a_reader_sees_the_old_file_until_the_new_one_is_whole(tmp_path):
    path = tmp_path / "new folder" / "a.sbd"
    with atomic_write(path) as draft:
        draft.write_text("old")
        assert not list(path.parent.glob("*.sbd"))
    with atomic_write(path) as draft:
        draft.write_text("new")
        assert path.read_text() == "old"
    assert path.read_text() == "new"
    assert list(path.parent.iterdir()) == [path]


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "a.sbd"
    path.write_text("old")

    def write_half():
        with atomic_write(path) as draft:
            draft.write_text("ha")
            raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        write_half()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]
