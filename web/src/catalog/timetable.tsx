// The weekly timetable.
import type { VNode } from "preact";
import { localize } from "../i18n";
import type { NamedClaim, Section } from "../types";
import { weekdays } from "./sections";

export interface TimetableEntry { title: string; section?: Section; tone: string }

interface Block { title: string; location?: string; tone: string; start: number; end: number; time: string; column: number; columnCount: number }

const colorCount = 6;

const parseHours = (time: string): number => Number(time.slice(0, 2)) + Number(time.slice(3)) / 60;

/** Gives each course one color. Those of conflicting, which the server names, are marked instead. */
export function listEntries(claims: NamedClaim[], conflicting: string[] = []): TimetableEntry[] {
  const courses = [...new Set(claims.map((claim) => claim.section?.course ?? claim.campaign))];
  return claims.map(({ title, campaign, section, state }) => ({
    title: title || campaign, section,
    tone: conflicting.includes(campaign) ? "conflict" : state === "granted" ? `color${courses.indexOf(section?.course ?? campaign) % colorCount}` : "waiting",
  }));
}

/** Puts blocks that share a time of day side by side. */
function layOutDay(entries: TimetableEntry[], day: string): Block[] {
  const blocks = entries.flatMap(({ title, tone, section }) => (section?.meetings ?? []).filter(({ days }) => days.includes(day)).map(({ start, end, location }) => (
    { title, tone, location, start: parseHours(start), end: parseHours(end), time: `${start}–${end}`, column: 0, columnCount: 1 }
  ))).sort((a, b) => a.start - b.start);
  let cluster: Block[] = [];
  for (const block of blocks) {
    const running = cluster.filter(({ end }) => end > block.start);
    if (running.length === 0) cluster = [];
    while (running.some(({ column }) => column === block.column)) block.column++;
    cluster.push(block);
    const columnCount = Math.max(...cluster.map(({ column }) => column + 1));
    for (const member of cluster) member.columnCount = columnCount;
  }
  return blocks;
}

export function Timetable({ entries }: { entries: TimetableEntry[] }): VNode {
  const days = weekdays.map((day) => ({ day, blocks: layOutDay(entries, day) })).filter(({ blocks }, i) => i < 5 || blocks.length > 0);
  const allBlocks = days.flatMap(({ blocks }) => blocks);
  const firstHour = Math.floor(Math.min(9, ...allBlocks.map(({ start }) => start))), hourCount = Math.ceil(Math.max(17, ...allBlocks.map(({ end }) => end))) - firstHour;
  const toPercent = (part: number, whole: number): string => `${(100 * part) / whole}%`;
  return (
    <div class="timetable" style={{ "--hours": hourCount }}>
      <div class="hours" aria-hidden>{Array.from({ length: hourCount }, (_, i) => <span key={i}>{firstHour + i}</span>)}</div>
      {days.map(({ day, blocks }) => (
        <div key={day} class="day">
          <span aria-hidden>{localize(`day.${day}`)}</span>
          <ul aria-label={localize(`day.${day}`)}>
            {blocks.map(({ title, location, tone, start, end, time, column, columnCount }) => (
              <li class={tone} title={`${title} ${time}`} dir="auto" style={{
                top: toPercent(start - firstHour, hourCount), height: toPercent(end - start, hourCount), left: toPercent(column, columnCount), width: toPercent(1, columnCount),
              }}>
                <b>{title}</b> <span class="visually-hidden">{time} {tone.includes("conflict") && localize("conflict")} </span><small>{location}</small>
              </li>
            ))}
          </ul>
        </div>
      ))}
    </div>
  );
}
