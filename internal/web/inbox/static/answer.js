// A question's choices. What is ticked is kept while the person looks at other requests.

const ticked = new Map(); // a question's id → the places of its ticked choices

const boxes = () => [...document.querySelectorAll("#answers:enabled input")];
const openId = () => document.querySelector("#detail article").dataset.id;

// choices lists the places of the ticked choices.
export const choices = () => boxes().filter((box) => box.checked).map((box) => box.value);

// restore ticks the choices of a question that has just been drawn.
export function restore() {
  for (const box of boxes()) box.checked = ticked.get(openId())?.includes(box.value) ?? false;
}

export const forgetAll = () => ticked.clear();

// objection says why the choices and the typed text are no answer, or is empty.
export function objection(typed) {
  const hasText = typed.trim() !== "";
  const hasChoice = choices().length > 0;
  if (!hasText && !hasChoice) return boxes().length > 0 ? "Nothing was sent: pick an answer first." : "Nothing was sent: type something first.";
  if (hasText && hasChoice && boxes()[0].type === "radio") return "Nothing was sent: it takes one answer. Clear the text to send the choice, or type on to send the text.";
  return "";
}

document.addEventListener("input", ({ target }) => {
  if (!target.closest("#answers, #comment")) return;
  if (target.id === "comment" && target.value !== "") {
    for (const box of boxes()) box.checked &&= box.type !== "radio"; // a typed answer takes the place of a single choice
  }
  ticked.set(openId(), choices());
});
