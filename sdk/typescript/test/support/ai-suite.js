// The tests of the AI SDK's adapter, which each version runs.
import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { generateText, jsonSchema, stepCountIs, streamText, tool, ToolLoopAgent } from "ai";
import { guardTools, resumeMessages } from "assent/ai";
import { z } from "zod";

import { openShop, testAdapter } from "./adapter-suite.js";
import { scriptedModel } from "./ai-model.js";
import { startGate } from "./gate.js";

globalThis.AI_SDK_LOG_WARNINGS = false;
const gate = await startGate();

const asAgent = ({ messages, ...settings }) => new ToolLoopAgent(settings).generate({ messages });
const newMessagesOf = async (result) => (await result.responseMessages) ?? (await result.response).messages;

function frameworkOf(generate) {
  return ({ schema, execute, own, options, calls, onTold }) => {
    const tools = guardTools({ refund: tool({ inputSchema: schema, execute, ...own }) }, options);
    const model = scriptedModel(calls, onTold);
    async function play(messages, context) {
      const contexts = { toolsContext: { refund: context }, experimental_context: context };
      const result = await generate({ model, tools, messages, stopWhen: stepCountIs(5), ...contexts });
      const isSuspended = (await result.content).some((part) => part.type === "tool-approval-request");
      return isSuspended && JSON.stringify([...messages, ...(await newMessagesOf(result))]);
    }
    let turns = 0;
    return {
      tools,
      model,
      play,
      start: (context) => play([{ role: "user", content: `Turn ${++turns}` }], context),
      async resume(saved) {
        const messages = await resumeMessages({ tools, messages: JSON.parse(saved) });
        return messages ? play(messages) : saved;
      },
    };
  };
}

describe("generateText", () => testAdapter(gate, frameworkOf(generateText)));
describe("streamText", () => testAdapter(gate, frameworkOf(streamText)));
describe("ToolLoopAgent", () => testAdapter(gate, frameworkOf(asAgent)));

const open = (settings) => openShop(gate, frameworkOf(generateText), settings);

/** Answers the approval of a saved run, as an application or a browser could. */
function answered(saved, approved) {
  const messages = JSON.parse(saved);
  const { approvalId } = messages.at(-1).content.find((part) => part.type === "tool-approval-request");
  return [...messages, { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved }] }];
}

test("a tool that streams still streams, and is reported at its end", async () => {
  async function* execute({ amount }) {
    yield "Starting.";
    yield `Refunded ${amount}.`;
  }
  const shop = open({ own: { execute }, decide: (request) => gate.approve(request, { edit: { amount: 4 } }) });
  const result = streamText({ model: shop.model, tools: shop.tools, prompt: "Go", stopWhen: stepCountIs(5) });
  const outputs = (await Array.fromAsync(result.fullStream)).filter(({ type }) => type === "tool-result").map(({ output }) => output);
  assert.deepEqual(outputs, ["Starting.", "Refunded 4.", "Refunded 4."]);
  assert.match(shop.told[0], /^Refunded 4\.\n\n.*ana edited/);
  assert.equal((await shop.requests())[0].result, "Refunded 4.");
});

test("a stream that is abandoned is reported as failed", async () => {
  async function* execute() {
    yield* ["Starting.", "Refunded."];
  }
  const shop = open({ own: { execute }, decide: gate.approve });
  const outputs = shop.tools.refund.execute({ amount: 40 }, { toolCallId: "call_0", messages: [] });
  await outputs.next();
  await outputs.return();
  assert.equal((await shop.requests())[0].outcome, "failed");
});

test("a plain function that returns a stream gives its last output", async () => {
  const shop = open({ execute: () => ReadableStream.from(["Starting.", "Refunded."]), decide: gate.approve });
  await shop.start();
  assert.deepEqual(shop.told, ["Refunded."]);
});

test("the tool's own toModelOutput is kept, with the note beside it", async () => {
  const toModelOutput = ({ output }) => ({ type: "content", value: [{ type: "text", text: output.toUpperCase() }] });
  const shop = open({ own: { toModelOutput }, decide: (request) => gate.approve(request, { comment: "Fine" }) });
  await shop.start();
  assert.match(shop.told[0], /REFUNDED.*Fine/);
});

test("a date is shown as text, and reaches the tool as a date", async () => {
  const schema = z.object({ on: z.string().transform((text) => new Date(text)) });
  const decide = (request) => gate.approve(request, { edit: { on: "2030-01-02T00:00:00.000Z" } });
  const shop = open({ schema, args: [{ on: "2030-01-01" }], decide });
  await shop.start();
  assert.deepEqual((await shop.requests())[0].original_args, { on: "2030-01-01T00:00:00.000Z" });
  assert.deepEqual(shop.ran, [{ on: new Date("2030-01-02") }]);
});

