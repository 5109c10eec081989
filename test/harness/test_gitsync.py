"""GitSync leaves on disk what git-sync would."""

import os


def test_a_commit_swaps_the_link_and_removes_the_old_worktree(git_sync):
    first = git_sync.commit({"kept": "1", "pkg/gone": "x"})
    old = git_sync.link.resolve()

    second = git_sync.commit({"pkg": None, "new/file": b"\xff\r\n"})

    assert first != second
    assert os.readlink(git_sync.link) == f".worktrees/{second}"
    assert sorted(os.listdir(git_sync.link)) == [".git", "kept", "new"]
    assert (git_sync.link / "new/file").read_bytes() == b"\xff\r\n"
    assert not old.exists()


def test_a_copied_tree_keeps_executable_bits_and_links(git_sync, tmp_path):
    (tmp_path / "run").touch(mode=0o555)
    (tmp_path / "alias").symlink_to("run")

    git_sync.copy_tree(tmp_path, "osm-pkgs/one")

    assert (git_sync.link / "osm-pkgs/one/run").stat().st_mode & 0o100
    assert os.readlink(git_sync.link / "osm-pkgs/one/alias") == "run"
