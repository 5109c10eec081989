"""A job runs at most once, and is found again, whatever dies and whenever."""

import pytest

from harness.salt_stage import KIND, PATIENCE, walk

on_each_version = pytest.mark.parametrize(
    "version", ["3008", pytest.param("3007", marks=pytest.mark.slow)]
)
LOGINS = ("narrow", "stock")


def start_held(stage, relay, name, login, when, *steps, **spec):
    run, manifest = stage.plan(name, login, *steps, **spec)
    hold = relay.hold(run.tag, when)
    stage.kubectl.apply(manifest)
    assert hold.reached.wait(PATIENCE), run.status()
    return run, hold


def count_ended(salt):
    return len(salt.runner("jobs.list_jobs", search_function="*.orchestrate"))


@on_each_version
def test_killing_the_operator_around_the_start_call(operator, stage, relay, version, eventually):
    process = operator()
    relays = {login: relay(stage.salt) for login in LOGINS}
    after, during, before = {}, {}, {}
    for login, between in relays.items():
        stage.connect(login, url=between.url)
        after[login] = stage.start("after", login, walk("gate"), cleanup=[walk("cleanup")])
    for login, between in relays.items():
        after[login].job()
        during[login], _ = start_held(stage, between, "during", login, "after", walk("once"))
        before[login] = start_held(stage, between, "before", login, "before", walk("once"))
    withdrawn, late = start_held(
        stage, relays["narrow"], "withdrawn", "narrow", "before", walk("no")
    )
    process.kill()
    withdrawn.patch(cancel=True)

    for login in LOGINS:
        assert before[login][0].status()["runnerJobs"][0]["state"] == "Starting"
        during[login].reaches("once")
    if version == "3007":
        # Nothing there tells a job that never arrived from one that is running.
        before["stock"][0].patch(cancel=True)
    process.start()

    for login in LOGINS:
        assert during[login].ends("Succeeded")["runnerJobs"][0]["jid"]
        after[login].open()
    before["narrow"][0].ends("Succeeded")
    reason = "JobNotFound" if version == "3008" else "JobUnaccountedFor"
    before["stock"][0].ends("Unknown", reason)

    for login in LOGINS:
        after[login].ends("Succeeded")

    assert (
        withdrawn.ends("Cancelled")["runnerJobs"][0]["resultMessage"] == "stopped before it began"
    )

    # The lost requests arrive after all.
    ended = count_ended(stage.salt)
    for hold in (before["narrow"][1], before["stock"][1], late):
        hold.released.set()
    eventually(lambda: count_ended(stage.salt) >= ended + 3, PATIENCE)

    assert before["narrow"][0].journal() == ["once"]
    assert before["stock"][0].journal() == withdrawn.journal() == []
    assert relays["stock"].calls.count("state.orchestrate") == 4
    for login in LOGINS:
        assert during[login].journal() == ["once"]
        assert after[login].journal() == ["gate", "passed", "cleanup"]


@on_each_version
def test_salt_api_restarts_and_runners_are_killed(operator, stage, kubectl, version, eventually):
    operator()
    stage.connect(*LOGINS)
    missed = [stage.start("missed", login, walk("gate"), walk("next")) for login in LOGINS]
    killed = [
        stage.start("killed", login, walk("it", "gate", "after"), cleanup=[walk("cleanup")])
        for login in LOGINS
    ]
    for run in missed + killed:
        run.reaches("gate")

    # These end while nobody listens, and the restart voids every token.
    stage.salt.master.kill("salt-api")
    try:
        for run in killed:
            run.kill_runner()
        for run in missed:
            run.open()
            run.reaches("passed")
        eventually(lambda: "Unreachable" in kubectl("get", "saltmaster/stock", "-o", "yaml"))
        assert [run.status()["runnerJobs"][0]["state"] for run in missed] == ["Running"] * 2
    finally:
        stage.salt.master.start("salt-api")
    stage.salt.wait_for_api()
    if version == "3007":
        killed[1].patch(cancel=True)

    for run in missed:
        run.ends("Succeeded")
        assert run.journal() == ["gate", "passed", "next"]
    kubectl.wait_ready("saltmaster", "stock")
    stage.wait_for_events("stock")

    # The minion is still at work on what the dead runners sent it.
    killed[0].says("waiting for minion job")
    if version == "3008":
        killed[1].says("waiting for minion job")
    else:
        killed[1].says("annotate with lastop.dev/give-up=it")
        kubectl("wait", "--for=condition=Stalled", KIND, killed[1].name)
    for run in killed:
        assert run.journal() == ["gate"]
    for run in killed:
        run.open()
    if version == "3007":
        killed[1].reaches("passed")
        killed[1].give_up("it")

    killed[0].ends("Unknown", "RunnerLost")
    killed[1].ends("Unknown", "RunnerLost" if version == "3008" else "GivenUp")
    for run in killed:
        assert run.journal() == ["gate", "passed", "cleanup"]


