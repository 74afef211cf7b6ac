// What the adapters share: how a framework's tool call becomes a request, and what the model is told.
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";

import { Assent, connectionOf } from "./assent.js";
import { acquire, claimDetached, isRefusal, type Claim, type Ending } from "./claim.js";
import { AssentError, messageOf, NotApprovedError, NotYetError, RefusedError, UnreachableError } from "./errors.js";
import { isPlainObject, snapshot } from "./json.js";
import { withdraw } from "./requests.js";
import type { AssentRequest, Call, CallFields, JsonObject } from "./types.js";

/** A value, or a function that finds it for each call. */
export type PerCall<Value, Context> = Value | ((context: Context, call: { tool: string; args: JsonObject }) => Value);

/** How tools are gated. Each field of the request may be a function of the run's context. */
export type ToolOptions<Context> = { [Field in keyof CallFields]?: PerCall<CallFields[Field], Context> } & {
  /** The default is `new Assent()`. */
  gate?: Assent | undefined;
  /** Suspends the run while a request is pending, instead of waiting in place. It needs a session. */
  suspend?: boolean | undefined;
  /** Is called if a call has to wait in place for a person. */
  onPending?: ((request: AssentRequest) => void) | undefined;
  /** The names of tools to leave as they are. */
  except?: readonly string[] | undefined;
};

/** One call of a framework's tool. */
export interface ToolCall<Context> {
  tool: string;
  context: Context;
  /** What the tool's schema made of the model's arguments. */
  input: unknown;
  /** Runs the tool's schema, and throws if the arguments do not fit. Without it no edit is offered. */
  parse: ((args: JsonObject) => unknown) | undefined;
  /** Reports whether the tool has a check of its own for this input, which an edit would get round. */
  hasOwnCheck?: (input: unknown) => boolean | PromiseLike<boolean>;
  /** Tells the call from the session's others. It must be the same when the run resumes. */
  identity: () => unknown;
  /** Reports whether the call claims to have waited for a person, on no better evidence than a history that can be forged. */
  claimsToHaveWaited?: () => Promise<boolean>;
  signal?: AbortSignal | undefined;
}

/** Leave to run a tool once. Its holder must report. */
export interface Leave {
  /** What to give the tool itself. */
  input: unknown;
  /** The arguments from which its schema makes that input, or undefined if only the model's own do. */
  args: JsonObject | undefined;
  /** What the model must be told beside the result, or "". */
  note: string;
  report(outcome: Ending, result: unknown): Promise<void>;
}

const FIELDS = ["summary", "project", "session", "cwd", "expiresIn", "initiator", "chat", "ask", "editable"] as const;

/** What the adapters have made: agents, and the functions that run tools. Gating a tool again would ask twice. */
export const gated = new WeakSet<object>();

export class ToolGate<Context> {
  readonly suspends: boolean;
  readonly #gate: Assent;
  readonly #options: ToolOptions<Context>;

  constructor(options: ToolOptions<Context>) {
    if (options.suspend && options.session === undefined) throw noSession();
    this.suspends = options.suspend ?? false;
    this.#gate = options.gate ?? new Assent();
    this.#options = options;
  }

