// The one wizard that creates an instance, binds an app, or both.

import { watch } from "../api/feeds.js";
import { session } from "../api/session.js";
import { focusOn, h } from "../lib/dom.js";
import { appKey, Order } from "../model/order.js";
import { scope } from "../model/scope.js";
import { planTitle, serviceOf, titleOf } from "../model/services.js";
import { focusFirstProblem } from "../ui/controls.js";
import { spinner } from "../ui/loading.js";
import { finishDialog, isDialogBusy, openDialog, submitButton, toast } from "../ui/overlays.js";
import { button } from "../ui/widgets.js";
import { STEPS } from "./wizard-steps.js";

const [SERVICE, PLAN, APP, INSTANCE] = STEPS.keys();

/** @param {Order} order */
async function place(order) {
  const [existing, binds] = [order.usesExisting, !!order.app];
  const { instance, bindingProblem } = await order.place();
  if (bindingProblem) toast(`${instance} could not be bound: ${bindingProblem}`, true);
  if (existing) return `Binding ${instance}.`;
  return `Creating ${instance}${binds && !bindingProblem ? ", then binding it" : ""}.`;
}

/** What has been chosen in each step. @type {(order: Order) => string[]} */
const summaries = ({ offering, offeringName, plan, planName, app, instanceName }) => [
  offering ? titleOf(offering) : offeringName,
  plan ? planTitle(plan) : planName,
  app && (app.split("/")[1] ?? "Secret only"),
  offeringName && instanceName,
];

/** @type {(title: string, order: Order, first: number, anywhere?: boolean) => void} */
function openWizard(title, order, first, anywhere = false) {
  let at = first;
  let checked = false;
  const search = { text: "" };

  /** Going forward stops at the first incomplete step. Past the last is the finish. @param {number} to */
  function go(to) {
    if (order.loading) return undefined;
    const incomplete = to > at ? STEPS.findIndex((step, i) => i < to && !step.check(order)) : -1;
    checked = incomplete >= 0;
    if (!checked && to === STEPS.length) return finishDialog(() => place(order));
    at = checked ? incomplete : to;
    document.querySelector("dialog .body")?.scrollTo(0, 0);
    focusOn("dialog .body");
    return focusFirstProblem();
  }

  const progress = () =>
    h(
      "ol",
      { class: "steps" },
      summaries(order).map((chosen, i) =>
        h(
          "li",
          {},
          button([h("strong", {}, STEPS[i].title), h("span", {}, chosen)], () => go(i), {
            class: "step",
            "aria-current": i === at ? "step" : undefined,
          }),
        ),
      ),
    );
  const finish = () => (order.usesExisting ? "Bind" : order.app ? "Create and bind" : "Create");

  openDialog(() => {
    const problems = checked && !isDialogBusy() ? order.problems() : {};
    return {
      title,
      wide: true,
      above: progress(),
      body: order.loading
        ? spinner()
        : h(
            "div",
            { key: at, class: "stack" },
            STEPS[at].draw({ order, problems, anywhere, search }),
          ),
      buttons: [
        button("Previous", () => go(at - 1), { disabled: at === SERVICE }),
        submitButton(at === INSTANCE ? finish() : "Next", { disabled: order.loading }),
      ],
      submit: () => go(at + 1),
    };
  });
  focusOn("dialog .body");
}

/** @type {(offering?: Offering, plan?: Plan) => void} */
export function orderService(offering, plan) {
  const order = new Order(scope() || session.home || "default");
  order.offeringName = offering?.metadata.name ?? "";
  if (plan) order.planName = plan.name;
  openWizard("Add a service", order, plan ? APP : offering ? PLAN : SERVICE, true);
}

/** @param {App} app */
export function addServiceTo(app) {
  const order = new Order(app.metadata.namespace ?? "");
  order.chosen.app = appKey(app);
  openWizard(`Add a service to ${app.metadata.name}`, order, SERVICE);
}

/** @param {Instance} instance */
export async function bindInstance(instance) {
  await watch("serviceofferings").answered;
  const { offeringName, planName } = serviceOf(instance);
  const order = new Order(instance.metadata.namespace ?? "");
  Object.assign(order, {
    existing: true,
    offeringName,
    planName,
    instanceName: instance.metadata.name,
  });
  openWizard("Bind an app", order, INSTANCE);
}
