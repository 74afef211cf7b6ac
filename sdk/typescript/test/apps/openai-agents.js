import { Agent, run, RunState, tool } from "@openai/agents";
import { approveDecided, approveMalformed, guardAgent } from "assent/openai-agents";
import { z } from "zod";

import { calls, main, onTold, refund, suspend } from "../support/app.js";
import { scriptedModel } from "../support/openai-model.js";

const tools = [tool({ name: "refund", description: "Refund a customer", parameters: z.object({ amount: z.number() }), execute: refund })];
const shop = new Agent({ name: "shop", model: scriptedModel(calls, onTold), tools });
const agent = guardAgent(shop, { suspend, session: (context) => context.session });

await main(async ({ session, saved, signal }) => {
  const state = saved && (await RunState.fromString(agent, saved.toString()));
  if (state) await approveDecided(state);
  let result = state ? await run(agent, state, { signal }) : await run(agent, "Refund them", { context: { session }, signal });
  while (approveMalformed(result.state)) result = await run(agent, result.state, { signal });
  return result.interruptions.length > 0 && result.state.toString();
});
