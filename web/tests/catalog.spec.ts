import type { Page } from "@playwright/test";
import { checkPage, desktop, expect, expectText, formatOffset, test } from "./fixture";
import { applyTerm, limits, termPath } from "./term";

const openSection = (page: Page, text: string) => page.locator("#search .section", { hasText: text }).first().click();

async function pickSection(page: Page, text: string, button: "#apply" | "#add-to-cart"): Promise<void> {
  await openSection(page, text);
  await page.click(button);
  await expect(page.locator("dialog")).toHaveCount(0);
}

test("add a lecture with its lab, see a conflict, wait with a swap, be skipped, and drop", async ({ stack }) => {
  await applyTerm(stack);
  await stack.callAPI("holder", "PATCH", `${termPath}/claims`, { add: ["cs101-02", "cs101-l3", "mu120-01"] });
  const page = await stack.openPage("20270001", `/${termPath}`, { viewport: desktop });
  await openSection(page, "cs101-l2");
  await expect(page.getByRole("radio", { name: /cs101-01/ })).toBeChecked();
  await page.click("#apply");
  await expectText(page, "#credits", "4 of 12 credits");
  for (const title of ["Calculus", "World History"]) await pickSection(page, title, "#apply");
  await pickSection(page, "Music Theory", "#apply");
  await expectText(page, "#claims", "Waitlist #1");

  await checkPage(page, "catalog-desktop");
  await page.locator(".section", { hasText: "Physics" }).hover();
  await expect(page.locator("#timetable .preview.conflict")).toHaveCount(2);
  await openSection(page, "Physics");
  await expectText(page, "#prediction", "Physics meets at the same time as Programming (cs101-01). Choose another section");
  await checkPage(page, "picker-desktop");
  await page.getByLabel("Drop in the same change").selectOption({ label: "Programming" });
  await expectText(page, "#apply", "Swap");
  await page.getByRole("button", { name: "Close" }).click();
  await page.getByLabel("Fits my timetable").check();
  await expect(page.locator("#search")).not.toContainText("Physics");
  await page.getByLabel("Free seats").check();
  await page.getByRole("checkbox", { name: "Thu" }).check();
  await expect(page.locator("#search .section strong")).toHaveText(["Programming lab (cs101-l3)", "Calculus"]);

  await page.getByRole("button", { name: /^Change section/ }).click();
  await page.getByRole("radio", { name: /cs101-02/ }).check();
  await expectText(page, "#prediction", /you can wait.*Replaces/);
  await page.click("#apply");
  await expectText(page, "#claims", "Replaces Programming (cs101-01)");
  await stack.callAPI("staff", "PUT", `${termPath}/students/20270001`, { maxCredits: 10, reason: "probation" });
  await stack.callAPI("holder", "PATCH", `${termPath}/claims`, { drop: ["cs101-02", "cs101-l3", "mu120-01"] });
  await expectText(page, "#claims", "you keep your position: Music Theory exceeds the credit limit");
  await expectText(page, "#claims", "cs101-l3");

  await page.getByRole("button", { name: "Drop: Calculus" }).click();
  await page.click("#confirm");
  await expectText(page, "#credits", "9 of 10 credits");
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#calendar")]);
  expect(download.suggestedFilename()).toBe("term.ics");
});

test("on a phone in Korean: fill a cart before the window, and submit it at the opening", async ({ stack }) => {
  await applyTerm(stack, { rules: { limits, windows: [{ opensAt: formatOffset(3600), closesAt: formatOffset(7200) }] } }, true);
  const page = await stack.openPage("20270002", `/${termPath}`, { locale: "ko-KR" });
  await expect(page.locator("#countdown")).toBeVisible();
  await page.getByRole("searchbox").fill("프로그래밍 CS101".normalize("NFD"));
  await expectText(page, "#match-count", "5개");
  await openSection(page, "cs101-02");
  await expectText(page, "#prediction", "아직 신청 기간이 아닙니다");
  await checkPage(page, "picker-phone-ko");
  await page.click("#add-to-cart");
  await pickSection(page, "cs101-l1", "#add-to-cart");
  await page.getByRole("searchbox").clear();
  for (const title of ["물리학", "음악 이론", "미적분학"]) await pickSection(page, title, "#add-to-cart");
  await checkPage(page, "search-phone-ko");

  await page.getByRole("button", { name: "장바구니", exact: true }).click();
  await page.getByRole("button", { name: /^위로: 프로그래밍/ }).click();
  await expectText(page, "#cart .choice", /1\. 프로그래밍 \(cs101-01\).*1명 담음, 여석 60/s);
  await page.locator("#cart li", { hasText: "음악 이론" }).getByRole("checkbox").click();
  await expect(page.locator("#cart :checked")).toHaveCount(1);
  await expect(page.locator("#submit")).toHaveAttribute("aria-disabled", "true");
  await checkPage(page, "cart-phone-ko");

  await stack.callAPI("staff", "PATCH", `${termPath}/students/holder/claims`, { add: ["mu120-01"], reason: "required" });
  await stack.applySpec("catalog:term", { title: "2027학년도 1학기", rules: { limits, windows: [{ opensAt: formatOffset(2), closesAt: formatOffset(7200) }] } });
  await page.click("#submit");
  await expect(page.locator("#results .badge")).toHaveText(["확정", "미배정", "대기", "확정"]);
  await expectText(page, "#results", "시간이 겹칩니다");
  await page.getByRole("button", { name: "내 시간표", exact: true }).click();
  await expectText(page, "#credits", "12학점 중 7학점");
  await checkPage(page, "timetable-phone-ko");
});

