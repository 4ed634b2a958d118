// A small term.
import type { Stack } from "./fixture";

export const termPath = "catalogs/~/term";

export const limits = [{ maxCredits: 12, maxWaitlists: 3 }];

const sections = [
  ["cs101-01", "Programming", "프로그래밍", "lecture", 3, 60, "Mon Wed 09:00 10:15", "Hall 101"],
  ["cs101-02", "Programming", "프로그래밍", "lecture", 3, 1, "Tue Thu 13:00 14:15", "Hall 101"],
  ["cs101-l1", "Programming lab", "프로그래밍 실습", "lab", 1, 30, "Fri 13:00 15:00", "Lab 2", "cs101-01"],
  ["cs101-l2", "Programming lab", "프로그래밍 실습", "lab", 1, 30, "Fri 15:00 17:00", "Lab 2", "cs101-01"],
  ["cs101-l3", "Programming lab", "프로그래밍 실습", "lab", 1, 30, "Thu 15:00 17:00", "Lab 3", "cs101-02"],
  ["hi110-01", "World History", "세계사", "", 3, 80, "Mon Wed 14:00 15:15", "Hall 204"],
  ["ma101-01", "Calculus", "미적분학", "", 3, 40, "Tue Thu 10:30 11:45", "Hall 310"],
  ["mu120-01", "Music Theory", "음악 이론", "", 2, 1, "Wed 11:00 13:00", "Studio 1"],
  ["ph101-01", "Physics", "물리학", "", 3, 40, "Mon Wed 09:30 10:45", "Hall 115"],
] as const;

export async function applyTerm(stack: Stack, spec: object = {}, isKorean = false): Promise<void> {
  await stack.applySpec("catalog:term", { title: isKorean ? "2027학년도 1학기" : "Spring 2027", rules: { limits }, ...spec });
  for (const [name, english, korean, component, credits, capacity, meeting, location, parent] of sections) {
    const words = meeting.split(" "), meetings = [{ days: words.slice(0, -2), start: words.at(-2), end: words.at(-1), location }];
    await stack.applySpec(name, {
      catalog: "term", title: isKorean ? korean : english, capacity, waitlist: 10, section: { course: name.slice(0, 5).toUpperCase(), component, parent, credits, meetings },
    });
  }
}
