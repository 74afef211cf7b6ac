import { generateText, stepCountIs, tool } from "ai";
import { guardTools, resumeMessages } from "assent/ai";
import { z } from "zod";

import { scriptedModel } from "../support/ai-model.js";
import { calls, main, onTold, refund, suspend } from "../support/app.js";

await main(async ({ session, saved, signal }) => {
  const tools = guardTools({ refund: tool({ inputSchema: z.object({ amount: z.number() }), execute: refund }) }, { session, suspend });
  const messages = saved ? await resumeMessages({ tools, messages: JSON.parse(saved) }) : [{ role: "user", content: "Refund them" }];
  if (!messages) return saved;

  const result = await generateText({ model: scriptedModel(calls, onTold), tools, messages, stopWhen: stepCountIs(5), abortSignal: signal });
  const isSuspended = result.content.some((part) => part.type === "tool-approval-request");
  return isSuspended && JSON.stringify([...messages, ...(result.responseMessages ?? result.response.messages)]);
});
