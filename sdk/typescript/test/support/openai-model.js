import { setTracingDisabled } from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents/testing";

setTracingDisabled(true);

/** A model for OpenAI Agents that answers a user with these calls, and their answers with "Done.". It uses the same ids in every run. */
export function scriptedModel(calls, onTold) {
  function respond({ request }) {
    const results = request.input.filter((item) => item.type === "function_call_result");
    if (results.length === 0) return calls.map(({ name, args, namespace }, index) => functionCall(name, args, { callId: `call_${index}`, namespace }));
    for (const { output } of results) onTold(output.text ?? JSON.stringify(output));
    return [assistantMessage("Done.")];
  }
  return new ScriptedModel(Array(10).fill(modelResponder(respond)));
}
