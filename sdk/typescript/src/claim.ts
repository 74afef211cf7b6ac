// Taking an approval, and reporting on the run. Nothing else turns a reply into leave to run.
import { CLEANUP, type Connection, type HttpCall } from "./connection.js";
import { messageOf, NotApprovedError, NotYetError, RefusedError } from "./errors.js";
import { decode, snapshot } from "./json.js";
import { create, exchange, post, requestPath, untilDecided, withdraw, type Answer, type WaitOptions } from "./requests.js";
import type { AssentRequest, Call, JsonObject } from "./types.js";

/** In characters. It is far more than the gate keeps of a result, and far less than it refuses. */
const MAX_RESULT = 64 << 10;

/** How a run ended. It is "unknown" if the caller stopped waiting for work that may go on. */
export type Ending = "succeeded" | "failed" | "unknown";

/** The one claim on an approval. Its holder runs `args` once, or gives up, and reports either way. */
export class Claim {
  readonly request: AssentRequest;
  /** The caller's own arguments, with any edit laid over them. */
  args: JsonObject;
  readonly #connection: Connection;
  readonly #answer: Answer;

  constructor(connection: Connection, answer: Answer, args: JsonObject) {
    if (!isLeaveToRun(answer)) throw connection.notAGate(answer.status);
    this.request = answer.request;
    this.args = args;
    this.#connection = connection;
    this.#answer = answer;
  }

  /** Applies any edit. It gives the claim up, and throws, if the run must not start after all. */
  async prepare(editable: boolean, signal: AbortSignal | undefined): Promise<void> {
    try {
      if (this.request.edit !== undefined) this.args = this.#edited(editable);
    } catch (error) {
      await this.refuseEdit(messageOf(error));
    }
    await this.stopIfAborted(signal);
  }

  async stopIfAborted(signal: AbortSignal | undefined): Promise<void> {
    if (!signal?.aborted) return;
    await this.giveUp();
    signal.throwIfAborted();
  }

  giveUp(): Promise<void> {
    return this.#report("failed", "The caller stopped before it started the run.", AbortSignal.timeout(CLEANUP));
  }

  async refuseEdit(why: string): Promise<never> {
    await this.#report("failed", `The caller could not use the edit, and ran nothing: ${why}`, AbortSignal.timeout(CLEANUP));
    const message = `A person edited this call, and the edit cannot be used, so it did not run: ${why}`;
    throw new RefusedError("unusable_edit", message, this.request);
  }

  /** Tells the gate how the run ended. A caller that has left waits only briefly for that. */
  report(outcome: Ending, result: unknown, signal: AbortSignal | undefined): Promise<void> {
    const limit = signal?.aborted ? AbortSignal.timeout(this.#connection.stall) : undefined;
    return this.#report(outcome, typeof result === "string" ? result : "", limit);
  }

  /** Never throws: a lost report must not look like a failed function, which a model would call again. */
  async #report(outcome: Ending, text: string, signal: AbortSignal | undefined): Promise<void> {
    const { id } = this.request;
    const result = text.slice(0, MAX_RESULT).toWellFormed();
    try {
      await exchange(this.#connection, post(`${requestPath(id)}/outcome`, { outcome, result }), signal, id);
    } catch (error) {
      process.emitWarning(`The gate could not be told the outcome of request ${id} (${outcome}): ${messageOf(error)}`, "AssentWarning");
    }
  }

  #edited(editable: boolean): JsonObject {
    if (!editable) throw new Error("the function takes no arguments, or edits were turned off");
    const reply = decode(this.#answer.text, () => NaN) as AssentRequest;
    const edit = snapshot(reply.edit, "edit", (value) => {
      if (Number.isNaN(value)) throw new Error("it has a number that JavaScript would round");
      return value;
    });
    if (!Object.keys(edit).every((name) => Object.hasOwn(this.args, name))) {
      throw new Error("it names an argument that the call does not have");
    }
    return { ...this.args, ...edit };
  }
}

function isLeaveToRun({ status, request }: Answer): boolean {
  return status === 200 && request.status === "approved" && request.outcome === "running";
}

/** Makes the claim of one attempt to run. Its key is new, and only the tries of this attempt share it. */
function claimCall(id: string, args: JsonObject): HttpCall {
  return post(`${requestPath(id)}/claim`, { args });
}

/** Asks, waits and claims. If it throws, nothing may run, and the request has been withdrawn. */
export async function acquire(connection: Connection, call: Call & { editable: boolean }, options: WaitOptions): Promise<Claim> {
  const args = snapshot(call.args ?? {}, "args");
  const asked = await create(connection, "/v1/requests", { ...call, args }, options.signal);
  const { id, status } = asked.request;
  if (status !== "pending" && status !== "approved") throw new NotApprovedError(asked.request);

  const attempt = claimCall(id, args);
  let claim: Claim;
  try {
    claim = new Claim(connection, await untilDecided(connection, asked, attempt, options), args);
  } catch (error) {
    if (isRefusal(error, "not_approved")) throw new NotApprovedError(error.request);
    const withdrawn = await withdraw(connection, id);
    if (withdrawn?.outcome === "running") await giveUpIfOurs(connection, id, attempt);
    if (isRefusal(error, "paused")) throw new NotApprovedError(withdrawn ?? error.request, error.message);
    throw error;
  }
  await claim.prepare(call.editable, options.signal);
  return claim;
}

/** Ends a claim that raced the withdrawal. Repeating the attempt shows whether that claim was this caller's. */
async function giveUpIfOurs(connection: Connection, id: string, attempt: HttpCall): Promise<void> {
  try {
    const answer = await exchange(connection, attempt, AbortSignal.timeout(CLEANUP), id);
    await new Claim(connection, answer, {}).giveUp();
  } catch {
    // It is another caller's, or the gate will end it for want of a report.
  }
}

/** Claims a detached request without waiting. It never withdraws one. */
export async function claimDetached(
  connection: Connection,
  id: string,
  call: { args: object; editable: boolean },
  signal: AbortSignal | undefined,
): Promise<Claim> {
  const args = snapshot(call.args, "args");
  let answer: Answer;
  try {
    answer = await exchange(connection, { ...claimCall(id, args), finish: true }, signal, id);
  } catch (error) {
    if (isRefusal(error, "not_approved")) throw new NotApprovedError(error.request);
    if (isRefusal(error, "paused")) throw new NotYetError(error.request, error.message);
    throw error;
  }
  if (answer.request.status === "pending") throw new NotYetError(answer.request);
  const claim = new Claim(connection, answer, args);
  await claim.prepare(call.editable, signal);
  return claim;
}

/** Reports whether the gate refused a call with this code, because of how its request stands. */
export function isRefusal(error: unknown, code: string): error is RefusedError & { request: AssentRequest } {
  return error instanceof RefusedError && error.code === code && error.request !== undefined;
}
