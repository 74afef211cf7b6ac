// What every page needs: fragments, times and messages.

// timeToSee is how long a button that has just appeared, or moved, ignores a press.
export const timeToSee = 700;

export const byId = (id) => document.getElementById(id);

// parse takes only HTML that the gate's templates made.
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

let skew = 0;

// Countdowns go by the gate's clock, which is the one that ends a request.
export function setGateTime(now) {
  skew = Date.parse(now) - Date.now();
}

function remaining(milliseconds) {
  const s = Math.max(0, Math.ceil(milliseconds / 1000));
  if (s >= 86400) return `${Math.floor(s / 86400)}d ${Math.floor((s % 86400) / 3600)}h`;
  if (s >= 3600) return `${Math.floor(s / 3600)}h ${Math.floor((s % 3600) / 60)}m`;
  return s >= 60 ? `${Math.floor(s / 60)}m ${String(s % 60).padStart(2, "0")}s` : `${s}s`;
}

export function countDown(root = document) {
  for (const element of root.querySelectorAll("[data-until]")) {
    const left = Date.parse(element.dataset.until) - Date.now() - skew;
    const text = remaining(left);
    if (element.textContent !== text) element.textContent = text;
    element.classList.toggle("soon", left < 60_000);
  }
}

const minute = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
const toMinute = new Intl.DateTimeFormat(undefined, minute);
const toSecond = new Intl.DateTimeFormat(undefined, { ...minute, second: "2-digit" });
const withYear = new Intl.DateTimeFormat(undefined, { ...minute, year: "numeric" });

// localise words a fragment's times in the reader's zone.
export function localise(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const at = new Date(time.dateTime);
    const thisYear = at.getFullYear() === new Date(Date.now() + skew).getFullYear();
    time.textContent = (!thisYear ? withYear : "seconds" in time.dataset ? toSecond : toMinute).format(at);
  }
  countDown(root);
  return root;
}

const titles = { requests: "", news: "" };

// setTitle gives the tab's title one of its texts. Requests that wait come before news.
export function setTitle(about, text) {
  titles[about] = text;
  const first = titles.requests || titles.news;
  document.title = first ? `${first} · Assent` : "Assent";
}

let toastTimer;

export function toast(message) {
  byId("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 6000);
}

export function notice(title, text) {
  const box = document.createElement("div");
  box.className = "empty";
  box.appendChild(document.createElement("h2")).textContent = title;
  box.appendChild(document.createElement("p")).textContent = text;
  return box;
}

// onClick calls handle with the button that matches, and shows what it throws.
export function onClick(selector, handle) {
  document.addEventListener("click", async (event) => {
    const target = event.target.closest(selector);
    try {
      if (target && !target.closest("#panel")) await handle(target, event);
    } catch (error) {
      toast(error.message);
    }
  });
}

// oneAtATime wraps a reload, so that a burst of calls makes one more run and no overlap.
export function oneAtATime(run) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await run().catch(() => {}); // the notice of a lost connection covers it
    }
    running = false;
  };
}
