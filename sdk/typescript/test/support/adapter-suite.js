// What every adapter must do, beyond the scenarios that all languages share.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";

import { Assent } from "assent";
import { z } from "zod";

import { fakeGate, problem } from "./fake-gate.js";
import { unreachableClient } from "./gate.js";

/**
 * Makes a shop whose model calls `refund` with each of `args`, in a session of its own.
 *
 * `framework` takes `{schema, execute, own, options, calls, onTold}`, where `own` holds the framework's settings of the tool.
 * It returns `{start(context), resume(saved, context)}`, each of which gives what to save if the run is suspended.
 */
export function openShop(gate, framework, { args = [{ amount: 40 }], decide, execute, options, ...rest } = {}) {
  const session = randomUUID();
  const [ran, told, decisions] = [[], [], []];
  const record = (input) => {
    ran.push(input);
    return execute ? execute(input) : "Refunded.";
  };
  const settings = {
    schema: z.object({ amount: z.number().max(1000) }),
    execute: record,
    calls: args.map((one) => ({ name: "refund", args: one })),
    onTold: (text) => told.push(text),
    options: { gate: gate.client, session, onPending: (request) => decisions.push(decide(request)), ...options },
    ...rest,
  };
  return {
    ...framework(settings),
    /** Is the same shop in a new process, with other options. */
    reopen: (changes) => framework({ ...settings, options: { ...settings.options, ...changes } }),
    ran,
    told,
    async requests() {
      await Promise.all(decisions);
      return gate.requestsOf(session);
    },
  };
}

