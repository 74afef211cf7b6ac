// Signing in, routing, the live stream and the keyboard.

import * as detail from "./detail.js";
import { follow, hasKey, signIn } from "./gate.js";
import * as pages from "./pages.js";
import * as queue from "./queue.js";
import { byId, countDown, onClick, setGateTime } from "./view.js";

const pageNames = ["history", "overview", "grants", "tasks", "status"];
const desk = byId("desk");
let started = false;
let chosen = false; // the person opened the request themselves

function showDoor(code) {
  history.replaceState(null, "", "#/"); // the code leaves the address bar at once
  byId("door").hidden = false;
  byId("signed-in").hidden = true;
  byId("door-problem").hidden = true;
  byId("door-link").hidden = !code;
  byId("door-help").hidden = Boolean(code);
  byId("sign-in").onclick = async () => {
    byId("sign-in").disabled = true;
    try {
      await signIn(code);
      if (started) location.reload();
      else route();
    } catch (error) {
      byId("door-problem").textContent = error.message;
      byId("door-problem").hidden = byId("door-help").hidden = false;
      byId("door-link").hidden = true;
    }
    byId("sign-in").disabled = false;
  };
}

function route() {
  const [, name, id] = /^(?:#\/?)?([a-z]*)(?:\/(\w+))?/.exec(location.hash);
  if (name === "login" || !hasKey()) return showDoor(name === "login" ? id : null);
  byId("door").hidden = true;
  byId("signed-in").hidden = false;
  if (!started) start();

  const isPage = pageNames.includes(name);
  const current = isPage ? name : name === "request" ? "history" : "inbox";
  for (const link of document.querySelectorAll("[data-page]")) link.ariaCurrent = link.dataset.page === current ? "page" : null;
  desk.hidden = isPage;
  byId("page").hidden = !isPage;
  pages.show(isPage ? location.hash.slice(location.hash.indexOf(name)) : null);
  if (current !== "inbox") queue.clearEnded();

  chosen = !isPage && Boolean(id);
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
  byId("offline").hidden = state === "live";
  detail.holdOff();
}

function apply(update) {
  if (update.now) setGateTime(update.now);
  switch (update.type) {
    case "lost":
      queue.lost();
      return setLink("lost");
    case "ready":
      setLink("live");
      queue.caughtUp();
      fillEmptyPane();
      detail.refresh();
      return pages.refresh();
    case "state":
      byId("me").textContent = update.person;
      byId("paused").textContent = `Paused by ${update.pausedBy}`;
      byId("paused").hidden = !update.pausedBy;
      detail.refresh();
      return pages.refresh();
    case "request":
      if (update.row) queue.put(update.id, update.row);
      else queue.refresh(update.id);
      if (update.id === detail.openId()) detail.refresh();
      if (document.body.dataset.link === "live") fillEmptyPane();
      return pages.refresh();
  }
}

function onKey(event) {
  // A held Enter must not press a button as it becomes ready.
  if (event.repeat && event.target.closest("[data-decision]")) event.preventDefault();
  if (desk.offsetParent === null || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest("input, select, textarea, #panel")) {
    if (event.key === "Escape" && event.target.id === "comment") byId("detail").focus();
    return;
  }
  const key = event.key.toLowerCase();
  if ((key === "j" || key === "k") && desk.dataset.mode !== "alone") {
    const id = queue.step(key === "j", !chosen);
    if (id) location.replace(`#/open/${id}`);
    detail.holdOff();
  } else if ((key === "a" || key === "d") && !event.repeat && chosen) {
    detail.press(key === "a" ? "approve_once" : "deny");
  } else if (key === "c") {
    event.preventDefault();
    byId("comment")?.focus();
  } else if (key.length === 1 && key !== " ") {
    detail.holdOff(); // words that were meant for somewhere else decide nothing
  }
}

function start() {
  started = true;
  follow(apply);
  setInterval(() => document.hidden || countDown(), 1000);
  document.addEventListener("keydown", onKey);
  if (byId("panel")) import("./panel.js");
}

onClick("[data-back]", () => (desk.dataset.mode === "alone" && history.length > 1 ? history.back() : (location.hash = "#/")));
addEventListener("hashchange", route);
addEventListener("storage", (event) => event.key?.startsWith("assent.key") && location.reload());
route();
