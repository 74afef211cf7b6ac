import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";

import { fakeGate, reply, running } from "./support/fake-gate.js";

const mustNotRun = (_args) => assert.fail("it ran");
const same = (args) => args;

/** Answers a claim with an edit that is spelt as given. */
const edited = (edit) => reply(200, JSON.stringify(running({ args: { amount: "masked" }, edit: "EDIT" })).replace('"EDIT"', () => edit));

test("a value that JSON would change is refused before asking, with its path", async (t) => {
  const gate = await fakeGate(t);
  const values = [
    NaN, -Infinity, new Map(), new Set(), new Date(), new Uint8Array(1), /x/, new (class Order {})(), Object(1), Symbol(), () => 1,
    "\ud800", { "\udc00": 1 }, { [Symbol()]: 1 }, { toJSON: () => 1 }, JSON.parse('{"__proto__": {}}'), { __proto__: { admin: true } },
    [undefined], Array(1), Object.assign([], { named: 1 }),
  ];
  for (const value of values) {
    const args = { order: { lines: [value] } };
    const refusal = { name: "RefusedError", code: "malformed", message: /\bargs\.order\.lines\[0\]/ };
    await assert.rejects(gate.client.guard({ tool: "t", args }, mustNotRun), refusal);
    await assert.rejects(gate.client.detach({ tool: "t", args }), refusal);
    await assert.rejects(gate.client.resume("r1", args, mustNotRun), refusal);
    await assert.rejects(gate.client.propose({ action: "t", args }), refusal);
  }
  const loop = {};
  loop.self = loop;
  await assert.rejects(gate.client.guard({ tool: "t", args: loop }, mustNotRun), { code: "too_deep" });
  await assert.rejects(gate.client.guard({ tool: "t", args: [1] }, mustNotRun), /send a plain object/);
  await assert.rejects(gate.client.ask({ question: "\ud800" }), /question has half/);
  assert.deepEqual(gate.routes(), []);
});

test("numbers are spelt as ECMAScript does, and a bigint in plain digits", async (t) => {
  const gate = await fakeGate(t);
  const got = await gate.client.guard({ tool: "t", args: { n: [5.0, 1e-7, 1e16, 1e21, -0, 2n ** 70n] } }, same);
  assert.equal(gate.callsTo("claim")[0].body, '{"args":{"n":[5,1e-7,10000000000000000,1e+21,0,1180591620717411303424]}}');
  assert.deepEqual(got.n, [5, 1e-7, 1e16, 1e21, 0, 2n ** 70n]);
});

test("the function gets what was asked about, however the caller's object changes", async (t) => {
  const gate = await fakeGate(t, { claim: reply(200, running({ args: { amount: "masked" } })) });
  let reads = 0;
  const args = {
    lines: [1],
    absent: undefined,
    foreign: runInNewContext("({ a: 1 })"),
    get amount() {
      return ++reads;
    },
  };
  const guarded = gate.client.guard({ tool: "t", args }, same);
  args.lines.push(2);
  const asked = { lines: [1], foreign: { a: 1 }, amount: 1 };
  assert.deepEqual(await guarded, asked);
  assert.deepEqual(gate.sent("requests").args, asked);
  assert.deepEqual(gate.sent("claim").args, asked);
});

test("a number in an edit reaches the function as that very value", async (t) => {
  const values = [
    ["90", 90], ["90.50", 90.5], ["1E2", 100], ["0.1", 0.1], ["0e5", 0], ["1e21", 1e21], ["5e-324", 5e-324],
    ["9007199254740991", 2 ** 53 - 1], ["9007199254740993", 9007199254740993n], ["[-9007199254740993]", [-9007199254740993n]],
    ['"\\"9007199254740993\\\\"', '"9007199254740993\\'],
  ];
  const gate = await fakeGate(t, { claim: values.map(([digits]) => edited(`{"amount":${digits}}`)) });
  for (const [, amount] of values) {
    assert.deepEqual(await gate.client.guard({ tool: "t", args: { order: "A1", amount: 900 } }, same), { order: "A1", amount });
  }
});

test("an edit that cannot be used runs nothing, and is reported", async (t) => {
  const edits = [
    '{"amount":0.10000000000000000001}', '{"amount":9007199254740993.0}', '{"amount":1e400}', '{"amount":[1e-400]}',
    '{"admin":true}', '{"toString":1}', '{"__proto__":{"admin":true}}', '{"amount":{"__proto__":{}}}', "[1]", "null",
  ];
  const gate = await fakeGate(t, { claim: edits.map(edited) });
  for (const edit of edits) {
    await assert.rejects(gate.client.guard({ tool: "t", args: { amount: 900 } }, mustNotRun), { code: "unusable_edit" }, edit);
    assert.equal(gate.sent("outcome").outcome, "failed");
  }
  assert.equal(gate.callsTo("outcome").length, edits.length);
});

test("a function that could not follow an edit is offered none, and never runs on one", async (t) => {
  const gate = await fakeGate(t, { claim: edited('{"amount":90}') });
  const call = { tool: "t", args: { amount: 900 } };
  const deaf = () => assert.fail("it ran");
  for (const [editable, run] of [[undefined, deaf], [true, deaf], [false, mustNotRun]]) {
    await assert.rejects(gate.client.guard({ ...call, editable }, run), { code: "unusable_edit" });
    assert.equal(gate.sent("requests").editable, false);
  }
  await assert.rejects(gate.client.resume("r1", call.args, deaf), { code: "unusable_edit" });
});

test("a reply with the longest text is read", async (t) => {
  const text = '"1'.repeat(1 << 20);
  const gate = await fakeGate(t, { r1: reply(200, running({ args: { text } })) });
  assert.equal((await gate.client.get("r1")).args.text, text);
});
