// What the adapters' apps share: the order, the saved runs, and what they print.
import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { json } from "node:stream/consumers";

import { SignatureError, verifyCallback } from "assent";

const order = JSON.parse(process.argv.at(-1));

export const suspend = order.do !== "wait";
export const calls = (order.amounts ?? []).map((amount) => ({ name: "refund", args: { amount } }));

const print = (line) => console.log(JSON.stringify(line));

export const onTold = (told) => print({ told });

export function refund(args) {
  print({ ran: args });
  return `Refunded ${args.amount}.`;
}

async function sessionToResume() {
  if (order.unchecked) return order.session;
  const { headers, body } = await json(process.stdin);
  return verifyCallback(process.env.ASSENT_CALLBACK_SECRET, headers, body).request.session;
}

async function save(path, run) {
  const draft = `${path}.${process.pid}`;
  await writeFile(draft, run);
  await rename(draft, path);
}

/** Carries out the order. `play` starts a run, or resumes one that it saved, and returns what to save if the run is suspended. */
export async function main(play) {
  const interrupted = new AbortController();
  process.on("SIGINT", () => interrupted.abort());
  const { signal } = interrupted;
  try {
    const session = order.do === "resume" ? await sessionToResume() : order.session;
    const path = join(order.folder, encodeURIComponent(session));
    const saved = order.do === "resume" ? await readFile(path) : undefined;
    const suspended = await play({ session, saved, signal });
    signal.throwIfAborted();
    if (suspended) await save(path, suspended);
    print({ end: suspended ? "suspended" : "finished" });
  } catch (error) {
    if (error instanceof SignatureError) print({ end: "bad_signature" });
    else if (signal.aborted) print({ end: "cancelled" });
    else throw error;
  }
}
