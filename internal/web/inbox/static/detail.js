// The open request. Its buttons work only once it has been in view, undisturbed, for a moment.

import * as answer from "./answer.js";
import * as comment from "./comment.js";
import * as edit from "./edit.js";
import { get, isNotFound, post } from "./gate.js";
import { byId, localise, notice, onClick, oneAtATime, parse, timeToSee, toast } from "./view.js";

const pane = byId("detail");
const article = () => pane.querySelector("article");
const served = new WeakMap(); // a part → its HTML as the gate sent it

const sending = new Map(); // a request's id → the label of the button whose press is on its way
const readAt = new Map(); // a request's id → the revision that the person has read

// pressable matches the buttons that decide or answer, and approving those that approve.
export const pressable = "[data-decision], [data-answer], [data-approve-edit]";
const approving = '[data-decision^="approve"], [data-approve-edit]';

let wanted = null;
let loading = null; // stands for the latest load, until it ends
let timer;
let armed = false;
let pressedEarly = false;

export const openId = () => wanted;

export const isQuestion = () => article()?.dataset.kind === "question";

// editedMeanwhile reports whether someone else has edited the call since the person first saw it.
// No wait tells a press that was meant for the old call, so they must say that they have read the new one.
function editedMeanwhile() {
  const { id, revision, status } = article()?.dataset ?? {};
  return status === "pending" && Number(revision) > readAt.get(id) && !sending.has(id);
}

const markRead = () => readAt.set(wanted, Number(article().dataset.revision));

function setArmed(value) {
  armed = value;
  const asleep = !value || sending.has(wanted);
  const mustRead = editedMeanwhile();
  for (const button of pane.querySelectorAll(".choices button, [data-read-again]")) {
    button.setAttribute("aria-disabled", String(asleep || (mustRead && button.matches(approving))));
  }
  if (article()) byId("edited-meanwhile").hidden = !mustRead;
}

// holdOff starts the moment again.
export function holdOff() {
  clearTimeout(timer);
  setArmed(false);
  if (document.hidden || document.body.dataset.link !== "live") return;
  timer = setTimeout(() => setArmed(pane.offsetParent !== null), timeToSee);
}

// Blank lines must not be able to push the rest of a command out of sight unnoticed.
function flagUnread() {
  const bottom = (selector) => pane.querySelector(selector)?.getBoundingClientRect().bottom;
  const end = edit.step() ? bottom("#editor") : (bottom("#answers") ?? bottom("#arguments"));
  pane.classList.toggle("unread", end > bottom(".reading") + 1);
}

const layout = new ResizeObserver(flagUnread);
pane.addEventListener("scroll", flagUnread, true);
pane.addEventListener("input", flagUnread);

function partsOf(fragment) {
  const parts = [...fragment.querySelectorAll("[data-part]")];
  for (const part of parts) served.set(part, part.innerHTML);
  localise(fragment);
  return parts;
}

// showNotice stands in for a request, and has the way back that a request has.
function showNotice(title, text, ...more) {
  const box = notice(title, text);
  box.append(...more);
  pane.replaceChildren(byId("back-template").content.cloneNode(true), box);
}

export function open(id) {
  if (id && id === wanted && article()) return holdOff();
  wanted = id;
  loading = null;
  if (!id) return pane.replaceChildren(notice("No request is open", "Choose one to see exactly what would run."));
  showNotice("Loading…", "");
  pane.lastElementChild.classList.add("slow");
  load();
}

async function load() {
  const attempt = {};
  loading = attempt;
  let html;
  let problem;
  try {
    html = await get(`requests/${encodeURIComponent(wanted)}`);
  } catch (error) {
    problem = error.message;
  }
  if (attempt !== loading) return;
  loading = null;
  if (html === undefined) return showNotice("This request cannot be shown", problem, byId("retry-template").content.cloneNode(true));

  const content = parse(html);
  partsOf(content);
  const wasTyping = document.activeElement?.id === "comment";
  pane.replaceChildren(content);
  if (!readAt.has(wanted)) markRead();
  comment.restore();
  answer.restore();
  edit.leave();
  if (wasTyping) byId("comment").focus();
  showProgress("");
  layout.disconnect();
  layout.observe(pane.querySelector(".reading"));
  holdOff();
  refresh(); // it may have changed on the way here
}

