// The keyboard. Typing never decides: once someone is typing, every letter is part of a comment
// until they press Esc or Tab, or click. And A or D counts only if no other letter follows it.

import * as comment from "./comment.js";
import * as detail from "./detail.js";
import * as queue from "./queue.js";
import { byId, timeToSee, toast } from "./view.js";

const desk = byId("desk");
const decisions = { a: "approve_once", d: "deny" };
const scrollKeys = ["PageUp", "PageDown", "Home", "End", "ArrowUp", "ArrowDown", " "];
const editingKeys = ["Backspace", "Dead", "Process"]; // the last two begin an accent, or a composed character

let typing = false;
let held = null; // {key, timer, press}: an A or a D that may yet turn out to start a word

// chosen says whether the person opened the request themselves.
const chosen = () => desk.dataset.mode !== "list";

function hold(key) {
  const press = detail.beginPress(decisions[key.toLowerCase()], chosen());
  const timer = setTimeout(() => {
    held = null;
    press.finish();
  }, timeToSee);
  held = { key, timer, press };
}

// release calls off the held key, and returns it.
function release() {
  if (!held) return "";
  const { key, timer, press } = held;
  held = null;
  clearTimeout(timer);
  press.cancel();
  return key;
}

function type(text) {
  typing = true;
  detail.holdOff();
  if (!comment.append(detail.openId(), text)) toast("Keys are off while you type. Press Esc to use them.");
}

function stopTyping() {
  typing = false;
  if (release()) toast("Nothing was decided: the key was called off.");
}

function move(forward) {
  if (desk.dataset.mode === "alone") return;
  const id = queue.step(forward, !chosen());
  if (id) location.replace(`#/open/${id}`);
  detail.holdOff();
}

function onCharacter(event) {
  const key = event.key.toLowerCase();
  if (!typing && event.repeat && key in decisions) {
    release(); // something is leaning on the key
  } else if (typing || held) {
    type(release() + event.key);
  } else if (key in decisions) {
    hold(event.key);
  } else if (key === "j" || key === "k") {
    move(key === "j");
  } else {
    type(key === "c" ? "" : event.key);
  }
}

function onKey(event) {
  // A held Enter must not press a button as it becomes ready.
  if (event.repeat && event.target.closest("[data-decision]")) event.preventDefault();
  if (desk.offsetParent === null || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape" || event.key === "Tab") stopTyping();
  if (event.key === "Escape" && event.target.id === "comment") byId("detail").focus();
  if (event.target.closest("input, select, textarea, #panel")) return;

  const inAWord = typing || held !== null;
  if (editingKeys.includes(event.key) && inAWord) {
    type(release());
  } else if (event.key.length === 1 && (event.key !== " " || inAWord)) {
    event.preventDefault();
    onCharacter(event);
  } else if (scrollKeys.includes(event.key)) {
    const pressesAButton = event.key === " " && event.target.closest("button");
    if (!pressesAButton) detail.focusReading(); // the browser then scrolls what has the focus
  }
}

function onCommentUsed(event) {
  if (event.target.id === "comment") typing = true;
}

export function listen() {
  document.addEventListener("keydown", onKey);
  document.addEventListener("pointerdown", stopTyping);
  document.addEventListener("focusin", onCommentUsed);
  document.addEventListener("input", onCommentUsed);
}
