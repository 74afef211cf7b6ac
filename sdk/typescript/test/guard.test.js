import assert from "node:assert/strict";
import { getEventListeners, once } from "node:events";
import { test } from "node:test";
import { inspect } from "node:util";

import { Assent, AssentError, NoAnswerError, NotApprovedError, NotYetError, RefusedError, UnreachableError } from "assent";

import { drop, fakeGate, problem, reply, request, running, TOKEN } from "./support/fake-gate.js";
import { freeAddress } from "./support/gate.js";

const call = { tool: "refund", args: { amount: 40 } };
const mustNotRun = (_args) => assert.fail("it ran");
const amountOf = (args) => args.amount;

test("only a 200 that shows this request approved and running is leave to run", async (t) => {
  const elsewhere = await fakeGate(t);
  const impostors = {
    "a 202": reply(202, running()),
    "a redirect": reply(307, running(), "application/json", { Location: `${elsewhere.url}/claim` }),
    "a proxy's page": reply(200, "<html>OK</html>", "text/html"),
    "JSON that is sent as a page": reply(200, running(), "text/html"),
    "broken JSON": reply(200, '{"id":"r1"'),
    null: reply(200, "null"),
    "another request": reply(200, running({ id: "r2" })),
    "an unknown status": reply(200, running({ status: "blessed" })),
    "an approval that is not claimed": reply(200, request({ status: "approved" })),
    "a finished run": reply(200, running({ outcome: "succeeded" })),
  };
  for (const [name, claim] of Object.entries(impostors)) {
    const gate = await fakeGate(t, { claim });
    await assert.rejects(gate.client.guard(call, mustNotRun), UnreachableError, name);
    await assert.rejects(gate.client.resume("r1", call.args, mustNotRun), UnreachableError, name);
    assert.deepEqual(gate.routes(), ["requests", "claim", "cancel", "claim"], name);
  }
  assert.deepEqual(elsewhere.routes(), []);
});

test("an unknown status at the create is not an approval", async (t) => {
  const gate = await fakeGate(t, { requests: reply(201, request({ status: "blessed" })) });
  await assert.rejects(gate.client.guard(call, mustNotRun), NotApprovedError);
});

test("the tries of a claim share a key, which is new for each attempt to run", async (t) => {
  const gate = await fakeGate(t, { claim: [problem(503, "unavailable"), drop, reply(502, "", "text/html"), reply(202, request()), reply(200, running())] });
  assert.equal(await gate.client.guard(call, amountOf), 40);
  await gate.client.resume("r1", call.args, amountOf);
  const keys = gate.callsTo("claim").map(({ key }) => key);
  assert.equal(new Set(keys.slice(0, 5)).size, 1);
  assert.equal(new Set([keys[0], keys[5], gate.callsTo("requests")[0].key]).size, 3);
});

test("a create whose reply is lost is repeated with its key", async (t) => {
  const gate = await fakeGate(t, { requests: [drop, reply(201, request())] });
  await gate.client.guard(call, amountOf);
  const [first, second] = gate.callsTo("requests");
  assert.deepEqual(second, first);
});

test("a pending request outlasts the patience until it expires, whatever the gate's clock says", async (t) => {
  const slowClock = { Date: "Mon, 01 Jan 2001 00:00:00 GMT" };
  const until = (expiry) => reply(201, request({ created_at: "2001-01-01T00:00:00Z", expires_at: expiry }), "application/json", slowClock);
  const claim = [drop, drop, reply(200, running())];

  const lasting = await fakeGate(t, { requests: until("2001-01-01T00:10:00Z"), claim }, { patience: 0 });
  assert.equal(await lasting.client.guard(call, amountOf), 40);
  const expired = await fakeGate(t, { requests: until("2001-01-01T00:00:00Z"), claim }, { patience: 0 });
  await assert.rejects(expired.client.guard(call, mustNotRun), UnreachableError);
});

