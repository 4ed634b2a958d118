import { writeFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import { chromium, type Page } from "@playwright/test";
import { checkPage, expect, expectText, formatOffset, test, type Stack } from "./fixture";

async function openTill(stack: Stack, codeCount: number): Promise<[Page, ...string[]]> {
  await stack.applySpec("coffee", { title: "Free coffee", capacity: 9, coupon: { prefix: "CAFE" } });
  const codes: string[] = [];
  for (let i = 0; i < codeCount; i++) codes.push((await stack.callAPI(`2027000${i}`, "PUT", "campaigns/~/coffee/claim")).code!);
  return [await stack.openPage("barista", "/c/~/coffee/staff", { groups: [`firstcome:redeem:${stack.namespace}`] }), ...codes];
}

async function scanCode(page: Page, code = ""): Promise<void> {
  await page.fill("#scan", code);
  await page.press("#scan", "Enter");
}

const expectHeadlines = (page: Page, ...expected: string[]) => expect(page.locator("#scans strong")).toHaveText(expected);

test("on a slow connection each code keeps its own outcome and its undo", async ({ stack }) => {
  const [page, used, valid, next] = await openTill(stack, 3);
  await stack.callAPI("staff", "PUT", `coupons/~/${used}/redemption`);
  await page.route("**/v1/coupons/**", async (route) => (await setTimeout(700), route.continue()));
  for (const code of [used, valid, valid]) await scanCode(page, code);
  await expectHeadlines(page, "Redeemed", "Already used");
  await expectText(page, "#scans .refused", "staff redeemed it on");
  await checkPage(page, "till");

  // Another till redeems the code again before the undo's response arrives.
  await page.route("**/redemption?id=*", async (route) => {
    const response = await route.fetch();
    await stack.callAPI("staff", "PUT", `coupons/~/${valid}/redemption`);
    await route.fulfill({ response });
  });
  await page.getByRole("button", { name: `Undo: ${valid}` }).click();
  await scanCode(page, next);
  await expectHeadlines(page, "Redeemed", "Undone", "Already used");
  await expect(page.locator("#scans li").nth(1)).toContainText("staff redeemed it on");
});

test("a sale whose response is lost survives a rescan and a reload", async ({ stack }) => {
  const [page, code] = await openTill(stack, 1);
  await page.route("**/redemption*", async (route) => (await route.fetch(), route.abort()));
  await scanCode(page, code);
  await expectText(page, "#retrying", "not answering yet");
  await scanCode(page, code);
  await page.reload();
  await expectHeadlines(page, "Sending…", "Sending…");
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await expectHeadlines(page, "Redeemed");

  // Later, the same code is another customer's copy.
  await page.clock.setSystemTime(Date.now() + 60_000);
  await scanCode(page, code);
  await expectHeadlines(page, "Already used", "Redeemed");
  await expectText(page, "#scans .waitlisted", "You redeemed it on");
  await page.reload();
  await page.getByRole("button", { name: `Undo: ${code}` }).click();
  await expectHeadlines(page, "Already used", "Undone");
  expect((await stack.callAPI("staff", "GET", `coupons/~/${code}`)).status).toBe("Valid");
});

test("each refused code says why, and only a mistyped one stays in the box", async ({ stack }) => {
  const [page, cancelled, removed, typed, expired] = await openTill(stack, 4);
  await stack.callAPI("20270000", "DELETE", "campaigns/~/coffee/claim");
  await stack.callAPI("staff", "DELETE", "campaigns/~/coffee/claims/20270001", { reason: "asked" });
  await stack.applySpec("tea", { capacity: 1 });
  const { code: tea } = await stack.callAPI("a", "PUT", "campaigns/~/tea/claim");
  for (const [code, expected] of [
    [cancelled, "was cancelled"], [removed, "Staff removed"], [tea, "another campaign: tea"], [`ㅊㅁㄹㄷ\u200b-${typed?.slice(4)}`, "Redeemed"], ["..", "typing mistake"],
  ]) {
    await expect(page.locator("#scan")).toBeEmpty();
    await scanCode(page, code);
    await expectText(page, "#scans li", expected!);
  }
  await expect(page.locator("#scan")).toHaveValue("..");
  await stack.applySpec("coffee", { capacity: 9, coupon: { validUntil: formatOffset(0) } });
  await page.fill("#scan", "");
  await page.click("h1");
  await page.keyboard.type(`${expired}\n`);
  await expectText(page, "#scans li", /It expired on \w+, \w+ \d+/);
});

test("the camera reads the student's own QR code, and switches off", async ({ stack, launchOptions }, testInfo) => {
  const [, code] = await openTill(stack, 1), studentPage = await stack.openPage("20270000", "/c/~/coffee");
  const videoFile = testInfo.outputPath("camera.mjpeg");
  await studentPage.locator("#qr").evaluate((image: HTMLImageElement) => image.decode());
  await writeFile(videoFile, await studentPage.locator(".outcome").screenshot({ type: "jpeg", quality: 70 }));
  stack.browser = await chromium.launch({ ...launchOptions, args: [...launchOptions.args!, "--use-fake-device-for-media-stream", `--use-file-for-fake-video-capture=${videoFile}`] });
  try {
    const page = await stack.openPage("barista", "/c/~/coffee/staff", {
      groups: stack.staffGroups, permissions: ["camera"],
      prepare: (page) => page.addInitScript(() => addEventListener("play", ({ target }) => Object.assign(window, { cameraStream: (target as HTMLVideoElement).srcObject }), true)),
    });
    await page.click("#camera");
    await expectText(page, "#scans .granted", code!);
    await expect(page.locator("dialog")).toHaveCount(0);
    expect(await page.evaluate("cameraStream.active")).toBe(false);
    await page.evaluate(() => void (navigator.mediaDevices.getUserMedia = () => Promise.reject(new Error("denied"))));
    await page.click("#camera");
    await expect(page.getByText("The camera is not available")).toBeVisible();
  } finally {
    await stack.browser.close();
  }
});
