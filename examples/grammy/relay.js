import { setTimeout as sleep } from "node:timers/promises";

const { ASSENT_URL = "http://127.0.0.1:7420", RELAY_SECRET } = process.env;
const TRIES = 20;

async function post(update) {
  const response = await fetch(`${ASSENT_URL}/telegram/updates`, {
    method: "POST",
    headers: { "X-Telegram-Bot-Api-Secret-Token": RELAY_SECRET },
    body: JSON.stringify(update),
    signal: AbortSignal.timeout(45_000),
  });
  if (response.status >= 500) throw new Error(`the gate answered ${response.status}`);
  return { status: response.status, body: await response.json() };
}

// It tries again while the gate is down, which is safe: the gate counts each update once.
async function postThroughOutage(update) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await post(update);
    } catch (error) {
      if (attempt === TRIES) throw error;
      await sleep(1000);
    }
  }
}

/** Hands a tap to the gate, which answers it and edits the card. This is Telegram's part, not an agent's, so the SDK has no call for it. */
export async function relay(update) {
  const { status, body } = await postThroughOutage(update);
  if (status !== 200) throw new Error(body.detail);
}