// reconnected loads a request that the gate's absence kept from loading.
export function reconnected() {
  if (wanted && !article()) load();
  else refresh();
}

// stateOf is null for a request that the gate no longer shows to this person.
async function stateOf(id) {
  try {
    return await get(`requests/${id}?state`);
  } catch (error) {
    if (isNotFound(error)) return null;
    throw error;
  }
}

// refresh replaces only the parts that have changed, and the comment box is in none of them. An
// edited call is loaded whole, so that no part of the old one stays beside the new revision.
export const refresh = oneAtATime(async () => {
  const shown = article();
  if (!shown) return;
  const html = await stateOf(shown.dataset.id);
  if (shown !== article()) return;
  if (html === null) return showNotice("This request cannot be shown", "It is gone, or no longer yours to see.");
  const fresh = parse(html).firstElementChild;
  if (shown.dataset.revision !== fresh.dataset.revision) return load();
  if (shown.dataset.status !== fresh.dataset.status) showProgress("");
  shown.dataset.status = fresh.dataset.status;
  for (const part of partsOf(fresh)) {
    const old = shown.querySelector(`[data-part="${part.dataset.part}"]`);
    if (served.get(old) === served.get(part)) continue;
    const hadFocus = old.contains(document.activeElement);
    old.replaceWith(part);
    if (hadFocus) pane.focus({ preventScroll: true });
    if (part.closest(".choices")) holdOff();
  }
  if (edit.step() && !shown.querySelector('[data-part="choices"] [data-edit]')) edit.leave(); // it is no longer theirs to edit
  answer.restore();
  comment.draw();
});

export const focusReading = () => pane.querySelector(".reading")?.focus({ preventScroll: true });

// showProgress says which press is on its way, or else why the last one failed.
function showProgress(problem) {
  const label = sending.get(wanted);
  byId("progress").textContent = label ? `Sending “${label}”…` : problem;
  byId("progress").classList.toggle("bad", !label);
}

// objection says why a press of the button cannot count now, or is empty.
function objection(button) {
  if (sending.has(wanted)) return `“${button.textContent}” was not sent: “${sending.get(wanted)}” is still on its way.`;
  if (document.body.dataset.link !== "live") return "Nothing was decided: the gate is out of reach.";
  if (!armed) return "Nothing was decided: that came too soon. Take a look, then press again.";
  if (editedMeanwhile() && button.matches(approving)) return "Nothing was decided: the call was edited. Read it again, and press “I have read it”.";
  if ("skip" in button.dataset) return "";
  const box = byId("comment");
  if (comment.excess() > 0) return `Nothing was decided: the ${box.dataset.noun} is too long. Shorten it, then press again.`;
  if ("change" in button.dataset && box.value.trim() === "") return "Nothing was decided: say what should change, in the box above the buttons.";
  return "answer" in button.dataset ? answer.objection(box.value) : "";
}

function refuse(reason) {
  holdOff();
  toast(reason);
}

// pressOf is where a press of the button goes, and what it says. It names the revision on the screen.
function pressOf(button) {
  const fields = { revision: article().dataset.revision, comment: byId("comment").value };
  if ("answer" in button.dataset) return { route: "answer", fields: { ...fields, choices: answer.choices().join(" ") } };
  if ("approveEdit" in button.dataset) return { route: "edit/approve", fields: { ...fields, ...edit.reviewedFields() } };
  if ("skip" in button.dataset) fields.comment = ""; // half an answer is no comment
  if ("stop" in button.dataset) fields.stop = "yes";
  return { route: "decision", fields: { ...fields, decision: button.dataset.decision } };
}