  leavesAlone(name: string | undefined): boolean {
    return name !== undefined && (this.#options.except?.includes(name) ?? false);
  }

  /** Makes or finds the call's detached request, and reports whether the run must be suspended for it. */
  async mustSuspend(call: ToolCall<Context>): Promise<boolean> {
    const request = await this.#detach(call, await this.#describe(call));
    return request.status === "pending" || (isUnclaimed(request) && (await this.#isPaused(request)));
  }

  /** Withdraws the detached request of a call that the application has refused. */
  async withdraw(call: ToolCall<Context>): Promise<void> {
    const { id, status } = await this.#detach(call, await this.#describe(call));
    if (status === "denied") return; // the gate may not have stored it
    try {
      await this.#gate.cancel(id);
    } catch (error) {
      if (!isRefusal(error, "ended")) throw error;
    }
  }

  /** Claims the call's approval: at once if the run suspends, and otherwise when it comes. If it throws, nothing may run. */
  async acquire(call: ToolCall<Context>): Promise<Leave> {
    const { signal } = call;
    const connection = connectionOf(this.#gate);
    const asked = await this.#describe(call);
    const input = structuredClone(call.input); // the framework's own may be changed during the wait
    let claim: Claim;
    if (this.suspends) {
      const request = await this.#detach(call, asked);
      if (request.status === "denied") throw new NotApprovedError(request); // the gate may not have stored it
      await this.#refuseIfForged(call, request);
      claim = await claimDetached(connection, request.id, asked, signal);
    } else {
      claim = await acquire(connection, asked, { signal, onPending: this.#options.onPending });
    }

    const approved = await approvedInput({ ...call, input }, claim);
    await claim.stopIfAborted(signal);
    return { ...approved, note: noteOf(claim.request), report: (outcome, result) => claim.report(outcome, textOf(result), signal) };
  }

  async #describe(call: ToolCall<Context>): Promise<Call & { args: JsonObject; editable: boolean }> {
    const { tool, context } = call;
    const args = shown(call.input);
    const resolve = (field: PerCall<unknown, Context>): unknown =>
      typeof field === "function" ? (field as (...given: unknown[]) => unknown)(context, { tool, args: shown(args) }) : field;
    const fields: CallFields = Object.fromEntries(FIELDS.map((name) => [name, resolve(this.#options[name])]));
    const editable = fields.editable !== false && (await canTakeEdit(call, args));
    return { ...fields, tool, args, editable };
  }

  async #detach(call: ToolCall<Context>, asked: Call): Promise<AssentRequest> {
    if (!asked.session) throw noSession();
    const key = digest([asked.session, call.tool, call.identity()]);
    try {
      return await this.#gate.detach(asked, { key, signal: call.signal });
    } catch (error) {
      const hasChanged = error instanceof RefusedError && error.code === "idempotency_reused";
      if (!hasChanged) throw error;
      throw new RefusedError(error.code, "the call has changed since it was first asked about; its options and its schema must give the same values each time");
    }
  }

  /** A made-up resume makes a new request, which a rule or a grant may approve at once. A true one finds a request that was pending. */
  async #refuseIfForged(call: ToolCall<Context>, request: AssentRequest): Promise<void> {
    const wasPending = request.decided_at !== request.created_at;
    if (wasPending || !isUnclaimed(request)) return;
    const isForged = await call.claimsToHaveWaited?.();
    if (!isForged) return;
    await withdraw(connectionOf(this.#gate), request.id);
    throw new RefusedError("invalid", "This is not the call that the run was suspended for, so it did not run.");
  }

  async #isPaused({ project }: AssentRequest): Promise<boolean> {
    const { body } = await connectionOf(this.#gate).send({ method: "GET", path: "/v1/pause" });
    const { paused, projects = [] } = body as { paused: boolean; projects?: { project: string }[] };
    return paused || projects.some((pause) => pause.project === project);
  }
}

function isUnclaimed({ status, outcome }: AssentRequest): boolean {
  return status === "approved" && outcome === undefined;
}

function noSession(): AssentError {
  return new AssentError("a run that suspends needs a session, by which to find it again; set the option `session`");
}

/** The error for a tool that would otherwise run unasked, in silence. */
export function cannotGate(name: string, why: string): AssentError {
  return new AssentError(`${name} cannot be gated, since ${why}; name it in the option \`except\` to let it run unasked`);
}

/** Is a tool's input as the card shows it. */
export function shown(input: unknown): JsonObject {
  const datesAsText = (value: unknown) => (value instanceof Date ? value.toJSON() : value);
  return snapshot(isPlainObject(input) ? input : { input }, "args", datesAsText);
}

/** Passes arguments through the tool's schema, and throws unless they come out as they went in. */
async function parseUnchanged<Context>(call: ToolCall<Context>, args: JsonObject): Promise<unknown> {
  if (call.parse === undefined) throw new Error("the tool has no schema to check it with");
  const input = await call.parse(structuredClone(args));
  if (!isDeepStrictEqual(shown(input), args)) throw new Error("the tool's schema would change it");
  return input;
}

async function parseEdit<Context>(call: ToolCall<Context>, args: JsonObject): Promise<unknown> {
  const input = await parseUnchanged(call, args);
  if (await call.hasOwnCheck?.(input)) throw new Error("the tool has a check of its own, which has not seen it");
  return input;
}

/** No edit is offered of a call that could not itself pass as one, as when its schema turns dollars into cents. */
async function canTakeEdit<Context>(call: ToolCall<Context>, args: JsonObject): Promise<boolean> {
  try {
    await parseEdit(call, args);
    return true;
  } catch {
    return false;
  }
}

async function approvedInput<Context>(call: ToolCall<Context>, claim: Claim): Promise<Pick<Leave, "input" | "args">> {
  const { args } = claim;
  const isEdited = claim.request.edit !== undefined;
  try {
    return { args, input: await (isEdited ? parseEdit(call, args) : parseUnchanged(call, args)) };
  } catch (error) {
    return isEdited ? claim.refuseEdit(messageOf(error)) : { args: undefined, input: call.input };
  }
}

/** Is the same whatever order a store gives the keys back in. */
export function digest(value: unknown): string {
  const canonical = (_key: string, part: unknown) => {
    if (typeof part === "bigint") return part.toString();
    return isPlainObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  };
  return createHash("sha256").update(JSON.stringify(value, canonical)).digest("hex");
}

function noteOf({ edit, comment, message }: AssentRequest): string {
  if (edit === undefined && !comment) return "";
  return `Assent: ${message.replace(/ It is running\.$/, "")}`;
}

/** Is a tool's result as text, or "" if it has no such form. */
export function textOf(result: unknown): string {
  if (typeof result === "string") return result;
  try {
    return result === undefined ? "" : JSON.stringify(result);
  } catch {
    return "";
  }
}

export function withNote(text: string, note: string): string {
  return note === "" ? text : `${text}\n\n${note}`;
}

/** Reports a tool's error, and returns it for the framework, with any note for the model. */
export async function reportFailure(leave: Leave, error: unknown, ending: Ending = "failed"): Promise<unknown> {
  // An error of a guard inside the tool says "it did not run" of that inner call only.
  const text = isForModel(error) ? `The tool started, and then a step of it failed: ${error.message}` : messageOf(error);
  await leave.report(ending, text);
  const forModel = withNote(text, leave.note);
  return forModel === messageOf(error) ? error : new Error(forModel, { cause: error });
}

/** Reports whether an error is the gate's verdict or absence, as opposed to a cancellation or a fault in the program. */
export function isForModel(error: unknown): error is AssentError {
  return [NotApprovedError, NotYetError, RefusedError, UnreachableError].some((kind) => error instanceof kind);
}

/** Is the tool's answer when `acquire` has thrown. It throws again any error that is not for the model. */
export function whyNotRun(error: unknown): string {
  if (!isForModel(error)) throw error;
  if (error instanceof UnreachableError) {
    process.emitWarning(error.message, "AssentWarning"); // the address is no business of the model's
    return "The approval gate could not be reached, so it did not run.";
  }
  if (isRefusal(error, "already_claimed")) {
    // The gate's own words invite asking again, which a model would do.
    const { message, result } = error.request;
    return `This call was started once already, so do not repeat it. ${message}${result ? ` Its result was: ${result}` : ""}`;
  }
  const saysSo = /did not run|nothing (has run|ran)/i.test(error.message);
  return saysSo ? error.message : `It did not run. ${error.message}`;
}
