// A bot whose users confirm their own refunds and quotes. See docs/telegram.md.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Bot } from "grammy";
import { guard, propose, relay, signedByGate } from "./assent.js";

const { BOT_TOKEN, TELEGRAM_API_URL = "https://api.telegram.org", PORT = "7421" } = process.env;
const bot = new Bot(BOT_TOKEN, { client: { apiRoot: TELEGRAM_API_URL } });
const complain = (error) => console.error(error.message);

bot.callbackQuery(/^(appr|act):/, (ctx) => relay(ctx.update));

// A parked call. It is not awaited: grammY takes updates in turn, and the tap is one of them.
bot.chatType("private").command("refund", (ctx) => {
  const amount = Number(ctx.match);
  if (!(amount > 0 && Number.isFinite(amount))) return ctx.reply("Say how much, as in: /refund 40");
  const refund = (args) => {
    console.log(`refunded ${args.amount}`);
    return `Refunded ${args.amount}.`;
  };
  guard(ctx, "refund", { amount }, refund).then((answer) => ctx.reply(answer)).catch(complain);
});

// A staged action. The bot only proposes it, and may restart before the tap.
bot.chatType("private").command("quote", async (ctx) => {
  if (!ctx.match) return ctx.reply("Say for whom, as in: /quote Acme");
  await ctx.reply(await propose(ctx, "send_quote", { customer: ctx.match }));
});

// The gate calls this after Confirm, at most once, and puts the answer on the card.
async function sendQuote(request, response) {
  const body = await text(request);
  if (!signedByGate(request.headers, body)) return response.writeHead(401).end();
  const { customer } = JSON.parse(body).data;
  console.log("sent a quote");
  response.end(`Quote sent to ${customer}`);
}
createServer((request, response) => sendQuote(request, response).catch(complain)).listen(Number(PORT), "127.0.0.1");

bot.catch(complain);
await bot.start({ onStart: () => console.log("polling") });
