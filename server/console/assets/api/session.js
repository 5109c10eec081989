// Who the user is. The token lives in this tab's sessionStorage, never in a cookie, which every
// port of a host would get. A new tab asks the open ones for it.

import { redraw } from "../lib/dom.js";
import { mayListEverywhere } from "./rights.js";
import { asApiError, call, connect, disconnect, onUnauthorized } from "./socket.js";

const TOKEN = "lastop-token";
const NOTICE = "lastop-notice";
const RETRY_MS = 3000;
const tabs = new BroadcastChannel("lastop-session");

export const session = {
  /** @type {"signed-out" | "signing-in" | "signed-in"} */
  state: "signing-in",
  /** Whether this is `lastop console`, which acts with a kubeconfig. */
  local: false,
  /** Why the user is not signed in. */
  problem: "",
  user: "",
  /** The namespace that the credentials suggest. */
  home: "",
  everywhere: false,
};

/** @param {string} problem */
function forget(problem) {
  sessionStorage.removeItem(TOKEN);
  disconnect();
  if (session.state !== "signed-in")
    return Object.assign(session, { state: "signed-out", problem });
  // Loading the page again drops all that this user has seen.
  sessionStorage.setItem(NOTICE, problem);
  return location.reload();
}

function refused() {
  const expired = session.state === "signed-in";
  if (session.local) forget("This address belongs to an earlier run of lastop console.");
  else
    forget(expired ? "Your token is no longer valid." : "Kubernetes does not accept this token.");
}

/** @param {{namespace?: string}} welcome */
async function identify(welcome) {
  if (session.state !== "signing-in") return;
  try {
    const review = await call({ verb: "create", resource: "selfsubjectreviews", body: {} });
    const user = review.status.userInfo.username;
    const account = /^system:serviceaccount:([^:]+):/.exec(user)?.[1];
    const named = welcome.namespace === "default" ? undefined : welcome.namespace;
    const home = named ?? account ?? welcome.namespace ?? "";
    const everywhere = await mayListEverywhere();
    Object.assign(session, { state: "signed-in", problem: "", user, home, everywhere });
  } catch (error) {
    if (session.state !== "signing-in" || asApiError(error).status === 0) return;
    session.problem = asApiError(error).message;
    setTimeout(identify, RETRY_MS, welcome);
  }
  redraw();
}

/** @param {string} token */
export function signIn(token) {
  sessionStorage.setItem(TOKEN, token);
  Object.assign(session, { state: "signing-in", problem: "" });
  disconnect();
  connect(token, { welcomed: identify, refused });
}

export function signOut() {
  tabs.postMessage({ signedOut: true });
  forget("");
}

/** @param {MessageEvent<{asks?: true, token?: string, signedOut?: true}>} event */
function onOtherTab({ data }) {
  if (data.asks && session.state === "signed-in")
    tabs.postMessage({ token: sessionStorage.getItem(TOKEN) });
  else if (data.token && session.state === "signed-out") signIn(data.token);
  else if (data.signedOut) forget("");
}

function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) history.replaceState(null, "", location.pathname + location.search);
  // In a cluster, a link must not be able to sign its reader in as someone else.
  return session.local ? token : null;
}

export async function startSession() {
  session.local = (await (await fetch("/api/settings")).json()).local;
  if (!session.local) onUnauthorized(refused);
  tabs.onmessage = onOtherTab;
  addEventListener("hashchange", () => {
    const token = takeTokenFromAddress();
    if (token) signIn(token);
  });

  const token = takeTokenFromAddress() ?? sessionStorage.getItem(TOKEN);
  const notice = sessionStorage.getItem(NOTICE);
  sessionStorage.removeItem(NOTICE);
  if (token) return signIn(token);
  Object.assign(session, { state: "signed-out", problem: notice ?? "" });
  if (notice === null) tabs.postMessage({ asks: true });
  redraw();
}
