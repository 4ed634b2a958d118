import { defineConfig } from "@playwright/test";

// test/browser starts the servers, and runs these tests with their URLs.
export default defineConfig({
  testDir: "tests",
  reporter: "list",
  forbidOnly: true,
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 60_000 },
  use: {
    baseURL: process.env.ISSUER_URL,
    viewport: { width: 390, height: 780 },
    locale: "en-US",
    timezoneId: "Asia/Seoul",
    actionTimeout: 60_000,
    launchOptions: { executablePath: "/usr/bin/chromium", args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] },
  },
});