export function testAdapter(gate, framework) {
  const open = (settings) => openShop(gate, framework, settings);
  const suspending = (settings) => open({ ...settings, options: { suspend: true } });

  test("the card shows what the tool gets, not what the model wrote", async () => {
    const schema = z.object({ amount: z.number(), currency: z.string().default("EUR") });
    const shop = open({ schema, args: [{ amount: 40, dry_run: true }], decide: gate.approve });
    await shop.start();
    const [request] = await shop.requests();
    assert.deepEqual(request.args, { amount: 40, currency: "EUR" });
    assert.deepEqual(shop.ran, [request.args]);
    assert.deepEqual(shop.told, ["Refunded."]);
  });

  test("a schema that transforms is applied once, and no edit is offered", async () => {
    const shop = open({ schema: z.object({ amount: z.number().overwrite((dollars) => dollars * 100) }), decide: gate.approve });
    await shop.start();
    const [request] = await shop.requests();
    assert.deepEqual([request.args, request.editable], [{ amount: 4000 }, undefined]);
    assert.deepEqual(shop.ran, [{ amount: 4000 }]);
  });

  test("the tool gets the card's values from a schema that gives others each time", async () => {
    const schema = z.object({ amount: z.number().overwrite((dollars) => dollars * 100), reference: z.string().default(randomUUID) });
    const shop = open({ schema, decide: gate.approve });
    await shop.start();
    assert.deepEqual(shop.ran, [(await shop.requests())[0].args]);
  });

  test("an option's function cannot take an argument off the card", async () => {
    function summary(_context, { args }) {
      delete args.to;
      return JSON.stringify(args);
    }
    const schema = z.object({ amount: z.number(), to: z.string() });
    const shop = open({ schema, args: [{ amount: 40, to: "Al" }], options: { summary }, decide: gate.approve });
    await shop.start();
    assert.deepEqual([(await shop.requests())[0].args], shop.ran);
  });

  test("a gate's no inside a tool does not tell the model that the tool never started", async () => {
    const inner = () => gate.client.guard({ tool: "email" }, () => {}, { onPending: (request) => void gate.deny(request) });
    const shop = open({ execute: inner, decide: gate.approve });
    await shop.start();
    assert.match(shop.told[0], /The tool started|An error occurred while running/);
    assert.equal((await shop.requests())[0].outcome, "failed");
  });

  test("nobody is asked about a call that does not fit the schema", async () => {
    for (const shop of [open({ args: [{ amount: 5000 }] }), suspending({ args: [{ amount: 5000 }] })]) {
      assert(!(await shop.start()));
      assert.deepEqual([await shop.requests(), shop.ran, shop.told.length], [[], [], 1]);
    }
  });

  test("an edit must pass the tool's schema unchanged", async () => {
    const schema = z.object({ amount: z.number().max(1000), to: z.object({ name: z.string().trim() }) });
    for (const edit of [{ amount: 5000 }, { to: { name: "Bo", admin: true } }, { to: { name: " Bo" } }]) {
      const shop = open({ schema, args: [{ amount: 40, to: { name: "Al" } }], decide: (request) => gate.approve(request, { edit }) });
      await shop.start();
      assert.deepEqual(shop.ran, []);
      assert.match(shop.told[0], /the edit cannot be used, so it did not run/);
      assert.equal((await shop.requests())[0].outcome, "failed");
    }
  });

  test("a comment and an edit reach the model beside a result that is not text", async () => {
    const decide = (request) => gate.approve(request, { edit: { amount: 4 }, comment: "Less" });
    const shop = open({ execute: (input) => ({ refunded: input.amount }), decide });
    await shop.start();
    assert.match(shop.told[0], /^\{"refunded":4\}\n\nAssent: Approved by ana\. ana edited this call.*“Less”\.$/);
    assert.equal((await shop.requests())[0].result, '{"refunded":4}');
  });

  test("a tool that throws is reported as failed, and the model still hears of the edit", async () => {
    const shop = open({ execute: () => JSON.parse("{"), decide: (request) => gate.approve(request, { edit: { amount: 4 } }) });
    await shop.start();
    assert.equal((await shop.requests())[0].outcome, "failed");
    assert.match(shop.told[0], /ana edited this call/);
    assert.equal(shop.ran.length, 1);
  });

  test("a request's fields come from the run's context", async () => {
    const project = (given) => (given.context ?? given).shop;
    const summary = (_given, { tool, args }) => `${tool} of ${args.amount}`;
    const shop = open({ options: { project, summary, editable: false }, decide: gate.approve });
    await shop.start({ shop: "north" });
    const [request] = await shop.requests();
    assert.deepEqual([request.project, request.summary, request.editable], ["north", "refund of 40", undefined]);
  });

  test("a tool that is named in except is left alone", async () => {
    const shop = open({ options: { except: ["refund"] } });
    await shop.start();
    assert.deepEqual([await shop.requests(), shop.ran.length], [[], 1]);
  });

  test("a gate that is unreachable or refuses is the tool's answer", async () => {
    for (const client of [await unreachableClient(), new Assent({ url: gate.url, token: "wrong" })]) {
      for (const suspend of [false, true]) {
        const shop = open({ options: { gate: client, suspend } });
        assert(!(await shop.start()));
        assert.match(shop.told[0], /did not run/);
        assert.doesNotMatch(shop.told[0], /127\.0\.0\.1/);
        assert.deepEqual(shop.ran, []);
      }
    }
  });

  test("a replay runs nothing, even under a grant, and the model is not told to ask again", async () => {
    const shop = suspending();
    const saved = await shop.start();
    await gate.approve((await shop.requests())[0], { decision: "approve_session" });
    await shop.reopen().resume(saved);
    await shop.reopen().resume(saved);
    assert.deepEqual([shop.ran.length, (await shop.requests()).length], [1, 1]);
    assert.match(shop.told[1], /do not repeat it\. Approved by ana\. It succeeded\. Its result was: Refunded\./);
  });

  test("a later turn that reuses a call's id does not run on the earlier approval", async () => {
    const shop = suspending();
    await shop.start();
    await gate.approve((await shop.requests())[0]);
    assert(await shop.start());
    assert.deepEqual((await shop.requests()).map(({ status }) => status), ["approved", "pending"]);
    assert.deepEqual(shop.ran, []);
  });

  test("two calls that are alike each need their own approval", async () => {
    const shop = suspending({ args: [{ amount: 40 }, { amount: 40 }] });
    let saved = await shop.start();
    const [first, second] = await shop.requests();
    await gate.approve(second);
    saved = await shop.reopen().resume(saved);
    assert(saved && shop.ran.length < 2);
    await gate.approve(first);
    assert(!(await shop.reopen().resume(saved)));
    assert.deepEqual([shop.ran.length, shop.told.length], [2, 2]);
    for (const answer of shop.told) assert.match(answer, /Refunded\./);
  });

  test("a resume with other fields, or with a token that is refused, loses no approval", async () => {
    const shop = suspending();
    const saved = await shop.start();
    await gate.approve((await shop.requests())[0]);
    for (const changes of [{ summary: "Other" }, { chat: "telegram:1" }, { gate: new Assent({ url: gate.url, token: "wrong" }) }]) {
      const outcome = await shop.reopen(changes).resume(saved).catch((error) => error);
      if (outcome instanceof Error) assert.equal(outcome.name, "RefusedError");
      assert.deepEqual([shop.ran, shop.told], [[], []]);
    }
    await shop.reopen().resume(saved);
    assert.deepEqual(shop.told, ["Refunded."]);
  });

  test("two resumes at once run the call once, even under a grant", async () => {
    const shop = suspending();
    const saved = await shop.start();
    await gate.approve((await shop.requests())[0], { decision: "approve_session" });
    await Promise.all([shop.reopen().resume(saved), shop.reopen().resume(saved)]);
    assert.deepEqual([shop.ran.length, (await shop.requests()).length], [1, 1]);
  });

  test("a grant that one call of a step brings does not strand the other", async () => {
    const shop = suspending({ args: [{ amount: 40 }, { amount: 41 }] });
    const saved = await shop.start();
    await gate.approve((await shop.requests())[0], { decision: "approve_session" });
    for (const request of await shop.requests()) if (request.status === "pending") await gate.approve(request);
    await shop.reopen().resume(saved);
    assert.equal(shop.ran.length, 2);
  });

  test("the model is told of a pause whose denials the gate no longer stores", async () => {
    await gate.asAna("POST", "/v1/pause?project=north");
    await gate.client.detach({ tool: "refund", args: { note: "x ".repeat(1 << 19) }, project: "north" }); // all that a pause stores
    const shop = open({ options: { suspend: true, project: "north" } });
    await shop.start();
    await gate.asAna("POST", "/v1/resume?project=north");
    assert.deepEqual([shop.ran, await shop.requests()], [[], []]);
    assert.match(shop.told[0], /paused by ana/);
  });

  test("a pause, an outage or a busy gate at the resume loses no approval", async (t) => {
    const shop = open({ options: { suspend: true, project: "south" } });
    let saved = await shop.start();
    await gate.approve((await shop.requests())[0]);
    for (const scope of ["", "?project=south"]) {
      await gate.asAna("POST", `/v1/pause${scope}`);
      saved = await shop.reopen().resume(saved);
      await gate.asAna("POST", `/v1/resume${scope}`);
    }
    const busy = await fakeGate(t, { requests: problem(429, "busy") }, { patience: 0 });
    for (const [client, errorName] of [
      [await unreachableClient(), "UnreachableError"],
      [busy.client, "RefusedError"],
    ]) {
      const outcome = await shop.reopen({ gate: client }).resume(saved).catch((error) => error);
      if (outcome instanceof Error) assert.equal(outcome.name, errorName);
      else saved = outcome;
    }
    assert.deepEqual([shop.ran, shop.told], [[], []]);

    assert(!(await shop.reopen().resume(saved)));
    assert.deepEqual(shop.told, ["Refunded."]);
  });
}
