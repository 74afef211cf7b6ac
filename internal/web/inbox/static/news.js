// The person's notices, and which of them this browser has yet to show.

import { keyName } from "./gate.js";
import { announce } from "./notify.js";
import { byId, setTitle } from "./view.js";

const setting = `${keyName}:shown-notices`;

let notices = null; // [{key, title}], newest first; null until the gate has sent them
const newThisVisit = new Set(); // the keys that stay marked until the person leaves the page

const shownKeys = () => localStorage.getItem(setting)?.split(" ") ?? [];

function unread() {
  const shown = shownKeys();
  return (notices ?? []).filter(({ key }) => !shown.includes(key));
}

// put takes all of the person's notices, and announces the newest if it has just come.
export function put(latest) {
  const earlier = notices;
  notices = latest;
  draw();
  const [newest] = unread();
  const hasJustCome = newest && earlier && !earlier.some(({ key }) => key === newest.key);
  if (hasJustCome) announce({ heading: "News of an agent", body: newest.title, address: "#/agents", tag: "assent-news" });
}

function draw() {
  const list = unread();
  const count = list.length;
  const text = count > 1 ? `${list[0].title}, and ${count - 1} more` : (list[0]?.title ?? "");
  byId("unread").textContent = count || "";
  if (byId("news").textContent !== text) byId("news").textContent = text; // or a screen reader would repeat it
  setTitle("news", count ? `(${count}) ${list[0].title}` : "");
}

const items = () => [...document.querySelectorAll("[data-notice]")];

// Notices count as read once the newest has been on the screen, which on a phone takes some scrolling.
const sight = new IntersectionObserver((entries) => {
  const inSight = entries.some((entry) => entry.isIntersecting && entry.target.isConnected);
  if (!inSight || document.hidden) return;
  localStorage.setItem(setting, items().map((item) => item.dataset.notice).join(" "));
  draw();
});

// markNew marks the notices of the Agents page that were unread at some time in this visit.
export function markNew() {
  const shown = shownKeys();
  for (const item of items()) {
    const key = item.dataset.notice;
    if (!shown.includes(key)) newThisVisit.add(key);
    item.classList.toggle("fresh", newThisVisit.has(key));
  }
  sight.disconnect();
  const [newest] = items();
  if (newest) sight.observe(newest);
}

// scrollToNew brings the newest notice into view, if it is new.
export const scrollToNew = () => document.querySelector("#notices .fresh")?.scrollIntoView({ block: "nearest" });

export const endVisit = () => newThisVisit.clear();

export function forgetAll() {
  notices = null;
  draw();
}

addEventListener("storage", draw); // another tab has shown them
document.addEventListener("visibilitychange", markNew);
