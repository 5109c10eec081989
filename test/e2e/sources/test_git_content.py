"""What is taken from a git repository: references, signatures and submodules."""

from pathlib import Path

from sources_fleet import DENIED, IN_SYNC, NOT_VERIFIED, UNAVAILABLE, package, secret

from harness.gitserver import Upstream, basic, public_key, run, serve_http, ssh_key


def test_references(fleet):
    def two_commits(name, *flags):
        upstream = fleet.upstream(name, *flags)
        first = upstream.git("rev-parse", "HEAD")
        upstream.git("branch", "release/é")
        upstream.git("tag", "light")
        upstream.git("tag", "--annotate", "--message=One", "v1")
        last = upstream.commit(package(f"{name}-later"))
        upstream.git("branch", "a/refs/heads/release/é")
        upstream.git("branch", "v1")
        return first, last

    revisions = {name: two_commits(name)[0] for name in ("branch", "tag", "light", "commit", "old")}
    revisions["head"] = two_commits("head")[1]
    revisions["sha256"] = two_commits("sha256", "--object-format=sha256")[0]
    run("git", "-C", fleet.http.root / "old", "branch", "--force", "release/é")
    run("git", "-C", fleet.http.root / "old", "tag", "--delete", "light", "v1")
    fleet.http.old_protocol.add("old")
    fleet.git("head")
    fleet.git("branch", ref={"branch": "release/é"})
    fleet.git("tag", ref={"tag": "v1"})
    fleet.git("light", ref={"tag": "light"})
    fleet.git("sha256", ref={"tag": "v1"})
    fleet.git("commit", ref={"commit": revisions["commit"]})
    fleet.git("old", ref={"commit": revisions["old"]})
    head = f"{fleet.http.url}/head"
    for name, branch in {"absent": "mian", "glob": "*", "option": "--upload-pack=x"}.items():
        missing = (UNAVAILABLE, f"there is no refs/heads/{branch}")
        fleet.git(name, head, missing, ref={"branch": branch})
    Upstream(fleet.http.root / "empty")
    fleet.git("empty", expect=(UNAVAILABLE, "there is no HEAD"))
    fleet.settle(**revisions)

    assert fleet.ids() == {*revisions, "head-later"}
    assert [b"deepen 1" in fetch.body for fetch in fleet.http.fetches("head")] == [True]


def test_signatures(fleet, gpg, tmp_path):
    def pgp_key(name, *flags, expires="never"):
        words = ("--passphrase=", "--quick-generate-key", name, "ed25519", "sign", expires)
        run("gpg", "--batch", *flags, *words, env=gpg)

    def export(name):
        return run("gpg", "--armor", "--export", name, env=gpg)

    def signed(name, key):
        upstream = fleet.upstream(name)
        style = "ssh" if isinstance(key, Path) else "openpgp"
        upstream.git("-c", f"gpg.format={style}", "commit", "--amend", "-mS", f"-S{key}", env=gpg)
        return upstream

    def forge(upstream):
        text = upstream.git("cat-file", "commit", "HEAD") + " and more\n"
        forged = upstream.git("hash-object", "-tcommit", "-w", "--stdin", input=text)
        upstream.git("update-ref", "HEAD", forged)

    trusted, stranger = ssh_key(tmp_path / "trusted"), ssh_key(tmp_path / "stranger")
    for name in "trusted", "stranger", "revoked":
        pgp_key(name)
    revoked = signed("revoked", "revoked")
    fingerprint = revoked.git("log", "-1", "--format=%GF", env=gpg)
    revocation = Path(gpg["GNUPGHOME"], "openpgp-revocs.d", f"{fingerprint}.rev").read_text()
    run("gpg", "--import", input=revocation.replace(":-----BEGIN", "-----BEGIN"), env=gpg)
    run("gpg", "--output", tmp_path / "ring", "--export", "trusted", env=gpg)

    both = {"a.sshpub": public_key(trusted), "b.asc": export("trusted"), "c": export("revoked")}
    bad = (NOT_VERIFIED, "no good signature by a trusted key")
    cases = {
        "ssh": (trusted, both, IN_SYNC),
        "pgp": ("trusted", both, IN_SYNC),
        "allowed": (trusted, {"x": f"# All\r\nme@example.invalid {public_key(trusted)}"}, IN_SYNC),
        "binary": ("trusted", {"x": (tmp_path / "ring").read_bytes()}, IN_SYNC),
        "ssh-stranger": (stranger, both, bad),
        "pgp-stranger": ("stranger", both, bad),
        "no-keys": (trusted, {}, bad),
    }
    for name, (key, signers, expect) in cases.items():
        signed(name, key)
        fleet.git(name, expect=expect, signers=signers)
    for name, key in {"ssh-forged": trusted, "pgp-forged": "trusted"}.items():
        forge(signed(name, key))
        fleet.git(name, expect=bad, signers=both)
    fleet.git("revoked", expect=bad, signers=both)
    fleet.upstream("unsigned")
    often = {"interval": "1s"}
    fleet.git("unsigned", expect=(NOT_VERIFIED, "is not signed"), signers=both, spec=often)
    signed("withdrawn", trusted)
    fleet.git("withdrawn", signers=both, spec=often)
    fleet.settle()
    assert fleet.ids() == {"ssh", "pgp", "allowed", "binary", "withdrawn"}

    fleet.kubectl.apply(secret("withdrawn-signers", {"a.sshpub": public_key(stranger)}))
    fleet.expected["withdrawn"] = bad
    fleet.settle()
    fleet.rounds("unsigned")
    assert len(fleet.http.fetches("unsigned")) == 1


