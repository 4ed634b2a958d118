// All of a catalog's sections, indexed for search, and their seat counts.
import { useMemo } from "preact/hooks";
import { callAPI } from "../api";
import { getValue, useLoad } from "../hooks";
import { getTitle, joinText, localize } from "../i18n";
import { foldText } from "../listing";
import type { ListedSection, SeatList, Section } from "../types";

const seatRefreshSeconds = 15;

export const weekdays = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

export interface IndexedSection extends ListedSection { index: number; searchText: string }

export interface Seats { remaining: number; waitlisted: number; carts: number; reserved: number; isClosed: boolean }

export interface SectionIndex {
  version: string;
  list: IndexedSection[];
  /** False in a catalog of coupons. */
  hasMeetings: boolean;
  byName: Map<string, IndexedSection>;
  getSeats(section: IndexedSection): Seats;
  /** The title, with the name if the course has several sections of that title. */
  formatName(name: string): string;
  /** The sections of the same course, or only this one if it has none. */
  listCourse(section: IndexedSection): IndexedSection[];
}

/** The seats are read again when refreshKey changes. */
export function useSections(path: string, catalogName: string, refreshKey: string): SectionIndex | undefined {
  const latestSeats = getValue(useLoad(refreshKey, (options) => callAPI<SeatList>(`${path}/seats`, options), seatRefreshSeconds)[0]);
  const loaded = getValue(useLoad(latestSeats?.version ?? null, (options) => callAPI<{ version: string; sections: ListedSection[] }>(`${path}/sections`, options))[0]);
  const index = useMemo(() => {
    if (!loaded) return undefined;
    const list = loaded.sections.map((section, i) => ({ ...section, index: i, searchText: foldText(joinText(section.title, section.course, section.instructor, section.name)) }));
    const byName = new Map(list.map((section) => [section.name, section])), byCourse = Map.groupBy(list, ({ course }) => course);
    const listCourse = (section: IndexedSection): IndexedSection[] => (section.course && byCourse.get(section.course)) || [section];
    function formatName(name: string): string {
      const section = byName.get(name);
      if (!section?.title) return name;
      const isAmbiguous = listCourse(section).some((other) => other !== section && other.title === section.title);
      return isAmbiguous ? `${getTitle(section)} (${name.startsWith(`${catalogName}.`) ? name.slice(catalogName.length + 1) : name})` : section.title;
    }
    return { version: loaded.version, list, hasMeetings: list.some(({ meetings }) => meetings), byName, listCourse, formatName, seats: latestSeats };
  }, [loaded]);
  return useMemo(() => {
    if (!index) return undefined;
    // Counts of another version are in another order, so the last matching ones stay until the sections arrive.
    if (latestSeats?.version === index.version || index.seats?.version !== index.version) index.seats = latestSeats?.version === index.version ? latestSeats : undefined;
    const { seats } = index;
    const getSeats = ({ index: i, capacity }: IndexedSection): Seats => {
      const remaining = seats?.remaining[i] ?? capacity;
      return { remaining: Math.max(0, remaining), waitlisted: seats?.waitlisted[i] ?? 0, carts: seats?.carts[i] ?? 0, reserved: seats?.reserved[i] ?? 0, isClosed: remaining < 0 };
    };
    return { ...index, getSeats };
  }, [index, latestSeats]);
}

export function formatMeetings({ meetings = [] }: Section = {}): string {
  const times = meetings.map(({ days, start, end }) => `${days.map((day) => localize(`day.${day}`)).join("/")} ${start}–${end}`);
  return [...new Set(times)].join(", ");
}

export function formatSeatCounts({ remaining, waitlisted, carts, reserved, isClosed }: Seats, capacity: number): string {
  if (isClosed) return localize("phase.Closed");
  return joinText(localize("seatsLeft", { remaining, capacity }), reserved && localize("reserved.short", { count: reserved }),
    waitlisted && localize("waiting", { count: waitlisted }), carts && localize("inCarts", { count: carts }));
}
