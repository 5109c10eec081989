"""What is misspelt or misplaced in apb.yml shows in status.problems."""

from catalog_support import resource

from harness.definitions import faults_by_bundle_test

DEFINITION = """\
name: sloppy
bindible: true
x-notes: any
parameters: &shared
  - {name: shared, type: string, dependencies: [], display_type: username}
updates_to: [small]
plans:
  - name: small
    parameters: *shared
  - name: large
    updatesTo: [small]
    updatable: true
    free: flase
    parameters:
      - {name: a, type: int, updateable: true}
      - {name: b, type: string, maxLength: 9, owner: platform}
      - {name: c, type: int, max: 9}
      - {name: d, type: string, display_type: pasword}
      - {name: e, type: string, maximum: 9}
      - {name: f, type: string, enum: "a, b"}
      - {name: g, type: int, default: 1, default: 2}
    bind_parameters:
      - {name: h, type: string, requried: true}
      - {name: i, type: interger, minimum: 1, defualt: 10}
      - {name: j, type: int, minimum: one, maximum: 5, default: 6}
      - &k {name: k, required: y}
      - {<<: *k, name: l, type: null}
"""
PROBLEMS = [
    "line 2: bindible is ignored; did you mean bindable?",
    "line 6: updates_to is ignored here; it belongs to a plan",
    "line 11: plan large: updatesTo is ignored; did you mean updates_to?",
    "line 12: plan large: updatable is ignored here; it belongs to a parameter",
    "line 13: plan large: free is neither true nor false; that is ignored",
    "line 15: plan large, parameter a: updateable is ignored; did you mean updatable?",
    "line 16: plan large, parameter b: maxLength is ignored; did you mean max_length?",
    "line 17: plan large, parameter c: max is ignored; did you mean maximum?",
    "line 18: plan large, parameter d: the display_type pasword is ignored; did you mean password?",
    "line 19: plan large, parameter e: maximum does not apply to the type string; that is ignored",
    "line 20: plan large, parameter f: enum is not a list; that is ignored",
    "line 21: default is given twice; the last one counts",
    "line 23: plan large, parameter h: requried is ignored; did you mean required?",
    "line 24: plan large, parameter i: defualt is ignored; did you mean default?",
    "line 24: plan large, parameter i: interger is not a type; it is taken for a string",
    "line 24: plan large, parameter i: minimum does not apply to the type string; that is ignored",
    "line 25: plan large, parameter j: minimum is not a number; that is ignored",
    "line 25: plan large, parameter j: its default breaks its own rules; the default is ignored",
    "line 26: plan large, parameter k: it has no type; it is taken for a string",
]


def test_each_near_miss_is_named_with_its_line(site):
    site.create(resource("ServiceBundle", "sloppy", image="example/any", definition=DEFINITION))
    status = site.is_ready("servicebundle", "sloppy")["status"]
    assert sorted(status.get("problems", [])) == sorted(PROBLEMS)
    assert sorted(faults_by_bundle_test(DEFINITION)) == sorted(PROBLEMS)
