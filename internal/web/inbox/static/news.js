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

// markShown marks the new notices on the Agents page. If the tab is in sight, they count as read.
export function markShown() {
  const items = [...document.querySelectorAll("[data-notice]")];
  const shown = shownKeys();
  for (const item of items) {
    const key = item.dataset.notice;
    if (!shown.includes(key)) newThisVisit.add(key);
    item.classList.toggle("fresh", newThisVisit.has(key));
  }
  if (items.length === 0 || document.hidden) return;
  localStorage.setItem(setting, items.map((item) => item.dataset.notice).join(" "));
  draw();
}

export const endVisit = () => newThisVisit.clear();

export function forgetAll() {
  notices = null;
  draw();
}

addEventListener("storage", draw); // another tab has shown them
document.addEventListener("visibilitychange", markShown);
