// The example's bot is run by the gate's own tests. This one tries its action's endpoint.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

const KEY = Buffer.from("only-for-tests-0123456789");

function signed(message) {
  const body = JSON.stringify(message);
  const now = Math.floor(Date.now() / 1000);
  const signature = createHmac("sha256", KEY).update(`r1.${now}.${body}`).digest("base64");
  return { method: "POST", body, headers: { "webhook-id": "r1", "webhook-timestamp": now, "webhook-signature": `v1,${signature}` } };
}

test("only the action itself sends a quote, and no callback does", async (t) => {
  const folder = mkdtempSync(join(import.meta.dirname, "example-")); // where the package is found
  t.after(() => rmSync(folder, { recursive: true }));
  copyFileSync(join(process.env.ASSENT_DOCS, "../examples/grammy/quote.js"), join(folder, "quote.js"));
  const { quoteServer } = await import(join(folder, "quote.js"));
  const server = quoteServer(`whsec_${KEY.toString("base64")}`).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());

  for (const [type, status] of [["request.denied", 400], ["request.approved", 400], ["refund", 400], ["send_quote", 200]]) {
    const response = await fetch(`http://127.0.0.1:${server.address().port}`, signed({ type, data: { customer: "Acme" } }));
    assert.deepEqual([type, response.status], [type, status]);
  }
});
