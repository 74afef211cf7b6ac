const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** A model for the AI SDK that answers a user with these calls, and their answers with "Done.". It uses the same ids in every turn. */
export function scriptedModel(calls, onTold) {
  function respond({ prompt }) {
    const last = prompt.at(-1);
    if (last.role !== "tool") {
      const toCall = ({ name, args }, index) => ({ type: "tool-call", toolCallId: `call_${index}`, toolName: name, input: JSON.stringify(args) });
      return { content: calls.map(toCall), finishReason: { unified: "tool-calls" } };
    }
    for (const { output } of last.content) onTold(typeof output.value === "string" ? output.value : JSON.stringify(output));
    return { content: [{ type: "text", text: "Done." }], finishReason: { unified: "stop" } };
  }

  function toStream(part) {
    if (part.type !== "text") return [part];
    return [{ type: "text-start", id: "0" }, { type: "text-delta", id: "0", delta: part.text }, { type: "text-end", id: "0" }];
  }

  return {
    specificationVersion: "v3",
    provider: "scripted",
    modelId: "scripted",
    supportedUrls: {},
    doGenerate: async (options) => ({ ...respond(options), usage, warnings: [] }),
    async doStream(options) {
      const { content, finishReason } = respond(options);
      return { stream: ReadableStream.from([...content.flatMap(toStream), { type: "finish", finishReason, usage }]) };
    },
  };
}
