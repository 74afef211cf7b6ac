// JSON in which nothing is dropped or rounded, so that what a person approves is what runs.
import { randomUUID } from "node:crypto";

import { RefusedError } from "./errors.js";
import type { Json, JsonObject } from "./types.js";

/** The gate's limit. It also ends a value that contains itself. */
const MAX_DEPTH = 64;

/** Reports whether a value is a plain object, from this realm or another. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/**
 * Copies an object, and refuses it if JSON would change any part. A property that is undefined counts as absent.
 * `convert` may replace each value first.
 */
export function snapshot(object: unknown, name: string, convert = (value: unknown) => value): JsonObject {
  function copy(original: unknown, path: string, depth: number): Json {
    const value = convert(original);
    if (value === null || typeof value === "boolean" || typeof value === "bigint") return value;
    if (typeof value === "number") return checkNumber(value, path);
    if (typeof value === "string") return checkText(value, path);
    if (Array.isArray(value)) return copyArray(value, path, depth);
    if (isPlainObject(value)) return copyObject(value, path, depth);
    throw unsendable(path, `is ${kindOf(value)}`);
  }

  function copyArray(array: unknown[], path: string, depth: number): Json[] {
    checkDepth(depth);
    if (Object.keys(array).length !== array.length) throw unsendable(path, "is an array with gaps or named properties");
    return Array.from(array, (item, index) => copy(item, `${path}[${String(index)}]`, depth + 1));
  }

  function copyObject(source: Record<string, unknown>, path: string, depth: number): JsonObject {
    checkDepth(depth);
    const properties = { ...source }; // each getter is read once
    if (Object.getOwnPropertySymbols(properties).length > 0) throw unsendable(path, "has a symbol for a key");
    const target: JsonObject = {};
    for (const [key, value] of Object.entries(properties)) {
      if (key === "__proto__") throw unsendable(path, "has the key __proto__");
      checkText(key, `a key of ${path}`);
      if (value !== undefined) target[key] = copy(value, `${path}.${key}`, depth + 1);
    }
    return target;
  }

  function checkDepth(depth: number): void {
    if (depth <= MAX_DEPTH) return;
    throw new RefusedError("too_deep", `${name} contains itself, or is over ${String(MAX_DEPTH)} levels deep; send a flatter value`);
  }

  if (!isPlainObject(object)) throw new RefusedError("malformed", `${name} is ${kindOf(object)}; send a plain object`);
  return copyObject(object, name, 1);
}

function checkNumber(value: number, path: string): number {
  if (!Number.isFinite(value)) throw unsendable(path, `is ${String(value)}`);
  return value === 0 ? 0 : value; // JSON writes -0 as 0
}

function checkText(text: string, path: string): string {
  if (!text.isWellFormed()) throw unsendable(path, "has half of a surrogate pair");
  return text;
}

function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return tag === "Object" ? "an instance of a class" : `of type ${tag}`;
}

function unsendable(path: string, fault: string): RefusedError {
  return new RefusedError(
    "malformed",
    `${path} ${fault}, so a person could not be shown it as it is; send only text, finite numbers, booleans, null, arrays and plain objects`,
  );
}

/** Is JSON.stringify, but writes a bigint in plain digits. */
export function encode(value: Json): string {
  if (typeof value === "bigint") return value.toString();
  if (Array.isArray(value)) return `[${value.map(encode).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const members = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}:${encode(member)}`);
  return `{${members.join(",")}}`;
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/**
 * Is JSON.parse, but gives a whole number past 2^53 as a bigint, and undefined for text that is not JSON.
 * `inexact` stands in for any other number that JavaScript would round.
 */
export function decode(text: string, inexact: (digits: string) => number = Number): unknown {
  // Node 20 does not show a reviver the digits, so such numbers pass through the parser as marked strings.
  const mark = randomUUID();
  const markIfRounded = (token: string) => (token.startsWith('"') || fitsNumber(token) ? token : `"${mark}${token}"`);
  const unmark = (_key: string, value: unknown) => {
    if (typeof value !== "string" || !value.startsWith(mark)) return value;
    const digits = value.slice(mark.length);
    return isWhole(digits) ? BigInt(digits) : inexact(digits);
  };
  try {
    JSON.parse(text); // the pattern is quick only on valid JSON
  } catch {
    return undefined;
  }
  return JSON.parse(text.replace(STRING_OR_NUMBER, markIfRounded), unmark);
}

function isWhole(digits: string): boolean {
  return /^-?\d+$/.test(digits);
}

/** Reports whether a number prints as the same value once JavaScript has read it. */
function fitsNumber(digits: string): boolean {
  const value = Number(digits);
  if (isWhole(digits)) return Number.isSafeInteger(value);
  return Number.isFinite(value) && significantDigits(digits) === significantDigits(String(value));
}

/** Is "15" for each of 1.50, 0.015 and 15e3. */
function significantDigits(number: string): string {
  const mantissa = number.replace(/e.*/i, "").replace(/\D/g, "");
  return /[1-9](?:\d*[1-9])?/.exec(mantissa)?.[0] ?? "";
}
