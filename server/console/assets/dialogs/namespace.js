// Choosing a namespace, also for a user who cannot list them.

import { address, addressWith, navigate } from "../lib/router.js";
import { nameProblem } from "../lib/text.js";
import { place } from "../model/sections.js";
import { textField } from "../ui/controls.js";
import { cancelButton, finishDialog, openDialog, submitButton } from "../ui/overlays.js";

/** @param {string} namespace */
export function switchNamespace(namespace) {
  const { path } = place.section;
  navigate(
    location.pathname === path
      ? addressWith({ namespace, page: "" })
      : address(path, { namespace }),
  );
}

export function askForNamespace() {
  let name = "";
  let checked = false;
  const submit = () => {
    checked = true;
    if (nameProblem(name)) return undefined;
    return finishDialog(async () => {
      switchNamespace(name);
      return `Showing namespace ${name}.`;
    });
  };
  openDialog(() => ({
    title: "Choose a namespace",
    body: textField(
      { id: "namespace", label: "Name", problem: checked && nameProblem(name) },
      name,
      (text) => (name = text.trim()),
      { autofocus: true },
    ),
    buttons: [cancelButton(), submitButton("Show")],
    submit,
  }));
}
