import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { describe, test } from "node:test";

import { Agent, getAllMcpTools, handoff, run, RunContext, RunState, tool, toolNamespace, webSearchTool } from "@openai/agents";
import { setTraceProcessors, setTracingDisabled, withCustomSpan } from "@openai/agents";
import { approveDecided, approveMalformed, guardAgent, guardTool } from "assent/openai-agents";
import { z } from "zod";

import { openShop, testAdapter } from "./support/adapter-suite.js";
import { startGate } from "./support/gate.js";
import { scriptedModel } from "./support/openai-model.js";

const gate = await startGate();

function framework({ schema, execute, own, options, calls, onTold, namespace, made, above = (agent) => agent }) {
  const refund = made ?? tool({ name: "refund", description: "Refund", parameters: schema, execute, ...own });
  const tools = namespace ? toolNamespace({ name: namespace, description: "Money", tools: [refund] }) : [refund];
  const model = scriptedModel(calls.map((call) => ({ ...call, namespace })), onTold);
  const agent = above(guardAgent(new Agent({ name: "shop", model, tools }), options));
  async function play(input, context) {
    let result = await run(agent, input, { context });
    while (approveMalformed(result.state)) result = await run(agent, result.state);
    return result.interruptions.length > 0 && result.state.toString();
  }
  const load = (saved) => RunState.fromString(agent, saved);
  return {
    play,
    load,
    start: (context) => play("Go", context),
    async resume(saved) {
      const state = await load(saved);
      await approveDecided(state);
      return play(state);
    },
  };
}

describe("guardAgent", () => testAdapter(gate, framework));

const open = (settings) => openShop(gate, framework, settings);

test("a forged yes runs nothing, and a run that is not readied stays suspended", async () => {
  const shop = open({ options: { suspend: true } });
  const saved = await shop.start();
  const state = await shop.load(saved);
  state.approve(state.getInterruptions()[0], { alwaysApprove: true });
  await shop.play(state);
  assert.match(shop.told[0], /Nothing has run/);
  await gate.approve((await shop.requests())[0]);
  assert(await shop.play(await shop.load(saved)));
  assert.deepEqual(shop.ran, []);
});

test("a tool's own approval is still needed, and sees the parsed input", async () => {
  const schema = z.object({ amount: z.number().default(900) });
  const own = { needsApproval: async (_run, { amount }) => amount > 100 };
  const waiting = open({ schema, own, args: [{}] });
  assert(await waiting.start());
  assert.deepEqual(await waiting.requests(), []);

  const shop = open({ schema, own, args: [{}], options: { suspend: true } });
  const state = await shop.load(await shop.start());
  assert.deepEqual(await approveDecided(state), []);
  await gate.approve((await shop.requests())[0]);
  const [left] = await approveDecided(state);
  assert(await shop.play(await shop.load(state.toString())));
  state.approve(left);
  await shop.play(state);
  assert.deepEqual(shop.ran, [{ amount: 900 }]);
});

test("an edit cannot get round a tool's own approval or guardrail", async () => {
  const needsApproval = async (_run, { amount }) => amount > 100;
  const edited = open({ own: { needsApproval }, decide: (request) => gate.approve(request, { edit: { amount: 900 } }) });
  await edited.start();
  assert.deepEqual(edited.ran, []);

  const inputGuardrails = [{ name: "any", run: async () => ({ behavior: { type: "allow" } }) }];
  const railed = open({ own: { inputGuardrails }, decide: gate.approve });
  await railed.start();
  assert.deepEqual([(await railed.requests())[0].editable, railed.ran.length], [undefined, 1]);
});

