// The comment box, which on a question takes the typed answer. What is typed for a request is kept
// until it is sent, wherever the person goes and whatever becomes of the request.

import { byId } from "./view.js";

const drafts = new Map(); // a request's id → its unsent comment

const box = () => byId("comment");
const idOf = (element) => element.closest("article").dataset.id;

// excess is how many characters the comment has over the gate's limit.
export const excess = () => Math.max(0, [...box().value].length - Number(box().dataset.limit));

// restore puts the draft into a request that has just been drawn.
export function restore() {
  box().value = drafts.get(idOf(box())) ?? "";
  draw();
}

// draw never hides a box that has the focus, since the keys that follow would go to the page.
export function draw() {
  const { noun } = box().dataset;
  const canSend = noun !== "" && document.querySelector("[data-decision]") !== null;
  const over = excess();
  let note = "";
  if (!canSend && box().value !== "") note = `Your ${noun} was not sent. It is kept here for you to copy.`;
  else if (over > 0) note = `The ${noun} is ${over.toLocaleString("en")} ${over === 1 ? "character" : "characters"} too long.`;
  byId("comment-note").textContent = note;
  byId("commenting").hidden = !canSend && box().value === "" && document.activeElement !== box();
}

// append adds text that was typed outside the box, and moves the focus there. It reports whether
// the request takes a comment. One that is still loading does.
export function append(id, text) {
  if (!id || byId("commenting")?.checkVisibility() === false) return false;
  drafts.set(id, (box()?.value ?? drafts.get(id) ?? "") + text);
  if (box()) {
    restore();
    box().focus();
    box().dispatchEvent(new Event("input", { bubbles: true }));
  }
  return true;
}

// sent drops a draft that the gate has taken, unless more has been typed since.
export function sent(id, text) {
  if ((drafts.get(id) ?? text) !== text) return;
  drafts.delete(id);
  if (box() && idOf(box()) === id) restore();
}

export const forgetAll = () => drafts.clear();

document.addEventListener("input", (event) => {
  if (event.target !== box()) return;
  drafts.set(idOf(box()), box().value);
  draw();
});