async function decide(button) {
  const id = wanted;
  const label = button.textContent;
  const { route, fields } = pressOf(button);
  sending.set(id, label);
  showProgress("");
  holdOff();

  let problem = "";
  let news = "";
  try {
    const reply = await post(`requests/${id}/${route}`, fields);
    comment.sent(id, fields.comment);
    if (route === "edit/approve") news = editSent(id, JSON.parse(reply));
  } catch (error) {
    problem = error.message;
  }
  sending.delete(id);

  if (id !== wanted || !article()) {
    if (problem || news) toast(`“${label}” on the earlier request: ${problem || news}`);
    return;
  }
  showProgress(problem);
  if (!problem) toast(news || (route === "answer" ? "Sent to the agent" : "Decision recorded"));
  holdOff();
  refresh();
}

// editSent returns the gate's news of an edit. The new revision is the person's own, so they have read it.
function editSent(id, { revision, news }) {
  readAt.set(id, revision);
  edit.forget(id);
  if (article()?.dataset.id === id) edit.leave();
  return news;
}

export function forgetAll() {
  readAt.clear();
  for (const drafts of [answer, comment, edit]) drafts.forgetAll();
}

// beginPress is the key of a decision going down. It counts at finish, if it could have counted at
// the start and still can, on the same button. chosen says that the person opened the request.
export function beginPress(key, chosen) {
  const button = pane.querySelector(`[aria-keyshortcuts="${key.toUpperCase()}"]`);
  if (!button || edit.step()) return { cancel() {}, finish() {} };
  const reason = chosen ? objection(button) : "Nothing was decided: open the request first, with J or a click.";
  const cancel = () => button.classList.remove("pressed");
  button.classList.toggle("pressed", !reason);
  const finish = () => {
    cancel();
    if (reason) return refuse(reason);
    if (!button.isConnected || edit.step()) return refuse("Nothing was decided: the request changed. Take a look, then press again.");
    const laterReason = objection(button);
    return laterReason ? refuse(laterReason) : decide(button);
  };
  return { cancel, finish };
}

// A press that began too soon does not count, however long it is held.
pane.addEventListener("pointerdown", () => (pressedEarly = !armed));

onClick(pressable, (button, event) => {
  const byPointer = event.detail > 0;
  if (byPointer && pressedEarly) holdOff();
  if (byPointer) pane.focus({ preventScroll: true }); // or else a space that is typed next would press it
  const reason = objection(button);
  return reason ? refuse(reason) : decide(button);
});

onClick("[data-edit]", async (button) => {
  if (button.ariaDisabled === "true") return; // another button stood here a moment ago
  const shown = article();
  let problem = "";
  holdOff();
  try {
    await edit.moves[button.dataset.edit]();
  } catch (error) {
    problem = error.message;
  }
  if (shown !== article()) return;
  showProgress(problem);
  if (edit.step() !== "form") focusReading(); // the button that had the focus is gone
  holdOff();
  flagUnread();
});

onClick("[data-read-again]", (button) => {
  if (button.ariaDisabled === "true") return;
  markRead();
  pane.focus({ preventScroll: true });
  holdOff();
});

onClick("[data-retry]", () => open(wanted));

onClick("[data-arguments]", async (button) => {
  const shown = article();
  const part = parse(await get(`requests/${shown.dataset.id}/arguments?part=${button.dataset.arguments}`));
  if (shown !== article()) return;
  byId("arguments").replaceWith(part);
  byId("arguments").focus({ preventScroll: true });
  shown.querySelector(".reading").scrollTop = 0;
  flagUnread();
});

// Another window can close under a double click, and leave the second press to this one.
addEventListener("focus", holdOff);
addEventListener("resize", () => armed || holdOff());
document.addEventListener("visibilitychange", holdOff);
