// Runs each example of docs/typescript.md as it is written, and compares what it prints.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { freeAddress, startGate } from "./support/gate.js";

const SECRET = `whsec_${Buffer.from("only-for-tests-0123456789").toString("base64")}`;
const MODELS = { "assent/ai": "ai-model.js", "assent/openai-agents": "openai-model.js", "assent/langchain": "langchain-model.js" };

const port = (await freeAddress()).split(":")[1];
const guide = readFileSync(join(process.env.ASSENT_DOCS, "typescript.md"), "utf8").replaceAll("7421", port);
const examples = [...guide.matchAll(/```js\n([^]*?)```\n\n```text\n([^]*?)\n```/g)];
const gate = await startGate(/```toml\n([^]*?)```/.exec(guide)[1], { "app.secret": SECRET });

function startExample(t, code) {
  const folder = mkdtempSync(join(import.meta.dirname, "example-")); // where the packages are found
  const model = Object.entries(MODELS).find(([adapter]) => code.includes(adapter))?.[1];
  const script = `import { scriptedModel } from "../support/${model}";
    export const model = scriptedModel([{ name: "refund", args: { amount: 40 } }], () => {});`;
  writeFileSync(join(folder, "model.js"), script);
  writeFileSync(join(folder, "app.secret"), SECRET);
  writeFileSync(join(folder, "example.mjs"), `globalThis.AI_SDK_LOG_WARNINGS = false;\n${code}`);
  const env = { ASSENT_URL: gate.url, ASSENT_TOKEN: gate.token };
  const child = spawn(process.execPath, ["example.mjs"], { cwd: folder, env, stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => {
    child.kill();
    rmSync(folder, { recursive: true });
  });
  return child;
}

function decide(request) {
  if (request.kind !== "question") return gate.approve(request);
  return gate.asAna("POST", `/v1/requests/${request.id}/answer`, JSON.stringify({ answer: [request.choices[0]] }));
}

test("every example says what it prints", () => {
  assert(examples.length > 0);
  assert.equal(examples.length, guide.split("```js\n").length - 1);
});

for (const [index, [, code, output]] of examples.entries()) {
  test(`example ${index + 1}`, async (t) => {
    const watch = await gate.watch();
    const child = startExample(t, code);
    const exited = once(child, "exit");
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    const expected = output.split("\n");

    const request = await Promise.race([watch.next, exited]);
    assert(request.id, "it ended without asking");
    if (expected[0].includes("Ctrl-D")) assert.equal((await lines.next()).value, expected.shift());
    await decide(request);
    child.stdin.end();
    for (const line of expected) assert.equal((await lines.next()).value, line);
    const isServer = code.includes("createServer");
    if (!isServer) assert.deepEqual(await exited, [0, null]);
  });
}
