// The open request. Its buttons work only once it has been in view, undisturbed, for a moment.

import * as comment from "./comment.js";
import { get, post } from "./gate.js";
import { byId, localise, notice, onClick, oneAtATime, parse, timeToSee, toast } from "./view.js";

const pane = byId("detail");
const article = () => pane.querySelector("article");
const served = new WeakMap(); // a part → its HTML as the gate sent it

const sending = new Map(); // a request's id → the label of the button whose press is on its way

let wanted = null;
let loading = null; // stands for the latest load, until it ends
let timer;
let armed = false;
let pressedEarly = false;

export const openId = () => wanted;

function setArmed(value) {
  armed = value;
  const asleep = !value || sending.has(wanted);
  for (const button of pane.querySelectorAll(".choices button")) button.setAttribute("aria-disabled", String(asleep));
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
  pane.classList.toggle("unread", bottom("#arguments") > bottom(".reading") + 1);
}

const layout = new ResizeObserver(flagUnread);
pane.addEventListener("scroll", flagUnread, true);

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
  pane.replaceChildren(content);
  comment.restore();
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

// refresh replaces only the parts that have changed. The comment box is in none of them.
export const refresh = oneAtATime(async () => {
  const shown = article();
  if (!shown) return;
  const fresh = parse(await get(`requests/${shown.dataset.id}?state`)).firstElementChild;
  if (shown !== article()) return;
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
  if (comment.excess() > 0) return "Nothing was decided: the comment is too long. Shorten it, then press again.";
  return "";
}

function refuse(reason) {
  holdOff();
  toast(reason);
}

async function decide(button) {
  const id = wanted;
  const label = button.textContent;
  const fields = { decision: button.dataset.decision, comment: byId("comment").value };
  if ("stop" in button.dataset) fields.stop = "yes";
  sending.set(id, label);
  showProgress("");
  holdOff();

  let problem = "";
  try {
    await post(`requests/${id}/decision`, fields);
    comment.sent(id, fields.comment);
  } catch (error) {
    problem = error.message;
  }
  sending.delete(id);

  if (id !== wanted || !article()) {
    if (problem) toast(`“${label}” on the earlier request: ${problem}`);
    return;
  }
  showProgress(problem);
  if (!problem) toast("Decision recorded");
  holdOff();
  refresh();
}

// beginPress is a key going down for a decision. It counts at finish, if it could have counted at
// the start and still can, on the same button. chosen says that the person opened the request.
export function beginPress(decision, chosen) {
  const button = pane.querySelector(`[data-decision="${decision}"]:not([data-stop])`);
  if (!button) return { cancel() {}, finish() {} };
  const reason = chosen ? objection(button) : "Nothing was decided: open the request first, with J or a click.";
  const cancel = () => button.classList.remove("pressed");
  button.classList.toggle("pressed", !reason);
  const finish = () => {
    cancel();
    if (reason) return refuse(reason);
    if (!button.isConnected) return refuse("Nothing was decided: the request changed. Take a look, then press again.");
    const laterReason = objection(button);
    return laterReason ? refuse(laterReason) : decide(button);
  };
  return { cancel, finish };
}

// A press that began too soon does not count, however long it is held.
pane.addEventListener("pointerdown", () => (pressedEarly = !armed));

onClick("[data-decision]", (button, event) => {
  const byPointer = event.detail > 0;
  if (byPointer && pressedEarly) holdOff();
  if (byPointer) pane.focus({ preventScroll: true }); // or else a space that is typed next would press it
  const reason = objection(button);
  return reason ? refuse(reason) : decide(button);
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
