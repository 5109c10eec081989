// Asks before an unbind, a deletion or a cancellation.

import { watch } from "../api/feeds.js";
import { remove, setSpec } from "../api/writes.js";
import { h } from "../lib/dom.js";
import { bindingsOf } from "../model/services.js";
import { chooseSome } from "../ui/controls.js";
import { cancelButton, DANGER, finishDialog, openDialog, submitButton } from "../ui/overlays.js";
import { code, notice } from "../ui/widgets.js";

/** @type {(binding: Binding) => import("../ui/controls.js").Choice} */
const choiceFor = ({ metadata, spec: { workload } }) => ({
  value: metadata.uid,
  title: workload?.name ?? "No app",
  detail: `Binding ${metadata.name}`,
});

/** With several, the user says which. @param {Binding[]} bindings */
export function confirmUnbind(bindings) {
  const chosen = new Set(bindings.length === 1 ? [bindings[0].metadata.uid] : []);
  const unbind = async () => {
    const doomed = bindings.filter(({ metadata }) => chosen.has(metadata.uid));
    for (const binding of doomed) await remove(binding);
    return `Unbinding ${doomed.map(({ metadata }) => metadata.name).join(", ")}.`;
  };
  openDialog(() => ({
    title: `Unbind from ${bindings[0].spec.instanceRef.name}`,
    body: [
      chooseSome("Bindings", bindings.map(choiceFor), chosen),
      h("p", {}, "The credentials are revoked, and an app that has them restarts without them."),
    ],
    buttons: [cancelButton(), submitButton("Unbind", { ...DANGER, disabled: !chosen.size })],
    submit: () => finishDialog(unbind),
  }));
}

/** @param {Instance} instance */
export function confirmDelete(instance) {
  const { metadata, spec } = instance;
  // The operator deprovisions only once the bindings are gone.
  const deprovision = async (/** @type {Binding[]} */ bindings) => {
    for (const binding of bindings) await remove(binding);
    await remove(instance);
    return `Deleting ${metadata.name}.`;
  };
  const effect =
    spec.deletionPolicy === "Orphan"
      ? "Its deletion policy is Orphan, so the service itself is left running."
      : "The service is deprovisioned, with any data in it. This cannot be undone.";

  openDialog(() => {
    const bound = bindingsOf(instance).filter((binding) => !binding.metadata.deletionTimestamp);
    const names = bound.map((binding) => binding.metadata.name).join(", ");
    return {
      title: `Delete ${metadata.name}`,
      body: spec.deletionProtection
        ? notice("warn", "It is protected. Turn off ", code("spec.deletionProtection"), " first.")
        : [h("p", {}, effect), names && notice("warn", `This first unbinds ${names}.`)],
      buttons: [
        cancelButton(),
        submitButton(names ? "Unbind and delete" : "Delete", {
          ...DANGER,
          disabled:
            !!spec.deletionProtection || watch("servicebindings", metadata.namespace).loading,
        }),
      ],
      submit: () => finishDialog(() => deprovision(bound)),
    };
  });
}

/** @param {Run} run */
export function confirmCancel(run) {
  const cancel = async () => {
    await setSpec(run, { cancel: true });
    return `Cancelling ${run.metadata.name}.`;
  };
  openDialog(() => ({
    title: `Cancel ${run.metadata.name}`,
    body: h(
      "p",
      {},
      "If it has started, it stops at the next safe point and cleans up. It cannot be resumed.",
    ),
    buttons: [cancelButton("Keep it"), submitButton("Cancel it", DANGER)],
    submit: () => finishDialog(cancel),
  }));
}
