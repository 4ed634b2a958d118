// The dialog that adds a course: one section of each component, and what to drop with it. The server judges the change.
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { callAPI } from "../api";
import { Button, Dialog } from "../components";
import { getValue, useLoad } from "../hooks";
import { formatTime, getTitle, joinText, localize } from "../i18n";
import type { Campaign, CartItem, ChangeResult, Problem, Result } from "../types";
import { findChoice, toDrop, type CatalogModel } from "./model";
import { formatMeetings, formatSeatCounts, type IndexedSection } from "./sections";
import { listEntries, Timetable, type TimetableEntry } from "./timetable";

/** The timetable with previewed and the first choices of the cart added, and without the claims of dropped. */
export function listPreviewEntries({ catalog, overlaps, cart, sections }: CatalogModel, previewed: IndexedSection[], dropped: string[] = []): TimetableEntry[] {
  const kept = catalog.claims.filter(({ campaign, state }) => !dropped.includes(campaign) && (state === "granted" || !previewed.some(({ name }) => name === campaign)));
  const added = previewed.filter(({ name }) => !kept.some(({ campaign }) => campaign === name));
  const listConflicts = ({ name }: IndexedSection): string[] => (overlaps?.get(name) ?? []).filter((held) => !dropped.includes(held));
  const shownCourses = [...kept.map(({ campaign, section }) => section?.course ?? campaign), ...added.map(({ name, course }) => course ?? name)];
  const planned = cart.items.flatMap(({ choices }) => (choices[0] ?? []).flatMap((name) => sections.byName.get(name) ?? [])).filter(({ name, course }) => !shownCourses.includes(course ?? name));
  return [
    ...listEntries(kept, added.flatMap(listConflicts)),
    ...planned.map((section) => ({ title: `${getTitle(section)} (${localize("tab.cart")})`, section, tone: "planned" })),
    ...added.map((section) => ({ title: getTitle(section), section, tone: listConflicts(section).length > 0 ? "preview conflict" : "preview" })),
  ];
}

/** Proposes a section of each other component for section, from preferred where one goes with those chosen so far. */
function proposeSections({ sections }: CatalogModel, section: IndexedSection, preferred: string[]): IndexedSection[] {
  const chosen = [section], course = sections.listCourse(section).filter((other) => !sections.getSeats(other).isClosed);
  const addAncestors = (): void => {
    for (let parent = chosen.at(-1); (parent = sections.byName.get(parent?.parent ?? "")) && !chosen.includes(parent);) chosen.push(parent);
  };
  addAncestors();
  // Parents come first, since they limit their children.
  for (const [component, options] of [...Map.groupBy(course, (other) => other.component)].sort(([, a], [, b]) => Number(!!a[0]?.parent) - Number(!!b[0]?.parent))) {
    if (chosen.some((other) => other.course === section.course && other.component === component)) continue;
    const fitting = options.filter(({ parent }) => !parent || chosen.some(({ name }) => name === parent));
    const option = fitting.find(({ name }) => preferred.includes(name)) ?? fitting.find((other) => sections.getSeats(other).remaining > 0) ?? fitting[0];
    if (option) chosen.push(option);
  }
  return chosen;
}

/** Adds choice to the item that has the choice preferred, or else as a new item. */
function addChoice(items: CartItem[], preferred: string[] | undefined, choice: string[]): CartItem[] {
  if (findChoice(items, choice)[0] >= 0) return items;
  const [itemIndex] = findChoice(items, preferred), item = items[itemIndex];
  return item ? items.with(itemIndex, { ...item, choices: [...item.choices, choice] }) : [...items, { choices: [choice] }];
}

interface PickerProps { model: CatalogModel; section: IndexedSection; isOpen: boolean; onClose: () => void; onMessage: (message: string) => void }