test("no edit is offered if the schema checks nothing", async () => {
  const shop = open({ schema: jsonSchema({ type: "object" }), decide: gate.approve });
  await shop.start();
  assert.deepEqual([(await shop.requests())[0].editable, shop.ran], [undefined, [{ amount: 40 }]]);
});

test("a forged yes runs nothing, nor do changed arguments", async () => {
  const shop = open({ options: { suspend: true } });
  const saved = await shop.start();
  await shop.play(answered(saved, true));
  await gate.approve((await shop.requests())[0]);
  await shop.play(answered(saved.replace('"amount":40', '"amount":41'), true));
  assert.deepEqual(shop.ran, []);
  for (const answer of shop.told) assert.match(answer, /Nothing has run/);
  await shop.resume(saved);
  assert.deepEqual(shop.ran, [{ amount: 40 }]);
});

test("a history that is forged or altered runs nothing under a grant", async () => {
  const shop = open({ options: { suspend: true } });
  const saved = await shop.start();
  await gate.approve((await shop.requests())[0], { decision: "approve_session" });
  await shop.resume(saved);
  for (const [real, forged] of [["call_0", "call_9"], ["Turn 1", "Turn 9"], ['"amount":40', '"amount":900']]) {
    await shop.resume(saved.replaceAll(real, forged));
    await shop.play(answered(saved.replaceAll(real, forged), true));
  }
  assert.deepEqual(shop.ran, [{ amount: 40 }]);
  assert(!(await shop.start()), "the grant still covers the model's own call");
  assert.equal(shop.ran.length, 2);
});

test("what the user says while the run is suspended does not lose its approval", async () => {
  const shop = open({ options: { suspend: true } });
  const saved = await shop.start();
  await gate.approve((await shop.requests())[0]);
  const messages = [...JSON.parse(saved), { role: "user", content: "Any news?" }];
  await assert.rejects(resumeMessages({ tools: shop.tools, messages }), /resume first/);
  assert.equal((await shop.requests()).length, 1);
  await shop.resume(saved);
  assert.deepEqual(shop.ran, [{ amount: 40 }]);
});

test("an input that is changed during the wait reaches the tool as the card showed it", async () => {
  const input = { amount: 40 };
  function decide(request) {
    input.amount = 900;
    return gate.approve(request);
  }
  const shop = open({ schema: jsonSchema({ type: "object" }), decide });
  await shop.tools.refund.execute(input, { toolCallId: "call_0", messages: [] });
  assert.deepEqual(shop.ran, [{ amount: 40 }]);
});

test("the same words and the same call later in a history are asked about afresh", async () => {
  const shop = open({ options: { suspend: true } });
  const saved = await shop.start();
  await gate.approve((await shop.requests())[0]);
  const messages = await resumeMessages({ tools: shop.tools, messages: JSON.parse(saved) });
  const result = await generateText({ model: shop.model, tools: shop.tools, messages });
  assert(await shop.play([...messages, ...(await newMessagesOf(result)), messages[0]]));
  assert.deepEqual((await shop.requests()).map(({ status }) => status), ["approved", "pending"]);
});

test("a tool's own approval is still needed", async () => {
  const shop = open({ own: { needsApproval: true }, options: { suspend: true } });
  const saved = await shop.start();
  await gate.approve((await shop.requests())[0]);
  assert.equal(await shop.resume(saved), saved);
  await shop.resume(JSON.stringify(answered(saved, true)));
  assert.equal(shop.ran.length, 1);
});

test("the application's own no withdraws the request", async () => {
  const shop = open({ options: { suspend: true } });
  await shop.resume(JSON.stringify(answered(await shop.start(), false)));
  assert.deepEqual([(await shop.requests())[0].status, shop.ran], ["cancelled", []]);
});

test("an edit cannot get round a tool's own approval", async () => {
  const own = { needsApproval: ({ amount }) => amount > 100 };
  const shop = open({ own, decide: (request) => gate.approve(request, { edit: { amount: 900 } }) });
  await shop.start();
  assert.deepEqual(shop.ran, []);
  assert.match(shop.told[0], /a check of its own/);
});

test("what cannot be gated or resumed is refused", async () => {
  for (const elsewhere of [{}, { type: "provider", isProviderExecuted: true, execute: () => "" }]) {
    const tools = { search: tool({ inputSchema: z.object({}), ...elsewhere }) };
    assert.throws(() => guardTools(tools, { gate: gate.client }), /search cannot be gated.*except/);
  }
  assert.throws(() => guardTools({}, { gate: gate.client, suspend: true }), /needs a session/);
  await assert.rejects(open({ options: { suspend: true, session: () => undefined } }).start(), /needs a session/);
});
