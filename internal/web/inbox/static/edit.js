// Editing the open request: first a form, and then a review of the difference. Only what was
// reviewed can be approved. What is typed is kept until it is sent or discarded.

import { get, post } from "./gate.js";
import { byId, parse } from "./view.js";

const longestEdit = 100_000; // characters; a longer form might not fit in a sealed call

const drafts = new Map(); // a request's id → {the id of a box → its text}, for the boxes that were changed
let reviewed = null; // the fields of the edit whose difference is on show

const article = () => document.querySelector("#detail article");
const draft = () => drafts.get(article().dataset.id) ?? {};

// step is "form" or "review", or empty if the open request is not being edited.
export const step = () => article()?.dataset.step ?? "";

export const reviewedFields = () => reviewed;

export const forget = (id) => drafts.delete(id);

export const forgetAll = () => drafts.clear();

function show(nextStep, ...content) {
  article().dataset.step = nextStep;
  byId("editor").replaceChildren(...content);
  article().querySelector(".reading").scrollTop = 0;
}

// leave shows the request as it stands, and above it whatever was typed and not sent.
export function leave() {
  reviewed = null;
  const texts = Object.values(draft());
  if (texts.length === 0) return show("");
  const kept = byId("unsent-edit-template").content.cloneNode(true);
  for (const text of texts) kept.firstElementChild.appendChild(document.createElement("pre")).textContent = text;
  show("", kept);
}

async function openForm() {
  const shown = article();
  const form = parse(await get(`requests/${shown.dataset.id}/edit?revision=${shown.dataset.revision}`));
  if (shown !== article()) return;
  for (const [id, text] of Object.entries(draft())) {
    const box = form.getElementById(id);
    if (box) box.value = text;
  }
  reviewed = null;
  show("form", form);
  byId("editor").querySelector("textarea")?.focus({ preventScroll: true });
}

async function openReview() {
  const shown = article();
  const fields = draft();
  if (Object.values(fields).join("").length > longestEdit) throw new Error("The edit is too long to send from here. Shorten it, or deny the call and say what to change.");
  const review = parse(await post(`requests/${shown.dataset.id}/edit/review`, { ...fields, revision: shown.dataset.revision }));
  if (shown !== article() || step() !== "form") return;
  if (JSON.stringify(fields) !== JSON.stringify(draft())) throw new Error("You typed on meanwhile. Review the edit again.");
  reviewed = fields;
  show("review", review);
}

function discard() {
  forget(article().dataset.id);
  leave();
}

// moves has what each button with data-edit does. A move throws a sentence for the person.
export const moves = { form: openForm, review: openReview, discard };

document.addEventListener("input", ({ target: box }) => {
  if (!box.closest("#edit-form")) return;
  const changed = { ...draft(), [box.id]: box.value };
  if (box.value === box.defaultValue) delete changed[box.id];
  drafts.set(article().dataset.id, changed);
});
