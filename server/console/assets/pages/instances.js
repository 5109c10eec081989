// The list of service instances, and the pages of an instance and of a binding.

import { latest, watch, watchAround } from "../api/feeds.js";
import { may } from "../api/rights.js";
import { editInstance } from "../dialogs/edit.js";
import { confirmDelete, confirmUnbind } from "../dialogs/removal.js";
import { bindInstance, orderService } from "../dialogs/wizard.js";
import { h } from "../lib/dom.js";
import { parameter } from "../lib/router.js";
import { hasFailed } from "../model/operations.js";
import { scope } from "../model/scope.js";
import { SECTIONS } from "../model/sections.js";
import {
  bindingsOf,
  instanceOf,
  isBindable,
  planNamed,
  planTitle,
  serviceOf,
  serviceWords,
  titlesOf,
} from "../model/services.js";
import { isWell, standingOf } from "../model/standing.js";
import { appCell, bindingsTable, instanceLink, unbindButton } from "../ui/bindings.js";
import { parametersPanel } from "../ui/given.js";
import { icon } from "../ui/icons.js";
import { inPlace, listPage, nameCell } from "../ui/list.js";
import { crumbs, unavailable } from "../ui/loading.js";
import {
  canRetry,
  historyPanel,
  lastOperationPanel,
  mayRetry,
  notices,
  operationCell,
  retry,
  retryButton,
  standingBadges,
  stateLine,
  stateWords,
  timelinePanel,
} from "../ui/operation.js";
import { menuButton } from "../ui/overlays.js";
import {
  blank,
  button,
  clipped,
  code,
  externalLink,
  facts,
  heading,
  muted,
  nothing,
  output,
  panel,
  PRIMARY,
  subline,
  when,
} from "../ui/widgets.js";
import { brokerOf, mayOrder, offeringPath, tagsOf } from "./marketplace.js";

/** @type {(instance: Instance) => import("../ui/overlays.js").MenuItem[]} */
function actionsOn(instance) {
  const { namespace, deletionTimestamp } = instance.metadata;
  const { offering, plan } = serviceOf(instance);
  const bound = bindingsOf(instance).filter(({ metadata }) => !metadata.deletionTimestamp);
  /** @type {(verb: string, resource: Plural) => boolean} */
  const can = (verb, resource) => !deletionTimestamp && may(verb, resource, namespace);
  return [
    {
      label: "Edit",
      run: () => editInstance(instance),
      disabled: !can("patch", "serviceinstances"),
    },
    {
      label: "Bind",
      run: () => bindInstance(instance),
      disabled: !can("create", "servicebindings") || !isBindable(offering, plan),
    },
    {
      label: "Unbind",
      run: () => confirmUnbind(bound),
      disabled: !may("delete", "servicebindings", namespace) || !bound.length,
    },
    {
      label: "Delete",
      run: () => confirmDelete(instance),
      disabled: !can("delete", "serviceinstances"),
      danger: true,
    },
  ];
}

/** For the instance's own failure, or for that of a binding which holds it up. @param {Instance} instance */
function retryItems(instance) {
  const failed = standingOf(instance).cause ?? instance;
  const item = { label: "Try again", run: () => retry(failed), disabled: !mayRetry(failed) };
  return canRetry(failed) ? [item] : [];
}

/** The menu stays open while its row changes. @param {Instance} drawn */
function rowMenu(drawn) {
  return menuButton(drawn.metadata.name, () => {
    const instance = latest("serviceinstances", drawn) ?? drawn;
    return [...actionsOn(instance), ...retryItems(instance)];
  });
}

/** @param {Instance} instance */
function serviceCell(instance) {
  const { service, plan } = titlesOf(instance);
  return [service, subline(plan)];
}

/** The instance's own note stands in for a binding that is gone. @param {Instance} instance */
function lastBindingCell({ metadata, status }) {
  const last = status?.lastBinding;
  if (!last) return muted("None");
  const binding = watch("servicebindings", scope()).find(metadata.namespace, last.name ?? "");
  const standing = binding
    ? { type: last.type, ...standingOf(binding) }
    : { ...last, description: last.message };
  const whose = binding?.spec.workload?.name ?? last.name;
  return [
    stateLine(standing, whose && h("span", { class: "name" }, whose)),
    clipped(standing.description),
  ];
}

/** The names of the bound apps, by NAMESPACE/INSTANCE. @param {Binding[]} bindings */
function appsByInstance(bindings) {
  /** @type {Map<string, string[]>} */
  const apps = new Map();
  for (const { metadata, spec } of bindings) {
    const key = `${metadata.namespace}/${spec.instanceRef.name}`;
    if (spec.workload) apps.set(key, [...(apps.get(key) ?? []), spec.workload.name]);
  }
  return apps;
}

