import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { Assent } from "assent";

import { fakeGate, reply, request, TOKEN } from "./support/fake-gate.js";

const call = { tool: "refund", args: { amount: 40 } };
const busy = (retryAfter) => reply(429, { code: "busy", detail: "There is no room." }, "application/problem+json", { "Retry-After": retryAfter });

test("a large call that is refused unread is busy, and no outage", async (t) => {
  const server = createServer((_, response) => busy("1")(response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const client = new Assent({ url: `http://127.0.0.1:${server.address().port}`, token: TOKEN, patience: 0 });
  const large = { tool: "write", args: { content: "x".repeat(4_000_000) } };
  await assert.rejects(client.detach(large), { name: "RefusedError", code: "busy", message: /still busy.*no room/ });
});

test("a signal ends the wait for a busy gate", async (t) => {
  const leaving = new AbortController();
  const refuseAndLeave = (response) => {
    busy("60")(response);
    leaving.abort();
  };
  const gate = await fakeGate(t, { requests: refuseAndLeave });
  await assert.rejects(gate.client.detach(call, { signal: leaving.signal }), { name: "AbortError" });
  assert.deepEqual(gate.routes(), ["requests"]);
});

test("a node that is silent for a poll and its allowance is left", async (t) => {
  const arrived = Promise.withResolvers();
  const frozen = await fakeGate(t, { claim: reply(202, request()), hold: arrived.resolve });
  const working = await fakeGate(t);
  const realTimeout = setTimeout;
  let runOut;
  t.mock.method(globalThis, "setTimeout", (run, time, ...args) => {
    if (time === 18_000) runOut = () => run(...args);
    return realTimeout(run, time, ...args);
  });
  const guarded = new Assent({ url: `${frozen.url},${working.url}`, token: TOKEN }).guard(call, (args) => args);
  await arrived.promise;
  runOut();
  assert.deepEqual(await guarded, call.args);
  assert.deepEqual([frozen.routes(), working.routes()], [["requests", "claim", "hold"], ["claim", "outcome"]]);
});
