// Changes to resources. Each is guarded by the UID, so it never lands on a namesake.

import { pluralOf } from "../model/kinds.js";
import { call } from "./socket.js";

/** @typedef {{kind: string, metadata: {name?: string, generateName?: string, namespace?: string}, spec: object}} Draft */

/** @type {(object: Resource) => {resource: Plural, namespace?: string, name: string}} */
const subjectOf = ({ kind, metadata: { namespace, name } }) => ({
  resource: pluralOf(kind),
  namespace,
  name,
});

/** @type {(draft: Draft, options?: {dryRun: boolean}) => Promise<Resource>} */
export const create = (draft, options) =>
  call({
    verb: "create",
    resource: pluralOf(draft.kind),
    namespace: draft.metadata.namespace,
    body: { apiVersion: "lastop.dev/v1alpha1", ...draft },
    ...options,
  });

/** An array is a JSON patch. @type {(object: Resource, body: object) => Promise<Resource>} */
export const patch = (object, body) => call({ verb: "patch", ...subjectOf(object), body });

/** @type {(object: Resource, spec: object) => Promise<Resource>} */
export const setSpec = (object, spec) =>
  patch(object, { metadata: { uid: object.metadata.uid }, spec });

/** Asks for a sync, or for a failed operation to start again. @param {Resource} object */
export function requestReconcile(object) {
  const annotations = { "lastop.dev/reconcile-at": new Date().toISOString() };
  return patch(object, { metadata: { uid: object.metadata.uid, annotations } });
}

/** @param {Resource} object */
export function remove(object) {
  const body = { propagationPolicy: "Background", preconditions: { uid: object.metadata.uid } };
  return call({ verb: "delete", ...subjectOf(object), body });
}