export function instancesPage() {
  const feed = watch("serviceinstances", scope());
  const bindings = watch("servicebindings", scope());
  const apps = appsByInstance(parameter("q") ? bindings.items : []);
  const add = () =>
    button([icon("plus"), "Add a service"], () => orderService(), {
      ...PRIMARY,
      ...mayOrder(),
    });
  return listPage({
    title: "Instances",
    about: "Services that have been created, and what was last done to each.",
    feeds: [feed],
    rows: feed.items,
    words: (instance) => [
      ...serviceWords(instance),
      ...stateWords(standingOf(instance)),
      ...(apps.get(`${instance.metadata.namespace}/${instance.metadata.name}`) ?? []),
    ],
    actions: add(),
    empty: blank(
      "instances",
      `There are no instances${inPlace()}`,
      "Add a service from the marketplace, and bind it to an app.",
    ),
    columns: [
      { title: "Name", width: "18%", cell: nameCell },
      { title: "Service", width: "16%", cell: serviceCell },
      { title: "Last operation", cell: (instance) => operationCell(standingOf(instance)) },
      { title: "Last binding", cell: lastBindingCell },
      { title: "Actions", width: "3.75rem", actions: true, cell: rowMenu },
    ],
  });
}

/** @param {Instance} instance */
function boundApps(instance) {
  const bindings = bindingsOf(instance);
  return (
    unavailable("bindings", watchAround("servicebindings", instance.metadata.namespace)) ??
    (bindings.length
      ? bindingsTable("Bound apps", bindings, { title: "Name", cell: appCell })
      : nothing("No app is bound to it."))
  );
}

/** The plan in force, and what has become of a change. @param {Instance} instance */
function planFact(instance) {
  const { offering, planName } = serviceOf(instance);
  const { plan: asked = planName } = instance.spec;
  const standing = standingOf(instance);
  const inForce = titlesOf(instance).plan;
  if (asked === planName || asked === instance.status?.plan?.id || isWell(standing)) return inForce;

  const wanted = planNamed(offering, asked);
  const change = `change to ${wanted ? planTitle(wanted) : asked}`;
  const fate = hasFailed(standing)
    ? "failed"
    : standing.state === "Stalled"
      ? "was refused"
      : standing.state === "InProgress"
        ? "is under way"
        : "is waiting";
  return [inForce, muted(` (the ${change} ${fate})`)];
}

/** @param {Instance} instance */
export function instancePage(instance) {
  const { metadata, spec, status } = instance;
  const { offering, plan } = serviceOf(instance);
  const { service } = titlesOf(instance);
  const actions = actionsOn(instance).map(({ label, run, disabled }) =>
    button(label, run, { disabled, ...(label === "Bind" ? PRIMARY : {}) }),
  );
  const details = facts([
    ["ID", code(spec.externalID ?? status?.id) || muted("None yet")],
    ["Offering", offering ? h("a", { href: offeringPath(offering) }, service) : service],
    ["Plan", planFact(instance)],
    ["Broker", brokerOf(offering) || muted("Unknown")],
    ["Tags", tagsOf(offering) || muted("None")],
    ["Dashboard", externalLink(status?.dashboardURL) || muted("None")],
    ["Created", when(metadata.creationTimestamp)],
  ]);
  return [
    heading(metadata.name, {
      above: crumbs(SECTIONS.instances, instance),
      beside: standingBadges(instance),
      actions,
    }),
    notices(instance),
    h(
      "div",
      { class: "columns" },
      panel("Details", details),
      lastOperationPanel(instance, retryButton(instance)),
    ),
    panel("Bound apps", boundApps(instance)),
    parametersPanel(instance, { offering, plan }, "create"),
    timelinePanel(instance),
    historyPanel(instance),
  ];
}

/** A template with which kubectl prints each entry of a Secret. */
const DECODED = `{{range $k, $v := .data}}{{$k}}: {{base64decode $v}}{{"\\n"}}{{end}}`;

/** @param {Binding} binding */
export function bindingPage(binding) {
  const { metadata, spec, status } = binding;
  const instance = instanceOf(binding);
  const secret = spec.secretName ?? metadata.name;
  const read = `kubectl get secret ${secret} -n ${metadata.namespace} -o go-template='${DECODED}'`;
  const details = facts([
    ["ID", code(status?.id)],
    ["Instance", instanceLink(binding)],
    ["App", appCell(binding)],
    ["Secret", code(secret)],
    ["To read it", output("Command", read)],
    ["Created", when(metadata.creationTimestamp)],
  ]);
  return [
    heading(metadata.name, {
      above: crumbs(SECTIONS.instances, binding),
      beside: standingBadges(binding),
      actions: unbindButton(binding),
    }),
    notices(binding),
    h(
      "div",
      { class: "columns" },
      panel("Details", details),
      lastOperationPanel(binding, retryButton(binding)),
    ),
    parametersPanel(binding, instance ? serviceOf(instance) : {}, "bind"),
    timelinePanel(binding),
    historyPanel(binding),
  ];
}
