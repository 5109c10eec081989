"""The guides to OSM in a cluster."""

import hashlib
import shutil
import subprocess
import tempfile

import pytest
import yaml
from guide_kit import reaches

import osm_samples
from harness.checkout import ROOT, need_packages
from harness.gitserver import Upstream, basic, certificate, run, serve_http, serve_ssh, ssh_key
from osm_samples import EXAMPLE, EXAMPLE_IDS, OPS, ids_in, release
from osm_site import REPOSITORY, SERVICE, Site, resource, secret

FLUX = ROOT / "test/e2e/sources/gitrepositories.yaml"


@pytest.fixture
def site(kubectl, operator, osm):
    operator("--controllers=osm")
    return Site(kubectl, None, osm)


@pytest.fixture
def upstream(tmp_path_factory):
    upstream = Upstream(tmp_path_factory.mktemp("git") / "team/edge.git")
    shutil.copytree(EXAMPLE, upstream.path, dirs_exist_ok=True)
    upstream.commit()
    return upstream


@pytest.fixture
def http(upstream):
    with serve_http(upstream.path.parents[1]) as server:
        yield server


@pytest.fixture
def flux(kubectl, http, eventually):
    """Publishes a directory as the artifact of the GitRepository `edge`. Returns the revision."""

    def publish(directory):
        archive = subprocess.check_output(["tar", "-cz", "--exclude=.git", "-C", directory, "."])
        digest = hashlib.sha256(archive).hexdigest()
        http.files[digest] = archive
        artifact = {"url": f"{http.url}/{digest}", "digest": f"sha256:{digest}", "revision": digest}
        head = {"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository"}
        eventually(lambda: kubectl.apply(head | {"metadata": {"name": "edge"}}))
        status = {"status": {"artifact": artifact}}
        kubectl.patch("gitrepository", "edge", status, "--subresource=status")
        return digest

    kubectl("apply", "-f", FLUX)
    yield publish
    kubectl("delete", "-f", FLUX)


@pytest.fixture
def gpg():
    need_packages("gpg", "gpg-agent")
    # The agent's socket needs a short path.
    with tempfile.TemporaryDirectory() as home:
        yield {"GNUPGHOME": home}
        run("gpgconf", "--kill", "gpg-agent", env={"GNUPGHOME": home})


@pytest.mark.page("docs/osm.md")
def test_a_repository(guide, site, kubectl, osm, upstream, http):
    osm.add_vim("lab")
    guide.own = {"https://osm.example": osm.url, "https://git.example": http.url}
    (guide.directory / "password.txt").write_text("admin\n")
    guide.run("create secret", "kind: OsmRepository")
    site.until(REPOSITORY, "edge", "InSync")
    assert "osmrepository.lastop.dev/edge" in guide.run("get lastop")
    assert ids_in(osm) == EXAMPLE_IDS

    ops = guide.yaml("kind: NsInstance") | {"vimAccountName": "${VIM}"}
    config = "packageDirs: [../../osm-pkgs]\n"
    files = {"sites/staging/edge.osmops.yaml": yaml.safe_dump(ops), "osm_ops_config.yaml": config}
    kubectl.apply(secret("redis", password="s3cret"))
    revision = upstream.commit(files)
    site.change(REPOSITORY, "edge", allowedSecrets=["redis"], **guide.yaml("targetDir")["spec"])
    site.request()
    site.until(REPOSITORY, "edge", "InSync", revision=revision)
    site.running("edge")
    values = {"replica": {"replicaCount": 1}, "auth": {"password": "s3cret"}}
    assert release(osm, "edge")["values"] == values


