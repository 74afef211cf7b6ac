// The action send_quote. The gate calls it after Confirm, at most once, and puts the answer on the card.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { SignatureError, verifySignature } from "assent";

function sendQuote({ customer }) {
  console.log("sent a quote");
  return `Quote sent to ${customer}`;
}

export function quoteServer(secret) {
  return createServer(async (request, response) => {
    try {
      const body = await buffer(request);
      verifySignature(secret, request.headers, body);
      // A signature shows only who sent it. With this secret the gate may also sign another action, or a callback.
      const { type, data } = JSON.parse(body);
      if (type !== "send_quote") return response.writeHead(400).end("This address takes only the action send_quote.");
      response.end(sendQuote(data));
    } catch (error) {
      console.error(error.message);
      response.writeHead(error instanceof SignatureError ? 401 : 500).end();
    }
  });
}
