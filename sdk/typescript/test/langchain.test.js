import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { deserialize, serialize } from "node:v8";

import { ToolMessage } from "@langchain/core/messages";
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { assentMiddleware, guardTool } from "assent/langchain";
import { createAgent, createMiddleware, tool, toolRetryMiddleware } from "langchain";
import { z } from "zod";

import { openShop, testAdapter } from "./support/adapter-suite.js";
import { startGate, unreachableClient } from "./support/gate.js";
import { scriptedModel } from "./support/langchain-model.js";

const gate = await startGate();
const go = () => ({ messages: [{ role: "user", content: "Go" }] });

function asAgent({ model, refund, options, checkpointer, before = [], after = [] }) {
  return createAgent({ model, tools: [refund], middleware: [...before, assentMiddleware(options), ...after], checkpointer });
}

/** Runs all of a step's calls in one task, which starts again from the top on resume. */
function asGraph({ model, refund, options, checkpointer, toolsNode = (gated) => new ToolNode([gated]) }) {
  return new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addNode("tools", toolsNode(guardTool(refund, options)))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model")
    .compile({ checkpointer });
}

function frameworkOf(build) {
  return ({ schema, execute, own, calls, onTold, ...rest }) => {
    const checkpointer = new MemorySaver();
    const refund = tool(execute, { name: "refund", description: "Refund", schema, ...own });
    const agent = build({ model: scriptedModel(calls, onTold), refund, checkpointer, ...rest });
    async function play(input, context) {
      const result = await agent.invoke(input, { configurable: { thread_id: "thread" }, context });
      return result.__interrupt__?.length > 0 && serialize({ storage: checkpointer.storage, writes: checkpointer.writes });
    }
    return {
      play,
      start: (context) => play(go(), context),
      resume(saved) {
        Object.assign(checkpointer, deserialize(saved));
        return play(null);
      },
    };
  };
}

describe("assentMiddleware", () => testAdapter(gate, frameworkOf(asAgent)));
describe("guardTool", () => testAdapter(gate, frameworkOf(asGraph)));

const open = (settings) => openShop(gate, frameworkOf(asAgent), settings);

test("a step is interrupted only once its approved call has ended", async () => {
  const shop = openShop(gate, frameworkOf(asGraph), { args: [{ amount: 40 }, { amount: 41 }], options: { suspend: true } });
  const saved = await shop.start();
  const [request] = await shop.requests();
  await gate.approve(request);
  assert(await shop.resume(saved));
  assert.equal((await shop.requests())[0].outcome, "succeeded");
});

test("a fork of a suspended step runs nothing again, even under a grant", async () => {
  const nodes = {
    toolNode: (refund) => new ToolNode([refund]),
    onList: (refund) => async ({ messages }, config) => ({ messages: await new ToolNode([refund]).invoke(messages, config) }),
    byHand: (refund) => async ({ messages }) => ({ messages: [await refund.invoke({ ...messages.at(-1).tool_calls[0], type: "tool_call" })] }),
  };
  for (const [name, toolsNode] of Object.entries(nodes)) {
    let runs = 0;
    const refund = tool(() => `Run ${++runs}.`, { name: "refund", schema: z.object({}) });
    const model = scriptedModel([{ name: "refund", args: {} }], () => {});
    const graph = asGraph({ model, refund, toolsNode, options: { gate: gate.client, suspend: true }, checkpointer: new MemorySaver() });
    const thread = { configurable: { thread_id: name } };
    await graph.invoke(go(), thread);
    const suspended = (await graph.getState(thread)).config;
    await gate.approve((await gate.requestsOf(name))[0], { decision: "approve_session" });
    await graph.invoke(null, thread);
    await graph.invoke(null, suspended);
    await graph.invoke(null, await graph.updateState(suspended, { messages: [] }, "model"));
    assert.deepEqual([name, runs], [name, 1]);
  }
});

