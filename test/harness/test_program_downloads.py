"""hack/lib/programs.sh fetches its programs' own releases, here from a mirror on loopback."""

import functools
import hashlib
import http.server
import io
import os
import re
import subprocess
import tarfile
import threading

import pytest

from harness.checkout import ROOT

# Where each release's archive has the program.
MEMBERS = {"actionlint": "actionlint", "helm": "linux/helm", "promtool": "prometheus/promtool"}


class Mirror(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        version = re.search(r"v([0-9.]*[0-9])", self.path)[1]
        names = [
            name
            for arch in ("amd64", "arm64")
            for name in (
                f"actionlint_{version}_linux_{arch}.tar.gz",
                f"helm-v{version}-linux-{arch}.tar.gz",
                f"prometheus-{version}.linux-{arch}.tar.gz",
            )
        ]
        sums = "".join(f"{hashlib.sha256(archive()).hexdigest()}  {name}\n" for name in names)
        body = archive() + self.server.damage if self.path.endswith(".gz") else sums.encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@functools.cache
def archive():
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for program, path in MEMBERS.items():
            script = f"#!/bin/sh\necho {program}\n".encode()
            member = tarfile.TarInfo(path)
            member.size, member.mode = len(script), 0o755
            tar.addfile(member, io.BytesIO(script))
    return content.getvalue()


@pytest.fixture
def mirror():
    with http.server.HTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("program", MEMBERS)
def test_without_a_package_a_release_is_downloaded_and_checked(mirror, tmp_path, program):
    # As on a machine that has none of the programs, and no packages of them.
    script = f"""
        for part in common kubernetes programs; do source hack/lib/$part.sh; done
        type() {{ return 1; }}
        micromamba() {{ return 1; }}
        from_debian() {{ return 1; }}
        need_program {program}
    """
    url = f"http://127.0.0.1:{mirror.server_port}"
    env = {"PATH": os.environ["PATH"], "LASTOP_CACHE": str(tmp_path)}
    env |= {"LASTOP_GITHUB_MIRROR": url, "LASTOP_HELM_MIRROR": url}

    def need(damage):
        mirror.damage = damage
        command = ["bash", "-c", script]
        return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)

    refused = need(b"\0")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "does not match its checksum" in refused.stderr

    done = need(b"")
    assert done.returncode == 0, done.stderr
    assert subprocess.check_output(done.stdout.strip(), text=True) == f"{program}\n"
