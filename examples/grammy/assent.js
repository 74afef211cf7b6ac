// What a grammY bot needs of the gate.
import { createHmac, randomUUID, timingSafeEqual } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

const { ASSENT_URL = "http://127.0.0.1:7420", ASSENT_TOKEN, RELAY_SECRET, ACTION_SECRET } = process.env;

// post tries again while the gate is down, which is safe: it counts each update and each key once.
async function post(path, body, headers) {
  for (let attempt = 1; ; attempt++) {
    try {
      const response = await fetch(ASSENT_URL + path, {
        method: "POST", headers, body: JSON.stringify(body), signal: AbortSignal.timeout(45_000),
      });
      if (response.status >= 500) throw new Error(`the gate answered ${response.status}`);
      return { status: response.status, body: await response.json() };
    } catch (error) {
      if (attempt === 20) throw error;
      await sleep(1000);
    }
  }
}

const asAgent = (path, body) =>
  post(path, body, { Authorization: `Bearer ${ASSENT_TOKEN}`, "Idempotency-Key": randomUUID() });

// Who asked, and where, comes from Telegram's update and never from a model.
async function create(path, ctx, call) {
  const { status, body } = await asAgent(path, { ...call, initiator: `telegram:${ctx.from.id}`, chat: `telegram:${ctx.chat.id}` });
  if (status !== 201) throw new Error(body.detail);
  return body;
}

// relay hands a tap to the gate, which answers it and edits the card.
export async function relay(update) {
  const { status, body } = await post("/telegram/updates", update, { "X-Telegram-Bot-Api-Secret-Token": RELAY_SECRET });
  if (status !== 200) throw new Error(body.detail);
}

// guard runs a tool once if the person approves, and returns its result, or else why it did not run.
export async function guard(ctx, tool, args, run) {
  const { id } = await create("/v1/requests", ctx, { tool, args });
  let claim;
  do claim = await asAgent(`/v1/requests/${id}/claim?wait=30s`, { args });
  while (claim.status === 202);
  if (claim.status !== 200) return claim.body.request?.message ?? claim.body.detail;

  let outcome = "failed";
  try {
    const result = await run(args);
    outcome = "succeeded";
    return result;
  } finally {
    await asAgent(`/v1/requests/${id}/outcome`, { outcome });
  }
}

// propose leaves an action to the gate, which calls its url if the person confirms.
export async function propose(ctx, action, args) {
  return (await create("/v1/proposals", ctx, { action, args })).message;
}

// signedByGate checks a call as Standard Webhooks describes.
export function signedByGate(headers, body) {
  const { "webhook-id": id, "webhook-timestamp": at, "webhook-signature": signatures = "" } = headers;
  const key = Buffer.from(ACTION_SECRET.replace(/^whsec_/, ""), "base64");
  const expected = Buffer.from("v1," + createHmac("sha256", key).update(`${id}.${at}.${body}`).digest("base64"));
  const matches = (given) => given.length === expected.length && timingSafeEqual(given, expected);
  return Math.abs(Date.now() / 1000 - Number(at)) < 300 && signatures.split(" ").some((s) => matches(Buffer.from(s)));
}
