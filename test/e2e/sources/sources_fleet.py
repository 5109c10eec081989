"""Many OsmRepositories side by side under one operator, each with a package of its own."""

import base64
import glob
import secrets
from dataclasses import dataclass, field, replace

from harness.gitserver import GitHttp, Upstream
from harness.kubectl import Kubectl
from harness.waiting import eventually
from osm_samples import ids_in, knf
from osm_site import REPOSITORY, ready, resource
from osmsim.client import Simulator

IN_SYNC = ("InSync", "")
DENIED, UNAVAILABLE, NOT_VERIFIED = "SourceAccessDenied", "SourceUnavailable", "SourceNotVerified"


def package(id, below="osm-pkgs/"):
    return {f"{below}{id}/vnfd.yaml": knf(id)}


def secret(name, data):
    def encode(value):
        return base64.b64encode(value.encode() if isinstance(value, str) else value).decode()

    head = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}}
    return head | {"data": {key: encode(value) for key, value in data.items()}}


@dataclass
class Fleet:
    kubectl: Kubectl
    osm: Simulator
    http: GitHttp
    operator: object = None
    pending: list = field(default_factory=list)
    expected: dict = field(default_factory=dict)

    def connect(self):
        login = {"url": self.osm.url, "project": "admin", "user": "admin", "password": "admin"}
        self.pending.append(secret("osm", login))

    def in_namespace(self, namespace):
        kubectl = replace(self.kubectl, flags=(f"--namespace={namespace}",))
        other = Fleet(kubectl, self.osm, self.http, self.operator)
        other.connect()
        return other

    def upstream(self, name, *flags):
        """A repository whose one package has its name."""
        upstream = Upstream(self.http.root / name, *flags)
        upstream.commit(package(name))
        return upstream

    def add(self, name, source, expect=IN_SYNC, **spec):
        """`expect` is the Ready condition's reason or None, and words of its message."""
        self.pending.append(resource("OsmRepository", name, source=source, **spec))
        self.expected[name] = expect

    def git(self, name, url=None, expect=IN_SYNC, login=None, signers=None, spec=None, **git):
        git["url"] = url or f"{self.http.url}/{name}"
        if login is not None:
            self.pending.append(secret(name, login))
            git["secretRef"] = {"name": name}
        if signers is not None:
            self.pending.append(secret(f"{name}-signers", signers))
            git["verify"] = {"secretRef": {"name": f"{name}-signers"}}
        self.add(name, {"git": git}, expect, **spec or {})

    def apply(self):
        if self.pending:
            self.kubectl.apply(self.pending)
        self.pending = []

    def settle(self, **revisions):
        """Applies what was added, and waits until each repository is as expected."""
        self.apply()

        def as_expected():
            items = {item["metadata"]["name"]: item for item in self.kubectl.list(REPOSITORY)}
            found = {name: ready(items[name]) for name in self.expected}
            wrong = [
                f"{name}: {found[name]['reason']}: {found[name]['message']}"
                for name, (reason, words) in self.expected.items()
                if reason not in (None, found[name]["reason"])
                or words not in found[name]["message"]
            ]
            assert not wrong, "\n".join(wrong)
            assert {name: items[name]["status"].get("revision") for name in revisions} == revisions
            return items

        return eventually(as_expected)

    def request(self, *names):
        annotation = f"lastop.dev/reconcile-at={secrets.token_hex(4)}"
        self.kubectl("annotate", "--overwrite", REPOSITORY, *names, annotation)

    def rounds(self, name, count=2):
        """Waits until git has been asked about a repository that many more times."""

        def asked():
            return sum(b"ls-refs" in seen.body for seen in self.http.requests(name))

        before = asked()
        eventually(lambda: asked() >= before + count)

    def ids(self):
        return ids_in(self.osm)

    def cached(self, pattern="*"):
        # Unlike Path.glob, this allows for a directory that goes while it is being read.
        home = self.operator.home
        return [home / name for name in glob.glob(f"lastop-sources-*/{pattern}", root_dir=home)]

    def everything_said(self):
        return self.operator.logs() + self.kubectl("get", "lastop,events", "-o", "yaml")
