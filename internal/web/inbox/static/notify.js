// Browser notifications, which are off until the person turns them on.

import { byId, onClick } from "./view.js";

const setting = "assent.notify";
const supported = "Notification" in window;
const enabled = () => supported && Notification.permission === "granted" && localStorage.getItem(setting) === "on";

export function showSwitch() {
  byId("notify")?.setAttribute("aria-checked", String(enabled()));
}

// announce leads to the address. A flood with one tag is one notification.
export function announce({ heading, body, address, tag }) {
  if (!enabled() || document.hasFocus()) return;
  try {
    new Notification(heading, { body, tag, renotify: true }).onclick = () => {
      window.focus();
      location.hash = address;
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
