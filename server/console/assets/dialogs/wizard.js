// The one wizard that creates an instance, binds an app, or both.

import { watch } from "../api/feeds.js";
import { asApiError } from "../api/socket.js";
import { isUncertain, resumable } from "../api/writes.js";
import { focusOn, h } from "../lib/dom.js";
import { match, navigate } from "../lib/router.js";
import { pathTo } from "../model/kinds.js";
import { appKey, Order } from "../model/order.js";
import { namespaceToCreateIn } from "../model/scope.js";
import { planTitle, serviceOf, titleOf } from "../model/services.js";
import { focusFirstProblem } from "../ui/controls.js";
import { spinner } from "../ui/loading.js";
import { finishDialog, isDialogLocked, openDialog, submitButton, toast } from "../ui/overlays.js";
import { button, notice } from "../ui/widgets.js";
import { STEPS } from "./wizard-steps.js";

const [SERVICE, PLAN, APP, INSTANCE] = STEPS.keys();

/** The marketplace shows no instances, so it gives way to the page with this one's progress. @param {Order} order */
function showInstance({ namespace, instanceName }) {
  if (match("/marketplace") || match("/marketplace/*"))
    navigate(pathTo("ServiceInstance", namespace, instanceName));
}

/** It waits for neither resource: the operator binds once the instance is ready. @param {Order} order */
async function place(order) {
  const { instanceName } = order;
  const { provision, bind } = await order.prepare();
  return resumable(async () => {
    let binds = !!bind;
    await provision?.();
    try {
      await bind?.();
    } catch (error) {
      if (!provision || isUncertain(error)) throw error;
      toast(`${instanceName} could not be bound: ${asApiError(error).message}`, true);
      binds = false;
    }
    showInstance(order);
    if (!provision) return `Binding ${instanceName}.`;
    return `Creating ${instanceName}${binds ? ", then binding it" : ""}.`;
  });
}

/** @param {Order} order */
function finishLabel({ usesExisting, app, duplicates }) {
  if (usesExisting) return duplicates.length ? "Bind again" : "Bind";
  return app ? "Create and bind" : "Create";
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
    if (order.loading || isDialogLocked()) return undefined;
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

  const draw = () => {
    const problems = checked && !isDialogLocked() ? order.problems() : {};
    return {
      title,
      wide: true,
      above: progress(),
      body: order.loading
        ? spinner()
        : h(
            "div",
            { key: at, class: "stack" },
            Object.values(order.losses()).map((loss) => loss && notice("bad", loss)),
            STEPS[at].draw({ order, problems, anywhere, search }),
          ),
      buttons: [
        button("Previous", () => go(at - 1), { disabled: at === SERVICE || isDialogLocked() }),
        submitButton(at === INSTANCE ? finishLabel(order) : "Next", { disabled: order.loading }),
      ],
      submit: () => go(at + 1),
    };
  };
  openDialog(draw, { guarded: true });
  focusOn("dialog .body");
}

/** @type {(offering?: Offering, plan?: Plan) => void} */
export function orderService(offering, plan) {
  const order = new Order(namespaceToCreateIn() ?? "");
  order.offeringName = offering?.metadata.name ?? "";
  if (plan) order.planName = plan.name;
  openWizard("Add a service", order, plan ? APP : offering ? PLAN : SERVICE, true);
}

/** @param {App} app */
export function addServiceTo(app) {
  const order = new Order(app.metadata.namespace ?? "");
  order.forApp = true;
  order.chosen.app = appKey(app);
  openWizard(`Add a service to ${app.metadata.name}`, order, SERVICE);
}

/** @param {Instance} instance */
export async function bindInstance(instance) {
  await watch("serviceofferings").answered;
  const { offeringName, planName } = serviceOf(instance);
  const order = new Order(instance.metadata.namespace ?? "");
  Object.assign(order, {
    offeringName,
    planName,
    existingName: instance.metadata.name,
    existing: true,
  });
  openWizard("Bind an app", order, INSTANCE);
}
