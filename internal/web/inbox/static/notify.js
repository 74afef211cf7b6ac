// Browser notifications, which are off until the person turns them on.

import { byId, onClick } from "./view.js";

const setting = "assent.notify";
const supported = "Notification" in window;
const enabled = () => supported && Notification.permission === "granted" && localStorage.getItem(setting) === "on";

export function showSwitch() {
  byId("notify")?.setAttribute("aria-checked", String(enabled()));
}

export function announce(id, title) {
  if (!enabled() || document.hasFocus()) return;
  try {
    // One tag, so that a flood of requests is one notification.
    new Notification("A request is waiting", { body: title, tag: "assent", renotify: true }).onclick = () => {
      window.focus();
      location.hash = `#/open/${id}`;
    };
  } catch {
    // Some phones allow notifications only from a service worker. The title still counts.
  }
}

onClick("#notify", async () => {
  if (enabled()) {
    localStorage.removeItem(setting);
  } else if (supported && (await Notification.requestPermission()) === "granted") {
    localStorage.setItem(setting, "on");
  } else {
    throw new Error("The browser blocks notifications here. Allow them in its settings for this site.");
  }
  showSwitch();
});
