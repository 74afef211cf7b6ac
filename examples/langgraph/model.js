import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";

/** Stands in for a real model: it refunds the number that it is given, and repeats the tool's answer. */
export class ScriptedModel extends BaseChatModel {
  _llmType() {
    return "scripted";
  }

  bindTools() {
    return this;
  }

  async _generate(messages) {
    const last = messages.at(-1);
    const amount = Number(last.content.match(/\d+/));
    const message =
      last.type === "tool"
        ? new AIMessage(`The tool said: ${last.content}`)
        : new AIMessage({ content: "", tool_calls: [{ id: "call-1", name: "refund", args: { amount } }] });
    return { generations: [{ text: message.content, message }] };
  }
}
