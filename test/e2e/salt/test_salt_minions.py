"""What an orchestration makes of minions that are down, failing or busy, and of its secrets."""

import json
import re
import secrets
import threading

import pytest

from harness.salt_stage import PATIENCE, step

pytestmark = [
    pytest.mark.timeout(900),
    pytest.mark.parametrize("version", ["3008", pytest.param("3007", marks=pytest.mark.slow)]),
]

# Salt waits this long for m9, which is down. A busy machine needs it for m1.
TARGET = {"tgt": "m[19]", "timeout": 25}
FAILING = "echo unimportant; seq 500 >&2; echo disk is full >&2; exit 3"


def state(function, **arguments):
    return {function: [{name: value} for name, value in arguments.items()]}


def ping(**arguments):
    return state("salt.function", **{"name": "test.ping", **TARGET, **arguments})


def command(function, line, **arguments):
    return state(
        "salt.function", name=function, tgt="m1", arg=[line], **{"timeout": 600, **arguments}
    )


def description(status):
    return status["lastOperation"]["description"]


@pytest.fixture
def sls(stage):
    """Writes the states as an SLS, and gives its name."""

    def write(**states):
        name = f"made-{secrets.token_hex(4)}"
        stage.salt.write_states({f"{name}.sls": json.dumps(states)})
        return name

    return write


@pytest.fixture
def start(operator, stage, sls):
    operator("--controllers=salt")
    stage.connect("narrow")
    stage.wait_for_events("narrow")
    return lambda name, **states: stage.start(name, "narrow", step("it", sls(**states)))


@pytest.fixture
def m9_is_down(stage):
    keys = stage.salt.master.root / "etc/salt/pki/master/minions"
    stage.salt.master("cp", f"{keys}/m2", f"{keys}/m9")
    yield
    stage.salt.master("rm", f"{keys}/m9")


def in_parallel(**states):
    """So that their waits overlap."""
    for body in states.values():
        next(iter(body.values())).append({"parallel": True})
    return states


def test_a_minion_that_is_down_is_named_unless_the_sls_overlooks_it(start, stage, sls, m9_is_down):
    apply = {**TARGET, "sls": sls(nothing="test.nop"), "concurrent": True}
    inner = {"mods": sls(inner=ping())}
    execute = {"name": "salt.execute", "kwarg": {**TARGET, "fun": "test.ping"}}
    ways = in_parallel(
        batch=ping(batch=1),
        subset=ping(subset=2),
        applied=state("salt.state", batch=1, **apply),
        executed=state("salt.runner", **execute),
        module=state("module.run", **{"saltutil.cmd": [{"tgt": "m9"}, {"fun": "test.ping"}]}),
    )
    plain = start("plain", plain=ping(), then=state("test.nop", require=["plain"]))
    nested = start("nested", outer=state("salt.runner", name="state.orchestrate", **inner))
    others = start("others", **ways)
    other = {"tgt": "m[29]"}
    overlooked = start(
        "overlooked",
        **in_parallel(
            unexpected=ping(expect_minions=False, **other),
            excused=ping(fail_minions="m9", batch=1, **other),
            enough=ping(subset=1, **other),
            allowed=state("salt.state", allow_fail=1, **apply | other),
            executed=state("salt.runner", expect_minions=False, **execute),
            survey=state("salt.runner", name="manage.down"),
        ),
    )

    def results(run):
        answer = stage.salt.runner("lastop.lookup", orchestration_jid=run.job()["key"])
        [states] = answer["result"]["return"]["data"].values()
        return {tag.split("_|-")[1]: result for tag, result in states.items()}

    for run, states in (plain, "plain"), (nested, "outer: inner"), (others, r"\w+"):
        said = description(run.ends("Unknown", "MinionSilent"))
        assert re.match(f"it: {states} got no answer from .*m9, which", said), said
    assert "requisite failed" in results(plain)["then"]["comment"]
    for way, result in results(others).items():
        assert (result["result"], "m9" in json.dumps(result)) == (False, True), (way, result)
    assert results(others).keys() == ways.keys()
    overlooked.ends("Succeeded")


def test_a_failure_gives_its_cause(start, stage, sls):
    inner = {"mods": sls(inner=command("cmd.run_all", FAILING))}
    raising = state(
        "salt.function", name="test.exception", tgt="m1", arg=["out of luck"], timeout=600
    )
    cases = {
        "all": (command("cmd.run_all", FAILING), "a failed on m1: exit code 3: …"),
        "batch": (command("cmd.run_all", FAILING, batch=1), "a failed on m1: exit code 3: …"),
        "nested": (
            state("salt.runner", name="state.orchestrate", **inner),
            "a: inner failed on m1: exit code 3: …",
        ),
    }
    errors = {
        "minion": (raising, "Exception: out of luck"),
        "state": (state("salt.state", tgt="m1", allow_fail=[1]), "TypeError: "),
        "usage": (state("salt.runner", name="test.sleep", s_time="x"), "Passed invalid arguments"),
        "absent": (state("salt.runner", name="state.orchestrate", mods="absent"), "No matching"),
    }
    runs = {name: start(name, a=body) for name, (body, _) in (cases | errors).items()}
    gate = stage.gates / secrets.token_hex(6)
    wait = state("cmd.run", name=f"until [ -e {gate} ]; do sleep 0.3; done")
    carried_on = start("carried-on", a="test.fail_without_changes", b=wait)
    try:
        assert not carried_on.says("state 1 of 2: a failed")["lastOperation"].get("progress")
    finally:
        gate.touch()

    for name, (_, text) in cases.items():
        said = description(runs[name].ends("Failed", "StateFailed"))
        assert said.startswith(f"it: {text}") and said.endswith("499 500 disk is full"), said
    for name, (_, text) in errors.items():
        said = description(runs[name].ends("Failed", "StateFailed"))
        assert text in said and "File " not in said, said

    for run in runs["all"], carried_on:
        assert not run.ends("Failed", "StateFailed")["lastOperation"].get("progress")


