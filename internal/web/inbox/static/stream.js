// The gate's live updates. A browser allows a host only six connections, so its tabs share one
// stream: the tab that connected last passes each update on, and the others close their own.

import { call, keyName } from "./gate.js";
import { eventBatches, NotTheGate } from "./sealed.js";

const longestSilence = 25_000;
const shortestPause = 250;
const longestPause = 3000;

const tabs = new BroadcastChannel(keyName);
let handle = null; // null while nobody is signed in
let rank = 0; // of the stream that this tab listens to; a later stream has a higher one
let own = null; // the AbortController of that stream, if this tab holds it
let timer; // for the end of a silence, or for the next attempt
let pause = shortestPause;

// follow passes on the gate's updates. It adds {type: "opened"} at the start of each stream, and
// {type: "lost", stranger} when one breaks, where stranger says that another program answered.
export function follow(handleUpdate) {
  handle = handleUpdate;
  connect();
}

export function unfollow() {
  handle = null;
  disconnect();
}

function disconnect() {
  own?.abort();
  own = null;
  clearTimeout(timer);
}

function expectMore() {
  clearTimeout(timer);
  timer = setTimeout(() => receive({ type: "lost" }), longestSilence);
}

async function connect() {
  disconnect();
  own = new AbortController();
  rank = Date.now() + Math.random();
  const { signal } = own;
  expectMore();
  let stranger = false;
  try {
    const response = await call("live", { signal });
    signal.throwIfAborted();
    receive({ type: "opened" });
    for await (const batch of eventBatches(response.body)) {
      signal.throwIfAborted();
      for (const data of batch) receive(JSON.parse(data));
    }
  } catch (error) {
    stranger = error instanceof NotTheGate;
  }
  if (!signal.aborted) receive({ type: "lost", stranger });
}

function receive(update) {
  if (own) tabs.postMessage({ rank, update });
  if (update.type === "lost") {
    disconnect();
    timer = setTimeout(connect, pause);
    pause = Math.min(pause * 2, longestPause);
  } else {
    expectMore();
  }
  if (update.type === "ready") pause = shortestPause;
  handle(update);
}

tabs.onmessage = ({ data }) => {
  if (!handle) return;
  if (data.update.type === "opened" && data.rank > rank) {
    disconnect();
    rank = data.rank;
  }
  if (data.rank !== rank) return;
  if (data.update.type === "leaving") connect();
  else receive(data.update);
};

addEventListener("pagehide", () => {
  if (own) tabs.postMessage({ rank, update: { type: "leaving" } });
});

// A browser may freeze a tab that is out of sight, so one that comes into sight takes the stream over.
document.addEventListener("visibilitychange", () => {
  if (handle && !own && !document.hidden) connect();
});
