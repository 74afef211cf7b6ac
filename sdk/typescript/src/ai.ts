// The adapter for the Vercel AI SDK, versions 6 and 7.
import { asSchema, type ModelMessage, type Tool, type ToolApprovalResponse, type ToolResultPart } from "ai";

import { AssentError } from "./errors.js";
import { cannotGate, gated, isForModel, reportFailure, shown, textOf, ToolGate, whyNotRun, withNote } from "./tool-gate.js";
import type { Leave, ToolCall, ToolOptions } from "./tool-gate.js";

export type { PerCall, ToolOptions } from "./tool-gate.js";

/** What both versions give to `execute` and `needsApproval`. */
interface CallOptions {
  toolCallId: string;
  messages: ModelMessage[];
  abortSignal?: AbortSignal;
  context?: unknown;
  experimental_context?: unknown;
}

type ModelOutput = ToolResultPart["output"];

/** The parts of a tool that the adapter uses, in a form that fits both versions. */
interface AnyTool {
  inputSchema: Tool["inputSchema"];
  isProviderExecuted?: boolean;
  execute?: (input: unknown, options: CallOptions) => unknown;
  needsApproval?: boolean | ((input: unknown, options: CallOptions) => boolean | PromiseLike<boolean>);
  toModelOutput?: (result: { toolCallId: string; input: unknown; output: unknown }) => ModelOutput | PromiseLike<ModelOutput>;
}

/** The gated tools that suspend their run, by their `execute`, which a copy of the tool shares. */
const suspending = new WeakMap<object, GatedTool>();

/**
 * Returns the same tools, each of which runs only once the gate has approved its call.
 * A call that is not approved is a tool error, whose message the model reads.
 *
 * An option's function is given the tool's entry in `toolsContext`, or in version 6 `experimental_context`.
 *
 * - Make a streaming `execute` an `async function*`. A plain function that returns a stream gives only its last output.
 * - A person's comment or edit is added to what the model reads, and not to the tool's `output`.
 *   So a history that is rebuilt from UI messages lacks it.
 * - The framework's `timeout` also counts a wait in place.
 * - No edit is offered if the schema has no validator, or would transform the input again.
 */
export function guardTools<Tools extends Record<string, { inputSchema: unknown }>, Context = unknown>(
  tools: Tools,
  options: ToolOptions<Context> = {},
): Tools {
  const gate = new ToolGate(options as ToolOptions<unknown>);
  return Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, guard(gate, name, tool as AnyTool)])) as Tools;
}

function guard(gate: ToolGate<unknown>, name: string, tool: AnyTool): AnyTool {
  if (gate.leavesAlone(name)) return tool;
  if (!tool.execute || tool.isProviderExecuted) throw cannotGate(`the tool ${name}`, "it does not run in this process");
  return gated.has(tool.execute) ? tool : new GatedTool(gate, name, tool).build();
}

/** A suspended run, in the terms of `generateText`. */
export interface SuspendedRun {
  tools: Record<string, { inputSchema: unknown; execute?: object | undefined }>;
  /** The run's own messages, and then those of its response. */
  messages: ModelMessage[];
  toolsContext?: Record<string, unknown> | undefined;
  experimental_context?: unknown;
}

/**
 * Returns the messages with which to go on, or undefined while the run must stay suspended: the AI SDK
 * resumes a step only once all its calls are decided. It throws if the gate cannot be asked.
 *
 * An approval that the application must give itself is waited for too. Add its response to the messages first.
 * Pass the run's `toolsContext` or `experimental_context` too, if the options read them.
 *
 * A resume must find the request that the run was suspended for, so an altered history runs nothing, even under
 * an allow rule. It is found by the call and the user's last message: do not let `prepareStep` change that one.
 * This cannot cover a tool that waits in place, or has its own `needsApproval`. A made-up call of one is asked about as usual.
 */
