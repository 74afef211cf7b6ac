// The adapter for LangChain and LangGraph.
import { AIMessage, ToolMessage } from "@langchain/core/messages";
import type { ToolCall as ModelCall } from "@langchain/core/messages/tool";
import { ensureConfig } from "@langchain/core/runnables";
import { isStructuredTool, ToolInputParsingException, type StructuredToolInterface, type ToolRunnableConfig } from "@langchain/core/tools";
import { Validator } from "@langchain/core/utils/json_schema";
import { interopParseAsync, isInteropZodSchema } from "@langchain/core/utils/types";
import { getCurrentTaskInput, interrupt, isCommand, isGraphBubbleUp } from "@langchain/langgraph";
import type { AgentMiddleware } from "langchain";

import { AssentError, messageOf, NotYetError, RefusedError, UnreachableError } from "./errors.js";
import { isPlainObject } from "./json.js";
import { cannotGate, gated, isForModel, reportFailure, textOf, ToolGate, whyNotRun, withNote } from "./tool-gate.js";
import type { Leave, ToolOptions } from "./tool-gate.js";

export type { PerCall, ToolOptions } from "./tool-gate.js";

/** What an option's function is given: the tool's config, with the run's `context` and `configurable`. */
export type ToolConfig<Context = unknown> = Omit<ToolRunnableConfig, "context"> & { context: Context; state?: unknown };

/** The value of the interrupt with which a run suspends. */
export interface Suspension {
  assent: { tool: string; message: string; requestId?: string };
}

/**
 * Returns a tool that runs only once the gate has approved its call. The session is the `thread_id`, unless one is given.
 *
 * With `suspend`, the graph is interrupted, which needs a checkpointer. Resume it with `invoke(null, config)`.
 */
export function guardTool<Gated extends StructuredToolInterface, Context = unknown>(
  tool: Gated,
  options: ToolOptions<ToolConfig<Context>> = {},
): Gated {
  return guard(gateFor(options), tool);
}

/** Returns a middleware for `createAgent` that gates every tool as `guardTool` does. Put it last. */
export function assentMiddleware<Context = unknown>(options: ToolOptions<ToolConfig<Context>> = {}): AgentMiddleware {
  const gate = gateFor(options);
  return {
    name: "AssentMiddleware",

    wrapModelCall(request, handler) {
      for (const tool of request.tools) checkGateable(gate, tool);
      return handler(request);
    },

    async wrapToolCall(request, handler) {
      const { tool, toolCall } = request;
      if (gate.leavesAlone(toolCall.name)) return handler(request);
      // A later middleware might supply the tool, and it would run unasked.
      if (!isStructuredTool(tool)) return errorMessage(toolCall, `It did not run: there is no tool named ${toolCall.name}.`);
      const gatedTool = guard(gate, tool);
      try {
        return await handler({ ...request, tool: gatedTool });
      } catch (error) {
        const isMisuse = error instanceof AssentError && !isForModel(error);
        if (isMisuse || isGraphBubbleUp(error) || request.runtime.signal?.aborted) throw error;
        // An agent tells its model of a tool's error, but ends the run for one that comes through a middleware.
        return errorMessage(toolCall, `${String(error)}\n Please fix your mistakes.`);
      }
    },
  };
}

function gateFor<Context>(options: ToolOptions<ToolConfig<Context>>): ToolGate<ToolConfig<Context>> {
  const threadOf = ({ configurable }: ToolConfig) => (configurable?.thread_id as string | number | undefined)?.toString();
  return new ToolGate({ ...options, session: options.session ?? threadOf });
}

function checkGateable<Config>(gate: ToolGate<Config>, tool: object): void {
  const { name, type, metadata } = tool as { name?: string; type?: string; metadata?: { headlessTool?: boolean } };
  const label = name ?? type ?? Object.keys(tool)[0];
  if (gate.leavesAlone(label)) return;
  if (!isStructuredTool(tool) || metadata?.headlessTool) throw cannotGate(`the tool ${String(label)}`, "it does not run in this process");
}

function guard<Gated extends StructuredToolInterface, Context>(gate: ToolGate<ToolConfig<Context>>, tool: Gated): Gated {
  if (gate.leavesAlone(tool.name) || gated.has(Reflect.get(tool, "invoke"))) return tool;
  checkGateable(gate, tool);
  const invoke = (input: unknown, given?: ToolRunnableConfig) => {
    const config = ensureConfig(given) as ToolConfig<Context>;
    return interruptIfPostponed(run(gate, tool, input, config), config);
  };
  gated.add(invoke);
  return Object.assign(Object.create(tool) as Gated, { invoke, call: invoke }); // `stream` and `batch` use `invoke`
}

/** What `run` returns for a call that must be tried again when the graph resumes. */
class Postponed {
  constructor(readonly details: Suspension["assent"]) {}
}

/** The gated calls of each step, by the state that a ToolNode gives them all. */
const callsOfStep = new WeakMap<object, Promise<unknown>[]>();

/** Interrupts only once the step's other calls have ended, since the process may end with the run. */
async function interruptIfPostponed(call: Promise<unknown>, { state }: ToolConfig): Promise<unknown> {
  const step = typeof state === "object" && state !== null ? state : {};
  const calls = callsOfStep.get(step) ?? [];
  calls.push(call);
  callsOfStep.set(step, calls);

  const result = await call;
  if (!(result instanceof Postponed)) return result;
  await Promise.allSettled(calls);
  // `interrupt` returns each value that the run has been resumed with, none of which counts, and then throws.
  for (;;) interrupt({ assent: result.details });
}

