import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";

import { SignatureError, verifyCallback, verifySignature } from "assent";

const key = Buffer.from("only-for-tests-0123456789");
const secret = `whsec_${key.toString("base64")}`;
const NOW = 1_800_000_000;

const bodyOf = (type, more) => JSON.stringify({ type, timestamp: "2027-01-15T08:00:00Z", data: { id: "r1", status: "approved", session: "é" }, ...more });
const body = bodyOf("request.approved");

function signed(text, at = NOW, signingKey = key) {
  const signature = createHmac("sha256", signingKey).update(`m1.${at}.${text}`).digest("base64");
  return { "webhook-id": "m1", "webhook-timestamp": String(at), "webhook-signature": `v1,${signature}` };
}

test.beforeEach((t) => t.mock.method(Date, "now", () => NOW * 1000));

test("the example of Standard Webhooks is accepted", (t) => {
  t.mock.method(Date, "now", () => 1614265330_000);
  const headers = {
    "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
    "webhook-timestamp": "1614265330",
    "webhook-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
  };
  const check = (text) => () => verifySignature("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", headers, text);
  assert.doesNotThrow(check('{"test": 2432232314}'));
  assert.throws(check('{"test":2432232314}'), SignatureError);
});

test("a callback is read from each form of headers, body and secret", () => {
  const headers = signed(body);
  const shouted = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toUpperCase(), [value]]));
  const several = { ...headers, "webhook-signature": `v1,short v2,x ${headers["webhook-signature"]}` };
  const { type, timestamp, data } = JSON.parse(body);
  const callback = { id: "m1", type, timestamp, request: data, decided: true };
  for (const form of [headers, new Headers(headers), shouted, several, signed(body, NOW - 300), signed(body, NOW + 300)]) {
    assert.deepEqual(verifyCallback(secret, form, body), callback);
  }
  assert.deepEqual(verifyCallback(`\ufeff${secret}\r\n`, headers, new TextEncoder().encode(body)), callback);
});

test("only the callback of a decision is the one to resume on", () => {
  const decided = (step) => verifyCallback(secret, signed(bodyOf(`request.${step}`)), bodyOf(`request.${step}`)).decided;
  const decisions = ["approved", "denied", "answered", "expired", "cancelled", "undeliverable"];
  assert.deepEqual([...decisions, "succeeded", "failed", "unknown", "not_run", "new"].filter(decided), decisions);
});

test("a forged, stale or incomplete message is refused", () => {
  const headers = signed(body);
  const forgeries = [
    signed(`${body} `), signed(body, NOW, "another key"), signed(body, NOW - 301), signed(body, NOW + 301), signed(body, "soon"),
    { ...headers, "webhook-id": "m2" }, { ...headers, "webhook-signature": headers["webhook-signature"].replace("v1", "v2") },
    ...Object.keys(headers).map((name) => ({ ...headers, [name]: undefined })),
  ];
  for (const forgery of forgeries) assert.throws(() => verifyCallback(secret, forgery, body), SignatureError);
});

test("a url action's message is never a callback, whatever its name and arguments", () => {
  for (const text of [bodyOf("request.approved", { agent: "shop-bot", decided_by: "ana" }), bodyOf("refund"), "null", "{"]) {
    verifySignature(secret, signed(text), text);
    assert.throws(() => verifyCallback(secret, signed(text), text), /is not a callback/);
  }
});

test("a bad secret or a parsed body is the program's fault, not the sender's", () => {
  for (const bad of [undefined, "", "whsec_", "whsec_c2hvcnQ=", `${secret} ${secret}`]) {
    assert.throws(() => verifyCallback(bad, signed(body, NOW, ""), body), { name: "AssentError", message: /the secret must be/ });
  }
  assert.throws(() => verifyCallback(secret, signed(body), JSON.parse(body)), { name: "AssentError", message: /before anything parses it/ });
});
