// Talks to the gate. A session is a cookie plus a key, which only this origin can read.
//
// Another program may hold the gate's port by now, and any script of its own would get the key. So
// once the page has loaded, nothing may reload it, leave it, or fetch anything except through here.

import { sendSealed } from "./sealed.js";

export const keyName = `assent.key:${location.pathname}`;

// How long to wait, in milliseconds. A write is awaited for longer than its stamp lasts.
const patience = { read: 60_000, stamp: 10_000, write: 15_000 };

const sessionEvents = new EventTarget();

export const hasKey = () => localStorage.getItem(keyName) !== null;

// onSessionChange calls handle when this tab or another has signed in or out.
export function onSessionChange(handle) {
  sessionEvents.addEventListener("change", handle);
  addEventListener("storage", (event) => {
    const cleared = event.key === null;
    if (cleared || event.key === keyName) handle();
  });
}

function setKey(key) {
  if (key === null) localStorage.removeItem(keyName);
  else localStorage.setItem(keyName, key);
  sessionEvents.dispatchEvent(new Event("change"));
}

export async function signIn(code) {
  setKey(await post("sign-in", { code }));
}

export async function signOut() {
  await post("sign-out");
  setKey(null);
}

// Refusal is the gate's own no, as a sentence for the person.
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const isNotFound = (error) => error instanceof Refusal && error.status === 404;

// sendPlain is for plain HTTP between machines, where a browser gives a page no cryptography.
function sendPlain({ method, path, key, stamp, form }, signal) {
  const headers = { "Assent-Key": key, "Assent-Stamp": stamp, "Content-Type": "application/x-www-form-urlencoded" };
  return fetch(`private/${path}`, { method, headers, body: form, redirect: "error", cache: "no-store", signal });
}

const send = isSecureContext ? sendSealed : sendPlain;

// call resolves to a successful Response. It throws a Refusal, or whatever kept the gate from answering.
export async function call(path, { method = "GET", stamp = "", form, signal } = {}) {
  const key = localStorage.getItem(keyName);
  const response = await send({ method, path, key: key ?? "", stamp, form }, signal);
  if (response.ok) return response;
  const message = (await response.text()).trim().slice(0, 500);
  const stillInUse = key !== null && key === localStorage.getItem(keyName); // another tab may have signed in meanwhile
  if (response.status === 401 && stillInUse) setKey(null);
  throw new Refusal(response.status, message);
}

// explained throws the gate's refusal as it is, and the sentence for any other failure.
async function explained(sentence, attempt) {
  try {
    return await attempt();
  } catch (error) {
    throw error instanceof Refusal ? error : new Error(sentence);
  }
}

async function textWithin(milliseconds, path, options) {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), milliseconds);
  try {
    const response = await call(path, { ...options, signal: limit.signal });
    return await response.text();
  } finally {
    clearTimeout(timer);
  }
}

const noAnswer = "The gate did not answer. Check that it is running, and try again.";

// get, post and download throw a sentence for the person.
export const get = (path) => explained(noAnswer, () => textWithin(patience.read, path));

// post first gets a stamp, with which the gate takes the write only once, and only at once. So
// nothing is sent to a gate that hangs, and what is held up on the way cannot take effect later.
export async function post(path, fields = {}) {
  const stamp = await explained("The gate did not answer. Nothing was sent. Check that it is running, and try again.",
    () => textWithin(patience.stamp, "stamp"));
  const form = new URLSearchParams(fields).toString();
  return explained("The gate did not answer, so that may not have arrived. Look again before you repeat it.",
    () => textWithin(patience.write, path, { method: "POST", stamp, form }));
}

export async function download(path) {
  const response = await explained(noAnswer, () => call(path));
  const content = await explained("The download broke off. Try again.", () => response.arrayBuffer());
  const link = document.createElement("a");
  link.download = /filename="?([^";]+)/.exec(response.headers.get("Content-Disposition"))[1];
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
