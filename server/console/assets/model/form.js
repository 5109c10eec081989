// What has been entered for a plan's parameters, by form or as JSON.

import {
  isObject,
  isSecret,
  problemWith,
  propertiesOf,
  requiredOf,
  same,
  typesOf,
} from "../lib/schema.js";
import { textIn } from "../lib/text.js";

/** Stands for a password in the JSON view, and for one that is in a Secret and was not read. */
export const HIDDEN = "••••••••";

/**
 * @typedef {"text" | "textarea" | "password" | "number" | "checkbox" | "select" | "json"} Control
 * @typedef {{name: string, title: string, group: string, required: boolean, control: Control, schema: Schema}} Field
 */

/** @type {(name: string, schema: Schema, displayType?: string) => Control} */
function controlFor(name, schema, displayType) {
  const [type = "string"] = typesOf(schema).filter((type) => type !== "null");
  if (Array.isArray(schema.enum)) return "select";
  if (type === "boolean") return "checkbox";
  if (type === "integer" || type === "number") return "number";
  if (type !== "string") return "json";
  if (displayType === "textarea") return "textarea";
  return displayType === "password" || isSecret(name, schema) ? "password" : "text";
}

/** In the layout's order. @type {(schema: Schema | undefined, layout: FieldLayout[]) => Field[]} */
function fieldsOf(schema, layout) {
  const properties = propertiesOf(schema);
  const placed = new Map(layout.map((field) => [field.name, field]));
  return [...new Set([...placed.keys(), ...properties.keys()])].flatMap((name) => {
    const property = properties.get(name);
    if (!property) return [];
    return {
      name,
      title: textIn(property.title) || name,
      group: placed.get(name)?.group ?? "",
      required: requiredOf(schema).includes(name),
      control: controlFor(name, property, placed.get(name)?.displayType),
      schema: property,
    };
  });
}

/** Text that is not JSON stays text, for the schema to refuse. @type {(text: string) => unknown} */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export class Form {
  /** The text of the JSON view, while that is shown. @type {string | undefined} */
  json;
  jsonProblem = "";
  filter = "";
  /** Whether every field shows its problem, rather than only those that were visited. */
  checked = false;
  /** @type {Set<string>} */
  visited = new Set();
  /** The groups that the user has opened or closed. @type {Map<string, boolean>} */
  opened = new Map();
  /** As typed, where that is not the value itself. @type {Map<string, string>} */
  #typed = new Map();
  /** The values behind HIDDEN in the JSON view. @type {Map<string, unknown>} */
  #masked = new Map();

  /**
   * @param {Schema | undefined} schema
   * @param {FieldLayout[]} [layout]
   * @param {Map<string, unknown>} [given] The values in force.
   */
  constructor(schema, layout = [], given = new Map()) {
    this.schema = schema;
    this.fields = fieldsOf(schema, layout);
    this.closed = schema?.additionalProperties === false;
    this.given = given;

    /** @type {Map<string, unknown>} */
    this.values = new Map();
    for (const { name, schema, control, required } of this.fields) {
      const value = schema.default ?? (control === "checkbox" && required ? false : undefined);
      if (value !== undefined) this.values.set(name, value);
    }
    for (const [name, value] of given)
      if (!this.closed || this.#field(name)) this.values.set(name, value);
    this.initial = new Map(this.values);
    if (!this.fields.length && !this.closed) this.showJson();
  }

  /** @param {string} name */
  #field(name) {
    return this.fields.find((field) => field.name === name);
  }

  /** @type {(name: string, value: unknown) => boolean} */
  #isSecret(name, value) {
    const field = this.#field(name);
    return field?.control === "password" || isSecret(name, field?.schema, value);
  }

  /** @type {(name: string, value: unknown) => void} */
  set(name, value) {
    const next = value ?? (this.initial.get(name) === HIDDEN ? HIDDEN : undefined);
    if (next === undefined) this.values.delete(name);
    else this.values.set(name, next);
  }

  /** @type {(field: Field, text: string) => void} */
  type({ name, control }, text) {
    this.#typed.set(name, text);
    if (control === "number" || control === "json")
      this.set(name, text.trim() ? parsed(text) : undefined);
    else this.set(name, text || undefined);
  }

  /** @param {Field} field */
  textOf({ name }) {
    const value = this.values.get(name);
    if (value === undefined || value === HIDDEN) return this.#typed.get(name) ?? "";
    const printed = typeof value === "string" ? value : JSON.stringify(value, null, 2);
    return this.#typed.get(name) ?? printed;
  }

  showJson() {
    this.#masked = new Map([...this.values].filter(([name, v]) => this.#isSecret(name, v)));
    const shown = [...this.values].map(([name, v]) => [name, this.#masked.has(name) ? HIDDEN : v]);
    this.json = JSON.stringify(Object.fromEntries(shown), null, 2);
  }

  /** @param {string} text */
  typeJson(text) {
    this.json = text;
    try {
      const object = JSON.parse(text.trim() || "{}");
      this.jsonProblem = isObject(object) ? "" : "Enter a JSON object, in braces.";
      if (this.jsonProblem) return;
      const entries = Object.entries(object);
      this.values = new Map(
        entries.map(([k, v]) => [k, v === HIDDEN ? (this.#masked.get(k) ?? v) : v]),
      );
      this.#typed.clear();
    } catch (error) {
      this.jsonProblem = `This is not JSON: ${error instanceof Error ? error.message : error}`;
    }
  }

  /** By parameter. @returns {Map<string, string>} */
  problems() {
    const problems = new Map();
    for (const { name, schema, required } of this.fields) {
      const value = this.values.get(name);
      if (value === HIDDEN || (value === undefined && !required)) continue;
      const problem = value === undefined ? "This is required." : problemWith(schema, value);
      if (problem) problems.set(name, problem);
    }
    for (const name of this.values.keys())
      if (this.closed && !this.#field(name)) problems.set(name, "The plan has no such parameter.");
    return problems;
  }

  /** Brings every problem into view, and tells whether there is none. */
  check() {
    const problems = this.problems();
    this.checked = true;
    if (problems.size) this.filter = "";
    for (const { name, group } of this.fields) if (problems.has(name)) this.opened.set(group, true);
    return !problems.size && !this.jsonProblem;
  }

  /**
   * The values to write, parted by where they go. An undefined one was removed.
   * @param {boolean} onlyChanged For an update, or when the operator fills in the defaults.
   */
  result(onlyChanged) {
    const result = { plain: new Map(), secret: new Map() };
    for (const name of new Set([...this.values.keys(), ...this.initial.keys()])) {
      const value = this.values.get(name);
      const needed = this.#field(name)?.required && this.#field(name)?.schema.default === undefined;
      const unchanged = same(value, this.initial.get(name)) && (this.given.has(name) || !needed);
      if ((onlyChanged && unchanged) || (value === undefined && !this.given.has(name))) continue;
      const hides = value !== undefined && this.#isSecret(name, value);
      result[hides ? "secret" : "plain"].set(name, value);
    }
    return result;
  }
}