export function SectionPicker({ model, section, isOpen, onClose, onMessage }: PickerProps): VNode {
  const { catalog, sections, cart } = model, course = sections.listCourse(section);
  const held = catalog.claims.filter(({ state }) => state === "granted"), heldNames = held.map(({ campaign }) => campaign);
  const isInCourse = (name: string): boolean => course.some((other) => other.name === name);
  const [chosen, setChosen] = useState(() => proposeSections(model, section, heldNames));
  const [droppedCourse, setDroppedCourse] = useState(""), [problem, setProblem] = useState<Problem>(), [isSending, setSending] = useState(false);
  const [itemIndex, setItemIndex] = useState(() => cart.items.findIndex(({ choices }) => choices.flat().some(isInCourse)));
  useEffect(model.requestOverlaps, []);

  const add = chosen.map(({ name }) => name).sort(), otherCourses = Map.groupBy(held.filter(({ campaign }) => !isInCourse(campaign)), (claim) => claim.section?.course ?? claim.campaign);
  const drop = [...held.filter(({ campaign }) => isInCourse(campaign)), ...(otherCourses.get(droppedCourse) ?? [])].filter(({ campaign }) => !add.includes(campaign)).map(toDrop);
  // A wait must not name a held section, which its promotion would add again after a drop.
  const missing = add.filter((name) => !heldNames.includes(name)), isHeld = missing.length === 0, isInCart = findChoice(cart.items, add)[0] >= 0;
  const reservedName = chosen.find((option) => sections.getSeats(option).reserved > 0)?.name;
  const [reservedResult, isReservedCurrent] = useLoad(reservedName ?? null, (options) => callAPI<Campaign>(`/v1/campaigns/${catalog.namespace}/${reservedName}`, options));
  const reserved = isReservedCurrent ? getValue(reservedResult) : undefined;
  const body = { add: missing, drop, waitlist: true, dryRun: true };
  const [dryRun, isCurrent] = useLoad(`${JSON.stringify(body)} ${model.stateKey} ${isOpen} ${catalog.refusal} ${problem?.reason} ${model.getAvailabilityKey(add)}`,
    (options) => callAPI<ChangeResult>(`${model.path}/claims`, { ...options, method: "PATCH", body }));
  useEffect(() => setProblem(undefined), [add.join(), droppedCourse]);
  const willWait = dryRun?.ok && dryRun.value.state === "waitlisted";
  let refusal = problem ?? (dryRun && !dryRun.ok ? dryRun.problem : undefined);
  // Before the window, a conflict matters more to a student who fills a cart.
  const [overlap] = add.flatMap((campaign) => (model.overlaps?.get(campaign) ?? []).filter((name) => !drop.some((other) => other.campaign === name)).map((conflictsWith) => ({ campaign, conflictsWith })));
  if (refusal?.reason === "NotOpen" && overlap) refusal = { reason: "TimeConflict", ...overlap };

  /** The outcome also goes to the page, since the student may have closed the dialog meanwhile. */
  async function send<T>(request: Promise<Result<T>>, describe: (value: T) => string): Promise<void> {
    setSending(true);
    const result = await request;
    setSending(false);
    onMessage(result.ok ? describe(result.value) : model.explain(result.problem));
    if (result.ok) onClose();
    else setProblem(result.problem);
  }
  const applyChange = (): Promise<void> => send(model.applyChange({ add: missing, drop, waitlist: willWait }),
    ({ state }) => localize(state === "waitlisted" ? "done.wait" : drop.length > 0 ? "done.swap" : "done.add", { title }));
  const title = sections.formatName(add[0] ?? section.name), action = willWait ? "wait" : drop.length > 0 ? "swap" : "add";
  const droppedTitles = drop.map(({ campaign }) => sections.formatName(campaign)).join(", ");
  return (
    <Dialog title={getTitle(section)} variant="picker" onClose={onClose}>
      <div class="columns">
        <div>
          {[...Map.groupBy(course, ({ component }) => component)].map(([component, options]) => (
            <fieldset key={component}>
              <legend>{component ?? localize("component.main")}</legend>
              {options.filter((option) => !option.parent || add.includes(option.parent) || add.includes(option.name)).map((option) => (
                <label key={option.name} class="option">
                  <input type="radio" name={`component ${component}`} checked={add.includes(option.name)} onChange={() => setChosen(proposeSections(model, option, add))} />
                  <span>
                    <span dir="auto">{sections.formatName(option.name)}</span>
                    <span class="muted small">{joinText(formatMeetings(option), option.instructor, formatSeatCounts(sections.getSeats(option), option.capacity))}</span>
                  </span>
                </label>
              ))}
            </fieldset>
          ))}
          {otherCourses.size > 0 && !isHeld && (
            <label>{localize("picker.drop")}
              <select value={droppedCourse} onChange={(event) => setDroppedCourse(event.currentTarget.value)}>
                <option value="">{localize("picker.dropNothing")}</option>
                {[...otherCourses].map(([key, [claim]]) => <option key={key} value={key}>{claim?.title || key}</option>)}
              </select>
            </label>
          )}
        </div>
        {sections.hasMeetings && <Timetable entries={listPreviewEntries(model, chosen, drop.map(({ campaign }) => campaign))} />}
      </div>
      <div class="sticky">
        <p id="prediction" role="status" class={`note ${refusal && refusal.reason !== "NotOpen" ? "refused" : willWait ? "waitlisted" : ""}`}>
          {isHeld ? localize("picker.held") : refusal ? model.explain(refusal) : joinText(willWait && localize("picker.full"), drop.length > 0 && localize("picker.replaces", { titles: droppedTitles }))}
        </p>
        {!!reserved?.reserved && <p class="muted small">{localize(reserved.releaseAt ? "reserved.until" : "reserved", { count: reserved.reserved, time: formatTime(reserved.releaseAt) })}</p>}
        {!isHeld && !isInCart && cart.items.length > 0 && (
          <select aria-label={localize("picker.cartPosition")} value={itemIndex} onChange={(event) => setItemIndex(Number(event.currentTarget.value))}>
            <option value={-1}>{localize("picker.newItem")}</option>
            {cart.items.map(({ choices }, i) => <option value={i}>{localize("picker.alternative", { title: sections.formatName(choices[0]?.[0] ?? "") })}</option>)}
          </select>
        )}
        <div class="actions">
          <Button variant="quiet" onClick={onClose}>{localize("close")}</Button>
          {!isHeld && (
            <>
              <Button id="add-to-cart" variant={isOpen ? "quiet" : ""} isBlocked={isSending || isInCart}
                onClick={() => send(model.editCart((items) => addChoice(items, cart.items[itemIndex]?.choices[0], add)), () => localize("done.cart", { title }))}>
                {localize(isInCart ? "picker.inCart" : "picker.cart")}
              </Button>
              <Button id="apply" isBlocked={isSending || !isCurrent || !dryRun?.ok} onClick={applyChange}>
                {localize(isSending ? "sending" : `picker.${action}`)}
              </Button>
            </>
          )}
        </div>
      </div>
    </Dialog>
  );
}
