import { checkPage, expect, expectText, test } from "./fixture";

test("the home shows my claims first, searches, stays current, and keeps its position", async ({ stack }) => {
  const student = stack.namespace, groups = [stack.namespace];
  await stack.applySpec("unlisted", { title: "Coffee coupon", capacity: 1 });
  await stack.callAPI(student, "PUT", "campaigns/~/unlisted/claim");
  await stack.applySpec("unlisted", { title: "Coffee coupon", capacity: 1, closesAt: new Date().toISOString() });
  await stack.applySpec("catalog:term", { title: "Spring term", listed: true, groups, rules: {} });
  for (let i = 10; i < 22; i++) await stack.applySpec(`talk-${i}`, { title: `Guest lecture ${i}`, capacity: 5, listed: true, groups });
  const page = await stack.openPage(student, "/", { groups, prepare: (page) => page.clock.install() });
  await expectText(page, "#mine", /You have a seat\sCoffee coupon/);
  await expectText(page, "#campaigns", "Spring term");
  await checkPage(page, "home");

  await page.getByRole("searchbox").fill("GUEST lecture 1");
  await expect(page.locator("#campaigns li")).toHaveCount(10);
  const card = page.locator("#campaigns a", { hasText: "Guest lecture 19" });
  await card.scrollIntoViewIfNeeded();
  const position = await page.evaluate(() => scrollY);
  expect(position).toBeGreaterThan(0);
  await card.click();
  await expectText(page, "h1", "Guest lecture 19");
  await page.goBack();
  await expect(page.getByRole("searchbox")).toHaveValue("GUEST lecture 1");
  await expect.poll(() => page.evaluate(() => scrollY)).toBe(position);

  await stack.callAPI("staff", "PUT", `campaigns/~/talk-19/claims/${student}`, { reason: "guest" });
  await page.clock.fastForward(15_000);
  await expect(card).toContainText(/You have a seat.*4 of 5 left/);
});
