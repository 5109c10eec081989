// The four steps of the wizard.

import { watch } from "../api/feeds.js";
import { h } from "../lib/dom.js";
import { searchFor } from "../lib/text.js";
import { appKey, SECRET_ONLY } from "../model/order.js";
import { knownNamespaces } from "../model/scope.js";
import { appsIn, plansOnOffer, planTitle, titleOf, wordsOf } from "../model/services.js";
import { chooseOne, selectField, textField, withValue } from "../ui/controls.js";
import { unavailable } from "../ui/loading.js";
import { parametersView } from "../ui/parameters.js";
import { planTags } from "../ui/plan.js";
import { muted, notice } from "../ui/widgets.js";

/**
 * @typedef {import("../model/order.js").Order} Order
 * @typedef {ReturnType<Order["problems"]>} Problems
 *
 * @typedef {object} Context
 * @property {Order} order
 * @property {Partial<Problems>} problems Those to show.
 * @property {boolean} anywhere Whether the namespace is the user's to choose.
 * @property {{text: string}} search
 *
 * @typedef {object} Step
 * @property {string} title
 * @property {(context: Context) => View} draw
 * @property {(order: Order) => boolean} check Whether it is complete.
 */

const SERVICES_SHOWN_MAX = 60;

/** @param {Context} context */
function serviceStep({ order, problems, search }) {
  const feed = watch("serviceofferings");
  const fits = searchFor(search.text);
  const found = feed.items.filter(
    (offering) => !offering.spec.removed && fits(...wordsOf(offering)),
  );
  const shown = found.filter(
    (offering, i) => i < SERVICES_SHOWN_MAX || offering === order.offering,
  );
  const choices = shown.map((offering) => ({
    value: offering.metadata.name,
    title: titleOf(offering),
    detail: offering.spec.description,
  }));
  return (
    unavailable("the marketplace", feed) ?? [
      h("input", {
        type: "search",
        placeholder: "Search services",
        "aria-label": "Search services",
        value: search.text,
        oninput: withValue((text) => (search.text = text)),
      }),
      problems.service && notice("bad", problems.service),
      chooseOne("Service", choices, order.offeringName, (name) => (order.offeringName = name)),
      !found.length && muted("No service matches."),
      found.length > shown.length &&
        muted(`Search to find the other ${found.length - shown.length}.`),
    ]
  );
}

/** @param {Context} context */
function planStep({ order }) {
  const plans = new Set([...plansOnOffer(order.offering), ...(order.plan ? [order.plan] : [])]);
  const choices = [...plans].map((plan) => ({
    value: plan.name,
    title: [planTitle(plan), planTags(order.offering, plan)],
    detail: plan.description,
  }));
  if (!choices.length) return muted("The plans of this service cannot be read.");
  return chooseOne("Plan", choices, order.planName, (name) => (order.planName = name));
}

/** @param {Context} context */
function namespaceField({ order, anywhere }) {
  const options = [...new Set([order.namespace, ...knownNamespaces()])].sort().map((n) => [n, n]);
  const labelling = { id: "order-namespace", label: "In namespace" };
  return (
    anywhere && selectField(labelling, order.namespace, options, (name) => (order.namespace = name))
  );
}

/** @param {Context} context */
function appField({ order, problems }) {
  const apps = appsIn(order.namespace).map((app) => [
    appKey(app),
    `${app.metadata.name} (${app.kind})`,
  ]);
  const options = [
    ["", order.existing ? "Choose an app…" : "Do not bind now"],
    ...apps,
    [SECRET_ONLY, "No app: only put the credentials in a Secret"],
  ];
  const help = "The app restarts with the credentials mounted.";
  const labelling = { id: "order-app", label: "App", help, problem: problems.app };
  return selectField(labelling, order.app, options, (key) => (order.chosen.app = key));
}

/** @param {Context} context */
function appStep(context) {
  const { order, problems } = context;
  if (!order.bindable)
    return [
      namespaceField(context),
      notice("quiet", "This plan gives no credentials, so there is nothing to bind."),
    ];
  const labelling = {
    id: "order-binding",
    label: "Binding name",
    help: "It also names the Secret.",
    problem: problems.binding,
  };
  return [
    namespaceField(context),
    appField(context),
    order.app && [
      textField(labelling, order.bindingName, (name) => (order.chosen.bindingName = name)),
      parametersView("Binding parameters", order.form("bind")),
    ],
  ];
}

/** @param {Context} context */
function existingInstance(context) {
  const { order, problems } = context;
  const names = order.candidates.map(({ metadata }) => [metadata.name, metadata.name]);
  const none = names.length ? "Choose an instance…" : "There is none of this service and plan";
  const labelling = { id: "order-instance", label: "Instance", problem: problems.instance };
  return [
    selectField(
      labelling,
      order.instanceName,
      [["", none], ...names],
      (name) => (order.instanceName = name),
    ),
    appField(context),
  ];
}

/** @param {Context} context */
function newInstance({ order, problems }) {
  const labelling = {
    id: "order-name",
    label: "Instance name",
    required: true,
    problem: problems.instance,
  };
  return [
    textField(labelling, order.instanceName, (name) => (order.instanceName = name)),
    parametersView("Parameters", order.form("create")),
  ];
}

/** @param {Context} context */
function instanceStep(context) {
  const { order } = context;
  const ways = [
    { value: "new", title: "Create a new instance" },
    { value: "existing", title: "Bind to an existing instance" },
  ];
  return [
    order.bindable &&
      chooseOne(
        "Way",
        ways,
        order.existing ? "existing" : "new",
        (way) => (order.existing = way === "existing"),
      ),
    (order.usesExisting ? existingInstance : newInstance)(context),
  ];
}

/** @type {Step[]} */
export const STEPS = [
  { title: "Service", draw: serviceStep, check: (order) => !order.problems().service },
  { title: "Plan", draw: planStep, check: () => true },
  {
    title: "App",
    draw: appStep,
    check: (order) => !order.app || (order.form("bind").check() && !order.problems().binding),
  },
  {
    title: "Instance",
    draw: instanceStep,
    check: (order) => {
      const { instance, app } = order.problems();
      return (order.usesExisting || order.form("create").check()) && !instance && !app;
    },
  },
];
