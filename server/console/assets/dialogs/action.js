// Starts an action on a cluster.

import { create } from "../api/writes.js";
import { h } from "../lib/dom.js";
import { addressWith, navigate } from "../lib/router.js";
import {
  checkField,
  chooseSome,
  focusFirstProblem,
  selectField,
  textField,
} from "../ui/controls.js";
import { cancelButton, DANGER, finishDialog, openDialog, submitButton } from "../ui/overlays.js";
import { notice } from "../ui/widgets.js";

const TYPES = [
  ["RefreshNodes", "Refresh nodes", "Lists the nodes again, and changes nothing."],
  ["JoinNode", "Join nodes", "Adds minions to the cluster."],
  ["UpgradeNode", "Upgrade nodes", "One at a time, control planes first. With none chosen, all."],
  ["RemoveNode", "Remove nodes", "Drains and resets each, and takes it out of the cluster."],
  ["Bootstrap", "Bootstrap", "Builds the cluster on minions that are in none."],
];

/** @type {(text: string) => string[]} */
const wordsIn = (text) => text.split(/[\s,]+/).filter(Boolean);

class Request {
  version = "";
  controlPlanes = "";
  workers = "";
  /** @type {Set<string>} */
  nodes = new Set();
  preview = false;
  force = false;
  notBefore = "";

  /** @param {string} type */
  constructor(type) {
    this.type = type;
  }

  get addsNodes() {
    return this.type === "Bootstrap" || this.type === "JoinNode";
  }

  get picksNodes() {
    return this.type === "UpgradeNode" || this.type === "RemoveNode";
  }

  get takesVersion() {
    return this.addsNodes || this.type === "UpgradeNode";
  }

  get #nodes() {
    if (!this.addsNodes) return this.picksNodes ? [...this.nodes].map((name) => ({ name })) : [];
    return [
      ...wordsIn(this.controlPlanes).map((minion) => ({ minion, role: "control-plane" })),
      ...wordsIn(this.workers).map((minion) => ({ minion, role: "worker" })),
    ];
  }

  problems() {
    const { type, version } = this;
    const versionFits = /^v?\d+\.\d+\.\d+$/.test(version) || (type === "JoinNode" && !version);
    const leaderless = type === "Bootstrap" && !wordsIn(this.controlPlanes).length;
    return {
      version: this.takesVersion && !versionFits && "Enter a version such as 1.34.3.",
      controlPlanes: leaderless && "Enter at least one minion.",
      workers: type === "JoinNode" && !this.#nodes.length && "Enter at least one minion.",
      nodes: type === "RemoveNode" && !this.nodes.size && "Choose at least one node.",
    };
  }

  /** @type {(cluster: string) => ActionSpec} */
  specFor(cluster) {
    return {
      clusterRef: { name: cluster },
      type: this.type,
      nodes: this.#nodes.length ? this.#nodes : undefined,
      version: (this.takesVersion && this.version) || undefined,
      preview: (this.type !== "RefreshNodes" && this.preview) || undefined,
      force: (this.type === "RemoveNode" && this.force) || undefined,
      notBefore: this.notBefore ? new Date(this.notBefore).toISOString() : undefined,
    };
  }
}

/** @type {(request: Request, cluster: Cluster, problems: Partial<ReturnType<Request["problems"]>>) => View} */
function fields(request, cluster, problems) {
  /** @type {(id: "version" | "controlPlanes" | "workers", label: string, help: string) => View} */
  const text = (id, label, help) =>
    textField(
      { id, label, help, problem: problems[id] },
      request[id],
      (value) => (request[id] = value),
    );
  /** @type {(id: "preview" | "force", label: string, help: string) => View} */
  const check = (id, label, help) =>
    checkField({ id, label, help }, request[id], (on) => (request[id] = on));
  const nodes = (cluster.status?.nodes ?? []).map(({ name, role, version }) => ({
    value: name,
    title: name,
    detail: [role, version].filter(Boolean).join(", "),
  }));
  const about = TYPES.find(([type]) => type === request.type)?.[2];

  return [
    selectField(
      { id: "type", label: "Action", help: about },
      request.type,
      TYPES,
      (type) => (request.type = type),
    ),
    request.takesVersion &&
      text(
        "version",
        "Kubernetes version",
        request.type === "JoinNode" ? "The control plane's, if left empty." : "",
      ),
    request.addsNodes && [
      text("controlPlanes", "Control planes", "Minion ids, with spaces between them."),
      text("workers", "Workers", "Minion ids, with spaces between them."),
    ],
    request.picksNodes &&
      (nodes.length
        ? chooseSome("Nodes", nodes, request.nodes)
        : h("p", {}, "No nodes are known; refresh them first.")),
    problems.nodes && notice("bad", problems.nodes),
    request.type === "RemoveNode" &&
      check("force", "Force", "Also remove a node whose minion is silent."),
    request.type !== "RefreshNodes" &&
      check("preview", "Preview only", "Make the checks and show the plan."),
    textField(
      { id: "not-before", label: "Not before", help: "As soon as possible, if left empty." },
      request.notBefore,
      (time) => (request.notBefore = time),
      { type: "datetime-local" },
    ),
  ];
}

/** @param {Cluster} cluster */
export function startAction(cluster) {
  const { name, namespace } = cluster.metadata;
  const request = new Request("RefreshNodes");
  let checked = false;

  async function start() {
    const generateName = `${name.slice(0, 40)}-${request.type.replace(/Nodes?$/, "").toLowerCase()}-`;
    const draft = {
      kind: "SaltClusterAction",
      metadata: { generateName, namespace },
      spec: request.specFor(name),
    };
    const action = await create(draft);
    navigate(addressWith({ tab: "events" }));
    return `Queued ${action.metadata.name}.`;
  }

  function submit() {
    checked = true;
    return Object.values(request.problems()).some(Boolean)
      ? focusFirstProblem()
      : finishDialog(start);
  }

  openDialog(() => ({
    title: `Start an action on ${name}`,
    body: fields(request, cluster, checked ? request.problems() : {}),
    buttons: [cancelButton(), submitButton("Start", request.type === "RemoveNode" ? DANGER : {})],
    submit,
  }));
}