def test_a_job_whose_claim_was_wiped_is_not_sent_again(operator, stage, relay, kubectl, eventually):
    process = operator()
    between = relay(stage.salt)
    between.stream = "deaf"
    stage.connect("narrow", url=between.url)
    run, _ = start_held(stage, between, "wiped", "narrow", "after", walk("gate"))
    run.reaches("gate")
    process.kill()
    store = kubectl.get("saltmaster", "narrow")["status"]["claimStore"]
    stage.salt.master("rm", "-r", "/var/cache/salt/master/lastop")

    process.start()
    assert run.job()["claimStore"] == store
    run.open()
    run.ends("Succeeded")
    assert run.journal() == ["gate", "passed"]
    assert between.calls.count("lastop.orchestrate") == 1
    eventually(lambda: kubectl.get("saltmaster", "narrow")["status"]["claimStore"] != store)


def test_bad_answers_to_polls_change_nothing(operator, stage, relay, eventually):
    between = relay(stage.salt)
    between.stream = "closing"
    operator()
    stage.connect("stock", url=between.url)
    between.edits["jobs.master"] = lambda answer: []
    run = stage.start("polled", "stock", walk("gate"))
    run.reaches("gate")

    def answer_with(edit, complaint):
        between.edits["jobs.list_job"] = edit
        assert run.says(complaint)["runnerJobs"][0]["state"] == "Running"

    answer_with(lambda answer: b" " * (9 << 20), "is larger than 8192 KiB")
    answer_with(lambda answer: b"<html>", "did not answer jobs.list_job as salt-api does")
    answer_with(lambda answer: "Exception occurred in runner", "jobs.list_job fails")

    # As with a full disk: the job has ended, and the cache has nothing.
    emptied = []
    between.edits["jobs.list_job"] = lambda answer: emptied.append(answer["Result"]) or {}
    run.open()
    eventually(lambda: any(emptied), PATIENCE)
    assert run.status()["lastOperation"]["state"] == "InProgress"

    between.edits["jobs.list_job"] = lambda answer: {**answer, "Error": "no job with this jid"}
    run.ends("Succeeded")
    assert run.journal() == ["gate", "passed"]
    assert "jobs.active" not in between.calls
    assert between.calls.count("/events") > 1


def test_a_restored_resource_runs_nothing_again(operator, stage, kubectl):
    process = operator()
    stage.connect(*LOGINS)
    done = [stage.start("done", login, walk("once"), cleanup=[walk("cleanup")]) for login in LOGINS]
    midway = stage.start("midway", "narrow", walk("gate"), walk("next"), cleanup=[walk("cleanup")])
    waiting = stage.start("waiting", "narrow", walk("once"), notBefore="2999-01-01T00:00:00Z")
    held = stage.start("held", "narrow", walk("once"), cleanup=[walk("cleanup")], suspend=True)
    jobs = done[0].ends("Succeeded")["runnerJobs"]
    done[1].ends("Succeeded")
    midway.reaches("gate")
    held.says("spec.suspend")
    process.stop()

    for item in kubectl.list(KIND):
        name, annotations = item["metadata"]["name"], item["metadata"]["annotations"]
        kubectl.patch(KIND, name, {"metadata": {"finalizers": None}})
        kubectl.delete(KIND, name)
        item["metadata"] = {"name": name, "annotations": annotations}
        item["spec"].pop("suspend", None)
        del item["status"]
        kubectl.apply(item)
    process.start()

    assert [job["jid"] for job in done[0].ends("Succeeded")["runnerJobs"]] == [
        job["jid"] for job in jobs
    ]
    done[1].ends("Unknown", "Restored")
    held.ends("Unknown", "Restored")
    assert "restored" not in waiting.says("waiting until 2999")
    midway.job()
    midway.open()
    midway.ends("Unknown", "Restored")
    assert [run.journal() for run in (*done, held)] == [["once", "cleanup"]] * 2 + [[]]
    assert midway.journal() == ["gate", "passed", "cleanup"]
