// Carries out one order from the scenarios that every SDK shares, and prints what happens as JSON lines.
import { Assent, NoAnswerError, NotApprovedError, NotYetError, RefusedError, UnreachableError } from "assent";

const order = JSON.parse(process.argv.at(-1));
const interrupted = new AbortController();
process.on("SIGINT", () => interrupted.abort());

function print(line) {
  const marked = JSON.stringify(line, (_key, value) => (typeof value === "bigint" ? `bigint:${value}` : value));
  console.log(marked.replace(/"bigint:(-?\d+)"/g, "$1"));
}

function run(args) {
  print({ ran: args });
  if (order.fail) throw new Error("it broke");
  return "done";
}

const gate = new Assent();
const { signal } = interrupted;
const { tool, args, question, choices } = order;
const key = order.key || undefined;
const expiresIn = order.expires_in ? `${order.expires_in}s` : undefined;
const waiting = { signal, onPending: ({ id }) => print({ pending: id }) };
const idOf = ({ id }) => ({ id });

const orders = {
  guard: async () => ({ message: await gate.guard({ tool, args, expiresIn }, run, waiting) }),
  detach: async () => idOf(await gate.detach({ tool, args, expiresIn }, { key, signal })),
  resume: async () => ({ message: await gate.resume(order.id, args ?? {}, run, { signal }) }),
  ask: async () => ({ answer: await gate.ask({ question, choices, expiresIn }, waiting) }),
  ask_detached: async () => idOf(await gate.askDetached({ question, choices, expiresIn }, { key, signal })),
  notify: () => gate.notify(order.text, { signal }),
  propose: async () => idOf(await gate.propose({ action: tool, args, expiresIn }, { signal })),
};

function endOf(error) {
  if (error === signal.reason) return "cancelled";
  if (error instanceof NotApprovedError) return "not_approved";
  if (error instanceof NoAnswerError) return "no_answer";
  if (error instanceof NotYetError) return "not_yet";
  if (error instanceof RefusedError) return "refused";
  if (error instanceof UnreachableError) return "unreachable";
  return "failed";
}

try {
  print({ end: "ok", ...(await orders[order.do]()) });
} catch (error) {
  print({ end: endOf(error), message: error.message });
}
