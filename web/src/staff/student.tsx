// One student in a catalog: their timetable, and the changes that staff can make.
import type { VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { toDrop } from "../catalog/model";
import { formatMeetings, formatSeatCounts, type SectionIndex } from "../catalog/sections";
import { listEntries, Timetable } from "../catalog/timetable";
import { Button, Checkbox, SearchBox } from "../components";
import { explainRule, formatTime, joinText, localize } from "../i18n";
import { foldText } from "../listing";
import type { CartItem, HistoryEvent, ItemResult, Limits, NamedClaim, Violation } from "../types";
import type { Amendments } from "./lookup";

export interface Student {
  student: string;
  groups: string[];
  maxCredits?: number;
  hold: boolean;
  reason?: string;
  limits: Limits;
  credits: number;
  claims: NamedClaim[];
  conflicts?: Violation[];
  cart?: CartItem[];
  ineligibility?: string;
  windows?: { opensAt?: string; closesAt?: string }[];
  drawResults?: ItemResult[];
  events: HistoryEvent[];
  next?: string;
}

const overrides = ["Capacity", "TimeConflict", "CreditLimit", "ClaimLimit", "SameCourse", "ComponentMissing"];
const maxMatches = 8;

const toggleItem = (list: string[], item: string, isIncluded: boolean): string[] => (isIncluded ? [...list, item] : list.filter((other) => other !== item));

interface StudentProps { student: Student; sections: SectionIndex; amendments: Amendments }

function ChangeForm({ student: { claims }, sections, amendments: { amend, isBlocked } }: StudentProps): VNode {
  const [query, setQuery] = useState(""), [add, setAdd] = useState<string[]>([]), [dropped, setDropped] = useState<string[]>([]), [override, setOverride] = useState<string[]>([]);
  const [isLocked, setLocked] = useState(false), [waitlist, setWaitlist] = useState(false);
  const matches = useMemo(() => {
    const words = foldText(query).split(/\s+/);
    return query ? sections.list.filter(({ searchText }) => words.every((word) => searchText.includes(word))).slice(0, maxMatches) : [];
  }, [sections, query]);
  const offered = [...new Set([...add.flatMap((name) => sections.byName.get(name) ?? []), ...matches])].sort((a, b) => a.index - b.index);
  const drop = claims.filter(({ campaign }) => dropped.includes(campaign)).map(toDrop);
  return (
    <>
      {claims.length > 0 && (
        <fieldset id="held">
          <legend>{localize("amend.drop")}</legend>
          {claims.map((claim) => (
            <label key={claim.campaign} class="option">
              <input type="checkbox" checked={dropped.includes(claim.campaign)} onChange={(event) => setDropped(toggleItem(dropped, claim.campaign, event.currentTarget.checked))} />
              <span>
                {sections.formatName(claim.campaign)}
                <span class="muted small">
                  {joinText(localize(`result.${claim.state}`), claim.position && `#${claim.position}`, claim.locked && localize("locked"), claim.extra && localize("extra"),
                    claim.reason && localize(`short.${claim.reason}`))}
                </span>
              </span>
            </label>
          ))}
        </fieldset>
      )}
      <fieldset id="offered">
        <legend>{localize("amend.add")}</legend>
        <SearchBox label={localize("catalog.search")} value={query} onInput={setQuery} />
        {offered.map((section) => (
          <label key={section.name} class="option">
            <input type="checkbox" checked={add.includes(section.name)} onChange={(event) => setAdd(toggleItem(add, section.name, event.currentTarget.checked))} />
            <span>{sections.formatName(section.name)}<span class="muted small">{joinText(formatMeetings(section), formatSeatCounts(sections.getSeats(section), section.capacity))}</span></span>
          </label>
        ))}
      </fieldset>
      <fieldset class="chips">
        <legend>{localize("override")}</legend>
        {overrides.map((name) => <Checkbox label={localize(`short.${name}`)} isChecked={override.includes(name)} onChange={(isChecked) => setOverride(toggleItem(override, name, isChecked))} />)}
      </fieldset>
      <div class="chips">
        <Checkbox label={localize("amend.lock")} isChecked={isLocked} onChange={setLocked} />
        <Checkbox label={localize("cart.waitlist")} isChecked={waitlist} onChange={setWaitlist} />
      </div>
      <Button id="apply" isBlocked={isBlocked || add.length + drop.length === 0} onClick={() => amend("PATCH", "/claims", { add, drop, override, waitlist, locked: isLocked })}>
        {localize("amend.apply")}
      </Button>
    </>
  );
}

function SettingsForm({ student, amendments: { amend, isBlocked } }: StudentProps): VNode {
  const field = useRef<HTMLInputElement>(null);
  const setLimit = (): unknown => field.current?.reportValidity() && amend("PUT", "", { maxCredits: field.current.value ? field.current.valueAsNumber : null });
  return (
    <>
      <div class="inline">
        <label>{localize("amend.maxCredits")}<input ref={field} type="number" min={0} max={1000} step="any" defaultValue={student.maxCredits} /></label>
        <Button id="set-limit" variant="quiet" isBlocked={isBlocked} onClick={setLimit}>{localize("amend.setLimit")}</Button>
      </div>
      <Button id="hold" variant="quiet" isBlocked={isBlocked} onClick={() => amend("PUT", "", { hold: !student.hold })}>{localize(student.hold ? "amend.liftHold" : "amend.hold")}</Button>
    </>
  );
}

export function StudentPanel(props: StudentProps): VNode {
  const { student, sections, amendments } = props, { limits, credits, conflicts = [], drawResults = [], groups, windows = [], cart = [] } = student;
  // A later change of the limit has a reason of its own.
  const restrictions = student.events.filter(({ kind }) => kind === "restricted"), holdReason = restrictions[restrictions.findLastIndex(({ hold }) => !hold) + 1]?.reason;
  return (
    <>
      <p class="row"><strong>{student.student}</strong><span>{localize(limits.maxCredits === undefined ? "credits" : "credits.used", { count: credits, limit: limits.maxCredits })}</span></p>
      <p class="muted small">{groups.length > 0 ? localize("lookup.ownGroups", { groups: groups.join(", ") }) : localize("lookup.noGroups")}</p>
      {student.hold && <p class="note refused">{localize("lookup.hold", { reason: holdReason ?? student.reason })}</p>}
      {student.events.length + groups.length + cart.length === 0 && <p class="note waitlisted">{localize("lookup.unknown")}</p>}
      {student.ineligibility && <p class="note refused">{localize(`lookup.${student.ineligibility}`)}</p>}
      {windows.map(({ opensAt, closesAt }) => (opensAt || closesAt) && <p class="muted small">{localize("lookup.window", { from: formatTime(opensAt), until: formatTime(closesAt) })}</p>)}
      {cart.length > 0 && <p class="muted small">{localize("tab.cart")}: {cart.map(({ choices }) => choices.map((choice) => choice.map(sections.formatName).join(" + ")).join(" / ")).join(", ")}</p>}
      {conflicts.map((violation) => <p class="note waitlisted">{explainRule(violation, sections.formatName)}</p>)}
      {drawResults.map((result) => result.reason && <p class="note">{localize("draw")}: {explainRule(result, sections.formatName)}</p>)}
      <Timetable entries={listEntries(student.claims)} />
      {amendments.reasonField}
      {/* A form starts empty again after each change. */}
      <ChangeForm key={student.events.length} {...props} />
      {amendments.outcome}
      <SettingsForm {...props} />
    </>
  );
}
