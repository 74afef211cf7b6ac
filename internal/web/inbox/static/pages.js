// The pages beside the inbox, which the gate renders whole.

import { download, get, post, signOut } from "./gate.js";
import * as news from "./news.js";
import { showSwitch } from "./notify.js";
import { byId, localise, notice, onClick, oneAtATime, parse, timeToSee } from "./view.js";

const page = byId("page");
let address = null;
let served = null;
let visit = null; // stands for the latest show, so that no earlier one's answer is drawn
let failed = false; // the page at this address could not be loaded

// places holds where the reader was on each page that they left, by its entry in the browser's history.
const places = new Map();
let entry = null; // of the page on show; null while one loads

function currentEntry() {
  if (!history.state?.entry) history.replaceState({ ...history.state, entry: Math.random() }, "");
  return history.state.entry;
}

function rememberPlace(event) {
  if (entry === null || page.hidden) return;
  places.set(entry, {
    scrollTop: page.scrollTop,
    top: page.querySelector("[data-top]")?.dataset.top,
    unfolded: [...page.querySelectorAll("details[id][open]")].map(({ id }) => id),
    link: event.target.closest("a")?.getAttribute("href") ?? places.get(entry)?.link,
  });
}

function returnTo(place) {
  for (const id of place.unfolded) byId(id)?.setAttribute("open", "");
  const link = [...page.querySelectorAll("a")].find((a) => a.getAttribute("href") === place.link);
  link?.focus({ preventScroll: true });
  page.scrollTop = place.scrollTop;
}

page.addEventListener("scroll", rememberPlace);
page.addEventListener("click", rememberPlace);

// source takes the top of a list that must come back with the same rows, if there is one.
function source(path, top) {
  const [name, query] = path.split("?");
  const fields = new URLSearchParams(query);
  fields.set("zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
  if (top) fields.set("top", top);
  return `${name}?${fields}`;
}

function fill(html) {
  served = html;
  failed = false;
  page.replaceChildren(localise(parse(html)));
  if (page.offsetWidth >= 720) page.querySelector(".filters")?.setAttribute("open", "");
  showSwitch();
  news.markNew();
  holdOff("[data-confirms]");
}

// holdOff keeps a press that was meant for what stood here a moment ago from landing on these buttons.
function holdOff(selector) {
  for (const button of page.querySelectorAll(selector)) {
    button.ariaDisabled = "true";
    setTimeout(() => (button.ariaDisabled = null), timeToSee);
  }
}

// reload drops the page, with whatever was typed in it, and reads it again.
export function reload() {
  page.replaceChildren();
  show(address);
}

// show takes a page's name and query, or null for none.
export async function show(path) {
  if (path?.split("?")[0] !== address?.split("?")[0]) {
    page.replaceChildren();
    news.endVisit();
  }
  const thisVisit = {};
  visit = thisVisit;
  address = path;
  entry = null;
  failed = false;
  if (!path) return;
  const opened = currentEntry();
  const place = places.get(opened);
  try {
    const html = await get(source(path, place?.top));
    if (thisVisit !== visit) return;
    fill(html);
    page.scrollTop = 0;
    if (place) returnTo(place);
    else news.scrollToNew();
  } catch (error) {
    if (thisVisit !== visit) return;
    served = null;
    failed = true;
    page.replaceChildren(notice("This page cannot be shown", error.message));
  }
  entry = opened;
  refresh(); // it may have changed on the way here
}

const livePages = ["agents", "status", "grants", "tasks", "admin/people", "admin/chats", "admin/tokens"];

// refresh leaves records as they are being read, and forms as they are being filled in, unless they failed to load.
export const refresh = oneAtATime(async () => {
  const path = address;
  const thisVisit = visit;
  const isLive = livePages.includes(path?.split("?")[0]);
  if (!isLive && !failed) return;
  const html = await get(source(path));
  if (thisVisit === visit && html !== served) {
    const kept = [...page.querySelectorAll("[data-keep]")];
    const focused = page.contains(document.activeElement) && document.activeElement.id;
    const unfolded = [...page.querySelectorAll("details[id][open]")];
    fill(html);
    for (const { id } of unfolded) byId(id)?.setAttribute("open", "");
    for (const old of kept) {
      if (byId(old.id)?.dataset.keep === old.dataset.keep) byId(old.id).replaceWith(old);
    }
    if (focused) byId(focused)?.focus({ preventScroll: true });
    holdOff("[data-post]");
  }
  await new Promise((resolve) => setTimeout(resolve, 250)); // a busy gate must not keep the page reloading
});

onClick("[data-post]", async (button) => {
  if (button.ariaDisabled === "true") return; // another button stood here a moment ago
  const html = await post(button.dataset.post, button.name ? { [button.name]: button.value } : {});
  if (!button.dataset.into) return;
  for (const earlier of page.querySelectorAll("[data-keep]")) earlier.replaceChildren(); // a new pairing code ends the last
  byId(button.dataset.into)?.replaceChildren(parse(html));
});

onClick("[data-download]", async (button) => {
  button.disabled = true;
  await download(source(button.dataset.download)).finally(() => (button.disabled = false));
});

onClick("#sign-out", signOut);

onClick("[data-reload]", reload);

// dropSecrets is for a page that is left, which a browser may keep to show again.
export function dropSecrets() {
  for (const secret of page.querySelectorAll("[data-secret]")) secret.remove();
}

page.addEventListener("submit", (event) => {
  if (!event.target.closest(".filters")) return;
  event.preventDefault();
  const fields = [...new FormData(event.target)].filter(([, value]) => value !== "");
  const next = `history?${new URLSearchParams(fields)}`;
  if (next === address) {
    places.delete(entry);
    show(next);
  } else {
    location.hash = `#/${next}`;
  }
});

// Telegram's state changes with no event.
setInterval(() => address === "status" && !document.hidden && refresh(), 10_000);

// Nor is there one when a session starts a turn, or ends.
setInterval(() => address === "agents" && !document.hidden && refresh(), 2000);