export async function resumeMessages(run: SuspendedRun): Promise<ModelMessage[] | undefined> {
  const { tools, messages, toolsContext, experimental_context } = run;
  const lastFromUser = messages.findLastIndex((message) => message.role === "user");
  if (openApprovals(messages.slice(0, lastFromUser + 1)).length > 0) {
    throw new AssentError("a user's message follows a suspended call, which the AI SDK does not allow; resume first, and then add it");
  }
  const responses: ToolApprovalResponse[] = [];
  for (const { toolCallId, toolName, input, approvalId, approved } of openApprovals(messages)) {
    const tool = suspending.get(tools[toolName]?.execute ?? {});
    const options = { toolCallId, messages, context: toolsContext?.[toolName], experimental_context };
    if (approved === false) {
      await tool?.withdraw(input, options);
      continue;
    }
    const isUndecided = await tool?.mustSuspend(input, options);
    if (isUndecided) return undefined;
    if (approved === true) continue;
    if (tool === undefined || (await tool.needsOwnApproval(input, options))) return undefined;
    // This only lets the tool try its claim. The gate has the last word.
    responses.push({ type: "tool-approval-response", approvalId, approved: true });
  }

  const last = messages.at(-1);
  if (last?.role !== "tool") return responses.length === 0 ? messages : [...messages, { role: "tool", content: responses }];
  return [...messages.slice(0, -1), { ...last, content: [...last.content, ...responses] }]; // only the last message's are read
}

class GatedTool {
  readonly #gate: ToolGate<unknown>;
  readonly #name: string;
  readonly #tool: AnyTool;
  /** What the model must be told beside each call's result, by the call's input. */
  readonly #notes = new WeakMap<object, string>();

  constructor(gate: ToolGate<unknown>, name: string, tool: AnyTool) {
    this.#gate = gate;
    this.#name = name;
    this.#tool = tool;
  }

