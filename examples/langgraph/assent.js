// Puts a LangChain tool behind the gate. Takes an agent's token from ASSENT_TOKEN.
import { tool } from "@langchain/core/tools";

const gate = process.env.ASSENT_URL || "http://127.0.0.1:7420";

async function post(path, body, signal) {
  const response = await fetch(`${gate}/v1/${path}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${process.env.ASSENT_TOKEN}` },
    body: JSON.stringify(body),
    signal,
  });
  return { status: response.status, reply: await response.json() };
}

/** Is `tool`, but calls `run` only once the call is approved. Otherwise the model is told why not. */
export function guardedTool(run, fields) {
  return tool(async (args, config) => {
    const session = config.configurable?.thread_id;
    const asked = await post("requests", { tool: fields.name, args, session }, config.signal);
    if (asked.status !== 201) return asked.reply.detail;
    const request = `requests/${asked.reply.id}`;

    // Only a 200 is leave to run. A 202 means that nobody has answered yet.
    let claim;
    do {
      claim = await post(`${request}/claim?wait=1m`, { args }, config.signal);
    } while (claim.status === 202);
    if (claim.status !== 200) return claim.reply.request?.message ?? claim.reply.detail;

    let outcome = "failed";
    try {
      const result = await run(args, config);
      outcome = "succeeded";
      return result;
    } finally {
      // A lost report must not look like a failed tool, which the model would call again.
      await post(`${request}/outcome`, { outcome }).catch(console.error);
    }
  }, fields);
}
