// The list of requests. Rows have one height, arrive at the end, and stay in place when they end,
// so nothing moves until the person clears them.

import { get, isNotFound } from "./gate.js";
import { announce } from "./notify.js";
import { byId, localise, onClick, parse, setTitle } from "./view.js";

const mostRows = 500; // past which a tab that is out of sight drops those that have ended
const rows = byId("rows");
const rowOf = (id) => byId(`row-${id}`);
const sent = new Set(); // since the stream last opened
let ready = false;
let selected = null;
let tallying = false;
let moreOwn = false; // others wait for this person behind the rows
let doubted = false; // a row that the stream does not send again may no longer be the person's to see

export function put(id, html) {
  sent.add(id);
  const fresh = localise(parse(html)).firstElementChild;
  const row = rowOf(id);
  const isNewlyMine = fresh.hasAttribute("data-mine") && !row?.hasAttribute("data-mine");
  if (row) {
    // The link itself stays, since it may have the focus.
    row.dataset.status = fresh.dataset.status;
    row.dataset.title = fresh.dataset.title ?? "";
    row.toggleAttribute("data-mine", fresh.hasAttribute("data-mine"));
    row.firstElementChild.replaceChildren(...fresh.firstElementChild.childNodes);
  } else {
    if (document.hidden && rows.children.length >= mostRows) clearEnded();
    rows.append(fresh);
    if (id === selected) select(id);
  }
  if (ready && isNewlyMine) announce({ heading: "A request is waiting", body: fresh.dataset.title, address: `#/open/${id}`, tag: "assent" });
  tallySoon();
}

// setMore takes in whether the gate has left some pending requests out.
export function setMore(update) {
  byId("more").hidden = !update.more;
  moreOwn = Boolean(update.moreOwn);
  tallySoon();
}

export function streamOpened() {
  sent.clear();
  setMore({});
}

// keepOnlyResent drops, once the stream has caught up, every row that it has not sent from now on.
export function keepOnlyResent() {
  doubted = true;
  sent.clear();
}

function dropUnsent() {
  for (const row of [...rows.children]) {
    if (!sent.has(row.dataset.id)) row.remove();
  }
  doubted = false;
}

// caughtUp corrects the rows that changed while the page was cut off.
export async function caughtUp() {
  ready = true;
  if (doubted) dropUnsent();
  tallySoon();
  const open = rows.querySelectorAll('[data-status="pending"], [data-status="approved"]');
  for (const { dataset: { id } } of open) {
    if (!sent.has(id)) await refresh(id);
  }
}

export async function refresh(id) {
  if (!rowOf(id)) return;
  try {
    const html = await get(`requests/${id}/row`);
    if (rowOf(id)) put(id, html);
  } catch (error) {
    if (isNotFound(error)) rowOf(id)?.remove();
    tallySoon();
  }
}

function tallySoon() {
  if (tallying) return;
  tallying = true;
  queueMicrotask(() => {
    tallying = false;
    const waiting = rows.querySelectorAll("[data-mine]");
    const count = waiting.length;
    const label = moreOwn ? `${count}+` : count;
    setTitle("requests", count ? `(${label}) ${waiting[0].dataset.title}` : "");
    byId("count").textContent = label;
    byId("count").classList.toggle("some", count > 0);
    byId("nothing").hidden = !ready || rows.children.length > 0;
    byId("clear").hidden = !rows.querySelector('li:not([data-status="pending"])');
  });
}

export function select(id) {
  selected = id;
  rows.querySelector("[aria-current]")?.removeAttribute("aria-current");
  rowOf(id)?.firstElementChild.setAttribute("aria-current", "true");
}

export const firstWaiting = () => (rows.querySelector("[data-mine]") ?? rows.querySelector('[data-status="pending"]'))?.dataset.id;

// step moves the focus to the next or the previous row, and returns its id.
export function step(forward, fromStart) {
  const row = rowOf(selected);
  const neighbour = forward ? row?.nextElementSibling : row?.previousElementSibling;
  const next = !row ? rows.firstElementChild : fromStart ? row : neighbour;
  next?.firstElementChild.focus();
  return next?.dataset.id;
}

export function clearEnded() {
  for (const row of rows.querySelectorAll('li:not([data-status="pending"])')) row.remove();
  tallySoon();
}

export function clearAll() {
  ready = false;
  rows.replaceChildren();
  setMore({});
}

onClick("#clear", () => {
  clearEnded();
  if (!rowOf(selected)) location.hash = "#/";
  dispatchEvent(new HashChangeEvent("hashchange"));
});
