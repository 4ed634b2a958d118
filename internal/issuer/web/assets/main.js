// The entry point: signs in, renews the session and routes by path.
import { callAPI, pinStudent, session } from "./api.js";
import { showCampaignPage } from "./campaign.js";
import { showStaffPage } from "./staff.js";
import { renderBadge, getElement, renderCard, createNode, formatTime, localize, formatRemainingSeats, showPage, getTitle } from "./view.js";

const renewalInterval = 10 * 60 * 1000;
const next = location.pathname;
const method = document.body.dataset.signIn;
const [, , namespace, name, staff] = next.split("/");

function renderSignInControl() {
  if (method === "oidc") return createNode("a", { id: "sign-in", class: "button", href: `/auth/login?${new URLSearchParams({ next })}` }, localize("signIn"));
  if (method !== "dev") return createNode("p", {}, localize("signIn.portal"));
  return createNode("form", { method: "post", action: "/auth/dev" },
    createNode("input", { type: "hidden", name: "next", value: next }),
    createNode("label", {}, localize("signIn.student"), createNode("input", { name: "student", required: "", placeholder: "20270001" })),
    createNode("label", {}, localize("signIn.groups"), createNode("input", { name: "groups", placeholder: `students, firstcome:staff:${namespace ?? "default"}` })),
    createNode("button", { id: "sign-in", class: "button" }, localize("signIn")));
}

session.addEventListener("signedout", () => {
  getElement("account").hidden = true;
  getElement("banner").replaceChildren();
  showPage(renderCard(localize("signIn"), createNode("p", { class: "muted" }, localize(method === "dev" ? "signIn.dev" : "signIn.why")), renderSignInControl()));
}, { once: true });

let renewalTimer = 0;

async function renewSession() {
  /** @type {Result<SessionInfo>} */
  const result = await callAPI("/auth/session", { method: "POST" });
  if (!result.ok) return;
  const pinnedStudent = pinStudent(result.value.student);
  if (pinnedStudent !== result.value.student) return void location.reload();
  getElement("student").textContent = result.value.student;
  getElement("account").hidden = false;
  if (result.value.ending && !getElement("banner").hasChildNodes()) getElement("banner").append(createNode("p", {}, localize("signIn.ending")), renderSignInControl());
  clearTimeout(renewalTimer);
  renewalTimer = setTimeout(renewSession, renewalInterval * (0.5 + Math.random()));
  return result.value;
}

/** @param {Campaign} campaign */
function renderListItem(campaign) {
  const opens = campaign.refusal === "NotOpen" && campaign.opensAt;
  return createNode("li", {}, createNode("a", { class: "card", href: `/c/${campaign.namespace}/${campaign.name}` },
    renderBadge(campaign), createNode("h2", { dir: "auto" }, getTitle(campaign)),
    createNode("p", { class: "muted" }, opens ? `${localize("opens")} ${formatTime(opens)}` : formatRemainingSeats(campaign))));
}

async function showListPage() {
  const list = createNode("ul", { id: "campaigns" });
  const moreButton = createNode("button", { class: "button quiet" }, localize("more"));
  let after = "";
  async function loadNextPage() {
    moreButton.disabled = true;
    // A page may hold nothing that this student is eligible for, and still have a next.
    for (const previousCount = list.childElementCount; !moreButton.hidden && list.childElementCount === previousCount;) {
      /** @type {Result<{campaigns: Campaign[], next?: string}>} */
      const page = await callAPI(`/v1/campaigns?${new URLSearchParams({ after })}`);
      if (!page.ok) return false;
      list.append(...page.value.campaigns.map(renderListItem));
      after = page.value.next ?? "";
      moreButton.hidden = !after;
    }
    moreButton.disabled = false;
    return true;
  }
  moreButton.onclick = loadNextPage;
  const isLoaded = await loadNextPage();
  if (isLoaded) showPage(createNode("h1", {}, localize("campaigns")), list.hasChildNodes() ? list : createNode("p", { class: "muted" }, localize("noCampaigns")), moreButton);
}

getElement("account").append(createNode("input", { type: "hidden", name: "next", value: next }));
renewSession().then((sessionInfo) => {
  if (!sessionInfo) return;
  // Timers are suspended while a phone sleeps.
  document.addEventListener("visibilitychange", () => document.hidden || renewSession());
  if (!name) return showListPage();
  return (staff ? showStaffPage : showCampaignPage)(namespace, name, sessionInfo);
});