test("every node gets a try, and the client stays with the one that works", async (t) => {
  const stopping = await fakeGate(t, { requests: problem(503, "unavailable") });
  const working = await fakeGate(t);
  const client = new Assent({ url: `http://${await freeAddress()}, ${stopping.url}/,${working.url}`, token: TOKEN, patience: 0 });
  await client.guard(call, amountOf);
  assert.deepEqual(stopping.routes(), ["requests"]);
  assert.deepEqual(working.routes(), ["requests", "claim", "outcome"]);
});

test("a node that freezes without closing is left within the gate's grace", async (t) => {
  const frozen = await fakeGate(t, { claim: () => t.mock.timers.tick(29_000) });
  const working = await fakeGate(t);
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const client = new Assent({ url: `${frozen.url},${working.url}`, token: TOKEN });
  assert.equal(await client.guard(call, amountOf), 40);
  assert.equal(working.callsTo("claim")[0].key, frozen.callsTo("claim")[0].key);
});

test("cancellation", async (t) => {
  async function cancelled(t, routesFor, act = (client, options) => client.guard(call, mustNotRun, options)) {
    const stop = new AbortController();
    const abortThen = (answer) => (response) => {
      stop.abort();
      answer?.(response);
    };
    const gate = await fakeGate(t, routesFor(abortThen, stop));
    await assert.rejects(act(gate.client, { signal: stop.signal }), (error) => error === stop.signal.reason);
    assert.deepEqual(getEventListeners(stop.signal, "abort"), []);
    return gate;
  }

  await t.test("before the start asks nothing", async (t) => {
    const gate = await cancelled(t, (_abortThen, stop) => stop.abort());
    assert.deepEqual(gate.routes(), []);
  });
  await t.test("during the create withdraws", async (t) => {
    const gate = await cancelled(t, (abortThen) => ({ requests: abortThen(reply(201, request())) }));
    assert.deepEqual(gate.routes(), ["requests", "cancel"]);
  });
  await t.test("during a question's wait withdraws", async (t) => {
    const gate = await cancelled(t, (abortThen) => ({ r1: abortThen() }), (client, options) => client.ask({ question: "Why?" }, options));
    assert.deepEqual(gate.routes(), ["questions", "r1", "cancel"]);
  });
  await t.test("that loses to its own claim reports that nothing started", async (t) => {
    const gate = await cancelled(t, (abortThen) => ({ claim: [abortThen(), reply(200, running())], cancel: problem(409, "ended", running()) }));
    assert.deepEqual(gate.sent("outcome"), { outcome: "failed", result: "The caller stopped before it started the run." });
  });
  await t.test("that loses to another's claim reports nothing", async (t) => {
    const taken = problem(409, "already_claimed", running());
    const gate = await cancelled(t, (abortThen) => ({ claim: [abortThen(), taken], cancel: problem(409, "ended", running()) }));
    assert.deepEqual(gate.callsTo("outcome"), []);
  });
  await t.test("during a resume's claim starts nothing", async (t) => {
    const resume = (client, options) => client.resume("r1", {}, mustNotRun, options);
    const gate = await cancelled(t, (abortThen) => ({ claim: abortThen(reply(200, running())) }), resume);
    assert.equal(gate.sent("outcome").outcome, "failed");
  });
  await t.test("during a detach withdraws, unless a key can find the request again", async (t) => {
    const routes = (abortThen) => ({ requests: abortThen(reply(201, request())) });
    const keyless = await cancelled(t, routes, (client, options) => client.detach(call, options));
    assert.deepEqual(keyless.routes(), ["requests", "cancel"]);
    const keyed = await cancelled(t, routes, (client, options) => client.detach(call, { ...options, key: "k" }));
    assert.deepEqual(keyed.routes(), ["requests"]);
  });
});

test("an onPending that throws withdraws the request", async (t) => {
  const gate = await fakeGate(t);
  await assert.rejects(gate.client.guard(call, mustNotRun, { onPending: () => JSON.parse("{") }), SyntaxError);
  assert.deepEqual(gate.routes(), ["requests", "cancel"]);
});

