// What the frame around every page shows for the person's role and projects. The gate checks each call itself.

import { byId } from "./view.js";

// A role's own tab, which is in no one else's page. An admin finds the audit under theirs.
const tabs = {
  admin: { page: "admin", address: "#/admin/people", label: "Admin" },
  auditor: { page: "audit", address: "#/audit", label: "Audit" },
};

let known = null; // {role, limit}, once the gate has said
let currentPage = "";

// put takes the gate's state, and reports whether the person's role or projects have changed.
export function put({ role, limit }) {
  if (known?.role === role && known?.limit === limit) return false;
  const hasChanged = known !== null;
  known = { role, limit };
  drawTab();
  const kind = role === "auditor" ? "reads" : limit ? "decides-some" : "decides-all";
  for (const part of document.querySelectorAll("[data-when]")) part.hidden = !part.dataset.when.split(" ").includes(kind);
  return hasChanged;
}

function drawTab() {
  byId("role-tab")?.remove();
  const tab = tabs[known?.role];
  if (tab) {
    const link = document.querySelector("#bar nav").appendChild(document.createElement("a"));
    Object.assign(link, { id: "role-tab", href: tab.address, textContent: tab.label });
    link.dataset.page = tab.page;
  }
  markPage(currentPage);
}

// markPage marks the tab of the page on show.
export function markPage(name) {
  currentPage = name;
  const current = name === "audit" && known?.role === "admin" ? "admin" : name;
  for (const link of document.querySelectorAll("[data-page]")) link.ariaCurrent = link.dataset.page === current ? "page" : null;
}

export function forget() {
  known = null;
  drawTab();
}