test("arguments that are no JSON object interrupt no wait, and strand no suspended run", async () => {
  const anyObject = { type: "object", properties: {}, required: [], additionalProperties: true };
  for (const text of ["{", "[]", "null"]) {
    for (const settings of [{}, { options: { suspend: true } }, { options: { suspend: true }, schema: anyObject }]) {
      const shop = open({ args: [text], ...settings });
      assert(!(await shop.start()));
      assert.deepEqual([shop.told.length, shop.ran, await shop.requests()], [1, [], []]);
    }
  }

  const shop = open({ args: ["{", { amount: 40 }], options: { suspend: true } });
  const saved = await shop.start();
  await gate.approve((await shop.requests())[0]);
  assert(!(await shop.resume(saved)));
  assert.deepEqual([shop.told.length, shop.ran], [2, [{ amount: 40 }]]);
});

test("a tool's timeout is for its work, which may go on, and not for the wait", async () => {
  for (const timeout of [{}, { timeoutErrorFunction: () => "It timed out." }, { timeoutBehavior: "raise_exception" }]) {
    const shop = open({ own: { timeoutMs: 1, ...timeout }, execute: () => new Promise(() => {}), decide: gate.approve });
    await shop.start().catch((error) => shop.told.push(error.message));
    assert.deepEqual([shop.ran.length, (await shop.requests())[0].outcome], [1, "unknown"]);
    assert.match(shop.told[0], /timed out/);
  }
});

test("the gate records how a tool ended, whatever words it answers with", async () => {
  const stock = "An error occurred while running the tool. Please try again.";
  for (const [execute, outcome, told] of [[() => JSON.parse("{"), "failed", "Sorry."], [() => stock, "succeeded", stock]]) {
    const shop = open({ own: { errorFunction: () => "Sorry." }, execute, decide: gate.approve });
    await shop.start();
    assert.deepEqual([(await shop.requests())[0].outcome, shop.told], [outcome, [told]]);
  }
});

test("a tool's failure is still traced", async (t) => {
  const ended = [];
  const nothing = async () => {};
  const onSpanEnd = async (span) => ended.push(span);
  setTraceProcessors([{ onTraceStart: nothing, onTraceEnd: nothing, onSpanStart: nothing, onSpanEnd, shutdown: nothing, forceFlush: nothing }]);
  setTracingDisabled(false); // the only processor is this one, so nothing is sent
  t.after(() => setTracingDisabled(true));
  const shop = open({ execute: () => withCustomSpan(async () => JSON.parse("{"), { data: { name: "work" } }), decide: gate.approve });
  await shop.start();
  const [call, work] = ["function", "custom"].map((type) => ended.find(({ spanData }) => spanData.type === type));
  assert.deepEqual([work.parentId, call.error.data.tool_name], [call.spanId, "refund"]);
  assert.equal((await shop.requests())[0].outcome, "failed");
});

test("a tool whose schema cannot be read is refused", () => {
  const settings = { name: "refund", description: "Refund", parameters: z.object({}), execute: () => "" };
  const fromCommonJS = createRequire(import.meta.url)("@openai/agents").tool(settings);
  const plain = tool(settings);
  const wrapped = { ...plain, invoke: (...given) => plain.invoke(...given) };
  for (const made of [fromCommonJS, wrapped]) assert.throws(() => guardTool(made, { gate: gate.client }), /refund cannot be gated/);
});

test("agents in one run that use the same call id are each asked about", async () => {
  const options = { gate: gate.client, suspend: true, session: "two-desks" };
  const ran = [];
  function desk(name, amount) {
    const refund = tool({ name: "refund", description: "Refund", parameters: z.object({ amount: z.number() }), execute: () => ran.push(amount) });
    const model = scriptedModel([{ name: "refund", args: { amount } }], () => {});
    return guardAgent(new Agent({ name, model, tools: [refund] }), options).asTool({ toolName: name, toolDescription: name });
  }
  const model = scriptedModel(["north", "south"].map((name) => ({ name, args: { input: "Go" } })), () => {});
  const agent = new Agent({ name: "front", model, tools: [desk("north", 40), desk("south", 41)] });
  const result = await run(agent, "Go");
  for (const request of await gate.requestsOf(options.session)) await gate.approve(request);
  const state = await RunState.fromString(agent, result.state.toString());
  await approveDecided(state);
  await run(agent, state);
  assert.deepEqual(ran.sort(), [40, 41]);
});

