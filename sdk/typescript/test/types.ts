// Is compiled by `npm run typecheck`, and never run: gating must keep a user's own types.
import { Agent, run, RunState, tool as openAITool, type RunContext } from "@openai/agents";
import { generateText, tool as aiTool, type ModelMessage } from "ai";
import { tool as ai6Tool } from "ai6";
import { Assent, verifyCallback } from "assent";
import { guardTools, resumeMessages } from "assent/ai";
import { assentMiddleware, guardTool as guardLangChainTool, type ToolConfig } from "assent/langchain";
import { approveDecided, guardAgent, guardTool } from "assent/openai-agents";
import { createAgent, tool as langChainTool } from "langchain";
import type { IncomingMessage } from "node:http";
import { z } from "zod";

interface Refund {
  amount: number;
}
interface Customer {
  chat: string;
}

const schema = z.object({ amount: z.number() });
const refund = ({ amount }: Refund) => ({ refunded: amount });

/** Compiles only if the two types are the same, which `any` is not. */
declare function sameType<A, B>(a: A, b: B, ...proof: 0 extends 1 & A ? [never] : [A, B] extends [B, A] ? [] : [never]): void;
declare const aNumber: number;

export async function core(gate: Assent, args: Refund, request: IncomingMessage): Promise<void> {
  sameType(await gate.guard({ tool: "refund", args }, ({ amount }) => amount), aNumber);
  sameType(await gate.resume("id", args, ({ amount }) => Promise.resolve(amount)), aNumber);
  // @ts-expect-error The function wants an argument that is not asked about.
  await gate.guard({ tool: "refund", args }, (given: { order: string }) => given.order);
  verifyCallback("secret", request.headers, Buffer.alloc(0));
  verifyCallback("secret", new Headers(), "");
}

export async function vercel(messages: ModelMessage[]): Promise<void> {
  const own = { refund: aiTool({ inputSchema: schema, execute: refund }) };
  const tools = guardTools(own, { session: (customer: Customer) => customer.chat });
  sameType(tools, own);
  await resumeMessages({ tools, messages });
  const { staticToolResults } = await generateText({ model: "any", tools, messages });
  for (const { output } of staticToolResults) sameType(output.refunded, aNumber);

  const older = { refund: ai6Tool({ inputSchema: schema, execute: refund }) };
  sameType(guardTools(older), older);
}

export async function openAI(): Promise<void> {
  const execute = (args: Refund, context?: RunContext<Customer>) => [refund(args), context];
  const own = openAITool({ name: "refund", description: "Refund", parameters: schema, execute });
  sameType(guardTool(own, { session: (customer) => customer.chat }), own);

  const shop = new Agent<Customer, typeof schema>({ name: "shop", tools: [own], outputType: schema });
  const agent = guardAgent(shop, { session: (customer) => customer.chat });
  sameType(agent, shop);
  const state = await RunState.fromString<Customer, typeof agent>(agent, "");
  await approveDecided(state);
  await run(agent, state);
  await approveDecided(await RunState.fromString(guardAgent(new Agent({ name: "plain" })), ""));
}

export function langChain(): void {
  const own = langChainTool(refund, { name: "refund", schema });
  sameType(guardLangChainTool(own), own);
  const middleware = assentMiddleware({ chat: ({ context }: ToolConfig<Customer>) => context.chat });
  createAgent({ model: "any", tools: [own], middleware: [middleware] });
}
