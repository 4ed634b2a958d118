import { checkPage, expect, expectText, formatOffset, test } from "./fixture";

const title = "Special lecture on AI", path = "/c/~/talk", claimPath = "campaigns/~/talk/claim";

test("a claim, the waitlist, a cancellation and the promotion", async ({ stack }) => {
  await stack.applySpec("talk", { title, capacity: 1, waitlist: 1, coupon: { prefix: "AI", validUntil: "2099-04-23T15:00:00Z" } });
  const first = await stack.openPage("20270001", `${path}/`), second = await stack.openPage("20270002", path);
  await expectText(second, "#seats", "1 of 1 left");
  await expectText(second, "dl", /Valid until\sFri, Apr 24, 12:00/);
  await first.locator("#claim").press("Enter");
  await expectText(first, "#state", "You have a seat");
  await expect(first.locator(":focus")).toHaveAttribute("role", "status");
  await expect(first.locator("main")).not.toContainText("number");
  await expect(first.locator("#qr")).toBeVisible();
  await checkPage(first, "seat");
  await second.getByRole("button", { name: "Join the waitlist" }).click();
  await expectText(second, "#state", "number 1 on the waitlist");
  await expectText(await stack.openPage("20270003", path), "#claim", "Sold out");

  await first.click("#cancel");
  await checkPage(first, "cancel");
  await first.click("#keep");
  expect((await stack.callAPI("20270001", "GET", claimPath)).state).toBe("granted");
  await first.click("#cancel");
  await first.click("#confirm");
  await expectText(first, "#state", "Your claim is cancelled");
  await expectText(second, "#state", "You have a seat");
});

test("the server's clock enables the button, without an event", async ({ stack }) => {
  await stack.applySpec("talk", { title, capacity: 9, opensAt: formatOffset(3600) });
  const page = await stack.openPage("a", path, { prepare: (page) => page.clock.setSystemTime(Date.now() + 2 * 3600_000) });
  await expectText(page, "#countdown", /00:59|01:00:00/);
  await expectText(page, "#claim", "Not open yet");
  await checkPage(page, "countdown");
  // The page gets one event, in which the opening is two seconds away.
  const campaign = { ...(await stack.callAPI("a", "GET", "campaigns/~/talk")), serverTime: formatOffset(0), opensAt: formatOffset(2) };
  await page.route("**/v1/**", () => {});
  await page.route("**/events*", (route) => route.fulfill({ contentType: "text/event-stream", body: `event: campaign\ndata: ${JSON.stringify(campaign)}\n\nevent: claim\ndata: null\n\n` }), { times: 1 });
  await page.reload();
  await expect(page.locator("#claim")).toHaveAttribute("aria-disabled", "true");
  await expect(page.locator("#claim")).toHaveAttribute("aria-disabled", "false");
});

test("each refusal gives its cause and the next step", async ({ stack }) => {
  await stack.applySpec("talk", { capacity: 5, opensAt: "2099-01-15T15:00:00Z", closesAt: "2099-07-15T15:00:00Z" });
  const page = await stack.openPage("a", path, { timezoneId: "America/New_York" });
  await expectText(page, "dl", /10:00.AM EST.*11:00.AM EDT/s);
  for (const [spec, expected] of [
    [{ groups: ["seniors"] }, "none of them"], [{ students: ["b"] }, "not on the roster"], [{ roster: {} }, "cannot be read"], [{ paused: true }, "resumes by itself"],
  ] as const) {
    await stack.applySpec("talk", { capacity: 5, ...spec });
    await expectText(page, "#notice", expected);
    await expect(page.locator("#claim")).toHaveAttribute("aria-disabled", "true");
  }
  await stack.applySpec("talk", { title, capacity: 2, closesAt: "2099-07-15T15:00:00Z", pools: [{ name: "seniors", groups: ["year-4"], reserved: 2, releaseAt: "2099-01-15T15:00:00Z" }] });
  await expectText(page, "#reserved", "open to everyone from Thu, Jan 15");
  await expectText(page, "#seats", "0 of 2 left");
  await expectText(page, ".badge", "Reserved seats only");
  await checkPage(page, "reserved");

  await stack.callAPI("staff", "PUT", "campaigns/~/talk/claims/a", { reason: "guest" });
  await stack.editCampaign("talk", "retire");
  await expectText(page, "#detail", "Your seat is still on record");
  await expect(page.locator("dl")).toBeEmpty();
  await stack.editCampaign("talk", "erase");
  await expectText(page, "#notice", "deleted this, with all its seats");
  await page.reload();
  await expectText(page, "h1", "Not found");
});

