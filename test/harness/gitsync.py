"""A git repository, published on disk the way git-sync does it."""

import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from harness.gitserver import Upstream


class GitSync:
    """Each commit in `upstream` becomes `root/.worktrees/HASH`, and `link` is swapped to it."""

    def __init__(self, directory: Path) -> None:
        self.upstream = directory / "upstream"
        self.root = directory / "root"
        self.link = self.root / "current"
        self.revision: str | None = None
        self._source, self._clone = Upstream(self.upstream), Upstream(self.root)

    def commit(self, files: Mapping[str, str | bytes | Path | None] | None = None) -> str:
        """Commits and publishes `files`, with any edits made in `upstream`. Returns the hash.

        Text or bytes are a file's content, a Path is copied in, and None deletes a file or tree.
        """
        for name, content in (files or {}).items():
            _put(self.upstream / name, content)
        self._source.git("add", "--all", "--force")
        revision = self._source.commit()
        self._publish(revision)
        return revision

    def copy_tree(self, source: Path, into: str = ".") -> str:
        """Commits a copy of the directory `source`. Returns the hash."""
        return self.commit({into: Path(source)})

    def _publish(self, revision: str) -> None:
        self._clone.git("fetch", "--depth=1", self.upstream.as_uri(), "main")
        self._clone.git("worktree", "add", "--detach", f".worktrees/{revision}", revision)
        swap = self.root / "tmp-link"
        swap.symlink_to(f".worktrees/{revision}")
        swap.replace(self.link)
        # git-sync removes the old worktree at once, under whoever is still reading it.
        if self.revision:
            self._clone.git("worktree", "remove", "--force", f".worktrees/{self.revision}")
        self.revision = revision


def _put(path: Path, content: str | bytes | Path | None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is None:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    elif isinstance(content, Path):
        subprocess.run(["cp", "--recursive", "--no-target-directory", content, path], check=True)
        subprocess.run(["chmod", "--recursive", "u+w", path], check=True)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
