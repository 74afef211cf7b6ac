// The keyboard. Typing never decides: once someone is typing, every letter is part of a comment
// until they press Esc or Tab, or click. And A or D counts only if it is let go, and no other key follows it.

import * as comment from "./comment.js";
import * as detail from "./detail.js";
import * as queue from "./queue.js";
import { byId, timeToSee, toast } from "./view.js";

const desk = byId("desk");
const decidingKeys = ["a", "d"];
const scrollKeys = ["PageUp", "PageDown", "Home", "End", "ArrowUp", "ArrowDown", " "];
const modifierKeys = ["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock"];
const composingKeys = ["Dead", "Process"]; // they begin an accent, or a composed character

let typing = false;
let held = null; // {key, timer, press, isDown}: an A or a D that may yet turn out to start a word

// chosen says whether the person opened the request themselves.
const chosen = () => desk.dataset.mode !== "list";

function hold(key) {
  const press = detail.beginPress(key, chosen());
  const timer = setTimeout(() => {
    if (held.isDown) return callOff(); // something is leaning on the key
    held = null;
    press.finish();
  }, timeToSee);
  held = { key, timer, press, isDown: true };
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

function callOff() {
  if (release()) toast("Nothing was decided: the key was called off.");
}

function stopTyping() {
  typing = false;
  callOff();
}

function move(forward) {
  if (desk.dataset.mode === "alone") return;
  const id = queue.step(forward, !chosen());
  if (id) location.replace(`#/open/${id}`);
  detail.holdOff();
}

function onCharacter(event) {
  const key = event.key.toLowerCase();
  const decides = decidingKeys.includes(key) && !detail.isQuestion(); // on a question they start the answer
  if (!typing && event.repeat && decides) {
    release(); // something is leaning on the key
  } else if (typing || held) {
    type(release() + event.key);
  } else if (decides) {
    hold(event.key);
  } else if (key === "j" || key === "k") {
    move(key === "j");
  } else {
    type(key === "c" && !detail.isQuestion() ? "" : event.key);
  }
}

// isCommand tells a shortcut of the browser's from a character that is typed with AltGr or Option.
function isCommand(event) {
  const typedWithAlt = event.altKey && /^([^\w ]|Dead)$/u.test(event.key);
  return event.metaKey || ((event.ctrlKey || event.altKey) && !typedWithAlt);
}

function onKey(event) {
  // A held Enter must not press a button as it becomes ready.
  if (event.repeat && event.target.closest(detail.pressable)) event.preventDefault();
  if (desk.offsetParent === null || modifierKeys.includes(event.key)) return;
  if (event.isComposing) return; // an input method has the key, even Esc or Tab
  if (isCommand(event)) return callOff();
  if (event.key === "Escape" || event.key === "Tab") stopTyping();
  if (event.key === "Escape" && event.target.closest("#detail textarea")) byId("detail").focus();
  if (event.target.closest("select, textarea, #panel")) return callOff();
  if (event.target.closest("input") && !/^\S$/u.test(event.key)) return callOff();

  const inAWord = typing || held !== null;
  if (composingKeys.includes(event.key) || (event.key === "Backspace" && inAWord)) {
    type(release());
  } else if (event.key.length === 1 && (event.key !== " " || inAWord)) {
    event.preventDefault();
    onCharacter(event);
  } else {
    callOff();
    const pressesAButton = event.key === " " && event.target.closest("button");
    if (scrollKeys.includes(event.key) && !pressesAButton) detail.focusReading(); // the browser then scrolls what has the focus
  }
}

function onKeyUp(event) {
  if (held && held.key.toLowerCase() === event.key.toLowerCase()) held.isDown = false;
}

function onBoxUsed(event) {
  if (event.target.closest("#detail textarea")) typing = true;
}

export function listen() {
  document.addEventListener("keydown", onKey);
  document.addEventListener("keyup", onKeyUp);
  document.addEventListener("pointerdown", stopTyping);
  document.addEventListener("focusin", onBoxUsed);
  document.addEventListener("input", onBoxUsed);
}
