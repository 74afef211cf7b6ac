// An agent whose refunds need approval: node agent.js "Refund 40"
import { tool } from "@langchain/core/tools";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { guardTool } from "assent/langchain";
import { z } from "zod";

import { ScriptedModel } from "./model.js";

const refund = tool(
  async ({ amount }) => {
    console.log(`Refunded ${amount}`); // your own work goes here
    return "The refund was made.";
  },
  { name: "refund", description: "Refund a customer", schema: z.object({ amount: z.number() }) },
);

const tools = [guardTool(refund)]; // it reads ASSENT_URL and ASSENT_TOKEN

const model = new ScriptedModel({}).bindTools(tools); // or any chat model that calls tools

const agent = new StateGraph(MessagesAnnotation)
  .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addNode("tools", new ToolNode(tools))
  .addEdge(START, "model")
  .addConditionalEdges("model", toolsCondition)
  .addEdge("tools", "model")
  .compile();

const { messages } = await agent.invoke(
  { messages: [{ role: "user", content: process.argv[2] ?? "Refund 40" }] },
  { configurable: { thread_id: crypto.randomUUID() } },
);
console.log(messages.at(-1).content);
