import { acquire, claimDetached, type Claim } from "./claim.js";
import { Connection } from "./connection.js";
import { AssentError, messageOf, NoAnswerError } from "./errors.js";
import { snapshot } from "./json.js";
import { cancel, create, exchange, get, post, untilDecided, withdraw, type SignalOption, type WaitOptions } from "./requests.js";
import type { AssentRequest, Call, NoticeLabels, Proposal, Question } from "./types.js";

export interface AssentOptions {
  /** The gate, or its nodes separated by commas. The default is ASSENT_URL, or else http://127.0.0.1:7420. */
  url?: string | undefined;
  /** An agent's token. The default is ASSENT_TOKEN. */
  token?: string | undefined;
  /**
   * How many milliseconds a call keeps trying a gate that is unreachable. The default is 30,000, or 3,000 until the
   * gate has answered once. Whatever the patience, a pending request is waited for until it expires.
   * A busy gate is not down: unless the patience is 0, it is tried for two minutes.
   */
  patience?: number | undefined;
}

export interface DetachOptions extends SignalOption {
  /** With the same key and the same fields, a later call finds this request instead of making another. */
  key?: string | undefined;
}

/** The work that needs approval. It must go by `args`, which a person may have edited. */
export type Guarded<Args, Result> = (args: Args, request: AssentRequest) => Result | PromiseLike<Result>;

/** Gives this package's adapters a client's connection. */
export let connectionOf: (gate: Assent) => Connection;

/** A gate and an agent's token. One client serves any number of calls at once. */
export class Assent {
  readonly #connection: Connection;

  static {
    connectionOf = (gate) => gate.#connection;
  }

  /** Makes no call. */
  constructor(options: AssentOptions = {}) {
    const url = options.url ?? process.env.ASSENT_URL ?? "";
    const token = options.token ?? process.env.ASSENT_TOKEN ?? "";
    this.#connection = new Connection(url === "" ? "http://127.0.0.1:7420" : url, token, options.patience);
  }

  /**
   * Asks, waits, and calls `run` once if the call is approved, and otherwise not at all. It reports how `run` ended,
   * and returns its value or throws its error. If the signal aborts first, it withdraws the request.
   *
   * People may edit the call, unless `editable` is false or `run` declares no parameter.
   */
  async guard<Args extends object, Result>(call: Call<Args>, run: Guarded<Args, Result>, options: WaitOptions = {}): Promise<Result> {
    const editable = takesArguments(run) && call.editable !== false;
    const claim = await acquire(this.#connection, { ...call, editable }, options);
    return runClaimed(claim, run, options.signal);
  }

  /** Asks for approval without waiting, and returns the request whatever its status. Come back with `resume`. */
  async detach(call: Call, options: DetachOptions = {}): Promise<AssentRequest> {
    const args = snapshot(call.args ?? {}, "args");
    return this.#leave("/v1/requests", { ...call, args, editable: call.editable !== false, detached: true }, options);
  }

  /**
   * Claims a detached request for the arguments that were asked about, and then goes on as `guard` does.
   * It does not wait: while the request is pending, or the gate is paused, it throws a NotYetError.
   */
  async resume<Args extends object, Result>(id: string, args: Args, run: Guarded<Args, Result>, options: SignalOption = {}): Promise<Result> {
    const claim = await claimDetached(this.#connection, id, { args, editable: takesArguments(run) }, options.signal);
    return runClaimed(claim, run, options.signal);
  }

  /** Puts a question to a person, and returns their choices or the text that they typed. An answer approves nothing. */
  async ask(question: Question, options: WaitOptions = {}): Promise<[string, ...string[]]> {
    const asked = await create(this.#connection, "/v1/questions", question, options.signal);
    const { id } = asked.request;
    let last = asked;
    try {
      if (asked.request.status === "pending") last = await untilDecided(this.#connection, asked, get(id), options);
    } catch (error) {
      await withdraw(this.#connection, id);
      throw error;
    }
    if (last.request.status !== "answered") throw new NoAnswerError(last.request);
    const [first, ...rest] = last.request.answer ?? [];
    if (first === undefined) throw this.#connection.notAGate(last.status);
    return [first, ...rest];
  }

  /** Puts a question without waiting. Its `answer` comes with the callback, or from `get`. */
  askDetached(question: Question, options: DetachOptions = {}): Promise<AssentRequest> {
    return this.#leave("/v1/questions", { ...question, detached: true }, options);
  }

  /** Asks the gate to run one of its actions once a person confirms it. Nothing has been done yet when it returns. */
  async propose(proposal: Proposal, options: DetachOptions = {}): Promise<AssentRequest> {
    const args = snapshot(proposal.args ?? {}, "args");
    return this.#leave("/v1/proposals", { ...proposal, args }, options);
  }

  /** Tells the agent's owner something, and waits for no answer. */
  async notify(text: string, options: NoticeLabels & SignalOption = {}): Promise<void> {
    const { signal, ...labels } = options;
    const { status } = await this.#connection.send(post("/v1/notices", { ...labels, text }), signal);
    if (status !== 200) throw this.#connection.notAGate(status);
  }

  /** Returns a request as it stands. An approval is not leave to run: `resume` it. */
  async get(id: string, options: SignalOption = {}): Promise<AssentRequest> {
    const { request } = await exchange(this.#connection, get(id), options.signal, id);
    return request;
  }

  /** Withdraws a request that has not been claimed. */
  async cancel(id: string, options: SignalOption = {}): Promise<AssentRequest> {
    const { request } = await cancel(this.#connection, id, options.signal);
    return request;
  }

  /** Makes a request that outlives its caller. */
  async #leave(path: string, fields: object, { key, signal }: DetachOptions): Promise<AssentRequest> {
    const { request } = await create(this.#connection, path, fields, signal, key);
    // With a key the request may be an earlier call's, and can be found again.
    if (signal?.aborted && key === undefined) await withdraw(this.#connection, request.id);
    signal?.throwIfAborted();
    return request;
  }
}

/** A function such as `() => refund(40)` would run its own arguments on the approval of an edit. */
function takesArguments(run: unknown): boolean {
  if (typeof run !== "function") throw new AssentError("there is no function to run; pass the work as one, as in (args) => refund(args)");
  return run.length > 0;
}

async function runClaimed<Args, Result>(claim: Claim, run: Guarded<Args, Result>, signal: AbortSignal | undefined): Promise<Result> {
  let result: Result;
  try {
    result = await run(claim.args as Args, claim.request);
  } catch (error) {
    await claim.report("failed", messageOf(error), signal);
    throw error;
  }
  await claim.report("succeeded", result, signal);
  return result;
}
