// The staff's page of a catalog.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { callAPI } from "../api";
import { useSections, type SectionIndex } from "../catalog/sections";
import { Button, Loading, MessageCard, PhaseBadge } from "../components";
import { getValue, useCounter, useLoad, useTitle } from "../hooks";
import { explainRule, formatNumber, getTitle, localize } from "../i18n";
import type { Catalog, Counts, PageProps, Violation } from "../types";
import { StaffOnlyCard } from "./access";
import { CountTiles, ExportButtons, SeatChart } from "./figures";
import { StudentLookup } from "./lookup";
import { StudentPanel, type Student } from "./student";

const refreshSeconds = 3, pageSize = 20;
const demandColumns = ["capacity", "issued", "waitlisted", "carts"] as const;

interface DemandList { totals: Counts; campaigns: ({ name: string } & Record<(typeof demandColumns)[number], number>)[] }

function ConflictList({ path, sections, onSelect }: { path: string; sections: SectionIndex; onSelect: (student: string) => void }): VNode {
  const [requestCount, request] = useCounter(), [count, setCount] = useState(pageSize);
  const [result] = useLoad(requestCount ? `${requestCount}` : null, (options) => callAPI<{ conflicts: (Violation & { student: string })[] }>(`${path}/conflicts`, options));
  const conflicts = getValue(result)?.conflicts;
  return (
    <section id="conflicts" class="card">
      <h2>{localize("conflicts")}</h2>
      <p class="muted small" role="status">{conflicts ? localize("conflicts.count", { count: conflicts.length }) : localize("conflicts.help")}</p>
      <ul class="list">
        {conflicts?.slice(0, count).map((conflict) => (
          <li><a href="#lookup" onClick={() => onSelect(conflict.student)}>{conflict.student}</a><span class="small">{explainRule(conflict, sections.formatName)}</span></li>
        ))}
      </ul>
      {conflicts && conflicts.length > count && <Button variant="quiet" onClick={() => setCount(5 * count)}>{localize("more")}</Button>}
      <Button id="find-conflicts" variant="quiet" onClick={request}>{localize("conflicts.find")}</Button>
    </section>
  );
}

function CatalogAdmin({ namespace, name }: PageProps): VNode {
  const path = `/v1/catalogs/${namespace}/${name}`, [count, setCount] = useState(pageSize), [student, setStudent] = useState("");
  const [catalogResult] = useLoad("", (options) => callAPI<Catalog>(path, options), 30), catalog = getValue(catalogResult);
  const demand = getValue(useLoad(`${count}`, (options) => callAPI<DemandList>(`${path}/demand?limit=${count}`, options), refreshSeconds)[0]);
  const sections = useSections(path, name, "");
  useTitle(catalog && getTitle(catalog));
  if (catalogResult && !catalog) return <MessageCard title={localize("notFound")}>{localize("reason.NotFound")}</MessageCard>;
  if (!catalog || !demand || !sections) return <Loading />;
  return (
    <div class="columns">
      <div>
        <section class="card">
          <PhaseBadge phase={catalog.phase} />
          <h1 dir="auto">{getTitle(catalog)}</h1>
          <CountTiles counts={demand.totals} />
          <SeatChart path={path} counts={demand.totals} />
          <ExportButtons path={path} name={name} />
        </section>
        <section class="card">
          <h2>{localize("demand")}</h2>
          <table id="demand">
            <thead><tr><th>{localize("component.main")}</th>{demandColumns.map((column) => <th>{localize(`count.${column}`)}</th>)}</tr></thead>
            <tbody>
              {demand.campaigns.map((row) => (
                <tr key={row.name}>
                  <th scope="row"><a href={`/c/${namespace}/${row.name}/staff`} dir="auto">{sections.formatName(row.name)}</a></th>
                  {demandColumns.map((column) => <td>{formatNumber(row[column])}</td>)}
                </tr>
              ))}
            </tbody>
          </table>
          {demand.campaigns.length === count && <Button variant="quiet" onClick={() => setCount(5 * count)}>{localize("more")}</Button>}
        </section>
      </div>
      <div>
        <StudentLookup<Student> basePath={`${path}/students`} formatName={sections.formatName} student={student} setStudent={setStudent}>
          {(record, amendments) => <StudentPanel student={record} sections={sections} amendments={amendments} />}
        </StudentLookup>
        <ConflictList path={path} sections={sections} onSelect={setStudent} />
      </div>
    </div>
  );
}

export const CatalogStaffPage = (props: PageProps): VNode => (props.session.staff.includes(props.namespace) ? <CatalogAdmin {...props} /> : <StaffOnlyCard />);
