// HTTP calls to a gate, which ride out a restart and move on from a node that fails.
import { AssentError, messageOf, RefusedError, UnreachableError } from "./errors.js";
import { hold, type HoldEnd } from "./hold.js";
import { decode, isPlainObject } from "./json.js";
import type { AssentRequest } from "./types.js";

// Every duration is in milliseconds.
const FIRST_CONTACT_PATIENCE = 3_000;
const PATIENCE = 30_000;
const BUSY_PATIENCE = 120_000;
/** The time for tidying up after a caller has left. */
export const CLEANUP = 3_000;
/** In bytes a millisecond. It gives a large body the time that it needs. */
const SLOWEST_LINK = 64;
export const MAX_BODY = 4 << 20;

/** One HTTP call, and the terms on which it is tried again. Every call must be safe to repeat. */
export interface HttpCall {
  method: "GET" | "POST";
  path: string;
  body?: string;
  /** The Idempotency-Key, which every try shares. */
  key?: string;
  /** How long the gate is asked to keep the call open while its request is pending. */
  wait?: number;
  /** Gives a try that is under way a moment more once the signal has aborted. */
  finish?: boolean;
  /** Replaces the client's patience. It is a time of `performance.now()`. */
  expiry?: number;
}

/** A 2xx answer in JSON. */
export interface Reply {
  status: number;
  text: string;
  body: Record<string, unknown>;
  /** The gate's clock, or NaN. */
  date: number;
}

/** A failure that another try may cure. */
class Outage {
  constructor(
    readonly cause: string,
    readonly advice = "check that `assent serve` is running there",
  ) {}
}

/** The answer of a working gate that has no room for a call. The call has had no effect. */
class Busy {
  /** Up to half as long again as the gate asked for, so that those whom it refused together do not return together. */
  readonly pause: number;

  constructor(
    readonly detail: string,
    retryAfter: string | null,
  ) {
    const seconds = Math.max(Number(retryAfter) || 1, 1);
    this.pause = seconds * 1_000 * (1 + Math.random() / 2);
  }
}

export class Connection {
  /** The longest gap between a hold's heartbeats, or each wait if there is no hold. */
  readonly poll: number;
  /** How late a reply may be. */
  readonly stall: number;
  readonly #urls: string[];
  readonly #token: string;
  readonly #chosenPatience: number | undefined;
  #node = 0;
  #reached = false;

  constructor(urls: string, token: string, patience: number | undefined) {
    this.#urls = urls.split(",").map(baseUrl);
    this.#token = token.trim();
    if (!/^[!-~]+$/.test(this.#token)) {
      throw new AssentError(
        "the token is missing, or is more than one word of ASCII; set ASSENT_TOKEN to one exactly as `assent tokens create --agent NAME` printed it",
      );
    }
    if (patience !== undefined && !(patience >= 0)) throw new AssentError("patience must be a number of milliseconds, from 0 up");
    this.#chosenPatience = patience;
    // With several nodes, a frozen one must be noticed and another reached within the gate's grace.
    const several = this.#urls.length > 1;
    this.poll = several ? 10_000 : 30_000;
    this.stall = several ? 8_000 : 15_000;
  }

  /**
   * Repeats a call while the gate is busy or away, as far as its terms allow. The gate takes a call that it has
   * no room for as a sign of life, so a pending request outlasts this.
   */
  async send(call: HttpCall, signal?: AbortSignal): Promise<Reply> {
    const started = performance.now();
    const patience = this.#chosenPatience === 0 ? 0 : BUSY_PATIENCE;
    const deadline = Math.max(started + patience, call.expiry ?? 0);
    for (;;) {
      const result = await this.#rideOutOutage(call, signal);
      if (!(result instanceof Busy)) return result;
      if (performance.now() + result.pause > deadline) {
        const seconds = Math.round((performance.now() - started) / 1_000);
        throw new RefusedError("busy", `the gate is still busy after ${String(seconds)}s: ${result.detail}`);
      }
      await sleep(result.pause, signal);
    }
  }

  /** Holds the request at a path. The call that follows meets any failure again, and deals with it. */
  async hold(path: string, signal: AbortSignal | undefined): Promise<HoldEnd> {
    signal?.throwIfAborted();
    const node = this.#node;
    const end = await hold(this.#url(node, path, this.poll), this.#token, this.poll + this.stall, signal);
    if (end === "lost") this.#leave(node); // or a silent node would be waited for twice
    return end;
  }

  async #rideOutOutage(call: HttpCall, signal: AbortSignal | undefined): Promise<Reply | Busy> {
    const pacer = new Pacer();
    let outageBegan: number | undefined;
    for (let tries = 1; ; tries++) {
      signal?.throwIfAborted();
      const started = performance.now();
      const node = this.#node;
      const result = await this.#try(node, call, signal);
      if (!(result instanceof Outage)) return result;
      signal?.throwIfAborted();

      this.#leave(node);
      outageBegan ??= Math.min(performance.now(), started + (call.wait ?? 0));
      if (tries < this.#urls.length) continue; // every node gets one try, whatever the patience
      const left = this.#deadline(call, outageBegan) - performance.now();
      if (left <= 0) throw this.#unreachable(result);
      await pacer.pause(left, signal);
    }
  }

  /** The error for a reply that no gate sends. It quotes nothing, since the reply could be anyone's. */
  notAGate(status: number): UnreachableError {
    const cause = `the reply (HTTP ${String(status)}) is not what a gate would send`;
    return this.#unreachable(new Outage(cause, "check the URL, and any proxy in between"));
  }

  #unreachable({ cause, advice }: Outage): UnreachableError {
    return new UnreachableError(`cannot reach the gate at ${this.#urls.join(", ")}: ${cause}; ${advice}`);
  }

  /** Moves on from a node, unless another call has done so already. */
  #leave(node: number): void {
    if (this.#node === node) this.#node = (node + 1) % this.#urls.length;
  }

  #url(node: number, path: string, wait: number | undefined): string {
    const query = wait === undefined ? "" : `?wait=${String(wait)}ms`;
    return `${String(this.#urls[node])}${path}${query}`;
  }

