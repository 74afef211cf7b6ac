// A real gate for a test file, with the person ana and the agent shop-bot.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { after } from "node:test";

import { Assent } from "assent";

/** Returns a loopback address at which nothing listens. */
export async function freeAddress() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `127.0.0.1:${port}`;
}

export async function unreachableClient() {
  return new Assent({ url: `http://${await freeAddress()}`, token: "unused", patience: 0 });
}

/** `files` are put beside its assent.toml, by name. */
export async function startGate(settings = "", files = {}) {
  const program = process.env.ASSENT_BIN;
  assert(program, "set ASSENT_BIN to the path of an assent binary");
  const address = await freeAddress();
  const url = `http://${address}`;
  const home = mkdtempSync(join(tmpdir(), "assent-"));
  const env = { ASSENT_HOME: home };
  const config = `listen = "${address}"\ninbox.queue = true\ntelegram.api_url = "http://${await freeAddress()}"\n${settings}`;
  for (const [name, text] of Object.entries({ ...files, "assent.toml": config })) writeFileSync(join(home, name), text, { mode: 0o600 });

  const cli = (...args) => execFileSync(program, args, { env, encoding: "utf8", stdio: "pipe" }).trim();
  cli("people", "add", "ana");
  const anaToken = cli("tokens", "create", "--person", "ana");
  const token = cli("tokens", "create", "--agent", "shop-bot", "--owner", "ana");

  const server = spawn(program, ["serve"], { env, stdio: ["ignore", "ignore", "pipe"] });
  after(async () => {
    server.kill("SIGKILL");
    await once(server, "exit");
    rmSync(home, { recursive: true });
  });
  await listening(server);

  async function asAna(method, path, body) {
    const response = await fetch(url + path, { method, headers: { Authorization: `Bearer ${anaToken}` }, body });
    const reply = await response.json();
    assert(response.ok, reply.detail);
    return reply;
  }

  const decide = ({ id }, verdict) => asAna("POST", `/v1/requests/${id}/decision`, JSON.stringify(verdict));
  return {
    url,
    token,
    client: new Assent({ url, token }),
    asAna,
    /** Opens the stream of events. `next` then resolves with the first request that is pending. */
    async watch() {
      const response = await fetch(`${url}/v1/events`, { headers: { Authorization: `Bearer ${anaToken}` } });
      return { next: firstPending(Readable.fromWeb(response.body)) };
    },
    approve: (request, more) => decide(request, { decision: "approve_once", ...more }),
    deny: (request, comment) => decide(request, { decision: "deny", comment }),
    /** Returns a session's requests, the oldest first. */
    async requestsOf(session) {
      const { items } = await asAna("GET", "/v1/requests?limit=1000");
      return items.filter((request) => request.session === session).reverse();
    },
  };
}

async function firstPending(events) {
  for await (const line of createInterface(events)) {
    const request = line.startsWith("data: ") ? JSON.parse(line.slice("data: ".length)).request : undefined;
    if (request?.status !== "pending") continue;
    events.destroy();
    return request;
  }
}

async function listening(server) {
  let last = "";
  for await (last of createInterface(server.stderr)) {
    if (last.includes("msg=listening")) break;
  }
  assert.match(last, /msg=listening/);
  server.stderr.resume();
}
