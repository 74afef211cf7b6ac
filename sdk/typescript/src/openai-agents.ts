// The adapter for the OpenAI Agents SDK.
import { randomUUID } from "node:crypto";

import { Agent, invokeFunctionTool, RunToolApprovalItem } from "@openai/agents";
import type { AgentOutputType, FunctionTool, RunContext, RunState, Tool } from "@openai/agents";
import { hasDynamicFunctionToolApprovalPolicy, prepareFunctionToolInput } from "@openai/agents-core/utils/internal";
import { getFunctionToolDisplayName, getToolCallDisplayName, toSmartString } from "@openai/agents/utils";

import { AssentError, messageOf, RefusedError } from "./errors.js";
import { encode, isPlainObject } from "./json.js";
import { cannotGate, gated, isForModel, reportFailure, ToolGate, whyNotRun, withNote } from "./tool-gate.js";
import type { Leave, ToolCall, ToolOptions } from "./tool-gate.js";

export type { PerCall, ToolOptions } from "./tool-gate.js";

/* eslint-disable @typescript-eslint/no-explicit-any -- the framework's own way to say "any tool" or "any agent" */
type AnyTool<Context> = FunctionTool<Context, any, any>;
type AnyAgent<Context> = Agent<Context, any>;
/* eslint-enable @typescript-eslint/no-explicit-any */
type Details = Parameters<FunctionTool["invoke"]>[2];

/** The framework hides a tool's failure behind one of these answers. */
const STOCK_FAILURE = /^(An error occurred while running the tool\.|Tool '.*' timed out after \d+ms\.$)/;

/** The gated tools that suspend their run, by their `invoke`, which a copy of the tool shares. */
const suspending = new WeakMap<object, GatedTool<unknown>>();

/**
 * Returns a copy of a function tool that runs only once the gate has approved its call.
 * An option's function is given the run's `context`.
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

async function nextStep(run: RunContext, { agent, rawItem: call }: RunToolApprovalItem): Promise<"approve" | "wait" | "ask the application"> {
  if (call.type !== "function_call") return "ask the application";
  const named = agent.tools.find((tool) => getFunctionToolDisplayName(tool) === getToolCallDisplayName(call));
  const tool = named?.type === "function" ? suspending.get(named.invoke) : undefined;
  if (tool === undefined) return "ask the application";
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
  return gated.has(tool.invoke) ? tool : new GatedTool(gate, tool).build();
}

class GatedTool<Context> {
  readonly #gate: ToolGate<Context>;
  readonly #tool: AnyTool<Context>;

  constructor(gate: ToolGate<Context>, tool: AnyTool<Context>) {
    this.#gate = gate;
    this.#tool = tool;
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
    if (callId !== undefined && savedMark(run, callId) !== undefined) return true;
    try {
      const isUndecided = await this.mustSuspend(run, text, callId);
      if (isUndecided) return true;
    } catch (error) {
      if (!isForModel(error)) throw error; // `invoke` meets any other again, and can tell the model
    }
    return this.needsOwnApproval(run, text, callId);
  }

  async #invoke(run: RunContext<Context>, text: string, details: Details): Promise<unknown> {
    let leave: Leave;
    try {
      leave = await this.#gate.acquire({ ...this.#call(run, text, details?.toolCall?.callId), signal: details?.signal });
    } catch (error) {
      return whyNotRun(error);
    }

    const input = leave.args === undefined ? text : encode(leave.args);
    const approvedDetails = details?.toolCall ? copyWith(details, { toolCall: { ...details.toolCall, arguments: input } }) : details;
    let result: unknown;
    try {
      result = await invokeFunctionTool({ tool: this.#tool, runContext: run, input, details: approvedDetails });
    } catch (error) {
      throw await reportFailure(leave, error);
    }
    const hasFailed = typeof result === "string" && STOCK_FAILURE.test(result);
    await leave.report(hasFailed ? "failed" : "succeeded", result);
    return leave.note === "" ? result : addNote(result, leave.note);
  }

  #call(run: RunContext<Context>, text: string, callId: string | undefined): ToolCall<Context> {
    const hasGuardrails = (this.#tool.inputGuardrails?.length ?? 0) > 0;
    return {
      tool: getFunctionToolDisplayName(this.#tool) ?? this.#tool.name,
      context: run.context,
      input: this.#parse(text),
      parse: (args) => this.#parse(encode(args)),
      hasOwnCheck: (edited) => hasGuardrails || this.#tool.needsApproval(run, edited, callId),
      identity: () => markOf(run, callId ?? randomUUID()),
    };
  }

  /** Is the input that the tool's `execute` would get. */
  #parse(text: string): unknown {
    const prepared = prepareFunctionToolInput(this.#tool, text)?.result;
    if (prepared === undefined) return JSON.parse(text); // a tool that `tool()` did not make
    if (prepared.success) return prepared.value;
    throw new RefusedError("invalid", `The arguments do not fit the tool's schema: ${messageOf(prepared.error)}`);
  }
}

// A provider may use a call's id again in the session's next run, and the framework gives a run no id that lasts.
// So each call gets a random mark. It is kept as the message of a rejection of a tool that does not exist:
// a run's state has no other place for a tool's own data.
const MARKS = "assent_marks";

function savedMark(run: RunContext, callId: string): string | undefined {
  return run.getRejectionMessage(MARKS, callId, { functionTool: false });
}

function markOf(run: RunContext, callId: string): string {
  const saved = savedMark(run, callId);
  if (saved !== undefined) return saved;
  const mark = randomUUID();
  const item = new RunToolApprovalItem({ type: "hosted_tool_call", name: MARKS, id: callId }, new Agent({ name: MARKS }));
  run.rejectTool(item, { message: mark });
  return mark;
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
