// Talks to the gate. A session is a cookie plus a key, which only this origin can read.

const keyName = `assent.key:${location.pathname}`;

export const hasKey = () => localStorage.getItem(keyName) !== null;

export async function signIn(code) {
  localStorage.setItem(keyName, await post("sign-in", { code }));
}

export async function signOut() {
  await post("sign-out");
  forget();
}

// Reloading drops everything that the session showed.
function forget() {
  localStorage.removeItem(keyName);
  location.reload();
}

// call resolves to a successful Response, and otherwise throws a sentence for the person.
export async function call(path, options = {}) {
  const key = localStorage.getItem(keyName);
  let response;
  try {
    response = await fetch(`private/${path}`, { ...options, headers: { "Assent-Key": key ?? "" } });
  } catch {
    throw new Error("The gate did not answer. Check that it is running, and try again.");
  }
  // Another tab may have signed in meanwhile.
  if (response.status === 401 && key === localStorage.getItem(keyName)) forget();
  if (!response.ok) throw new Error((await response.text()).trim().slice(0, 500));
  return response;
}

export const get = async (path) => (await call(path)).text();

export const post = async (path, fields = {}) =>
  (await call(path, { method: "POST", body: new URLSearchParams(fields) })).text();

export async function download(path) {
  const response = await call(path);
  const link = document.createElement("a");
  link.download = /filename="?([^";]+)/.exec(response.headers.get("Content-Disposition"))[1];
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const longestSilence = 25_000;

// follow passes on the gate's updates for ever, and {type: "lost"} whenever the stream breaks.
export async function follow(handle) {
  for (let pause = 250; ; pause = Math.min(pause * 2, 3000)) {
    const stream = new AbortController();
    let watchdog;
    const expectMore = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => stream.abort(), longestSilence);
    };
    try {
      expectMore();
      const response = await call("live", { signal: stream.signal });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
        expectMore();
        const frames = (rest + chunk.value).split("\n\n");
        rest = frames.pop();
        for (const frame of frames) {
          const update = JSON.parse(frame.slice("data: ".length));
          if (update.type === "ready") pause = 250;
          handle(update);
        }
      }
    } catch {
      // Whatever the cause, the page says that it is cut off, and tries again.
    }
    clearTimeout(watchdog);
    stream.abort();
    handle({ type: "lost" });
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