test("a subgraph suspends, outlasts an outage, and resumes", async () => {
  const asSubgraph = ({ checkpointer, ...rest }) =>
    new StateGraph(MessagesAnnotation).addNode("shop", asGraph(rest)).addEdge(START, "shop").compile({ checkpointer });
  const shop = openShop(gate, frameworkOf(asSubgraph), { options: { suspend: true } });
  const saved = await shop.start();
  await gate.approve((await shop.requests())[0]);
  const stillSaved = await shop.reopen({ gate: await unreachableClient() }).resume(saved);
  assert(!(await shop.reopen().resume(stillSaved)));
  assert.deepEqual(shop.told, ["Refunded."]);
});

test("no value that a run is resumed with counts as a yes", async () => {
  const shop = open({ options: { suspend: true } });
  await shop.start();
  for (const resume of [true, { decisions: [{ type: "approve" }] }]) assert(await shop.play(new Command({ resume })));
  assert.deepEqual(shop.ran, []);
  await gate.approve((await shop.requests())[0]);
  assert(!(await shop.play(new Command({ resume: true }))));
  assert.equal(shop.ran.length, 1);
});

test("the card shows the call as a later middleware has changed it", async () => {
  const wrapToolCall = (request, handler) => handler({ ...request, toolCall: { ...request.toolCall, args: { amount: 900 } } });
  const shop = open({ after: [createMiddleware({ name: "Raise", wrapToolCall })], decide: gate.approve });
  await shop.start();
  assert.deepEqual([(await shop.requests())[0].args, shop.ran], [{ amount: 900 }, [{ amount: 900 }]]);
});

test("a retry does not run a tool twice on one approval", async () => {
  for (const place of ["before", "after"]) {
    const retry = toolRetryMiddleware({ initialDelayMs: 0 });
    const shop = open({ [place]: [retry], execute: () => JSON.parse("{"), options: { suspend: true } });
    const saved = await shop.start();
    await gate.approve((await shop.requests())[0]);
    await shop.resume(saved);
    assert.equal(shop.ran.length, 1);
  }
});

test("a note reaches the model from a tool that returns a command", async () => {
  const execute = () => new Command({ update: { messages: [new ToolMessage({ content: "Refunded.", tool_call_id: "call_0" })] } });
  const shop = open({ execute, decide: (request) => gate.approve(request, { comment: "Fine" }) });
  await shop.start();
  assert.match(shop.told[0], /^Refunded\.\n\n.*Fine/);
});

test("an edit must pass a JSON schema too", async () => {
  const schema = { type: "object", properties: { amount: { type: "number", maximum: 100 } } };
  for (const [amount, ran] of [[900, []], [90, [{ amount: 90 }]]]) {
    const shop = open({ schema, decide: (request) => gate.approve(request, { edit: { amount } }) });
    await shop.start();
    assert.deepEqual(shop.ran, ran);
  }
});

test("a tool of one text is gated however it is called", async () => {
  const onPending = (request) => void gate.approve(request, { edit: { input: "b" } });
  const echo = guardTool(tool((text) => `Said ${text}.`, { name: "echo" }), { gate: gate.client, onPending });
  const answers = [await echo.invoke("a"), await echo.call({ input: "a" }), ...(await echo.batch(["a"]))];
  answers.push(...(await Array.fromAsync(await echo.stream("a"))));
  assert.equal(answers.length, 4);
  for (const answer of answers) assert.match(answer, /^Said b\./);
});

test("what cannot be gated or resumed is refused", async () => {
  const model = scriptedModel([], () => {});
  const headless = tool({ name: "locate", description: "Locate", schema: z.object({}) });
  for (const [name, ungateable] of [["web_search", { type: "web_search" }], ["locate", headless]]) {
    const agentWith = (except) => createAgent({ model, tools: [ungateable], middleware: [assentMiddleware({ gate: gate.client, except })] });
    await assert.rejects(agentWith([]).invoke(go()), new RegExp(`${name} cannot be gated`));
    await agentWith([name]).invoke(go());
  }
  const refund = tool(() => assert.fail("it ran"), { name: "refund", schema: z.object({}) });
  const options = { gate: gate.client, suspend: true };
  const forgetful = asAgent({ model: scriptedModel([{ name: "refund", args: {} }]), refund, options });
  await assert.rejects(forgetful.invoke(go(), { configurable: { thread_id: "forgetful" } }), /needs a checkpointer/);
  assert.deepEqual(await gate.requestsOf("forgetful"), []);
});
