// Routing, and what the page does with the gate's updates.

import * as detail from "./detail.js";
import * as door from "./door.js";
import { hasKey, onSessionChange } from "./gate.js";
import "./forms.js";
import * as keys from "./keys.js";
import * as news from "./news.js";
import * as pages from "./pages.js";
import * as queue from "./queue.js";
import * as standing from "./standing.js";
import { follow, unfollow } from "./stream.js";
import { byId, countDown, onClick, setGateTime, toast } from "./view.js";

const pageNames = ["agents", "history", "overview", "grants", "tasks", "status", "audit", "admin"];
const desk = byId("desk");
let started = false;
let cameFromHere = false; // the entry before this one in the tab's history is this page too

function route() {
  const [, name, id] = /^(?:#\/?)?([a-z]*)(?:\/(\w+))?/.exec(location.hash);
  if (name === "login" || !hasKey()) return door.show(name === "login" ? id : null);
  byId("door").hidden = true;
  byId("signed-in").hidden = false;
  if (!started) start();
  toast(""); // it was about what was shown before

  const isPage = pageNames.includes(name);
  const current = isPage ? name : name === "request" ? "history" : "inbox";
  standing.markPage(current);
  desk.hidden = isPage;
  byId("page").hidden = !isPage;
  pages.show(isPage ? location.hash.slice(location.hash.indexOf(name)) : null);
  if (current !== "inbox") queue.clearEnded();

  const chosen = !isPage && Boolean(id); // the person opened the request themselves
  desk.dataset.mode = !chosen ? "list" : name === "request" ? "alone" : "open";
  open(chosen ? id : null);
  if (chosen && byId("queue").offsetParent === null) byId("detail").focus();
  fillEmptyPane();
}

function open(id) {
  queue.select(id);
  detail.open(id);
}

// Only an empty pane is ever filled unasked: a request never takes another's place.
function fillEmptyPane() {
  if (detail.openId() || byId("detail").offsetParent === null) return;
  const id = queue.firstWaiting();
  if (id) open(id);
}

function setLink(state) {
  if (document.body.dataset.link === state) return;
  document.body.dataset.link = state;
  byId("offline").hidden = state !== "lost";
  detail.holdOff();
}

// When a person's role or projects change, the page keeps only what the gate sends again.
function noteStanding(state) {
  const hasChanged = standing.put(state);
  if (!hasChanged) return;
  queue.keepOnlyResent();
  pages.reload();
}

function apply(update) {
  if (update.now) setGateTime(update.now);
  switch (update.type) {
    case "opened":
      return queue.streamOpened();
    case "lost":
      byId("stranger").hidden = !update.stranger;
      byId("reconnecting").hidden = Boolean(update.stranger);
      return setLink("lost");
    case "ready":
      setLink("live");
      queue.caughtUp();
      detail.reconnected();
      fillEmptyPane();
      return pages.refresh();
    case "state":
      byId("me").textContent = update.person;
      byId("paused").textContent = update.paused ?? "";
      byId("paused").hidden = !update.paused;
      byId("away").hidden = !update.away;
      noteStanding(update);
      detail.refresh();
      return pages.refresh();
    case "more":
      return queue.setMore(update);
    case "notices":
      news.put(update.notices ?? []);
      return pages.refresh();
    case "request":
      if (update.row) queue.put(update.id, update.row);
      else queue.refresh(update.id);
      if (update.id === detail.openId()) detail.refresh();
      if (document.body.dataset.link === "live") fillEmptyPane();
      return pages.refresh();
  }
}

function start() {
  started = true;
  follow(apply);
  if (byId("panel")) import("./panel.js"); // the page has preloaded it
}

// restart drops everything that the last session showed. It must not reload: see gate.js.
function restart() {
  started = false;
  unfollow();
  setLink("none");
  open(null);
  pages.show(null);
  queue.clearAll();
  detail.forgetAll();
  news.forgetAll();
  standing.forget();
  byId("me").textContent = "";
  byId("paused").textContent = "";
  byId("paused").hidden = true;
  byId("away").hidden = true;
  route();
}

function goBack() {
  if (desk.dataset.mode === "alone" && cameFromHere) history.back();
  else location.hash = "#/";
}

onClick("[data-back]", goBack);
onClick("#door-stay", route);
onSessionChange(restart);
addEventListener("hashchange", () => {
  cameFromHere = true;
  route();
});
// This must follow stream.js's own listener. After any earlier one, that tab's broken stream is reported before it says that it leaves.
addEventListener("pagehide", pages.dropSecrets);
keys.listen();
setInterval(() => document.hidden || countDown(), 1000);
route();
