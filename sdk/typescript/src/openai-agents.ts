// The adapter for the OpenAI Agents SDK.
import { randomUUID } from "node:crypto";

import { Agent, createCustomSpan, getCurrentSpan, getCurrentTrace, invokeFunctionTool } from "@openai/agents";
import { NoopTrace, RunToolApprovalItem, withTraceContext } from "@openai/agents";
import type { AgentOutputType, FunctionTool, RunContext, RunState, Tool } from "@openai/agents";
// A tool keeps its schema to itself, and nothing public runs it. If these go, the import fails; if they change, `guard` refuses the tool.
import { hasDynamicFunctionToolApprovalPolicy, prepareFunctionToolInput, setFunctionToolPreparedInput } from "@openai/agents-core/utils/internal";
import { getFunctionToolDisplayName, getToolCallDisplayName, toSmartString } from "@openai/agents/utils";

import type { Ending } from "./claim.js";
import { AssentError, messageOf, RefusedError } from "./errors.js";
import { decode, encode, isPlainObject } from "./json.js";
import { cannotGate, digest, gated, isForModel, reportFailure, ToolGate, whyNotRun, withNote } from "./tool-gate.js";
import type { Leave, ToolCall, ToolOptions } from "./tool-gate.js";

export type { PerCall, ToolOptions } from "./tool-gate.js";

/* eslint-disable @typescript-eslint/no-explicit-any -- the framework's own way to say "any tool" or "any agent" */
type AnyTool<Context> = FunctionTool<Context, any, any>;
type AnyAgent<Context> = Agent<Context, any>;
/* eslint-enable @typescript-eslint/no-explicit-any */
type Details = Parameters<FunctionTool["invoke"]>[2];

/** The gated tools that suspend their run, by their `invoke`, which a copy of the tool shares. */
const suspending = new WeakMap<object, GatedTool<unknown>>();

/**
 * Returns a copy of a function tool that runs only once the gate has approved its call.
 * An option's function is given the run's `context`.
 *
 * - Its `timeoutMs` does not count the wait. After a timeout the work may go on, so the gate records `unknown`.
 * - A tool with input guardrails is offered no edit.
 * - The framework checks nothing against a plain JSON schema, so such a tool must check its own input, edits included.
 * - It must come from `tool()`, of the one copy of the framework, loaded with `import`. Otherwise it is refused.
 * - The framework itself ends a run in which one agent uses a call's id again.
 */
export function guardTool<Context, Gated extends AnyTool<Context>>(
  tool: Gated & AnyTool<Context>,
  options: ToolOptions<Context> = {},
): Gated {
  return guard(new ToolGate(options), tool) as Gated;
}

/** Returns a clone of an agent with every tool gated. It throws if the agent could reach a tool that is not. */
export function guardAgent<Context, Output extends AgentOutputType>(
  agent: Agent<Context, Output>,
  options: ToolOptions<Context> = {},
): Agent<Context, Output> {
  const gate = new ToolGate(options);
  if ("capabilities" in agent) {
    throw new AssentError(`the agent ${agent.name} gets tools from its sandbox, which cannot be gated; use guardTool on each of its own`);
  }
  for (const { name } of agent.mcpServers) {
    if (!gate.leavesAlone(name)) throw cannotGate(`the MCP server ${name}`, "the agent lists its tools only as it runs");
  }
  for (const handoff of agent.handoffs) {
    const target = "agent" in handoff ? handoff.agent : handoff;
    if (gated.has(target) || gate.leavesAlone(target.name)) continue;
    throw cannotGate(`the handoff to ${target.name}`, "that agent did not come from guardAgent");
  }
  const clone = agent.clone({ tools: agent.tools.map((tool) => guard(gate, tool)) });
  gated.add(clone);
  return clone;
}

/**
 * Readies a suspended run's state to be run again. Each call that the gate has decided, either way, may then go on
 * to its claim, and the others stay interrupted. It throws if the gate cannot be asked.
 *
 * It returns the interruptions that now wait only for the application's own approval.
 */
export async function approveDecided<Context, Root extends AnyAgent<Context>>(state: RunState<Context, Root>): Promise<RunToolApprovalItem[]> {
  const run = state._context as RunContext;
  const left: RunToolApprovalItem[] = [];
  for (const item of state.getInterruptions()) {
    const step = await nextStep(run, item);
    if (step === "approve") state.approve(item);
    if (step === "ask the application") left.push(item);
  }
  return left;
}

/**
 * Call it after each run, and run the state again while it returns true. The framework interrupts a run when the
 * model's arguments are no JSON object, before the gate can be asked, so no callback would ever resume it.
 * This lets such a call go on to its error. It cannot run.
 */
export function approveMalformed<Context, Root extends AnyAgent<Context>>(state: RunState<Context, Root>): boolean {
  const isMalformed = (item: RunToolApprovalItem) => suspendingToolOf(item) !== undefined && !isObjectText(item.arguments ?? "");
  const malformed = state.getInterruptions().filter(isMalformed);
  for (const item of malformed) state.approve(item);
  return malformed.length > 0;
}

