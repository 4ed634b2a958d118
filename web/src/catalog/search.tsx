// The search and the filters over all sections, in the browser.
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Badge, Button, Checkbox, SearchBox } from "../components";
import { joinText, localize } from "../i18n";
import { foldText } from "../listing";
import type { CatalogModel } from "./model";
import { formatMeetings, formatSeatCounts, weekdays, type IndexedSection } from "./sections";

const pageSize = 40;

interface SearchProps { model: CatalogModel; onOpen: (section: IndexedSection) => void; onPreview: (section?: IndexedSection) => void }

function SectionRow({ model, section, onOpen, onPreview }: SearchProps & { section: IndexedSection }): VNode {
  const seats = model.sections.getSeats(section), claim = model.catalog.claims.find(({ campaign }) => campaign === section.name);
  const showPreview = (): void => onPreview(section), hidePreview = (): void => onPreview();
  return (
    <li>
      <button type="button" class="section" onClick={() => onOpen(section)} onMouseEnter={showPreview} onMouseLeave={hidePreview} onFocus={showPreview} onBlur={hidePreview}>
        <span class="row">
          <strong dir="auto">{model.sections.formatName(section.name)}</strong>
          {claim ? <Badge tone={claim.state}>{localize(`held.${claim.state}`, { position: claim.position })}</Badge>
            : seats.remaining === 0 && <Badge tone={seats.isClosed ? "Closed" : "SoldOut"}>{localize(seats.isClosed ? "phase.Closed" : "phase.SoldOut")}</Badge>}
        </span>
        <span class="muted small">{joinText(section.course, section.component, section.credits && localize("credits", { count: section.credits }), section.instructor)}</span>
        <span class="row small"><span>{formatMeetings(section)}</span><span class="muted">{!seats.isClosed && formatSeatCounts(seats, section.capacity)}</span></span>
      </button>
    </li>
  );
}

export function SectionSearch(props: SearchProps): VNode {
  const { sections, overlaps, requestOverlaps } = props.model;
  const [filter, setFilter] = useState({ query: "", days: [] as string[], needsSeat: false, needsFit: false, count: pageSize });
  const updateFilter = (change: Partial<typeof filter>): void => setFilter({ ...filter, count: pageSize, ...change });
  const { query, days, needsSeat, needsFit, count } = filter;
  const offeredDays = useMemo(() => weekdays.filter((day) => sections.list.some(({ meetings }) => meetings?.some((meeting) => meeting.days.includes(day)))), [sections.list]);
  const matches = useMemo(() => {
    const words = foldText(query).split(/\s+/);
    return sections.list.filter((section) => words.every((word) => section.searchText.includes(word))
      && (days.length === 0 || section.meetings?.some((meeting) => meeting.days.some((day) => days.includes(day))))
      && (!needsSeat || sections.getSeats(section).remaining > 0) && !(needsFit && overlaps?.has(section.name)));
  }, [sections, overlaps, filter]);
  return (
    <section id="search" class="card">
      <h2>{localize(sections.hasMeetings ? "tab.search" : "coupons.search")}</h2>
      <SearchBox label={localize("catalog.search")} value={query} onInput={(value) => updateFilter({ query: value })} />
      <div class="chips">
        {offeredDays.map((day) => (
          <Checkbox key={day} label={localize(`day.${day}`)} isChecked={days.includes(day)}
            onChange={(isChecked) => updateFilter({ days: isChecked ? [...days, day] : days.filter((other) => other !== day) })} />
        ))}
        <Checkbox label={localize("filter.seats")} isChecked={needsSeat} onChange={(isChecked) => updateFilter({ needsSeat: isChecked })} />
        {sections.hasMeetings && <Checkbox label={localize("filter.fits")} isChecked={needsFit} onChange={(isChecked) => (requestOverlaps(), updateFilter({ needsFit: isChecked }))} />}
      </div>
      <p id="match-count" class="muted small" role="status">{localize("matchCount", { count: matches.length })}</p>
      <ul class="list">{matches.slice(0, count).map((section) => <SectionRow key={section.name} section={section} {...props} />)}</ul>
      {matches.length > count && <Button variant="quiet" onClick={() => updateFilter({ count: count + 2 * pageSize })}>{localize("more")}</Button>}
    </section>
  );
}
