// A server that answers as a test tells it to, for what a real gate never does or does only in a race.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import { Assent } from "assent";

export const TOKEN = "only-for-tests";

export function request(fields) {
  const now = Date.now();
  const times = { created_at: new Date(now).toISOString(), expires_at: new Date(now + 600_000).toISOString() };
  return { id: "r1", status: "pending", message: "It stands so.", args: {}, ...times, ...fields };
}

export const running = (fields) => request({ status: "approved", outcome: "running", ...fields });

export function reply(status, body, type = "application/json", headers = {}) {
  return (response) => response.writeHead(status, { "Content-Type": type, ...headers }).end(typeof body === "string" ? body : JSON.stringify(body));
}

export const problem = (status, code, about) => reply(status, { code, detail: `It is ${code}.`, request: about }, "application/problem+json");

export const drop = (response) => response.destroy();

/**
 * Starts a server that approves whatever is asked. `routes` replaces its answers, by a path's last segment.
 * A list is used up in turn, and its last answer stays.
 */
export async function fakeGate(t, routes = {}, options = {}) {
  const answers = {
    requests: reply(201, request()),
    questions: reply(201, request()),
    hold: reply(200, request()),
    claim: reply(200, running()),
    outcome: reply(200, running({ outcome: "succeeded" })),
    cancel: reply(200, request({ status: "cancelled" })),
    ...routes,
  };
  const calls = [];
  const server = createServer(async (incoming, response) => {
    const route = incoming.headers.upgrade ? "hold" : incoming.url.split("?")[0].split("/").at(-1);
    calls.push({ route, key: incoming.headers["idempotency-key"], body: await text(incoming) });
    const choices = [answers[route]].flat();
    choices[Math.min(callsTo(route).length, choices.length) - 1](response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());

  const callsTo = (route) => calls.filter((call) => call.route === route);
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    client: new Assent({ url, token: TOKEN, ...options }),
    callsTo,
    routes: () => calls.map((call) => call.route),
    sent: (route) => JSON.parse(callsTo(route).at(-1).body),
  };
}
