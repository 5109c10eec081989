// What RBAC lets the user do, so that the console does not offer what would be refused.

import { redraw } from "../lib/dom.js";
import { call } from "./socket.js";

const GROUP = "lastop.dev";
const KEPT_MS = 60_000;

/** @typedef {{verbs: string[], apiGroups?: string[], resources?: string[]}} Rule */
/** @type {Map<string, {askedAt: number, rules?: Rule[]}>} */
const known = new Map();

/** @param {string} namespace */
function rulesIn(namespace) {
  const entry = known.get(namespace) ?? { askedAt: 0 };
  known.set(namespace, entry);
  if (Date.now() - entry.askedAt > KEPT_MS) {
    entry.askedAt = Date.now();
    call({ verb: "create", resource: "selfsubjectrulesreviews", body: { spec: { namespace } } })
      .then(({ status }) => (entry.rules = status.incomplete ? undefined : status.resourceRules))
      .then(redraw, () => {}); // Without an answer everything is offered, and Kubernetes decides.
  }
  return entry.rules;
}

/**
 * False only when it is known that the user may not.
 * @type {(verb: string, resource: Plural, namespace: string | undefined) => boolean}
 */
export function may(verb, resource, namespace) {
  /** @type {(list: string[] | undefined, wanted: string) => boolean} */
  const has = (list, wanted) => !!list && (list.includes(wanted) || list.includes("*"));
  /** @type {(rule: Rule) => boolean} */
  const allows = (rule) =>
    has(rule.verbs, verb) && has(rule.apiGroups, GROUP) && has(rule.resources, resource);
  return (namespace ? rulesIn(namespace) : undefined)?.some(allows) ?? true;
}

/** Whether the user may list any family of resources in all namespaces. */
export async function mayListEverywhere() {
  const families = ["serviceinstances", "osmrepositories", "saltclusters", "saltorchestrations"];
  const reviews = families.map((resource) =>
    call({
      verb: "create",
      resource: "selfsubjectaccessreviews",
      body: { spec: { resourceAttributes: { verb: "list", group: GROUP, resource } } },
    }),
  );
  return (await Promise.all(reviews)).some((review) => review.status.allowed);
}
