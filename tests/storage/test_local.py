from archiventory.storage.local import LocalStore


def test_move_replaces_and_makes_folders(tmp_path):
    for data in (b"old", b"new"):
        (tmp_path / "a").write_bytes(data)
        assert not LocalStore().move(str(tmp_path / "a"), "s3://bucket/b")
        assert LocalStore().move(str(tmp_path / "a"), str(tmp_path / "folder/b"))
    assert [path.read_bytes() for path in tmp_path.rglob("?")] == [b"new"]


def test_delete_tree_follows_no_link(tmp_path):
    for folder in ("kept", "gone/deep"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "file").touch()
    (tmp_path / "gone/link").symlink_to(tmp_path / "kept")
    for _ in range(2):
        LocalStore().delete_tree(str(tmp_path / "gone"))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "kept"]
