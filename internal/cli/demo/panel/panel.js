// The demo's guide, simulated chat and scratch folder. Whatever the gate sends is set as text.

import { get, post } from "./gate.js";

const part = (name) => document.getElementById(`demo-${name}`);
const tags = { pre: "pre", code: "code", bold: "strong" };
const drawn = new Map(); // an element → the JSON that it shows
let view;
let opened; // the take whose request the inbox was last turned to

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// changed spares what has not, since a button that is replaced loses its focus and its click.
function changed(target, data) {
  const json = JSON.stringify(data);
  return drawn.get(target) !== json && drawn.set(target, json);
}

function setText(name, text) {
  if (part(name).textContent !== text) part(name).textContent = text;
}

const chosenMember = () => part("members").querySelector(":checked").value;

async function reply(event) {
  event.preventDefault();
  setText("toast", "");
  try {
    await post("demo/reply", { member: chosenMember(), text: part("reply-text").value });
    part("reply").reset();
  } catch (error) {
    setText("toast", error.message);
  }
}

async function tap(message, button) {
  const member = chosenMember();
  setText("toast", "");
  try {
    setText("toast", `${member} sees: ${JSON.parse(await post("demo/tap", { member, message, button }))}`);
  } catch (error) {
    setText("toast", error.message);
  }
}

function bubble(message) {
  const runs = message.runs.map(({ text, entity }, i) => {
    // A block ends its own line.
    return element(tags[entity] ?? "span", "", message.runs[i - 1]?.entity === "pre" ? text.replace(/^\n/, "") : text);
  });
  const rows = message.buttons.map((labels) => element("div", "keyboard", ...labels.map((label) => {
    const button = element("button", "", label);
    button.onclick = () => tap(message.id, label);
    return button;
  })));
  return [element("div", "bubble", element("b", "", message.from), ...runs), ...rows];
}

function drawChat() {
  const list = part("messages");
  view.chat.forEach((message, i) => {
    const item = list.children[i] ?? list.appendChild(element("li", message.bot ? "bot" : "person"));
    if (!changed(item, message)) return;
    item.replaceChildren(...bubble(message));
    list.scrollTop = list.scrollHeight;
  });
}

function draw() {
  const last = view.scene === view.scenes - 1;
  part("story").dataset.stage = view.stage;
  setText("step", `Demo · step ${view.scene + 1} of ${view.scenes}`);
  setText("title", view.title);
  setText("guide", view.guide);
  setText("next", last ? "Start over" : view.stage === "done" ? "Next step" : "Skip this step");
  part("next").hidden = view.stage === "waiting";
  part("next").classList.toggle("primary", view.stage === "done" && !last);
  part("again").hidden = view.stage !== "failed";
  part("reply").hidden = !view.takes_reply;
  if (changed(part("files"), view.files)) {
    part("files").replaceChildren(...view.files.map((f) => element("li", "", element("b", "", f.name), element("pre", "", f.text))));
  }
  drawChat();
  if (view.request && opened !== view.take) {
    opened = view.take;
    location.hash = `#/open/${view.request}`;
  }
}

async function play(scene) {
  setText("toast", "");
  await post("demo/play", { scene, after: view.take }).catch((error) => setText("toast", error.message));
}

part("reply").onsubmit = reply;
part("again").onclick = () => play(view.scene);
part("next").onclick = () => play((view.scene + 1) % view.scenes);

for (;;) {
  try {
    view = JSON.parse(await get("demo"));
    opened ??= view.take; // a reload stays on its page
    if (view.take === 0) await play(0);
    draw();
  } catch {
    setText("guide", "The demo has stopped. Run assent demo to start another.");
    part("next").hidden = part("again").hidden = true;
  }
  await new Promise((resolve) => setTimeout(resolve, 250));
}