def test_submodules(fleet):
    def library(name):
        upstream = Upstream(fleet.http.root / name)
        return upstream, upstream.commit(package(name, below=""))

    login, authorization = {"username": "u", "password": "p"}, basic("u", "p")
    with serve_http(fleet.http.root) as elsewhere:
        middle, _ = library("middle")
        pinned = middle.add_submodule("deeper", "../inner", library("inner")[1])
        middle.commit(package("not-pinned", below=""))
        top = fleet.upstream("top")
        top.add_submodule("osm-pkgs/é lib", "../middle", pinned)
        top.add_submodule("osm-pkgs/far", f"{elsewhere.url}/far", library("far")[1])
        top.add_submodule("skipped", "../nowhere", pinned)
        top.git("config", "--file=.gitmodules", "submodule.skipped.update", "none")
        top.commit()
        fleet.http.protected |= dict.fromkeys(["top", "middle", "inner"], authorization)
        fleet.git("top", login=login, recurseSubmodules=True)

        fleet.upstream("lure").add_submodule("x", f"{elsewhere.url}/middle", pinned)
        elsewhere.protected["middle"] = authorization
        denied = (DENIED, "submodule x: the server asks for credentials")
        fleet.git("lure", expect=denied, login=login, recurseSubmodules=True)

        fleet.upstream("flat").add_submodule("osm-pkgs/lib", "../unasked", pinned)
        fleet.git("flat", expect=(None, "osm-pkgs/lib is a git submodule that was not fetched"))
        fleet.settle()

        assert fleet.ids() - {"flat"} == {"top", "middle", "inner", "far"}
        assert {seen.authorization for seen in elsewhere.seen} == {None}
        assert fleet.http.requests("unasked") == []


def test_a_repository_reaches_nothing_outside_itself(fleet, tmp_path):
    outside = Upstream(tmp_path / "outside")
    commit = outside.commit(package("outside", below=""))
    marker = tmp_path / "ran"
    refused = "the URL is none of"
    addresses = {
        "path": str(outside.path),
        "file": outside.path.as_uri(),
        "ext": f"ext::touch {marker}",
        "proxy": f"ssh://-oProxyCommand=touch${{IFS}}{marker}/x",
        "option": f"--upload-pack=touch {marker}",
    }
    for name, address in addresses.items():
        fleet.upstream(name).add_submodule("osm-pkgs/lib", address, commit)
        fleet.git(name, expect=(UNAVAILABLE, f"osm-pkgs/lib: {refused}"), recurseSubmodules=True)
    fleet.git("local", f"git@-oProxyCommand=touch:{marker}", (UNAVAILABLE, refused))

    fleet.upstream("link").commit({"osm-pkgs/link/file": outside.path / "outside/vnfd.yaml"})
    fleet.git("link", expect=(None, "leads outside the source"))
    fleet.upstream("climb")
    fleet.git("climb", expect=(None, "leads outside the source"), spec={"path": ".."})

    def by_hand(name, *entries):
        """Commits a tree that git itself would not make."""
        upstream = fleet.upstream(name)

        def blob(text):
            return upstream.git("hash-object", "-w", "--stdin", input=text)

        def tree(*lines):
            return upstream.git("mktree", "--missing", input="".join(f"{x}\n" for x in lines))

        top = tree(*(entry(blob, tree) for entry in entries))
        upstream.git("update-ref", "HEAD", upstream.git("commit-tree", "-mX", top))

    def holding(name):
        def entry(blob, tree):
            inside = tree(f"100644 blob {blob('text')}\tfile")
            return f"040000 tree {inside}\t{name}"

        return entry

    def doubling(blob, tree):
        entry = f"100644 blob {blob('x' * 2**20)}"
        for _ in range(12):
            entry = "040000 tree " + tree(f"{entry}\ta", f"{entry}\tb")
        return f"{entry}\tbomb"

    by_hand("dots", holding(".."))
    fleet.git("dots", expect=(UNAVAILABLE, "leads outside the source"))
    by_hand("dot-git", holding(".git"))
    fleet.git("dot-git", expect=(UNAVAILABLE, "invalid path"))
    by_hand("bomb", doubling)
    fleet.git("bomb", expect=(UNAVAILABLE, "larger than 1024 MiB"))

    target = tmp_path / "target"
    target.mkdir()
    inner = fleet.upstream("inner").git("rev-parse", "HEAD")
    modules = '[submodule "x"]\npath = x\nurl = ../inner\n'
    by_hand(
        "twice",
        lambda blob, tree: f"100644 blob {blob(modules)}\t.gitmodules",
        lambda blob, tree: f"160000 commit {inner}\tx",
        lambda blob, tree: f"120000 blob {blob(str(target))}\tx",
    )
    fleet.git("twice", expect=(UNAVAILABLE, ""), recurseSubmodules=True)
    fleet.settle()

    assert fleet.ids() == set()
    assert not marker.exists() and list(target.iterdir()) == []
