import { deserialize, serialize } from "node:v8";

import { MemorySaver } from "@langchain/langgraph";
import { assentMiddleware } from "assent/langchain";
import { createAgent, tool } from "langchain";
import { z } from "zod";

import { calls, main, onTold, refund, suspend } from "../support/app.js";
import { scriptedModel } from "../support/langchain-model.js";

const checkpointer = new MemorySaver(); // a real app's is a database
const agent = createAgent({
  model: scriptedModel(calls, onTold),
  tools: [tool(refund, { name: "refund", description: "Refund a customer", schema: z.object({ amount: z.number() }) })],
  middleware: [assentMiddleware({ suspend })],
  checkpointer,
});

await main(async ({ session, saved, signal }) => {
  if (saved) Object.assign(checkpointer, deserialize(saved));
  const input = saved ? null : { messages: [{ role: "user", content: "Refund them" }] };
  const result = await agent.invoke(input, { configurable: { thread_id: session }, signal });
  return result.__interrupt__?.length > 0 && serialize({ storage: checkpointer.storage, writes: checkpointer.writes });
});
