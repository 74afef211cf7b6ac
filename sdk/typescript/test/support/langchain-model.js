import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";

for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"]) delete process.env[name];

/** A model for LangChain that answers a user with these calls, and their answers with "Done.". It uses the same ids in every turn. */
export function scriptedModel(calls, onTold) {
  function respond(messages) {
    if (messages.at(-1).type !== "tool") {
      return new AIMessage({ content: "", tool_calls: calls.map((call, index) => ({ ...call, id: `call_${index}` })) });
    }
    const answers = messages.slice(messages.findLastIndex(({ type }) => type === "ai") + 1);
    for (const { content } of answers) onTold(typeof content === "string" ? content : JSON.stringify(content));
    return new AIMessage("Done.");
  }

  class ScriptedModel extends BaseChatModel {
    _llmType() {
      return "scripted";
    }

    bindTools() {
      return this;
    }

    async _generate(messages) {
      return { generations: [{ text: "", message: respond(messages) }] };
    }
  }
  return new ScriptedModel({});
}
