"""What a SaltOrchestration shows while it runs, and how its result is judged."""

import json
import threading

import pytest

from harness.salt_stage import KIND, PATIENCE, step, walk

on_each_version = pytest.mark.parametrize(
    "version", ["3008", pytest.param("3007", marks=pytest.mark.slow)]
)


def description(status):
    return status["lastOperation"]["description"]


@on_each_version
def test_each_step_appears_as_it_happens_on_two_minions(operator, stage, kubectl):
    operator()
    stage.connect("narrow")
    stage.wait_for_events("narrow")
    run = stage.start("rollout", "narrow", step("rollout", "orch.rollout"))

    for gate, text, progress in [
        ("prepare", "state 1: prepare", None),
        ("update-m1", "state 2 of 3: update-m1", 33),
        ("update-m2", "state 3 of 3: update-m2", 66),
    ]:
        status = run.says(text)
        assert status["lastOperation"].get("progress") == progress
        assert status["runnerJobs"][0]["state"] == "Running"
        assert text in kubectl("get", KIND, run.name)
        run.open(gate)

    status = run.ends("Succeeded")
    kubectl.wait_ready(KIND, run.name)
    assert description(status) == "3 states succeeded, 3 with changes"
    assert run.journal("m1") == ["prepare", "update-m1"]
    assert run.journal("m2") == ["prepare", "update-m2"]
    [job] = status["runnerJobs"]
    assert (job["state"], job["resultCode"]) == ("Succeeded", 0)
    assert job["createdAt"] <= job["pickupAt"] <= job["completedAt"]
    assert job["claimStore"]
    assert job["key"] in json.dumps(stage.salt.runner("jobs.list_job", jid=job["jid"]))


@on_each_version
def test_success_needs_positive_evidence(operator, stage):
    login = "narrow"
    operator()
    stage.connect(login)
    cases = {
        "broken": (
            "StateFailed",
            'z-first failed on m2: migrate: Command "echo "table is locked" >&2; exit 3" run: '
            "exit code 3: table is locked",
        ),
        "absent": ("CannotRender", "No matching sls found for 'orch.absent' in env 'base'"),
        "unrenderable": ("CannotRender", "Rendering SLS 'base:orch.unrenderable' failed"),
        "empty": ("NoStates", "it ran no state"),
    }
    runs = {name: stage.start(name, login, step("it", f"orch.{name}")) for name in cases}
    function = stage.start("function", login, walk("flaky"), walk("never"))
    short = stage.start("short", login, step("it", "orch.nop", lastState="the-end"))
    some = {"name": "it", "mods": ["orch.change", "orch.nop"], "exclude": ["orch.nop"]}
    trial = stage.start("trial", login, some, test=True)
    killed = stage.start("killed", login, walk("it", "gate", "after"))

    # Salt calls this one a success.
    killed.reaches("gate")
    stage.salt.runner("state.soft_kill", jid=killed.job()["key"])
    killed.open()
    assert "it ended after 1 state" in description(killed.ends("Failed", "Incomplete"))

    for name, (reason, text) in cases.items():
        status = runs[name].ends("Failed", reason)
        assert text in description(status)
        assert status["runnerJobs"][0]["resultCode"] == 1
    failure = description(function.ends("Failed", "StateFailed"))
    assert failure.endswith("failed on m1: exit code 1: not yet")
    assert function.journal() == ["flaky"]
    assert description(short.ends("Failed", "Incomplete")).endswith("before the-end")
    assert description(trial.ends("Succeeded")) == "test mode: 1 of 2 states would change something"
    assert trial.journal("master") == []


def test_exceptions_and_odd_or_huge_results(operator, stage):
    (stage.salt.directory / "runners/odd.py").write_text(
        "def values():\n    return {'a': float('nan'), 'b': 2**64 - 1, 'c': 'x\\0y'}\n"
    )
    operator()
    stage.connect("narrow")
    odd, large, exiting = (
        stage.start(name, "narrow", step("it", f"orch.{name}"))
        for name in ("odd", "large", "exiting")
    )
    # This causes a TypeError, which Salt reports as a success with a usage text.
    misused = stage.start("misused", "narrow", step("it", "orch.nop", pillar={"_errors": 5}))

    odd.ends("Succeeded")
    large.ends("Succeeded")
    assert description(exiting.ends("Failed", "SaltError")) == "it: SystemExit: out of order"
    assert "can only concatenate list" in description(misused.ends("Failed", "SaltError"))


def test_pillar_from_a_secret_arrives_and_is_never_shown(operator, stage, kubectl, eventually):
    token = "s3cr3t-t0ken"
    process = operator("--log-level", "debug")
    stage.connect("narrow")
    source = {"pillarFrom": [{"secretKeyRef": {"name": "words", "key": "pillar.yaml"}}]}
    say = step("say", "orch.echo", pillar={"words": {"public": "hello"}})
    run = stage.start("secret", "narrow", say, **source)
    run.says("Secret words does not exist")

    def store(value):
        text = f"\ufeffwords:\r\n  token: {value}\r\n  public: overridden\r\nstates: [gate-{value}]"
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "words"}}
        kubectl.apply({**secret, "stringData": {"pillar.yaml": text}})

    store(token)
    status = run.ends("Failed", "StateFailed")
    assert description(status) == "say: say hello *** failed: got hello ***"
    jid = status["runnerJobs"][0]["jid"]
    assert "got hello ***" in json.dumps(stage.salt.runner("jobs.list_job", jid=jid))

    # The operator can then no longer recognise the old value.
    changed = stage.start("changed", "narrow", step("it", "orch.walk"), **source)
    changed.reaches(f"gate-{token}")
    store("another")
    changed.open(f"gate-{token}")
    assert "withheld" in json.dumps(changed.ends("Succeeded"))

    eventually(lambda: "OrchestrateSucceeded" in kubectl("get", "events"))
    assert token not in kubectl("get", f"{KIND},events", "-o", "yaml") + process.logs()


def test_a_minion_that_stops_answering_is_unknown_and_delays_the_cleanup(
    operator, stage, relay, eventually
):
    between, m2 = relay(stage.salt), stage.salt.minions["m2"]
    # Only a minion that answers can tell of its jobs, so the question waits until m2 is back.
    between.gates["jobs.active"] = is_back = threading.Event()
    operator()
    stage.connect("narrow", url=between.url)
    run = stage.start("silent", "narrow", step("it", "orch.silent"), cleanup=[walk("cleanup")])
    eventually(lambda: f"{run.tag}.late" in str(m2.processes()), PATIENCE)
    m2.signal("salt-minion", "STOP")
    try:
        eventually(lambda: "jobs.active" in between.calls, PATIENCE)
    finally:
        m2.signal("salt-minion", "CONT")
    stage.salt.wait_for_minions()
    is_back.set()

    run.says("waiting for minion job")
    assert run.journal() == []
    run.open("late")
    status = run.ends("Unknown", "MinionSilent")
    assert "unanswered got no answer from m2" in description(status)
    assert (run.journal("m2"), run.journal("m1")) == (["late"], ["cleanup"])
