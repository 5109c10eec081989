"""Runs a bundle's playbooks here, from provision to deprovision, without a cluster."""

import argparse
import signal
import sys
from pathlib import Path

from definition import (
    InputError,
    Json,
    Plan,
    conform,
    conform_update,
    holds_template,
    read_mapping,
    read_plan,
)
from faults import find_faults
from life_cycle import SANDBOX, LifeCycle, Order, Terms, tell, tell_change
from memory_api import serving
from memory_store import Store


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("it takes NAME=VALUE")
    return name, value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bundle-test", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("directory", type=Path, metavar="DIR", help="holds apb.yml and project/")
    add("--plan", metavar="NAME", help="else the first in apb.yml")
    add("--update-plan", metavar="NAME", help="the plan that the update changes to")
    for flags, meaning in (
        (("-p", "--param"), "a parameter of the instance; repeats"),
        (("--update-param",), "a parameter that the update changes; repeats"),
        (("--bind-param",), "a parameter of the binding; repeats"),
    ):
        add(*flags, type=pair, action="append", default=[], metavar="NAME=VALUE", help=meaning)
    add("-f", "--params-file", type=Path, metavar="FILE", help="the instance's, as JSON or YAML")
    add("--allow-templates", action="store_true", help="let parameters hold {{ }}")
    add("-n", "--namespace", metavar="NAME", help="where the service belongs; else bundle-test")
    add("--kubeconfig", type=Path, metavar="FILE", help="let the playbooks change this cluster")
    add("-v", "--verbose", action="store_true", help="show Ansible's output")
    arguments = parser.parse_args()
    if arguments.kubeconfig and not arguments.namespace:
        parser.error("--kubeconfig needs --namespace")
    return arguments


def read_plans(arguments: argparse.Namespace) -> tuple[Plan, Plan]:
    """The plan before the update, and after it."""
    definition = read_mapping(arguments.directory / "apb.yml")
    if faults := find_faults(definition):
        raise InputError("\n  ".join(["the operator would find faults in apb.yml:", *faults]))
    first = read_plan(definition, arguments.plan)
    second = read_plan(definition, arguments.update_plan or first.name)
    if second.name not in (first.name, *first.updates_to):
        raise InputError(f"the plan {first.name} lacks {second.name} in its updates_to")
    return first, second


def make_order(arguments: argparse.Namespace) -> Order:
    first, plan = read_plans(arguments)
    given: Json = dict(read_mapping(arguments.params_file)) if arguments.params_file else {}
    given |= dict(arguments.param)
    changes, bind_given = dict(arguments.update_param), dict(arguments.bind_param)
    for name, value in (*given.items(), *changes.items(), *bind_given.items()):
        if holds_template(value) and not arguments.allow_templates:
            raise InputError(f"parameter {name} holds a template, which Ansible would evaluate")
    if bind_given and not plan.bindable:
        raise InputError(f"--bind-param is of no use: the plan {plan.name} is not bindable")
    if arguments.kubeconfig and not arguments.kubeconfig.is_file():
        raise InputError(f"--kubeconfig: there is no file {arguments.kubeconfig}")
    parameters = conform(first.parameters, given)
    return Order(
        bundle=arguments.directory.resolve(),
        provisioned=Terms(first, parameters),
        updated=Terms(plan, conform_update(plan, parameters, given, changes)),
        bind_parameters=conform(plan.bind_parameters, bind_given) if plan.bindable else {},
        namespace=arguments.namespace or "bundle-test",
        kubeconfig=arguments.kubeconfig and arguments.kubeconfig.resolve(),
        verbose=arguments.verbose,
    )


def run(order: Order) -> list[str]:
    """Returns the failures."""
    plan = order.provisioned.plan
    tell(f"{plan.offering}, plan {plan.name}", indent="")
    if not order.kubeconfig:
        tell(
            "Kubernetes objects are kept in memory: no pod runs, and no Service has an address.", ""
        )
    store = Store(tell_change)
    with serving(store) as account:
        life_cycle = LifeCycle(order, store, account)
        life_cycle.run()
    if left := [str(key) for key in store.objects if key.namespace != SANDBOX]:
        tell(f"warning: left behind: {', '.join(left)}", indent="")
    return life_cycle.failures


def main() -> int:
    arguments = parse_arguments()
    # Each of these stops the action at work, and what was made is then removed.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        failures = run(make_order(arguments))
    except (InputError, OSError) as error:
        failures = [str(error)]
    except KeyboardInterrupt:
        failures = ["interrupted"]
    for failure in failures:
        print(f"bundle-test: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
