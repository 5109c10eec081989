// The list of service instances, and the pages of an instance and of a binding.

import { watch } from "../api/feeds.js";
import { may } from "../api/rights.js";
import { editInstance } from "../dialogs/edit.js";
import { confirmDelete, confirmUnbind } from "../dialogs/removal.js";
import { bindInstance, orderService } from "../dialogs/wizard.js";
import { h } from "../lib/dom.js";
import { standingOf } from "../model/operations.js";
import { scope } from "../model/scope.js";
import { SECTIONS } from "../model/sections.js";
import { bindingsOf, isBindable, serviceOf, titleOf } from "../model/services.js";
import { appCell, bindingsTable, instanceLink, unbindButton } from "../ui/bindings.js";
import { icon } from "../ui/icons.js";
import { inPlace, listPage, nameCell } from "../ui/list.js";
import { crumbs, unavailable } from "../ui/loading.js";
import {
  historyPanel,
  lastOperationPanel,
  notices,
  operationCell,
  retryButton,
  stateLine,
  timelinePanel,
} from "../ui/operation.js";
import { menuButton } from "../ui/overlays.js";
import {
  badge,
  blank,
  button,
  clipped,
  code,
  externalLink,
  facts,
  heading,
  ifAllowed,
  muted,
  nothing,
  panel,
  PRIMARY,
  subline,
  when,
} from "../ui/widgets.js";
import { brokerOf, offeringPath, tagsOf } from "./marketplace.js";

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

/** The menu stays open while its row changes. @param {Instance} drawn */
function rowMenu(drawn) {
  const latest = () =>
    watch("serviceinstances", scope()).items.find(
      ({ metadata }) => metadata.uid === drawn.metadata.uid,
    );
  return menuButton(drawn.metadata.name, () => actionsOn(latest() ?? drawn));
}

/** @param {Instance} instance */
export function serviceCell(instance) {
  const { offering, offeringName, planName } = serviceOf(instance);
  return [offering ? titleOf(offering) : offeringName, subline(planName)];
}

/** @param {Instance} instance */
function lastBindingCell({ status }) {
  const last = status?.lastBinding;
  return last ? [stateLine(last), clipped(last.message)] : muted("None");
}

export function instancesPage() {
  const feed = watch("serviceinstances", scope());
  const add = () =>
    button([icon("plus"), "Add a service"], () => orderService(), {
      ...PRIMARY,
      ...ifAllowed(may("create", "serviceinstances", scope())),
    });
  return listPage({
    title: "Instances",
    about: "Services that have been created, and what was last done to each.",
    feeds: [feed],
    rows: feed.items,
    words: ({ spec, status }) => [spec.offering, spec.plan, status?.lastOperation?.state],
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
    unavailable("bindings", watch("servicebindings", instance.metadata.namespace)) ??
    (bindings.length
      ? bindingsTable("Bound apps", bindings, { title: "Name", cell: appCell })
      : nothing("No app is bound to it."))
  );
}

/** @param {Instance} instance */
export function instancePage(instance) {
  const { metadata, spec, status } = instance;
  const { offering, offeringName, planName } = serviceOf(instance);
  const actions = actionsOn(instance).map(({ label, run, disabled }) =>
    button(label, run, { disabled, ...(label === "Bind" ? PRIMARY : {}) }),
  );
  const details = facts([
    ["ID", code(spec.externalID ?? status?.id) || muted("None yet")],
    [
      "Offering",
      offering ? h("a", { href: offeringPath(offering) }, offering.spec.name) : offeringName,
    ],
    [
      "Plan",
      [planName, spec.plan && spec.plan !== planName && muted(` (changing to ${spec.plan})`)],
    ],
    ["Broker", brokerOf(offering) || muted("Unknown")],
    ["Tags", tagsOf(offering) || muted("None")],
    ["Dashboard", externalLink(status?.dashboardURL) || muted("None")],
    ["Created", when(metadata.creationTimestamp)],
  ]);
  return [
    heading(metadata.name, {
      above: crumbs(SECTIONS.instances, instance),
      beside: badge(standingOf(instance).state),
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
    timelinePanel(instance),
    historyPanel(instance),
  ];
}

/** @param {Binding} binding */
export function bindingPage(binding) {
  const { metadata, spec, status } = binding;
  const details = facts([
    ["ID", code(status?.id)],
    ["Instance", instanceLink(binding)],
    ["App", appCell(binding)],
    ["Secret", code(spec.secretName ?? metadata.name)],
    ["Created", when(metadata.creationTimestamp)],
  ]);
  return [
    heading(metadata.name, {
      above: crumbs(SECTIONS.instances, binding),
      beside: badge(standingOf(binding).state),
      actions: unbindButton(binding),
    }),
    notices(binding),
    h(
      "div",
      { class: "columns" },
      panel("Details", details),
      lastOperationPanel(binding, retryButton(binding)),
    ),
    timelinePanel(binding),
    historyPanel(binding),
  ];
}