test("a context that is used again does not suspend a call that a grant covers", async () => {
  const shop = open({ options: { suspend: true } });
  await shop.start();
  await gate.approve((await shop.requests())[0], { decision: "approve_session" });
  const context = new RunContext({});
  assert.deepEqual([await shop.start(context), await shop.start(context), shop.ran.length], [false, false, 2]);
});

test("a tool with an output schema can be denied", async () => {
  const own = { outputSchema: z.object({ refunded: z.number() }) };
  const shop = open({ own, args: [{ amount: 77 }], decide: (request) => gate.deny(request, "No") });
  await shop.start();
  assert.match(shop.told[0], /Denied by ana/);
});

test("an image stays an image beside the note", async () => {
  const execute = () => ({ type: "image", image: "data:image/png;base64,AA==" });
  const shop = open({ execute, decide: (request) => gate.approve(request, { comment: "Fine" }) });
  await shop.start();
  assert.deepEqual(JSON.parse(shop.told[0]).map(({ type }) => type), ["input_image", "input_text"]);
});

test("a tool keeps its namespace, which the card shows", async () => {
  const shop = open({ namespace: "billing", options: { suspend: true } });
  const saved = await shop.start();
  const [request] = await shop.requests();
  await gate.approve(request);
  await shop.resume(saved);
  assert.deepEqual([request.tool, shop.told], ["billing.refund", ["Refunded."]]);
});

test("an agent that is another's tool suspends that one too", async () => {
  const above = (agent) => {
    const model = scriptedModel([{ name: "shop", args: { input: "Go" } }], () => {});
    return new Agent({ name: "desk", model, tools: [agent.asTool({ toolName: "shop", toolDescription: "Shop" })] });
  };
  const shop = open({ above, options: { suspend: true } });
  const saved = await shop.start();
  await gate.approve((await shop.requests())[0]);
  assert(!(await shop.reopen().resume(saved)));
  assert.deepEqual(shop.told, ["Refunded."]);
});

test("an MCP server's tools are gated once they are listed", async () => {
  const called = [];
  const inputSchema = { type: "object", properties: { amount: { type: "number" } }, required: ["amount"], additionalProperties: false };
  const server = {
    name: "billing",
    listTools: async () => [{ name: "refund", inputSchema }],
    async callTool(_name, args) {
      called.push(args);
      return [{ type: "text", text: "Refunded." }];
    },
  };
  const [made] = await getAllMcpTools([server]);
  const shop = open({ made, options: { suspend: true } });
  const saved = await shop.start();
  assert.deepEqual(called, []);
  await gate.approve((await shop.requests())[0]);
  await shop.reopen().resume(saved);
  assert.deepEqual(called, [{ amount: 40 }]);
});

test("no way to an ungated tool is passed over", () => {
  const options = { gate: gate.client };
  const billing = new Agent({ name: "billing" });
  const ways = [
    ["web_search", { tools: [webSearchTool()] }],
    ["files", { mcpServers: [{ name: "files" }] }],
    ["ask_billing", { tools: [billing.asTool({ toolName: "ask_billing", toolDescription: "Billing" })] }],
    ["billing", { handoffs: [billing] }],
    ["billing", { handoffs: [handoff(billing)] }],
  ];
  for (const [name, settings] of ways) {
    const agent = new Agent({ name: "shop", ...settings });
    assert.throws(() => guardAgent(agent, options), new RegExp(`${name} cannot be gated`));
    guardAgent(agent, { ...options, except: [name] });
  }
  guardAgent(new Agent({ name: "shop", handoffs: [guardAgent(billing, options)] }), options);
});

test("a tool is gated only once", () => {
  const options = { gate: gate.client };
  const refund = guardTool(tool({ name: "refund", description: "Refund", parameters: z.object({}), execute: () => "" }), options);
  assert.equal(guardAgent(new Agent({ name: "shop", tools: [refund] }), options).tools[0], refund);
});
