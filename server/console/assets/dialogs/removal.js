// Asks before an unbind, a deletion or a cancellation. Each dialog follows its resource, so that it
// says what will happen now.

import { latest, watchAround } from "../api/feeds.js";
import { remove, setSpec } from "../api/writes.js";
import { h } from "../lib/dom.js";
import { pluralOf } from "../model/kinds.js";
import { isFinished } from "../model/operations.js";
import { bindingLabel, bindingsOf } from "../model/services.js";
import { FINISHED_FIRST } from "../model/standing.js";
import { chooseSome } from "../ui/controls.js";
import {
  cancelButton,
  DANGER,
  finishDialog,
  isDialogLocked,
  openDialog,
  submitButton,
} from "../ui/overlays.js";
import { code, notice, output } from "../ui/widgets.js";

/** @param {Binding} binding */
function effectOfUnbinding({ spec: { deletionPolicy, workload }, status }) {
  if (deletionPolicy === "Orphan") {
    const kept = workload ? `the Secret stays mounted in ${workload.name}` : "the Secret stays";
    return `Its deletion policy is Orphan, so the credentials stay valid, and ${kept}.`;
  }
  const credentials = status?.credentials?.shared
    ? "The credentials are the instance's own, so they stay valid."
    : "The credentials are revoked.";
  return `${credentials} The Secret is deleted${workload ? `, and ${workload.name} restarts without it` : ""}.`;
}

/** @type {(binding: Binding) => import("../ui/controls.js").Choice} */
const choiceFor = ({ metadata, spec: { workload } }) => ({
  value: metadata.uid,
  title: workload?.name ?? "No app",
  detail: `Binding ${metadata.name}`,
});

/** @type {(binding: Binding, isNamed: boolean) => View} */
const effectLine = (binding, isNamed) =>
  h("p", {}, isNamed && h("strong", {}, `${bindingLabel(binding)}: `), effectOfUnbinding(binding));

/** With several, the user says which. @param {Binding[]} drawn */
export function confirmUnbind(drawn) {
  const chosen = new Set(drawn.length === 1 ? [drawn[0].metadata.uid] : []);
  const unbind = async (/** @type {Binding[]} */ doomed) => {
    for (const binding of doomed) await remove(binding);
    return `Unbinding ${doomed.map(bindingLabel).join(", ")}.`;
  };
  openDialog(() => {
    const bindings = drawn.map((binding) => latest("servicebindings", binding) ?? binding);
    const doomed = bindings.filter(({ metadata }) => chosen.has(metadata.uid));
    return {
      title: `Unbind from ${drawn[0].spec.instanceRef.name}`,
      body: [
        chooseSome("Bindings", bindings.map(choiceFor), chosen),
        doomed.map((binding) => effectLine(binding, bindings.length > 1)),
      ],
      buttons: [cancelButton(), submitButton("Unbind", { ...DANGER, disabled: !doomed.length })],
      submit: () => finishDialog(() => unbind(doomed)),
    };
  });
}

/** @type {(instance: Instance, bound: Binding[]) => View} */
function effectOfDeleting({ spec }, bound) {
  if (spec.deletionProtection)
    return notice("warn", "It is protected. Turn off ", code("spec.deletionProtection"), " first.");
  const effect =
    spec.deletionPolicy === "Orphan"
      ? "Its deletion policy is Orphan, so the service itself is left running."
      : "The service is deprovisioned, with any data in it. This cannot be undone.";
  const orphaned = bound.filter((binding) => binding.spec.deletionPolicy === "Orphan");
  return [
    h("p", {}, effect),
    bound.length > 0 && notice("warn", `This first unbinds ${bound.map(bindingLabel).join(", ")}.`),
    orphaned.map((binding) => effectLine(binding, true)),
  ];
}

/** @param {Instance} drawn */
export function confirmDelete(drawn) {
  const { name, namespace } = drawn.metadata;
  // The operator deprovisions only once the bindings are gone.
  const deprovision = async (/** @type {Binding[]} */ bindings) => {
    for (const binding of bindings) await remove(binding);
    await remove(drawn);
    return `Deleting ${name}.`;
  };

  openDialog(() => {
    const instance = latest("serviceinstances", drawn);
    if (!instance && !isDialogLocked()) return pointless(`Delete ${name}`, "It has been deleted.");
    const bound = bindingsOf(drawn).filter((binding) => !binding.metadata.deletionTimestamp);
    const disabled =
      !!instance?.spec.deletionProtection || watchAround("servicebindings", namespace).loading;
    return {
      title: `Delete ${name}`,
      body: effectOfDeleting(instance ?? drawn, bound),
      buttons: [
        cancelButton(),
        submitButton(bound.length ? "Unbind and delete" : "Delete", { ...DANGER, disabled }),
      ],
      submit: () => finishDialog(() => deprovision(bound)),
    };
  });
}

/** A dialog that has nothing left to ask. @type {(title: string, why: View) => import("../ui/overlays.js").Dialog} */
function pointless(title, why) {
  return { title, body: notice("warn", why), buttons: cancelButton("OK"), submit: () => {} };
}

/** @type {(job: RunnerJob & {finally?: boolean}) => boolean} */
const isFailingCleanUp = ({ finally: cleansUp, state, attempt = 1 }) =>
  !!cleansUp && state !== "Succeeded" && (attempt > 1 || state === "Failed" || state === "Unknown");

/** @param {Run} run */
function cleanUpAdvice({ kind, metadata: { name, namespace }, status }) {
  const failing = status?.runnerJobs?.filter(isFailingCleanUp);
  const steps = failing?.map((job) => job.name).join(",") || "STEP";
  const subject = `${kind.toLowerCase()} ${name} -n ${namespace}`;
  return [
    "Its steps have ended, and a cancel does not stop the clean-up. To give up a step of it that cannot succeed:",
    output("Command", `kubectl annotate ${subject} lastop.dev/give-up=${steps}`),
  ];
}

/** @param {Run} drawn */
export function confirmCancel(drawn) {
  const title = `Cancel ${drawn.metadata.name}`;
  const cancel = async () => {
    const { status } = await setSpec(drawn, { cancel: true });
    return isFinished(status?.lastOperation)
      ? FINISHED_FIRST
      : `Cancelling ${drawn.metadata.name}.`;
  };
  openDialog(() => {
    const run = latest(pluralOf(drawn.kind), drawn);
    if (!run) return pointless(title, "It has been deleted.");
    if (isFinished(run.status?.lastOperation) && !isDialogLocked())
      return pointless(title, FINISHED_FIRST);
    if (run.status?.stepsOutcome && !isDialogLocked()) return pointless(title, cleanUpAdvice(run));
    return {
      title,
      body: h(
        "p",
        {},
        "If it has started, it stops at the next safe point and cleans up. It cannot be resumed.",
      ),
      buttons: [cancelButton("Keep it"), submitButton("Cancel it", DANGER)],
      submit: () => finishDialog(cancel),
    };
  });
}
