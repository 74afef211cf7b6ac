// A bot whose users confirm their own refunds and quotes. See docs/telegram.md.
import { Assent, NotApprovedError } from "assent";
import { Bot } from "grammy";
import { quoteServer } from "./quote.js";
import { relay } from "./relay.js";

const { ACTION_SECRET, BOT_TOKEN, TELEGRAM_API_URL = "https://api.telegram.org", PORT = "7421" } = process.env;
const bot = new Bot(BOT_TOKEN, { client: { apiRoot: TELEGRAM_API_URL } });
const gate = new Assent(); // it reads ASSENT_URL and ASSENT_TOKEN
const complain = (error) => console.error(error.message);

// Who asked, and where, comes from Telegram's update and never from a model.
const askedBy = (ctx) => ({ initiator: `telegram:${ctx.from.id}`, chat: `telegram:${ctx.chat.id}` });

bot.callbackQuery(/^(appr|act):/, (ctx) => relay(ctx.update));

function refund({ amount }) {
  console.log(`refunded ${amount}`);
  return `Refunded ${amount}.`;
}

async function refundIfApproved(ctx, amount) {
  // An edit is typed, and this bot relays only taps.
  const call = { tool: "refund", args: { amount }, editable: false, ...askedBy(ctx) };
  try {
    return await gate.guard(call, refund);
  } catch (error) {
    if (error instanceof NotApprovedError) return error.message;
    complain(error);
    return "Something went wrong. Check before you try again.";
  }
}

// A parked call. It is not awaited: grammY takes updates in turn, and the tap is one of them.
bot.chatType("private").command("refund", (ctx) => {
  const amount = Number(ctx.match);
  if (!(amount > 0 && Number.isFinite(amount))) return ctx.reply("Say how much, as in: /refund 40");
  refundIfApproved(ctx, amount).then((answer) => ctx.reply(answer)).catch(complain);
});

// A staged action. The bot only proposes it, and may restart before the tap.
bot.chatType("private").command("quote", async (ctx) => {
  if (!ctx.match) return ctx.reply("Say for whom, as in: /quote Acme");
  const proposal = await gate.propose({ action: "send_quote", args: { customer: ctx.match }, ...askedBy(ctx) });
  await ctx.reply(proposal.message);
});

quoteServer(ACTION_SECRET).listen(Number(PORT), "127.0.0.1");

bot.catch(complain);
await bot.start({ onStart: () => console.log("polling") });
