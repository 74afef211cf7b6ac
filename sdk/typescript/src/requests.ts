// The routes of the HTTP API whose reply is a request.
import { randomUUID } from "node:crypto";

import { CLEANUP, isRequest, MAX_BODY, Pacer, type Connection, type HttpCall, type Reply } from "./connection.js";
import { RefusedError } from "./errors.js";
import { encode, snapshot } from "./json.js";
import type { AssentRequest } from "./types.js";

/** The wait before and after a hold, in milliseconds. */
const BRIEF_WAIT = 1_000;

export interface SignalOption {
  signal?: AbortSignal | undefined;
}

export interface WaitOptions extends SignalOption {
  /** Is called once if a person has to be waited for. If it throws, the request is withdrawn. */
  onPending?: ((request: AssentRequest) => void) | undefined;
}

/** A request as one reply showed it. */
export interface Answer extends Reply {
  request: AssentRequest;
  /** When the request expires, as a time of `performance.now()`. The gate's clock need not agree with this machine's. */
  expiry: number;
}

/** Makes a call whose reply is a request: the one with this id, if one is given. */
export async function exchange(connection: Connection, call: HttpCall, signal?: AbortSignal, id?: string): Promise<Answer> {
  const reply = await connection.send(call, signal);
  const request = reply.body;
  if (!isRequest(request) || (id !== undefined && request.id !== id)) throw connection.notAGate(reply.status);
  const gateNow = Math.max(Date.parse(request.created_at), reply.date || 0);
  const left = Date.parse(request.expires_at) - gateNow || 0;
  return { ...reply, request, expiry: performance.now() + left };
}

/**
 * Repeats a call until the request that was asked is no longer pending. The first waits briefly, so that a quick answer
 * needs nothing more. The time between the others is spent in a hold. Where there is no hold to be had, each call is a full poll.
 */
export async function untilDecided(connection: Connection, asked: Answer, call: HttpCall, options: WaitOptions): Promise<Answer> {
  const { signal, onPending } = options;
  signal?.throwIfAborted();
  if (asked.request.status === "pending") onPending?.(asked.request);
  const pacer = new Pacer();
  let wait = BRIEF_WAIT;
  let pollOnly = false;
  for (;;) {
    const started = performance.now();
    const answer = await exchange(connection, { ...call, wait, expiry: asked.expiry }, signal, asked.request.id);
    if (answer.request.status !== "pending") return answer;
    await pacer.pause(started + wait - performance.now(), signal); // only if something cut the wait short
    if (pollOnly) continue;
    const end = await connection.hold(requestPath(asked.request.id), signal);
    wait = end === "over" || end === "lost" ? BRIEF_WAIT : connection.poll;
    pollOnly = end === "refused";
  }
}

/** Makes a request, a question or a proposal. It outlasts the signal, since without the reply there is no id to withdraw. */
export function create(connection: Connection, path: string, fields: object, signal?: AbortSignal, key?: string): Promise<Answer> {
  return exchange(connection, { ...post(path, fields, key), finish: true }, signal);
}

export function cancel(connection: Connection, id: string, signal?: AbortSignal): Promise<Answer> {
  return exchange(connection, { method: "POST", path: `${requestPath(id)}/cancel` }, signal, id);
}

/**
 * Cancels a request that its caller has given up, and returns it as it then stands. If the gate cannot be told,
 * it ends the request itself when the caller's grace lapses.
 */
export async function withdraw(connection: Connection, id: string): Promise<AssentRequest | undefined> {
  try {
    const { request } = await cancel(connection, id, AbortSignal.timeout(CLEANUP));
    return request;
  } catch (error) {
    return error instanceof RefusedError ? error.request : undefined;
  }
}

export function get(id: string): HttpCall {
  return { method: "GET", path: requestPath(id) };
}

/** Makes a call with a JSON body. It throws if the gate would refuse the call, or could not show it as it is. */
export function post(path: string, fields: object, key: string = randomUUID()): HttpCall {
  const { expiresIn, ...rest } = fields as Record<string, unknown>;
  const body = encode(snapshot({ ...rest, expires_in: expiresIn }, "request"));
  if (Buffer.byteLength(body) > MAX_BODY) throw new RefusedError("too_large", "the body is larger than 4 MiB; send less in one call");
  if (!/^[!-~]([ -~]{0,254}[!-~])?$/.test(key)) {
    throw new RefusedError("invalid", "the key must be 1 to 256 printable ASCII characters; use a digest of any other text");
  }
  return { method: "POST", path, body, key };
}

export function requestPath(id: string): string {
  // Anything else, such as "..", could change the route.
  if (typeof id !== "string" || !/^[\w-]+$/.test(id)) {
    throw new RefusedError("not_found", "that is not a request's id; use the `id` of a request that the gate returned");
  }
  return `/v1/requests/${id}`;
}