test("the draw's result appears by itself", async ({ stack }) => {
  await applyTerm(stack, { drawAt: formatOffset(3600) });
  await stack.callAPI("a", "PUT", `${termPath}/cart`, { items: [{ choices: [["ph101-01"]] }, { choices: [["cs101-01", "cs101-l1"]] }] });
  const page = await stack.openPage("a", `/${termPath}`);
  await expectText(page, "#notice", "allocated by lot");
  await stack.applySpec("catalog:term", { rules: { limits }, drawAt: formatOffset(0) });
  await expect(page.locator("#draw-results .badge")).toHaveText(["Enrolled", "Not enrolled"]);
  await expectText(page, "#draw-results", "meets at the same time as Physics");
});

test("a search over 7,000 sections asks the server nothing, and renders one page", async ({ stack }) => {
  await applyTerm(stack);
  const sections = Array.from({ length: 7000 }, (_, i) => ({ name: `s${i}`, title: `Topic ${i}`, course: `C${i}`, capacity: 9 }));
  const page = await stack.openPage("a", `/${termPath}`, { prepare: (page) => page.route("**/sections*", (route) => route.fulfill({ json: { version: "other", sections } })) });
  await expectText(page, "#match-count", "7,000");
  await expect(page.locator(".section")).toHaveCount(40);
  await page.route("**/v1/**", (route) => route.abort());
  await page.getByRole("searchbox").fill("topic 6999");
  await expect(page.locator(".section strong")).toHaveText(["Topic 6999"]);
});

test("slow cart edits keep their order, another device's item, and precede the submission", async ({ stack }) => {
  await applyTerm(stack);
  const saveCart = (...names: string[]) => stack.callAPI("slow", "PUT", `${termPath}/cart`, { items: names.map((name) => ({ choices: [[name]] })) });
  await saveCart("ma101-01", "hi110-01");
  const page = await stack.openPage("slow", `/${termPath}`, { viewport: desktop });
  const { promise: released, resolve: release } = Promise.withResolvers<void>();
  await expectText(page, "#cart", "World History");
  await page.route("**/cart?*", async (route) => (await released, route.continue()));
  await saveCart("ph101-01", "ma101-01", "hi110-01");
  await page.getByRole("button", { name: "Remove: Calculus" }).click();
  await page.locator("#cart li", { hasText: "World History" }).getByRole("checkbox").click();
  await page.click("#submit");
  release();
  await expect(page.locator("#results strong")).toHaveText(["Physics", "World History"]);
  await expect(page.locator("#cart :checked")).toHaveCount(1);
});

test("a cancelled seat and reserved seats are explained", async ({ stack }) => {
  await applyTerm(stack);
  await stack.applySpec("seminar", { catalog: "term", title: "Seminar", capacity: 2, pools: [{ name: "seniors", groups: ["year-4"], reserved: 2, releaseAt: formatOffset(3600) }] });
  await stack.callAPI("a", "PATCH", `${termPath}/claims`, { add: ["ma101-01"] });
  const page = await stack.openPage("a", `/${termPath}`, { viewport: desktop });
  await stack.applySpec("ma101-01", { catalog: "term", title: "Calculus", capacity: 1, cancellation: { message: "Too few students" } });
  await expectText(page, "#timetable .note", "Calculus was cancelled. Too few students");
  await openSection(page, "2 reserved");
  await expectText(page, "dialog", "open to everyone from");
});