def test_a_second_state_run_on_a_minion_waits(start, stage, sls, eventually):
    gate, journal = (stage.gates / secrets.token_hex(6) for _ in range(2))

    def noting(word, then="true"):
        return sls(note=state("cmd.run", name=f"echo {word} >>{journal}; {then}"))

    def probes():
        return len(stage.salt.runner("jobs.list_jobs", search_function="saltutil.is_running"))

    before = probes()
    batched = {"sls": noting("{{ pillar.word }}"), "pillar": {"word": "later"}}
    wait = f"until [ -e {gate} ]; do sleep 0.3; done; echo passed >>{journal}"
    try:
        first = start(
            "first", a=state("salt.state", tgt="m1", sls=noting("first", wait), timeout=600)
        )
        eventually(journal.exists, PATIENCE)
        waiting = [
            start("second", a=state("salt.state", tgt="m1", sls=noting("later"))),
            start("third", a=command("state.apply", noting("later"), timeout=5)),
            start("batched", a=state("salt.state", tgt="m1", batch=1, timeout=600, **batched)),
        ]
        hasty = start(
            "hasty", a=state("salt.state", tgt="m1", sls=noting("no"), queue=False, timeout=600)
        )
        assert "is running as PID" in description(hasty.ends("Failed", "StateFailed"))
        # Salt itself gives up on a queued job after one round of asking for it.
        eventually(
            lambda: (
                probes() >= before + 2
                or any("finishedAt" in run.status()["lastOperation"] for run in waiting)
            ),
            PATIENCE,
        )
    finally:
        gate.touch()
    for run in first, *waiting:
        run.ends("Succeeded")
    assert journal.read_text().split() == ["first", "passed", "later", "later", "later"]


def test_the_master_publishes_no_pillar_from_a_secret(operator, stage, kubectl, eventually):
    salt, token, events = stage.salt, f"t0ken-{secrets.token_hex(6)}", []
    salt.write_states(
        {
            "orch/use.sls": """
                use {{ pillar.token }}:
                  cmd.run:
                    - name: echo {{ pillar.token }} {{ pillar.pin }} | tee {{ pillar.tag }}-master
                    - cwd: {{ pillar.gates }}
                deploy-prod: test.nop
            """,
            "orch/raise.sls": "#!py\ndef run():\n    raise SystemExit(__pillar__['token'])",
        }
    )
    values = json.dumps({"token": token, "pin": 4711, "env": "prod", "word": "result"})
    kubectl("create", "secret", "generic", "keys", f"--from-literal=pillar={values}")
    source = {"pillarFrom": [{"secretKeyRef": {"name": "keys", "key": "pillar"}}]}
    last = f"last-{secrets.token_hex(6)}"

    def listen(stream):
        with stream:
            for line in stream:
                events.append(line.decode())
                if last in events[-1]:
                    return

    stream = salt.request("/events", token=salt.login())
    listener = threading.Thread(target=listen, args=(stream,), daemon=True)
    listener.start()
    eventually(lambda: salt.runner("test.arg") and len(events) > 2, PATIENCE)
    operator("--controllers=salt")
    stage.connect("narrow")
    used = stage.start("used", "narrow", step("it", "orch.use", lastState="deploy-prod"), **source)
    raised = stage.start("raised", "narrow", step("it", "orch.raise"), **source)

    key = used.ends("Succeeded")["runnerJobs"][0]["key"]
    assert used.journal("master") == [token, "4711"]
    assert description(raised.ends("Failed", "SaltError")) == "it: SystemExit: ***"
    salt.runner("lastop.lookup", orchestration_jid=key)
    salt.runner("test.arg", mark=last)
    listener.join(PATIENCE)
    assert any(f"salt/run/{used.job()['jid']}/ret" in line for line in events)
    assert [line for line in events if token in line] == []
    cache = [salt.cache / name for name in ("jobs", "lastop")]
    assert salt.master("grep", "-rlF", key, *cache)
    assert salt.master.run("grep", "-rlF", token, *cache).stdout == ""

    # Whoever has seen the ciphertext cannot have it opened for another job.
    sent = next(json.loads(line[5:]) for line in events if key in line and "fun_args" in line)
    copied = {**sent["data"]["fun_args"][-1], "orchestration_jid": last}
    assert "not encrypted for this job" in salt.runner("lastop.orchestrate", **copied)
