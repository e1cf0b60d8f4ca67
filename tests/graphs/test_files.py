import os

import pytest

from algstat.errors import AlgstatError, LimitError, ParseError
from algstat.notation.files import read_text, write_text


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    path = write_text(tmp_path / "file", "old")

    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(AlgstatError, match="No space"):
        write_text(path, "new")
    assert read_text(path) == "old" and list(tmp_path.iterdir()) == [path]


def test_a_save_keeps_links_and_permissions(tmp_path):
    target = write_text(tmp_path / "target", "old")
    target.chmod(0o600)
    (tmp_path / "link").symlink_to(target)
    write_text(tmp_path / "link", "é")
    assert (read_text(target), target.stat().st_mode & 0o777) == ("é", 0o600)


def test_files_that_cannot_be_read_name_the_cause(tmp_path):
    path = tmp_path / "file"
    with pytest.raises(ParseError, match="No such file"):
        read_text(path)
    for encoding in "utf-16", "utf-16-le", "latin-1":
        path.write_text("a -> é", encoding=encoding)
        with pytest.raises(ParseError, match="UTF-8"):
            read_text(path)
    with pytest.raises(LimitError):
        read_text(path, limit=3)