function isObjectText(text: string): boolean {
  return isPlainObject(decode(text));
}

function suspendingToolOf({ agent, rawItem: call }: RunToolApprovalItem): GatedTool<unknown> | undefined {
  if (call.type !== "function_call") return undefined;
  const named = agent.tools.find((tool) => getFunctionToolDisplayName(tool) === getToolCallDisplayName(call));
  return named?.type === "function" ? suspending.get(named.invoke) : undefined;
}

async function nextStep(run: RunContext, item: RunToolApprovalItem): Promise<"approve" | "wait" | "ask the application"> {
  const call = item.rawItem;
  const tool = suspendingToolOf(item);
  if (tool === undefined || call.type !== "function_call") return "ask the application";
  if (!tool.accepts(call.arguments)) return "approve"; // it cannot run, and the model must hear why

  const isUndecided = await tool.mustSuspend(run, call.arguments, call.callId);
  if (isUndecided) return "wait";
  const needsOwnApproval = await tool.needsOwnApproval(run, call.arguments, call.callId);
  return needsOwnApproval ? "ask the application" : "approve";
}

function guard<Context>(gate: ToolGate<Context>, tool: Tool<Context>): Tool<Context> {
  if (gate.leavesAlone(tool.name)) return tool;
  if (tool.type !== "function") throw cannotGate(`the tool ${tool.name}`, "it is not a function tool");
  // The framework knows the result of `asTool` by its identity, and would drop the interruptions of a copy's agent.
  if ("on" in tool) throw cannotGate(`the tool ${tool.name}`, "it is an agent, whose own tools are the ones to gate");
  if (gated.has(tool.invoke)) return tool;
  const canReadSchema = prepareFunctionToolInput(tool, "not JSON")?.result.success === false;
  if (!canReadSchema) {
    throw cannotGate(`the tool ${tool.name}`, "its schema cannot be read: it must come from `tool()`, of an @openai/agents loaded with `import`");
  }
  return new GatedTool(gate, tool).build();
}

class GatedTool<Context> {
  readonly #gate: ToolGate<Context>;
  readonly #tool: AnyTool<Context>;
  readonly #name: string;

  constructor(gate: ToolGate<Context>, tool: AnyTool<Context>) {
    this.#gate = gate;
    this.#tool = tool;
    this.#name = getFunctionToolDisplayName(tool) ?? tool.name;
  }

  build(): AnyTool<Context> {
    const tool = copyWith(this.#tool, {
      invoke: (run, text, details) => this.#invoke(run, text, details),
      timeoutMs: undefined, // it is for the work, not for the wait
    });
    // Only if need be, since the framework interrupts the run when a tool with such a function is sent broken JSON.
    if (this.#gate.suspends || hasDynamicFunctionToolApprovalPolicy(this.#tool)) {
      tool.needsApproval = (run, args, callId) => this.#needsApproval(run, JSON.stringify(args), callId);
    }
    if (this.#gate.suspends) suspending.set(tool.invoke, this as GatedTool<unknown>);
    gated.add(tool.invoke);
    return tool;
  }

  accepts(text: string): boolean {
    try {
      this.#parse(text);
      return true;
    } catch {
      return false;
    }
  }

  mustSuspend(run: RunContext, text: string, callId: string | undefined): Promise<boolean> {
    return this.#gate.mustSuspend(this.#call(run as RunContext<Context>, text, callId));
  }

  needsOwnApproval(run: RunContext, text: string, callId: string | undefined): Promise<boolean> {
    return this.#tool.needsApproval(run, this.#parse(text), callId);
  }

  async #needsApproval(run: RunContext, text: string, callId: string | undefined): Promise<boolean> {
    if (!this.accepts(text)) return false; // `invoke` tells the model
    if (!this.#gate.suspends) return this.needsOwnApproval(run, text, callId);
    // The framework asks again on resume. A call that then went ahead unapproved would leave a state that cannot be loaded.
    const notes = new CallNotes(run, this.#name, text, callId);
    if (notes.get("interrupted")) return true;
    notes.set("mark", randomUUID());
    const interrupts = (await this.#isUndecided(run, text, callId)) || (await this.needsOwnApproval(run, text, callId));
    if (interrupts) notes.set("interrupted", "yes");
    return interrupts;
  }

  async #isUndecided(run: RunContext, text: string, callId: string | undefined): Promise<boolean> {
    try {
      return await this.mustSuspend(run, text, callId);
    } catch (error) {
      if (!isForModel(error)) throw error;
      return false; // `invoke` meets the error again, and can tell the model
    }
  }

  async #invoke(run: RunContext<Context>, text: string, details: Details): Promise<unknown> {
    let leave: Leave;
    try {
      leave = await this.#gate.acquire({ ...this.#call(run, text, details?.toolCall?.callId), signal: details?.signal });
    } catch (error) {
      return whyNotRun(error);
    }

    const result = await this.#runApproved(leave, run, leave.args === undefined ? text : encode(leave.args), details);
    return leave.note === "" ? result : addNote(result, leave.note);
  }

