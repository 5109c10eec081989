// What floats above a page: one dialog, one menu, and toasts.

import { asApiError } from "../api/socket.js";
import { h, redraw } from "../lib/dom.js";
import { button, iconButton, notice } from "./widgets.js";

const TOAST_MS = 6000;

/** @typedef {{label: string, run: () => unknown, disabled?: boolean, danger?: boolean}} MenuItem */
/** @typedef {{title: string, body: View, buttons: View, submit: () => unknown, above?: View, wide?: true}} Dialog */

/** @type {{draw: () => Dialog, key: number, busy: boolean, problem: string} | undefined} */
let dialog;
/** @type {{anchor: HTMLElement, items: () => MenuItem[]} | undefined} */
let menu;
/** @type {Set<{key: number, text: string, failed: boolean}>} */
const toasts = new Set();
let lastKey = 0;

/** A failure stays until it is dismissed. @type {(text: string, failed?: boolean) => void} */
export function toast(text, failed = false) {
  const entry = { key: ++lastKey, text, failed };
  toasts.add(entry);
  if (!failed) setTimeout(() => toasts.delete(entry) && redraw(), TOAST_MS);
  redraw();
}

/** Reports how a write went. @type {(write: Promise<unknown>, done: string) => Promise<void>} */
export const report = (write, done) =>
  write.then(
    () => toast(done),
    (error) => toast(asApiError(error).message, true),
  );

/** @param {() => Dialog} draw */
export function openDialog(draw) {
  dialog = { draw, key: ++lastKey, busy: false, problem: "" };
  redraw();
}

function closeDialog() {
  document.querySelector("dialog")?.close(); // which gives the focus back
  dialog = undefined;
}

export const isDialogBusy = () => !!dialog?.busy;

/**
 * Does the dialog's work and closes it. A failure is shown in it, with all that was entered.
 * @param {() => Promise<string>} work Gives the words for a toast.
 */
export async function finishDialog(work) {
  const own = dialog;
  if (!own || own.busy) return;
  Object.assign(own, { busy: true, problem: "" });
  try {
    toast(await work());
    if (dialog === own) closeDialog();
  } catch (error) {
    Object.assign(own, { busy: false, problem: asApiError(error).message });
    if (dialog !== own) toast(own.problem, true);
  }
}

export const cancelButton = (label = "Cancel") => button(label, closeDialog);

/** @type {(label: string, props?: object) => View} */
export const submitButton = (label, props) =>
  h("button", { class: "button primary", "aria-disabled": isDialogBusy(), ...props }, label);

export const DANGER = { class: "button danger" };

function dialogView() {
  if (!dialog) return undefined;
  const own = dialog;
  const { title, above, body, buttons, submit, wide } = own.draw();
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    return submit();
  };
  return h(
    "dialog",
    {
      key: own.key,
      class: wide && "wide",
      "aria-labelledby": "dialog-title",
      mount: (/** @type {HTMLDialogElement} */ element) => element.showModal(),
      onclose: () => dialog === own && closeDialog(),
    },
    h(
      "form",
      { novalidate: true, onsubmit },
      h(
        "header",
        {},
        h("h2", { id: "dialog-title" }, title),
        iconButton("close", "Close", closeDialog),
      ),
      above,
      h("div", { class: "body stack", tabindex: -1 }, body),
      own.problem && notice("bad", own.problem),
      h("footer", {}, buttons),
    ),
  );
}

function closeMenu() {
  menu?.anchor.focus();
  menu = undefined;
}

/** @type {(name: string, items: () => MenuItem[]) => View} */
export function menuButton(name, items) {
  /** @param {Event} event */
  const open = (event) =>
    (menu = { anchor: /** @type {HTMLElement} */ (event.currentTarget), items });
  return iconButton("more", `Actions for ${name}`, open, { "aria-haspopup": "menu" });
}

/** @param {KeyboardEvent} event */
function onMenuKey(event) {
  const items = [.../** @type {HTMLElement} */ (event.currentTarget).querySelectorAll("button")];
  const at = items.findIndex((item) => item === document.activeElement);
  const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
  if (event.key === "Escape" || event.key === "Tab") closeMenu();
  else if (to !== undefined) items.at(to % items.length)?.focus();
  else return;
  event.preventDefault();
}

/** Below its button, or above if there is no room. @param {HTMLElement} element */
function placeMenu(element) {
  const { right = 0, top = 0, bottom = 0 } = menu?.anchor.getBoundingClientRect() ?? {};
  const { offsetWidth: width, offsetHeight: height } = element;
  element.style.left = `${Math.max(right - width, 8)}px`;
  element.style.top = `${bottom + height + 8 < innerHeight ? bottom + 4 : top - height - 4}px`;
  element.querySelector("button")?.focus();
}

/** @param {MenuItem} item */
function menuItem({ label, run, disabled = false, danger }) {
  const onclick = () => {
    if (disabled) return undefined;
    closeMenu();
    return run();
  };
  const props = { role: "menuitem", "aria-disabled": disabled, class: danger ? "bad" : undefined };
  return h("button", { ...props, onclick }, label);
}

const menuView = () =>
  menu && [
    h("div", { class: "backdrop", onclick: closeMenu, onwheel: closeMenu }),
    h(
      "div",
      { role: "menu", "aria-label": menu.anchor.title, mount: placeMenu, onkeydown: onMenuKey },
      menu.items().map(menuItem),
    ),
  ];

const toastsView = () =>
  h(
    "div",
    { class: "toasts", role: "status" },
    [...toasts].map((entry) =>
      h(
        "div",
        { key: entry.key, class: entry.failed ? "toast failed" : "toast" },
        h("span", {}, entry.text),
        iconButton("close", "Dismiss", () => toasts.delete(entry)),
      ),
    ),
  );

export const overlays = () => [dialogView(), menuView(), toastsView()];

addEventListener("popstate", () => {
  closeDialog();
  closeMenu();
});