test("each unsuccessful claim is explained", async ({ stack }) => {
  const spec = { title, capacity: 1, drawAt: formatOffset(3600) };
  const editSpec = (change: object) => stack.applySpec("talk", Object.assign(spec, change));
  await editSpec({});
  await stack.callAPI("staff", "PUT", "campaigns/~/talk/claims/guest", { reason: "guest" });
  const page = await stack.openPage("a", path);
  await page.getByRole("button", { name: "Enter the draw" }).click();
  await expectText(page, "#state", "You are in the draw");
  await editSpec({ paused: true, closesAt: formatOffset(0) });
  await expectText(page, "#detail", "closed before the draw was held");
  await editSpec({ paused: false, closesAt: undefined, drawAt: formatOffset(0) });
  await expectText(page, "#detail", "Every seat open to you is taken");
  await expect(page.locator("#notice")).toBeEmpty();
  await editSpec({ waitlist: 1 });
  await page.getByRole("button", { name: "Join the waitlist" }).click();
  await expectText(page, "#state", "on the waitlist");
  await editSpec({ closesAt: formatOffset(0) });
  await expectText(page, "#detail", "closed while you were on the waitlist");
  await expect(page.locator("#cancel")).toBeHidden();
  await editSpec({ cancellation: { message: "The speaker is ill" } });
  await expectText(page, "#detail", "The speaker is ill");
  await stack.callAPI("staff", "DELETE", "campaigns/~/talk/claims/a", { reason: "asked" });
  await expectText(page, "#state", "Staff removed your claim");
  await expect(page.locator("#claim")).toBeHidden();
});

test("Korean, and text that looks like markup", async ({ stack }) => {
  const markup = `<img src=x onerror="throw 1"></script><b>{position}`;
  await stack.applySpec("talk", { title: markup, capacity: 1200 });
  const page = await stack.openPage("<b>a</b>", path, { locale: "ko-KR" });
  await expectText(page, "h1", markup);
  await expect(page.locator("main img, b")).toHaveCount(0);
  await expectText(page, "#seats", "1,200석 중 1,200석 남음");
  await page.click("#claim");
  await expectText(page, "#state", "자리가 확정되었습니다");
});

test("a claim is retried until its outcome is known, without a stream", async ({ stack }) => {
  await stack.applySpec("talk", { capacity: 5 });
  const page = await stack.openPage("a", path, { prepare: (page) => page.route("**/events*", (route) => route.fulfill({ status: 503 })) });
  await expectText(page, "#claim", "Claim a seat");
  let attemptCount = 0;
  await page.route("**/v1/**", async (route) => {
    // From the second attempt the claim is committed, and its response lost.
    if (route.request().method() === "PUT" && attemptCount++ > 0) await route.fetch();
    await route.abort();
  });
  await page.click("#claim");
  await expect.poll(() => attemptCount).toBeGreaterThan(2);
  await expectText(page, "#retrying", "keeps asking by itself");
  await page.unroute("**/v1/**");
  await expectText(page, "#state", "You have a seat");
  await expectText(page, "#seats", "4 of 5 left");
});

test("a 503 while loading is explained, and a silent stream is noticed", async ({ stack }) => {
  await stack.applySpec("talk", { capacity: 0, waitlist: 5 });
  for (const student of ["ahead", "a"]) await stack.callAPI(student, "PUT", claimPath);
  const page = await stack.openPage("a", path, {
    async prepare(page) {
      await page.clock.install();
      await page.route("**/auth/session", (route) => route.fulfill({ status: 503 }));
      // Streams deliver their first chunk, and then nothing.
      await page.addInitScript(() => {
        const decoder = TextDecoderStream;
        window.TextDecoderStream = function () {
          let isFirst = true;
          const { readable, writable } = new decoder();
          return { writable, readable: readable.pipeThrough(new TransformStream({ transform: (chunk, output) => void (isFirst && output.enqueue(chunk), isFirst = false) })) };
        } as never;
      });
    },
  });
  await expectText(page, "#retrying", "not answering yet");
  await page.unroute("**/auth/session");
  await expectText(page, "#state", "number 2");
  await stack.callAPI("ahead", "DELETE", claimPath);
  await page.clock.fastForward(15_000);
  await expect(page.locator("#state")).toContainText("number 1", { timeout: 10_000 });
});

test("a retried cancellation does not end a newer claim", async ({ stack }) => {
  await stack.applySpec("talk", { capacity: 1 });
  await stack.callAPI("a", "PUT", claimPath);
  const page = await stack.openPage("a", path);
  await page.route("**/claim?ticket=*", async (route) => {
    await route.fetch();
    await stack.callAPI("a", "PUT", claimPath);
    await route.continue();
  });
  await page.click("#cancel");
  await Promise.all([page.waitForResponse("**/claim?ticket=*"), page.click("#confirm")]);
  const claim = await stack.callAPI("a", "GET", claimPath);
  expect(claim.state).toBe("granted");
  await expectText(page, "#code", claim.code!);
});

test("a queued claim shows as pending, and a late response does not hide its refusal", async ({ stack }) => {
  await stack.applySpec("talk", { capacity: 1 });
  const pending = { status: 202, json: { state: "pending" } }, { promise: released, resolve: release } = Promise.withResolvers<void>();
  const prompt = await stack.openPage("a", path, { prepare: (page) => page.route("**/claim?*", (route) => route.fulfill(pending)) });
  await prompt.click("#claim");
  await expectText(prompt, "#detail", "This is not a seat yet");
  const late = await stack.openPage("late", path, { prepare: (page) => page.route("**/claim?*", async (route) => (await released, route.fulfill(pending))) });
  await late.click("#claim");
  await stack.editCampaign("talk", "refuse-queued");
  await expectText(late, ".outcome.refused", "You did not get a seat");
  release();
  await expectText(late, "#claim", "Sold out");
  await expectText(late, ".outcome.refused", "You did not get a seat");
});