  async #runApproved(leave: Leave, run: RunContext<Context>, input: string, given: Details = {}): Promise<unknown> {
    const details = copyWith(given, { toolCall: given.toolCall && { ...given.toolCall, arguments: input } });
    let ending = "unknown" as Ending; // it stays so if the tool's timeout comes first
    const invoke = async (...call: Parameters<FunctionTool<Context>["invoke"]>): Promise<unknown> => {
      let hasFailed = false;
      try {
        return await noticingFailure(this.#tool, () => (hasFailed = true), () => this.#tool.invoke(...call));
      } catch (error) {
        hasFailed = true;
        throw error;
      } finally {
        ending = hasFailed ? "failed" : "succeeded";
      }
    };

    let result: unknown;
    try {
      // Parsed again, the arguments could have other values than the card showed, such as a new id.
      const prepared = prepareFunctionToolInput(this.#tool, input);
      if (prepared) setFunctionToolPreparedInput(details, { ...prepared, result: { success: true, value: leave.input } });
      result = await invokeFunctionTool({ tool: copyWith(this.#tool, { invoke }), runContext: run, input, details });
    } catch (error) {
      throw await reportFailure(leave, error, ending === "unknown" ? "unknown" : "failed");
    }
    await leave.report(ending, result);
    return result;
  }

  #call(run: RunContext<Context>, text: string, callId: string | undefined): ToolCall<Context> {
    const hasGuardrails = (this.#tool.inputGuardrails?.length ?? 0) > 0;
    return {
      tool: this.#name,
      context: run.context,
      input: this.#parse(text),
      parse: (args) => this.#parse(encode(args)),
      hasOwnCheck: (edited) => hasGuardrails || this.#tool.needsApproval(run, edited, callId),
      identity: () => new CallNotes(run, this.#name, text, callId).mark(),
    };
  }

  /** Is the input that the tool's `execute` would get. */
  #parse(text: string): unknown {
    if (!isObjectText(text)) throw new RefusedError("invalid", "The arguments are not a JSON object.");
    const prepared = prepareFunctionToolInput(this.#tool, text)?.result;
    if (prepared?.success) return prepared.value;
    throw new RefusedError("invalid", `The arguments do not fit the tool's schema: ${messageOf(prepared?.error)}`);
  }
}

/** Runs a tool. The framework turns its failure into an answer like any other, and tells only the current span, so this stands in for that. */
function noticingFailure<Result>({ name }: { name: string }, onFailure: () => void, invoke: () => Result): Result {
  const current = getCurrentSpan();
  const span = current?.clone() ?? createCustomSpan({ data: { name }, disabled: true });
  span.setError = (error) => {
    if (error.data?.tool_name === name) onFailure();
    current?.setError(error);
  };
  return withTraceContext({ trace: getCurrentTrace() ?? new NoopTrace(), span }, invoke);
}

/**
 * What the adapter knows of a call, saved with its run. Each note is the message of a rejection of a tool that
 * does not exist: a run's state has no other place for a tool's own data.
 */
class CallNotes {
  readonly #run: RunContext;
  readonly #id: string;

  constructor(run: RunContext, tool: string, text: string, callId: string = randomUUID()) {
    this.#run = run;
    this.#id = digest([tool, callId, JSON.parse(text)]); // the agents of one run share its notes, and may use the same ids
  }

  get(name: "mark" | "interrupted"): string | undefined {
    return this.#run.getRejectionMessage(`assent_${name}`, this.#id, { functionTool: false });
  }

  set(name: "mark" | "interrupted", message: string): void {
    const tool = `assent_${name}`;
    const item = new RunToolApprovalItem({ type: "hosted_tool_call", name: tool, id: this.#id }, new Agent({ name: tool }));
    this.#run.rejectTool(item, { message });
  }

  /** Is random, since a provider may use a call's id again in the session's next run, and a run has no id that lasts. */
  mark(): string {
    const mark = this.get("mark") ?? randomUUID();
    this.set("mark", mark);
    return mark;
  }
}

function addNote(result: unknown, note: string): unknown {
  const parts: unknown[] = Array.isArray(result) ? result : [result];
  const isContent = (part: unknown) =>
    isPlainObject(part) && (part.type === "text" || part.type === "image" || part.type === "file") && part.type in part;
  if (parts.length > 0 && parts.every(isContent)) return [...parts, { type: "text", text: note }];
  return withNote(toSmartString(result), note);
}

/** Unlike a spread, it keeps the hidden properties in which the framework holds a tool's namespace and a call's settings. */
function copyWith<Value extends object>(value: Value, changes: Partial<Value>): Value {
  const properties = { ...Object.getOwnPropertyDescriptors(value), ...Object.getOwnPropertyDescriptors(changes) };
  return Object.create(Object.getPrototypeOf(value) as object, properties) as Value;
}