  build(): AnyTool {
    // The framework looks at what `execute` returns at once, before the gate has answered.
    const streams = Object.prototype.toString.call(this.#tool.execute) === "[object AsyncGeneratorFunction]";
    const execute = (input: unknown, options: CallOptions) => (streams ? this.#run(input, options) : lastOf(this.#run(input, options)));
    const tool: AnyTool = { ...this.#tool, execute, toModelOutput: (result) => this.#toModelOutput(result) };
    if (this.#gate.suspends) {
      tool.needsApproval = (input, options) => this.#needsApproval(input, options);
      suspending.set(execute, this);
    }
    gated.add(execute);
    return tool;
  }

  mustSuspend(input: unknown, options: CallOptions): Promise<boolean> {
    return this.#gate.mustSuspend(this.#call(input, options));
  }

  withdraw(input: unknown, options: CallOptions): Promise<void> {
    return this.#gate.withdraw(this.#call(input, options));
  }

  async needsOwnApproval(input: unknown, options: CallOptions): Promise<boolean> {
    const { needsApproval = false } = this.#tool;
    return typeof needsApproval === "function" ? needsApproval.call(this.#tool, input, options) : needsApproval;
  }

  async #needsApproval(input: unknown, options: CallOptions): Promise<boolean> {
    // The framework asks again on resume, and version 6 takes false for a forged approval.
    if (isResumed(options)) return true;
    try {
      const isUndecided = await this.mustSuspend(input, options);
      if (isUndecided) return true;
    } catch (error) {
      if (!isForModel(error)) throw error; // `execute` meets any other again, and can tell the model
    }
    return this.needsOwnApproval(input, options);
  }

  /** Yields each output of the tool, once the call is approved. */
  async *#run(input: unknown, options: CallOptions): AsyncGenerator {
    const leave = await this.#acquire(input, options);
    if (isObject(input)) this.#notes.set(input, leave.note);
    let output: unknown;
    let ending: "succeeded" | "abandoned" | "failed" = "abandoned";
    try {
      const result = this.#tool.execute?.(leave.input, options);
      for await (output of isAsyncIterable(result) ? result : [result]) yield output;
      ending = "succeeded";
    } catch (error) {
      ending = "failed";
      throw await reportFailure(leave, error);
    } finally {
      if (ending === "succeeded") await leave.report("succeeded", output);
      if (ending === "abandoned") await leave.report("failed", "The run stopped reading the tool's output.");
    }
  }

  async #acquire(input: unknown, options: CallOptions): Promise<Leave> {
    try {
      return await this.#gate.acquire(this.#call(input, options));
    } catch (error) {
      throw new AssentError(whyNotRun(error), { cause: error });
    }
  }

  #call(input: unknown, options: CallOptions): ToolCall<unknown> {
    return {
      tool: this.#name,
      context: options.context ?? options.experimental_context,
      input,
      parse: (args) => parse(this.#tool, args),
      hasOwnCheck: (edited) => this.needsOwnApproval(edited, options),
      identity: () => [options.toolCallId, shown(input), turnOf(options)],
      claimsToHaveWaited: async () => isResumed(options) && !(await this.needsOwnApproval(input, options)),
      signal: options.abortSignal,
    };
  }

  async #toModelOutput(result: { toolCallId: string; input: unknown; output: unknown }): Promise<ModelOutput> {
    const output = (await this.#tool.toModelOutput?.(result)) ?? defaultOutput(result.output);
    const note = isObject(result.input) ? this.#notes.get(result.input) : undefined;
    return note ? addNote(output, note) : output;
  }
}

async function parse(tool: AnyTool, args: unknown): Promise<unknown> {
  const result = await asSchema(tool.inputSchema).validate?.(args);
  if (result === undefined) throw new Error("the tool's schema checks nothing");
  if (!result.success) throw result.error;
  return result.value;
}

function defaultOutput(output: unknown): ModelOutput {
  if (typeof output === "string") return { type: "text", value: output };
  return { type: "json", value: JSON.parse(JSON.stringify(output ?? null)) as null };
}

function addNote(output: ModelOutput, note: string): ModelOutput {
  const asText = { type: "text" as const, text: note };
  switch (output.type) {
    case "content":
      return { ...output, value: output.value.concat(asText) };
    case "text":
    case "json":
      return { ...output, type: "text", value: withNote(textOf(output.value), note) };
    case "error-text":
    case "error-json":
      return { ...output, type: "error-text", value: withNote(textOf(output.value), note) };
    case "execution-denied":
      return { ...output, reason: withNote(output.reason ?? "", note) };
  }
}

type Part = Exclude<ModelMessage["content"], string>[number];

function partsOf(message: ModelMessage): Part[] {
  return typeof message.content === "string" ? [{ type: "text", text: message.content }] : message.content;
}

function isResumed({ toolCallId, messages }: CallOptions): boolean {
  return openApprovals(messages).some((open) => open.toolCallId === toolCallId);
}

/** Tells a call from earlier ones with its id, by what is the same before the model's response and after it. */
function turnOf({ toolCallId, messages }: CallOptions): unknown {
  const earlierResults = messages.flatMap(partsOf).filter((part) => part.type === "tool-result" && part.toolCallId === toolCallId);
  const request = messages.filter((message) => message.role === "user").slice(-1);
  const words = request.flatMap(partsOf).map((part) => (part.type === "text" ? part.text : ""));
  return [earlierResults.length, words.join("")];
}

/** A call that the framework suspended for, and that has no result yet. */
interface OpenApproval {
  toolCallId: string;
  toolName: string;
  input: unknown;
  approvalId: string;
  /** The response so far. */
  approved: boolean | undefined;
}

function openApprovals(messages: ModelMessage[]): OpenApproval[] {
  const calls = new Map<string, { toolName: string; input: unknown }>();
  const open = new Map<string, string>(); // an approval's id, by its call's
  const responses = new Map<string, boolean>();
  for (const part of messages.flatMap(partsOf)) {
    if (part.type === "tool-call") calls.set(part.toolCallId, part);
    if (part.type === "tool-approval-request") open.set(part.toolCallId, part.approvalId);
    if (part.type === "tool-approval-response") responses.set(part.approvalId, part.approved);
    if (part.type === "tool-result") open.delete(part.toolCallId);
  }
  return [...open].flatMap(([toolCallId, approvalId]) => {
    const call = calls.get(toolCallId);
    return call ? [{ toolCallId, toolName: call.toolName, input: call.input, approvalId, approved: responses.get(approvalId) }] : [];
  });
}

async function lastOf(outputs: AsyncIterable<unknown>): Promise<unknown> {
  let last: unknown;
  for await (const output of outputs) last = output;
  return last;
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return isObject(value) && Symbol.asyncIterator in value;
}