  #deadline(call: HttpCall, outageBegan: number): number {
    const patience = this.#chosenPatience ?? (this.#reached ? PATIENCE : FIRST_CONTACT_PATIENCE);
    if (call.expiry === undefined) return outageBegan + patience;
    // A moment past the expiry, for a last-second claim whose reply was lost.
    return Math.max(call.expiry, outageBegan + Math.min(patience, CLEANUP));
  }

  /** Makes a call once, and gives up on a gate that stalls. */
  async #try(node: number, call: HttpCall, signal: AbortSignal | undefined): Promise<Reply | Busy | Outage> {
    const headers = new Headers({ Authorization: `Bearer ${this.#token}` });
    if (call.body !== undefined) headers.set("Content-Type", "application/json");
    if (call.key !== undefined) headers.set("Idempotency-Key", call.key);

    const watchdog = new Watchdog(signal, call.finish ? CLEANUP : 0);
    let response: Response;
    let text: string;
    try {
      watchdog.allow((call.wait ?? 0) + this.#allowance(Buffer.byteLength(call.body ?? "")));
      response = await fetch(this.#url(node, call.path, call.wait), {
        method: call.method,
        headers,
        body: call.body,
        redirect: "manual",
        signal: watchdog.signal,
      });
      watchdog.allow(this.#allowance(Number(response.headers.get("Content-Length") ?? MAX_BODY)));
      text = await response.text();
    } catch (error) {
      return new Outage(networkFault(error));
    } finally {
      watchdog.stop();
    }
    return this.#read(response, text);
  }

  /** How long the gate has to take in, or send, so many bytes. */
  #allowance(bytes: number): number {
    return this.stall + Math.min(bytes, 4 * MAX_BODY) / SLOWEST_LINK;
  }

  /** Throws for anything but a success in JSON, a busy gate or an outage. */
  #read({ status, ok, headers }: Response, text: string): Reply | Busy | Outage {
    const media = headers.get("Content-Type")?.split(";")[0]?.trim().toLowerCase();
    const body = decode(text);
    if (ok && media === "application/json" && isPlainObject(body)) {
      this.#reached = true;
      return { status, text, body, date: Date.parse(headers.get("Date") ?? "") };
    }
    if (status >= 400 && media === "application/problem+json" && isPlainObject(body) && typeof body.code === "string") {
      this.#reached = true;
      const detail = messageOf(body.detail);
      if (status === 503) return new Outage(detail, "run `assent doctor` on the gate's machine");
      if (body.code === "busy") return new Busy(detail, headers.get("Retry-After"));
      throw new RefusedError(body.code, detail, isRequest(body.request) ? body.request : undefined);
    }
    if (status >= 500) return new Outage(`the reply was HTTP ${String(status)}`); // a proxy whose gate is down
    throw this.notAGate(status);
  }
}

export function isRequest(value: unknown): value is AssentRequest {
  return isPlainObject(value) && typeof value.id === "string" && value.id !== "" && typeof value.status === "string";
}

function baseUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const isHttp = url?.protocol === "http:" || url?.protocol === "https:";
  if (!isHttp || url.href !== url.origin + url.pathname) {
    throw new AssentError("the gate's URL is not valid; write it as http://HOST:PORT or https://HOST, with no password or query");
  }
  return url.href.replace(/\/+$/, "");
}

/** Finds the reason behind fetch's "fetch failed". */
function networkFault(error: unknown): string {
  if (error instanceof AggregateError) return networkFault(error.errors[0]);
  if (error instanceof Error && error.cause !== undefined) return networkFault(error.cause);
  return messageOf(error);
}

/** Aborts a try that takes too long, or whose caller left a given time ago. */
class Watchdog {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly #caller: AbortSignal | undefined;
  readonly #grace: number;
  #stallTimer: NodeJS.Timeout | undefined;
  #graceTimer: NodeJS.Timeout | undefined;

  constructor(caller: AbortSignal | undefined, grace: number) {
    this.#caller = caller;
    this.#grace = grace;
    caller?.addEventListener("abort", this.#startGrace);
  }

  allow(time: number): void {
    clearTimeout(this.#stallTimer);
    this.#stallTimer = setTimeout(this.#abort, time);
  }

  stop(): void {
    clearTimeout(this.#stallTimer);
    clearTimeout(this.#graceTimer);
    this.#caller?.removeEventListener("abort", this.#startGrace);
  }

  readonly #startGrace = () => {
    this.#graceTimer = setTimeout(this.#abort, this.#grace);
  };

  readonly #abort = () => {
    this.#controller.abort(new Error("it did not answer in time"));
  };
}

/** Spaces tries out, but by no more than a second: after a restart, a person cannot approve until the caller is back. */
export class Pacer {
  #step = 10;

  /** Returns early if the signal aborts. */
  async pause(atMost: number, signal: AbortSignal | undefined): Promise<void> {
    this.#step = Math.min(2 * this.#step, 1_000);
    await sleep(Math.min((this.#step * (1 + Math.random())) / 2, atMost), signal);
  }
}

/** Returns early if the signal aborts. */
async function sleep(time: number, signal: AbortSignal | undefined): Promise<void> {
  if (time <= 0 || signal?.aborted) return;
  await new Promise<void>((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, time);
    signal?.addEventListener("abort", wake);
  });
}