test("a pause ends a guard, and leaves a detached request standing", async (t) => {
  const gate = await fakeGate(t, { claim: problem(409, "paused", request({ status: "approved" })) });
  await assert.rejects(gate.client.resume("r1", {}, mustNotRun), NotYetError);
  assert.deepEqual(gate.routes(), ["claim"]);
  await assert.rejects(gate.client.guard(call, mustNotRun), { name: "NotApprovedError", message: "It is paused." });
  assert.equal(gate.callsTo("cancel").length, 1);
});

test("a report that fails is a warning, and the value is returned", async (t) => {
  const gate = await fakeGate(t, { outcome: drop }, { patience: 0 });
  const warned = once(process, "warning");
  assert.equal(await gate.client.guard(call, amountOf), 40);
  assert.match((await warned)[0].message, /could not be told the outcome of request r1 \(succeeded\)/);
});

test("the function's error is thrown as it is, and reported", async (t) => {
  const gate = await fakeGate(t);
  for (const [thrown, result] of [[new RangeError("no \ud800 stock"), "no \ufffd stock"], [Object.create(null), ""], [undefined, ""]]) {
    await assert.rejects(gate.client.guard(call, () => Promise.reject(thrown)), (error) => error === thrown);
    assert.deepEqual(gate.sent("outcome"), { outcome: "failed", result });
  }
});

test("no result stops the report", async (t) => {
  const gate = await fakeGate(t);
  const loop = {};
  loop.self = loop;
  for (const value of [loop, 1n, `x${"😀".repeat(3 << 20)}`]) assert.equal(await gate.client.guard(call, () => value), value);
  assert.equal(gate.callsTo("outcome").length, 3);
  assert.match(gate.sent("outcome").result, /^x😀/);
});

test("a question has an answer only if it was answered with one", async (t) => {
  const endings = [request({ status: "approved", answer: ["Yes"] }), request({ status: "answered", answer: [] })];
  const gate = await fakeGate(t, { r1: endings.map((ending) => reply(200, ending)) });
  await assert.rejects(gate.client.ask({ question: "Why?" }), NoAnswerError);
  await assert.rejects(gate.client.ask({ question: "Why?" }), UnreachableError);
});

test("bad input is refused before anything is sent", async (t) => {
  const { client, routes } = await fakeGate(t);
  await assert.rejects(client.guard(call, "refund"), /no function to run/);
  await assert.rejects(client.guard({ tool: "t", args: { text: "x".repeat(4 << 20) } }, mustNotRun), { code: "too_large" });
  for (const id of ["", "..", "r1/cancel", "r1?wait=1m", undefined]) await assert.rejects(client.get(id), RefusedError);
  for (const key of ["", "a\r\nb: c", "é", " k", "k".repeat(257)]) await assert.rejects(client.detach(call, { key }), /the key must be/);
  assert.deepEqual(routes(), []);
});

test("bad settings are refused, and the token is never shown", async () => {
  const url = `http://${await freeAddress()}`;
  const hidesToken = (kind) => (error) => error instanceof kind && !inspect(error, { depth: null }).includes(TOKEN);
  for (const bad of ["localhost:7420", "ftp://host", `http://ana:${TOKEN}@host`, `${url}?t=${TOKEN}`, `${url}#`, `${url},`, TOKEN]) {
    assert.throws(() => new Assent({ url: bad, token: TOKEN }), hidesToken(AssentError), bad);
  }
  for (const token of ["", `Bearer ${TOKEN}`, `${TOKEN}é`]) assert.throws(() => new Assent({ url, token }), hidesToken(AssentError));
  assert.throws(() => new Assent({ url, token: TOKEN, patience: NaN }), /patience/);

  const client = new Assent({ url, token: `${TOKEN}\r\n`, patience: 0 });
  assert(!inspect(client, { showHidden: true, depth: null }).includes(TOKEN));
  await assert.rejects(client.notify("Hello"), hidesToken(UnreachableError));
  await assert.rejects(client.notify("Hello"), /ECONNREFUSED.*assent serve/);
});
