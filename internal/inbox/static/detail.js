// The open request. Its buttons work only once it has been in view, undisturbed, for a moment.

import { get, post } from "./gate.js";
import { byId, localise, notice, onClick, oneAtATime, parse, timeToSee, toast } from "./view.js";

const pane = byId("detail");
const article = () => pane.querySelector("article");
const served = new WeakMap(); // a part → its HTML as the gate sent it

let wanted = null;
let timer;
let armed = false;
let pressedEarly = false;
let deciding = false;

export const openId = () => wanted;

function setArmed(value) {
  armed = value;
  for (const button of pane.querySelectorAll(".choices button")) button.setAttribute("aria-disabled", String(!value));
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

export async function open(id) {
  if (id && id === wanted && article()) return holdOff();
  wanted = id;
  pane.replaceChildren();
  if (!id) return pane.append(notice("No request is open", "Choose one to see exactly what would run."));
  let content;
  try {
    content = parse(await get(`requests/${encodeURIComponent(id)}`));
    partsOf(content);
  } catch (error) {
    content = notice("This request cannot be shown", error.message);
  }
  if (id !== wanted) return;
  pane.replaceChildren(content);
  layout.disconnect();
  if (article()) layout.observe(pane.querySelector(".reading"));
  holdOff();
  refresh(); // it may have changed on the way here
}

// refresh replaces only what has changed, and keeps a comment that is being typed.
export const refresh = oneAtATime(async () => {
  const shown = article();
  if (!shown) return;
  const fresh = parse(await get(`requests/${shown.dataset.id}?state`)).firstElementChild;
  if (shown !== article()) return;
  shown.dataset.status = fresh.dataset.status;
  for (const part of partsOf(fresh)) {
    const old = shown.querySelector(`[data-part="${part.dataset.part}"]`);
    if (served.get(old) === served.get(part)) continue;
    const hadFocus = old.contains(document.activeElement);
    const comment = old.querySelector("#comment");
    const typing = comment === document.activeElement;
    if (comment) part.querySelector("#comment")?.replaceWith(comment);
    old.replaceWith(part);
    if (hadFocus) (typing && comment.isConnected ? comment : pane).focus({ preventScroll: true });
    if (part.dataset.part === "choices") holdOff();
  }
});

async function decide(button) {
  if (!button || deciding) return;
  if (!armed) {
    holdOff();
    return toast(document.body.dataset.link === "live"
      ? "Nothing was decided: that came too soon. Take a look, then press again."
      : "Nothing was decided: the gate is out of reach.");
  }
  const fields = { decision: button.dataset.decision, comment: byId("comment").value };
  if ("stop" in button.dataset) fields.stop = "yes";
  deciding = true;
  try {
    await post(`requests/${button.closest("article").dataset.id}/decision`, fields);
    toast("Decision recorded");
  } catch (error) {
    toast(error.message);
  }
  deciding = false;
  holdOff();
  refresh();
}

export const press = (decision) => decide(pane.querySelector(`[data-decision="${decision}"]:not([data-stop])`));

// A press that began too soon does not count, however long it is held.
pane.addEventListener("pointerdown", () => (pressedEarly = !armed));

onClick("[data-decision]", (button, event) => {
  if (pressedEarly && event.detail > 0) holdOff();
  return decide(button);
});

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
