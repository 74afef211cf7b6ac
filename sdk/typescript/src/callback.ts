// Checks the gate's messages, which are signed as https://www.standardwebhooks.com describes.
import { createHmac, timingSafeEqual } from "node:crypto";

import { isRequest } from "./connection.js";
import { AssentError, SignatureError } from "./errors.js";
import { decode, isPlainObject } from "./json.js";
import type { AssentRequest } from "./types.js";

const TOLERANCE_SECONDS = 5 * 60;
const MIN_SECRET_BYTES = 24;
const DECISIONS = ["approved", "denied", "answered", "expired", "cancelled", "undeliverable"].map((status) => `request.${status}`);

/** Those of Node's `request.headers`, or of a fetch `Request`. */
export type WebhookHeaders = { get(name: string): string | null } | Record<string, string | string[] | undefined>;

/** News of a request. It is never leave to run, and may come more than once. */
export interface Callback {
  /** The same on every retry. */
  id: string;
  /** "request." and then the status, or the outcome once an approved request has ended. */
  type: string;
  /** When that happened, in RFC 3339. */
  timestamp: string;
  /** As it stood then. */
  request: AssentRequest;
  /** True for the callback which says that the request is no longer pending: the one on which to resume. */
  decided: boolean;
}

/** Checks a callback's signature, and reads it. The body must be the very bytes that came. */
export function verifyCallback(secret: string, headers: WebhookHeaders, body: string | Uint8Array): Callback {
  verifySignature(secret, headers, body);
  const message = decode(Buffer.from(body).toString());
  const { type, timestamp, data, agent } = isPlainObject(message) ? message : {};
  // A url action's `data` is whatever an agent proposed. Only the gate's own `agent` field tells it from a callback.
  const isCallback = agent === undefined && typeof type === "string" && type.startsWith("request.");
  if (!isCallback || typeof timestamp !== "string" || !isRequest(data)) {
    throw new SignatureError("the message is signed, but is not a callback; check a url action's with verifySignature");
  }
  return { id: header(headers, "webhook-id"), type, timestamp, request: data, decided: DECISIONS.includes(type) };
}

/** Throws a SignatureError unless a message was signed with this secret, within five minutes of now. */
export function verifySignature(secret: string, headers: WebhookHeaders, body: string | Uint8Array): void {
  const key = keyOf(secret);
  if (typeof body !== "string" && !ArrayBuffer.isView(body)) {
    throw new AssentError("the body must be the text or the bytes that came; check it before anything parses it");
  }
  const id = header(headers, "webhook-id");
  const sentAt = header(headers, "webhook-timestamp");
  const signatures = header(headers, "webhook-signature").split(" ");

  const digest = createHmac("sha256", key).update(`${id}.${sentAt}.`).update(body).digest("base64");
  const expected = Buffer.from(`v1,${digest}`);
  const matches = (given: Buffer) => given.length === expected.length && timingSafeEqual(given, expected);
  if (!signatures.some((signature) => matches(Buffer.from(signature)))) {
    throw new SignatureError("the signature does not match; check that the secret is the gate's, and that the body is unchanged");
  }
  const isRecent = /^\d+$/.test(sentAt) && Math.abs(Date.now() / 1000 - Number(sentAt)) <= TOLERANCE_SECONDS;
  if (!isRecent) throw new SignatureError("the message was not signed within five minutes of now; check both machines' clocks");
}

function keyOf(secret: unknown): Buffer {
  const base64 = typeof secret === "string" ? secret.trim().replace(/^whsec_/, "") : "";
  const key = Buffer.from(base64, "base64");
  if (!/^[A-Za-z0-9+/]+=*$/.test(base64) || key.length < MIN_SECRET_BYTES) {
    throw new AssentError("the secret must be whsec_ and then at least 24 bytes in base64; pass the contents of the gate's secret_file");
  }
  return key;
}

function header(headers: WebhookHeaders, name: string): string {
  const value: unknown =
    typeof headers.get === "function" ? headers.get(name) : Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1];
  const text = Array.isArray(value) ? value.join(" ") : value;
  if (typeof text !== "string" || text === "") throw new SignatureError(`the message has no ${name} header, so it is not the gate's`);
  return text;
}
