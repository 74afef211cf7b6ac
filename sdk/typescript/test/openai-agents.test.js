import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { Agent, getAllMcpTools, handoff, run, RunState, tool, toolNamespace, webSearchTool } from "@openai/agents";
import { approveDecided, guardAgent, guardTool } from "assent/openai-agents";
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
    const result = await run(agent, input, { context });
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

test("broken JSON from the model interrupts no wait, and strands no suspended run", async () => {
  const waiting = open({ args: ["{"] });
  assert(!(await waiting.start()));
  const shop = open({ args: ["{"], options: { suspend: true } });
  assert(!(await shop.resume(await shop.start())));
  assert.deepEqual([waiting.told.length, shop.told.length, await shop.requests()], [1, 1, []]);
});

test("a tool's timeout is for its work, not for the wait", async () => {
  const shop = open({ own: { timeoutMs: 1 }, execute: () => new Promise(() => {}), decide: gate.approve });
  await shop.start();
  assert.deepEqual([shop.ran.length, (await shop.requests())[0].outcome], [1, "failed"]);
  assert.match(shop.told[0], /timed out/);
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
