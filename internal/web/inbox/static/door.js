// The sign-in page.

import { hasKey, post, Refusal, signIn } from "./gate.js";
import { byId } from "./view.js";

const button = byId("sign-in");
let link = null; // {code, person}; the person is known once the gate has said

// show offers to spend a link's code. With none, it says how to get a link.
export function show(code) {
  history.replaceState(null, "", "#/"); // the code leaves the address bar at once
  link = code ? { code } : null;
  byId("door").hidden = false;
  byId("signed-in").hidden = true;
  if (link) attempt(lookUp);
  else draw("");
}

function draw(problem) {
  byId("door-problem").textContent = problem;
  byId("door-problem").hidden = !problem;
  byId("door-link").hidden = !link;
  byId("door-help").hidden = Boolean(link);
  byId("door-whose").hidden = !link?.person;
  byId("door-person").textContent = link?.person ?? "";
  byId("door-stay").hidden = !hasKey();
  button.textContent = link?.person ? `Sign in as ${link.person}` : "Check the link";
}

async function lookUp(offered) {
  offered.person = await post("link", { code: offered.code });
}

// attempt keeps the link after a failure, unless the gate has said that it is no good.
async function attempt(step) {
  const offered = link;
  let problem = "";
  button.disabled = true;
  draw("");
  try {
    await step(offered);
  } catch (error) {
    problem = error.message;
    if (error instanceof Refusal && error.status === 403 && offered === link) link = null;
  }
  button.disabled = false;
  draw(problem);
}

button.onclick = () => attempt(link.person ? ({ code }) => signIn(code) : lookUp);
