// An admin's forms. A refusal is shown in the form, which keeps what was typed.

import { post } from "./gate.js";
import { byId, localise, onClick, parse, toast } from "./view.js";

const page = byId("page");

async function submit(form) {
  const button = form.querySelector("button");
  const problem = form.querySelector("[data-problem]");
  if (button.ariaDisabled === "true") return; // it has just appeared, or a press is on its way
  button.ariaDisabled = "true";
  problem.hidden = true;
  try {
    showOutcome(form, await post(form.dataset.action, new FormData(form)));
  } catch (error) {
    if (!form.isConnected) toast(`The form that you left: ${error.message}`);
    problem.textContent = error.message;
    problem.hidden = false;
    button.scrollIntoView({ block: "nearest" }); // which stands just below it
  }
  button.ariaDisabled = null;
}

// An outcome takes its form's place, and is kept nowhere else, since it may hold a secret.
function showOutcome(form, html) {
  const outcome = localise(parse(html));
  if (!form.isConnected) {
    const lost = outcome.querySelector("[data-secret]") ? " You left before it could be shown: revoke it, and make another." : "";
    return toast(`${outcome.querySelector("h1").textContent}.${lost}`);
  }
  page.replaceChildren(outcome);
  page.scrollTop = 0;
  page.focus();
}

page.addEventListener("submit", (event) => {
  if (!event.target.dataset.action) return;
  event.preventDefault();
  submit(event.target);
});

// The box of projects is sent only with the choice that it belongs to.
page.addEventListener("input", ({ target }) => {
  const limit = target.closest("[data-limit-choice]");
  if (!limit) return;
  if (target.name === "projects") limit.querySelector('[value="some"]').checked = true;
  limit.querySelector("textarea").disabled = limit.querySelector('[value="all"]').checked;
});

onClick("[data-copy]", async (button) => {
  const secret = button.closest("[data-secret]").querySelector("pre");
  getSelection().selectAllChildren(secret);
  try {
    await navigator.clipboard.writeText(secret.textContent);
    toast("Copied");
  } catch {
    toast("The browser lets no page copy here. It is selected, for you to copy.");
  }
});
