"""spin checks model/operation.pml for each driver, and finds the fault without a safeguard."""

import functools
import re
import subprocess

import pytest

from harness.checkout import ROOT, need_packages

pytestmark = pytest.mark.lengthy

MODEL = (ROOT / "model/operation.pml").read_text()
DRIVERS = ["BROKER", "BUNDLE", "SALT", "OSM_TERMINATE", "OSM_UPGRADE"]
# docs/operations.md tells how, under "Cancellation".
MAY_RUN_ONCE_CANCELLED = ["BROKER", "OSM_TERMINATE"]


class Verifier:
    """The program that spin makes of a model."""

    def __init__(self, directory, driver, model=MODEL, faults=2):
        self.directory = directory
        self.defines = [f"-DDRIVER={driver}", f"-DFAULTS={faults}"]
        (directory / "operation.pml").write_text(model)
        self.run("spin", *self.defines, "-a", "operation.pml")
        self.run("cc", "-w", "-DNOFAIR", "-o", "pan", "pan.c")

    def run(self, *command):
        done = subprocess.run(command, cwd=self.directory, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def counterexample(self, claim):
        """The steps that break the property, or None if a search of every state finds none."""
        is_liveness = claim == "every_operation_ends"
        output = self.run("./pan", "-n", "-w20", "-N", claim, *(["-a"] if is_liveness else []))
        assert re.search(rf"never claim\s+\+ \({claim}\)", output), output

        if "errors: 0" in output:
            assert "Full statespace search" in output, output
            assert not re.search("Search not completed|too small|out of memory", output), output
            return None
        assert ("acceptance cycle" if is_liveness else "assertion violated") in output, output
        assert "invalid array index" not in output, output
        return self.run("spin", *self.defines, "-T", "-t", "operation.pml")


@pytest.fixture(scope="module")
def verifier(tmp_path_factory):
    need_packages("spin")

    @functools.cache
    def make(driver, **options):
        return Verifier(tmp_path_factory.mktemp("model"), driver, **options)

    return make


def assert_holds(verifier, claim):
    steps = verifier.counterexample(claim)
    assert steps is None, steps


def edited(old, new):
    assert MODEL.count(old) == 1
    return MODEL.replace(old, new)


@pytest.mark.parametrize("driver", DRIVERS)
class TestEachDriver:
    @pytest.mark.parametrize("claim", ["safety", "every_operation_ends"])
    def test_the_property_holds(self, verifier, driver, claim):
        assert_holds(verifier(driver), claim)

    @pytest.mark.slow
    @pytest.mark.parametrize("claim", ["safety", "every_operation_ends"])
    def test_the_property_holds_with_more_faults(self, verifier, driver, claim):
        assert_holds(verifier(driver, faults=4), claim)

    def test_whether_a_job_can_run_once_cancelled(self, verifier, driver):
        steps = verifier(driver).counterexample("nothing_runs_once_cancelled")
        assert bool(steps) == (driver in MAY_RUN_ONCE_CANCELLED), steps

    def test_an_effect_is_unaccounted_for_without_the_intent_save(self, verifier, driver):
        model = edited("(HAS_RECORD -> INTEND_IN_RECORD : INTEND_IN_STATUS)", "SEND")
        unsaved = verifier(driver, model=model)
        assert unsaved.counterexample("no_effect_without_intent")
        if driver == "OSM_UPGRADE":  # the other peers drop the repeat
            assert unsaved.counterexample("at_most_one_effect")


# The driver, the edit to the model, and the property that then breaks.
MISTAKES = {
    "an upgrade is always sent again": (
        "OSM_UPGRADE",
        ("#define RESEND RESEND_NEVER", "#define RESEND RESEND_ALWAYS"),
        "at_most_one_effect",
    ),
    "a write is not guarded by its version": (
        "OSM_UPGRADE",
        (":: is_current[object] & bit(me) ->", ":: true ->"),
        "at_most_one_effect",
    ),
    "a restored job is sent again": (
        "BUNDLE",
        (":: is_restored || !may_send_again", ":: !may_send_again"),
        "at_most_one_effect",
    ),
    "a former leader outlasts the sandbox": (
        "BUNDLE",
        ("has_ended(stored[STATUS]) && between_runs", "has_ended(stored[STATUS])"),
        "at_most_one_effect",
    ),
    "a job without a trace has succeeded": (
        "OSM_UPGRADE",
        ("!may_send_again -> report = UNKNOWN", "!may_send_again -> report = SUCCEEDED"),
        "no_false_success",
    ),
    "a job without a trace is waited for": (
        "OSM_UPGRADE",
        ("!may_send_again -> report = UNKNOWN", "!may_send_again -> report = UNCONFIRMED"),
        "every_operation_ends",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_breaks_its_property(verifier, mistake):
    driver, edit, claim = MISTAKES[mistake]
    assert verifier(driver, model=edited(*edit)).counterexample(claim)
