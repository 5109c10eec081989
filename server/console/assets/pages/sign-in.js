// What is shown until the console knows who the user is.

import { session, signIn } from "../api/session.js";
import { link } from "../api/socket.js";
import { h } from "../lib/dom.js";
import { textField } from "../ui/controls.js";
import { brand } from "../ui/shell.js";
import { code, muted, notice } from "../ui/widgets.js";

let token = "";

/** @param {Event} event */
function onsubmit(event) {
  event.preventDefault();
  signIn(token.trim().replace(/^Bearer\s+/i, ""));
  token = "";
}

function tokenForm() {
  const help = ["For a service account, ", code("kubectl create token NAME"), " prints one."];
  const labelling = { id: "token", label: "Kubernetes token", help, problem: session.problem };
  return h(
    "form",
    { class: "stack", onsubmit },
    h("p", {}, "You will see and do only what your own rights allow."),
    !isSecureContext &&
      notice("warn", "This page is not served over TLS, so the token can be read on its way."),
    textField(labelling, token, (text) => (token = text), {
      type: "password",
      required: true,
      mount: (/** @type {HTMLElement} */ input) => input.focus(),
    }),
    h("button", { class: "button primary" }, "Sign in"),
  );
}

/** @returns {[title: string, content: View]} */
function content() {
  if (session.state === "signing-in") {
    const problem = link.state === "lost" ? "lastop is not answering" : session.problem;
    return ["Connecting…", problem && [notice("warn", problem), muted("It keeps trying.")]];
  }
  if (!session.local) return ["Sign in", tokenForm()];
  return [
    "Open the full address",
    [
      session.problem && notice("warn", session.problem),
      h(
        "p",
        {},
        "Use the address that ",
        code("lastop console"),
        " printed. It ends in a token that lets this browser in.",
      ),
    ],
  ];
}

export function signInPage() {
  const [title, body] = content();
  document.title = `${title} · lastop`;
  return h(
    "main",
    { key: "gate", class: "gate" },
    h(
      "div",
      { class: "panel stack" },
      h("div", { class: "brand" }, brand()),
      h("h1", {}, title),
      body,
    ),
  );
}