/** `input` is the model's call, or else bare arguments. */
async function run<Context>(
  gate: ToolGate<ToolConfig<Context>>,
  tool: StructuredToolInterface,
  input: unknown,
  config: ToolConfig<Context>,
): Promise<unknown> {
  const modelCall = isModelCall(input) ? input : config.toolCall;
  const modelArgs = isModelCall(input) ? input.args : input;
  // LangGraph has no public way to tell. If it renames this key, every suspending call is refused.
  if (gate.suspends && !config.configurable?.__pregel_checkpointer) {
    throw new AssentError("a run that suspends needs a checkpointer and a thread_id; give the graph or the agent both");
  }
  const parsed = await parse(tool, modelArgs);
  let leave: Leave;
  try {
    leave = await gate.acquire({
      tool: tool.name,
      context: config,
      input: parsed,
      parse: (args) => parse(tool, args),
      identity: () => [modelCall?.id, modelArgs, stepOf(config, modelCall)],
      signal: config.signal,
    });
  } catch (error) {
    const details = { tool: tool.name, message: messageOf(error) };
    if (error instanceof NotYetError) return new Postponed({ ...details, requestId: error.request.id });
    if (gate.suspends && isResuming(config) && hasNoVerdict(error)) return new Postponed(details);
    const why = whyNotRun(error);
    return modelCall?.id === undefined ? why : errorMessage(modelCall, why);
  }
  return runApproved(leave, tool, modelArgs, modelCall, config);
}

async function runApproved(
  leave: Leave,
  tool: StructuredToolInterface,
  modelArgs: unknown,
  modelCall: ModelCall | undefined,
  config: ToolConfig,
): Promise<unknown> {
  const args = leave.args ?? modelArgs;
  const approved = leave.args === undefined ? withFixedInput(tool, leave.input) : tool;
  let result: unknown;
  try {
    result = await approved.invoke(modelCall ? { ...modelCall, type: "tool_call", args } : args, config);
  } catch (error) {
    throw await reportFailure(isGraphBubbleUp(error) ? { ...leave, note: "" } : leave, error);
  }
  const message = messageIn(result, modelCall);
  await leave.report(message?.status === "error" ? "failed" : "succeeded", message?.content ?? result);
  if (leave.note === "") return result;
  if (message === undefined) return isCommand(result) ? result : withNote(textOf(result), leave.note);
  const { content } = message;
  message.content = typeof content === "string" ? withNote(content, leave.note) : [...content, { type: "text", text: leave.note }];
  return result;
}

/** A tool parses its arguments again, and its schema may then give other values than the card showed, such as a new id. */
function withFixedInput(tool: StructuredToolInterface, input: unknown): StructuredToolInterface {
  const work = Reflect.get(tool, "_call") as ((...given: unknown[]) => unknown) | undefined; // what each kind of tool implements
  if (work === undefined) return tool;
  const _call = (_parsedAgain: unknown, ...rest: unknown[]) => work.call(tool, input, ...rest);
  return Object.assign(Object.create(tool) as StructuredToolInterface, { _call });
}

/** Checks arguments as the tool itself does, and returns the input that its function would get. */
async function parse(tool: StructuredToolInterface, given: unknown): Promise<unknown> {
  const args = typeof given === "string" ? { input: given } : given; // a tool that takes one text
  try {
    if (isInteropZodSchema(tool.schema)) return await interopParseAsync(tool.schema, args);
    const { valid, errors } = new Validator(tool.schema as object).validate(args);
    if (!valid) throw new Error(errors.map(({ error }) => error).join(" "));
    return args;
  } catch (error) {
    throw new ToolInputParsingException(`Received tool input did not match expected schema\n${messageOf(error)}`, textOf(args));
  }
}

/** LangGraph has no public way to tell. If it renames this key, the model is told of an outage that should have postponed the call. */
function isResuming({ configurable }: ToolConfig): boolean {
  return configurable?.__pregel_resuming === true;
}

/** Reports whether the gate failed to say how the request stands, so that it may yet be approved. */
function hasNoVerdict(error: unknown): boolean {
  if (error instanceof RefusedError) return ["unauthorized", "forbidden", "busy", "idempotency_reused"].includes(error.code);
  return error instanceof UnreachableError;
}

/**
 * Tells a call from earlier ones with its id: by the model's message, or where there is none by the graph's task.
 * The message is better, since a fork of the run keeps it.
 */
function stepOf(config: ToolConfig, call: ModelCall | undefined): unknown {
  const state = config.state ?? getCurrentTaskInput();
  const history = isPlainObject(state) ? state.messages : state;
  const messages: unknown[] = Array.isArray(history) ? history : [];
  const fromModel = messages.filter((message) => AIMessage.isInstance(message));
  const source = fromModel.findLast(({ tool_calls }) => tool_calls?.some(({ id }) => id === call?.id));
  return source?.id ?? config.configurable?.checkpoint_ns;
}

/** Finds the message with which a tool's result answers the model. */
function messageIn(result: unknown, call: ModelCall | undefined): ToolMessage | undefined {
  const update = isCommand(result) && isPlainObject(result.update) ? result.update.messages : result;
  const messages: unknown[] = Array.isArray(update) ? update : [update];
  return messages.filter((message) => ToolMessage.isInstance(message)).find((message) => message.tool_call_id === call?.id);
}

function errorMessage({ id = "", name }: ModelCall, content: string): ToolMessage {
  return new ToolMessage({ tool_call_id: id, name, content, status: "error" });
}

function isModelCall(input: unknown): input is ModelCall {
  return isPlainObject(input) && input.type === "tool_call";
}
