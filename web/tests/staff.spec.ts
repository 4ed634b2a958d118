import type { Page } from "@playwright/test";
import { checkPage, desktop, expect, expectText, test } from "./fixture";
import { applyTerm, termPath } from "./term";

async function lookUpStudent(page: Page, student: string): Promise<void> {
  await page.getByLabel("Student id").fill(student);
  await page.getByRole("button", { name: "Look up" }).click();
}

test("from the overview to a campaign's counts, a student, and the export", async ({ stack }) => {
  const students = Array.from({ length: 15 }, (_, i) => `001${10 + i}`);
  await stack.applySpec("talk", { title: "Special lecture on AI", capacity: 12, waitlist: 5, students });
  for (const [i, student] of students.entries()) {
    const { code } = await stack.callAPI(student, "PUT", "campaigns/~/talk/claim");
    if (i < 3) await stack.callAPI("staff", "PUT", `coupons/~/${code}/redemption`);
  }
  const page = await stack.openPage("dean", "/staff", { groups: stack.staffGroups });
  await expect(page.locator("#overview dd")).toHaveText(["12", "12", "3", "0", "3"]);
  await checkPage(page, "overview-phone");
  await page.setViewportSize(desktop);
  await page.getByRole("link", { name: "Special lecture on AI" }).click();
  await expect(page.locator(".tiles dd")).toHaveText(["12", "12", "3", "0", "3"]);
  await expect(page.locator("#chart svg")).toHaveAttribute("aria-label", /^12 seats/);

  await lookUpStudent(page, "outsider");
  await expectText(page, "#causes", /not on the roster.*The last seat went/s);
  await expect(page.locator("#enroll")).toHaveAttribute("aria-disabled", "true");
  await page.getByLabel("Reason").fill("Guest of the dean");
  await page.click("#enroll");
  await expectText(page, "#amendment", "not on the roster");
  await expectText(page, "#history", "by dean · Guest of the dean");
  await expect(page.locator(".tiles dd").nth(2)).toHaveText("4");
  await checkPage(page, "campaign-staff-desktop");
  await page.click("#remove");
  await expectText(page, "#history", "Removed");

  for (const format of ["csv", "xlsx"]) {
    const [download] = await Promise.all([page.waitForEvent("download"), page.click(`#export-${format}`)]);
    expect(download.suggestedFilename()).toBe(`talk.${format}`);
  }
  await page.route("**/claims?*", (route) => route.abort());
  await page.click("#export-csv");
  await expectText(page, "#export-status", "The export failed");
});

test("in a catalog: demand, a swap, an override, a limit, a hold and the conflicts", async ({ stack }) => {
  await applyTerm(stack);
  for (const student of ["20270001", "b", "c"]) await stack.callAPI(student, "PATCH", `${termPath}/claims`, { add: ["mu120-01"], waitlist: true });
  await stack.callAPI("20270001", "PATCH", `${termPath}/claims`, { add: ["cs101-01", "cs101-l1"] });
  const page = await stack.openPage("dean", `/${termPath}/staff`, { groups: stack.staffGroups, viewport: desktop });
  await expectText(page, "#demand tbody tr", /Music Theory\s+1\s+1\s+2/);
  await lookUpStudent(page, "20270001");
  await page.getByLabel("Reason").fill("Needed to graduate");
  await page.locator("#held").getByLabel(/cs101-l1/).check();
  await page.locator("#offered").getByRole("searchbox").fill("l2");
  await page.locator("#offered").getByLabel(/cs101-l2/).check();
  await page.locator("#offered").getByRole("searchbox").fill("physics");
  await page.locator("#offered").getByLabel(/^Physics/).check();
  await page.click("#apply");
  await expectText(page, "#amendment", "Physics meets at the same time");
  await page.getByLabel("Time conflict").check();
  await page.click("#apply");
  await expectText(page, "#held", /cs101-l2.*Physics/s);
  await expectText(page, "#history", "Override: Time conflict");

  await page.getByLabel("Own credit limit").fill("21");
  await page.click("#set-limit");
  await expectText(page, "#record", "9 of 21 credits");
  await page.click("#hold");
  await expectText(page, "#record", "On hold: Needed to graduate");
  await page.click("#find-conflicts");
  await expectText(page, "#conflicts li", /20270001.*same time/s);
  await checkPage(page, "catalog-staff-desktop");
});

test("a cashier finds the tills of unlisted campaigns and of a catalog's coupons", async ({ stack }) => {
  await stack.applySpec("catalog:season", { rules: {} });
  await stack.applySpec("coffee", { capacity: 1, catalog: "season" });
  await stack.applySpec("tea", { capacity: 1 });
  const page = await stack.openPage("barista", "/staff", { groups: [`firstcome:redeem:${stack.namespace}`] });
  await expect(page.locator("#overview h2")).toHaveText(["coffee", "tea"]);
});