@pytest.mark.page("docs/osm-sources.md")
def test_each_source(guide, flux, site, kubectl, upstream, gpg, tmp_path):
    def synced(revision):
        site.request()
        site.until(REPOSITORY, "edge", "InSync", revision=revision)

    site.connect()
    identity = certificate(tmp_path / "git")
    with serve_http(upstream.path.parents[1], identity) as https:
        https.protected["team"] = basic("deploy", "t0ken")
        guide.own = {"https://git.example": https.url}
        (guide.directory / "token.txt").write_text("t0ken\n")
        guide.run("username=deploy")
        kubectl.patch("secret", "edge-git", {"stringData": {"ca.crt": identity[0].read_text()}})
        kubectl.apply(guide.yaml("kind: OsmRepository"))
        synced(upstream.commit())

    kubectl.delete("secret", "edge-git")
    with serve_ssh(tmp_path, ssh_key(guide.directory / "deploy_key")) as ssh:
        guide.own = {"git.example": f"-p {ssh.url.rpartition(':')[2]} 127.0.0.1"}
        guide.run("ssh-keyscan", "identity=deploy_key")
        site.change(REPOSITORY, "edge", source={"git": {"url": f"{ssh.url}{upstream.path}"}})
        synced(upstream.commit())

        new_key = ("--passphrase=", "--quick-generate-key", "release@example.com", "ed25519")
        run("gpg", "--batch", *new_key, env=gpg)
        signers = {"openpgp": "release@example.com", "ssh": ssh_key(guide.directory / "id_ed25519")}
        guide.env |= gpg
        guide.run("gpg --armor", "generic edge-signers")
        verify = {"secretRef": {"name": "edge-signers"}}
        site.change(REPOSITORY, "edge", source={"git": {"verify": verify}})
        site.until(REPOSITORY, "edge", "SourceNotVerified")
        for style, key in signers.items():
            upstream.git(
                "-c", f"gpg.format={style}", "commit", "--allow-empty", "-mS", f"-S{key}", env=gpg
            )
            synced(upstream.git("rev-parse", "HEAD"))

    revision = flux(upstream.path)
    site.change(REPOSITORY, "edge", source={"git": None} | guide.yaml("flux:")["spec"]["source"])
    synced(revision)


@pytest.mark.page("docs/moving-from-osm-ops.md")
def test_moving_from_osm_ops(guide, flux, site, osm, upstream):
    shutil.rmtree(upstream.path / "osm-pkgs/slices")
    # OSM Ops has no such key.
    upstream.commit({"edge.osmops.yaml": OPS.replace("  chartVersion: 20.6.2\n", "")})
    flux(upstream.path)
    osm_samples.upload_example(osm)
    values = yaml.safe_load(OPS)["kdu"]["params"]
    vim = osm.add_vim("lab")
    id = osm_samples.create_instance(osm, "edge", "edge_ns", vim, "cache", "redis", values)
    osm_samples.connection_to(osm, upstream.path).rename(upstream.path / "nbi-connection.yaml")
    guide.env["PWD"] = str(upstream.path)

    plan = guide.run("osm plan")
    assert (plan.split().count("adopt"), plan.split().count("none")) == (4, 1), plan
    assert osm.writes() == []

    guide.run("create secret", "kind: OsmRepository")
    site.until(REPOSITORY, "edge", "InSync")
    assert site.running("edge")["status"]["instanceId"] == id
    assert "osmnetworkservice" in guide.run("get lastop")
    assert {write["method"] for write in osm.writes()} == {"PATCH"}


@pytest.mark.page("docs/reference/osmnetworkservice.md")
def test_re_creating_an_instance(guide, site, kubectl, osm, eventually):
    osm_samples.upload_example(osm)
    osm.add_vim("lab")
    site.connect()
    spec = {"nsName": "web", "nsdName": "gateway_ns", "vimAccountName": "lab"}
    kubectl.apply(resource("OsmNetworkService", "web", **spec))
    first = reaches(kubectl, SERVICE, "web")["status"]["instanceId"]

    guide.run("lastop.dev/recreate")
    (second,) = eventually(lambda: {item["_id"] for item in osm.instances()} - {first})
    reaches(kubectl, SERVICE, "web", instanceId=second)
    assert len(osm.instances()) == 1
