// A hold: a wait that lasts until its request is answered, and costs one byte each way now and then.
// It uses node:http, since fetch cannot switch protocols.
import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";

const BEAT = ".";
const OVER = "!";
/** In milliseconds. A program whose fetch goes through a proxy may have no direct way to the gate. */
const CONNECT_LIMIT = 3_000;

/**
 * - "over": there may be news.
 * - "lost": the node fell silent, or gave up.
 * - "failed": none began, but one may next time.
 * - "refused": the gate, or a proxy before it, does not carry holds.
 */
export type HoldEnd = "over" | "lost" | "failed" | "refused";

/** Sends each heartbeat back until the hold ends, the node has been silent for so many milliseconds, or the signal aborts. */
export function hold(url: string, token: string, silence: number, signal: AbortSignal | undefined): Promise<HoldEnd> {
  return new Promise((resolve) => {
    const headers = { Authorization: `Bearer ${token}`, Connection: "Upgrade", Upgrade: "assent-hold" };
    const call = (url.startsWith("https:") ? httpsRequest : httpRequest)(url, { headers });
    let line: { destroy(): void } = call;
    const watchdog = setTimeout(end, silence, "lost");
    signal?.addEventListener("abort", fail);

    function end(how: HoldEnd): void {
      clearTimeout(watchdog);
      signal?.removeEventListener("abort", fail);
      line.destroy();
      resolve(how);
    }

    function fail(): void {
      end("failed");
    }

    function lose(): void {
      end("lost");
    }

    call.on("error", fail);
    call.on("socket", (socket) => {
      if (!socket.connecting) return;
      const limit = setTimeout(fail, CONNECT_LIMIT).unref();
      socket.once("connect", () => {
        clearTimeout(limit);
      });
    });
    call.on("response", ({ statusCode = 0 }) => {
      end(statusCode === 429 || statusCode >= 500 ? "failed" : "refused");
    });
    call.on("upgrade", (_, socket, firstBytes) => {
      line = socket;
      socket.unshift(firstBytes);
      socket.on("error", lose).on("end", lose);
      socket.on("data", (bytes: Buffer) => {
        const received = bytes.toString("latin1");
        if (received !== BEAT) {
          end(received.endsWith(OVER) ? "over" : "lost");
          return;
        }
        watchdog.refresh();
        socket.write(BEAT);
      });
    });
    call.end();
  });
}
