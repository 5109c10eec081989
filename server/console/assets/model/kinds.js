// The kinds of resource, and where each one's pages are.

/** @typedef {{kind: string, plural: Plural, noun: string, path: string, global?: true}} Kind */

/** Those that have operations. @type {Kind[]} */
export const KINDS = [
  // hack/kinds: console-kinds
  { kind: "ServiceInstance", plural: "serviceinstances", noun: "Instance", path: "/instances" },
  { kind: "ServiceBinding", plural: "servicebindings", noun: "Binding", path: "/bindings" },
  {
    kind: "ServiceBundle",
    plural: "servicebundles",
    noun: "Bundle",
    path: "/bundles",
    global: true,
  },
  {
    kind: "ServiceBroker",
    plural: "servicebrokers",
    noun: "Broker",
    path: "/brokers",
    global: true,
  },
  { kind: "OsmRepository", plural: "osmrepositories", noun: "Repository", path: "/repositories" },
  { kind: "OsmPackage", plural: "osmpackages", noun: "Package", path: "/packages" },
  {
    kind: "OsmNetworkService",
    plural: "osmnetworkservices",
    noun: "Network service",
    path: "/network-services",
  },
  { kind: "SaltCluster", plural: "saltclusters", noun: "Cluster", path: "/clusters" },
  {
    kind: "SaltClusterAction",
    plural: "saltclusteractions",
    noun: "Cluster action",
    path: "/actions",
  },
  {
    kind: "SaltOrchestration",
    plural: "saltorchestrations",
    noun: "Orchestration",
    path: "/orchestrations",
  },
  { kind: "SaltMaster", plural: "saltmasters", noun: "Salt master", path: "/masters" },
  // hack/kinds: end
];

/** @type {(Kind & {plural: "deployments" | "statefulsets" | "daemonsets"})[]} */
export const APP_KINDS = [
  // hack/kinds: console-workloads
  { kind: "Deployment", plural: "deployments", noun: "Deployment", path: "/deployments" },
  { kind: "StatefulSet", plural: "statefulsets", noun: "StatefulSet", path: "/statefulsets" },
  { kind: "DaemonSet", plural: "daemonsets", noun: "DaemonSet", path: "/daemonsets" },
  // hack/kinds: end
];

const BY_NAME = new Map([...KINDS, ...APP_KINDS].map((kind) => [kind.kind, kind]));

/** @param {string} name */
export function kindNamed(name) {
  const kind = BY_NAME.get(name);
  if (!kind) throw new Error(`${name} is not a kind that the console knows`);
  return kind;
}

/** @type {(kind: string) => Plural} */
export const pluralOf = (kind) => kindNamed(kind).plural;

/** @type {(kind: string, namespace: string | undefined, name: string) => string} */
export const pathTo = (kind, namespace, name) =>
  [kindNamed(kind).path, ...(namespace ? [namespace] : []), encodeURIComponent(name)].join("/");

/** @type {(object: Resource) => string} */
export const pathOf = ({ kind, metadata }) => pathTo(kind, metadata.namespace, metadata.name);
