// The student's page of a catalog.
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ConnectionNotice, Loading, MessageCard } from "../components";
import { useTitle } from "../hooks";
import { getTitle, localize } from "../i18n";
import type { PageProps } from "../types";
import { CartPanel } from "./cart";
import { OwnClaims } from "./claims";
import { useCatalogModel, type CatalogModel } from "./model";
import { isOpenNow, OpeningPanel } from "./opening";
import { listPreviewEntries, SectionPicker } from "./picker";
import { SectionSearch } from "./search";
import type { IndexedSection } from "./sections";
import { Timetable } from "./timetable";

const messageDuration = 8000;

function CatalogPanels({ model }: { model: CatalogModel }): VNode {
  // A phone shows one tab at a time, and a wide screen all of them.
  const [tab, setTab] = useState(model.catalog.claims.length > 0 ? "timetable" : "search");
  const [previewed, setPreviewed] = useState<IndexedSection>(), [openedName, setOpenedName] = useState(""), [message, setMessage] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setMessage(""), messageDuration);
    return () => clearTimeout(timer);
  }, [message]);
  const formatTab = (name: string): string => localize(model.sections.hasMeetings || name === "cart" ? `tab.${name}` : `coupons.${name}`);
  const opened = model.sections.byName.get(openedName), openSection = ({ name }: IndexedSection): void => setOpenedName(name);
  return (
    <>
      <OpeningPanel model={model} />
      <nav class="tabs" aria-label={localize("tabs")}>
        {["search", "timetable", "cart"].map((name) => <button type="button" aria-pressed={tab === name} onClick={() => setTab(name)}>{formatTab(name)}</button>)}
      </nav>
      <div class={`panels showing-${tab}`}>
        <SectionSearch model={model} onOpen={openSection} onPreview={(section) => (model.requestOverlaps(), setPreviewed(section))} />
        <div class="side">
          <section id="timetable" class="card">
            <h2>{formatTab("timetable")}</h2>
            {model.sections.hasMeetings && <Timetable entries={listPreviewEntries(model, previewed ? [previewed] : [])} />}
            <OwnClaims model={model} onOpen={openSection} onMessage={setMessage} />
          </section>
          <CartPanel model={model} />
        </div>
      </div>
      <p id="message" role="status">{message}</p>
      {opened && (
        <SectionPicker key={openedName} model={model} section={opened} isOpen={isOpenNow(model.catalog)} onMessage={setMessage}
          onClose={() => setOpenedName((current) => (current === openedName ? "" : current))} />
      )}
    </>
  );
}

export function CatalogPage({ namespace, name, session }: PageProps): VNode {
  const { model, isMissing, isConnected } = useCatalogModel(namespace, name);
  useTitle(model && getTitle(model.catalog));
  if (isMissing) return <MessageCard title={localize("notFound")}>{localize("reason.NotFound")}</MessageCard>;
  if (!model) return <><Loading /><ConnectionNotice isConnected={isConnected} /></>;
  return (
    <>
      <CatalogPanels model={model} />
      <ConnectionNotice isConnected={isConnected} />
      {session.staff.includes(namespace) && <a href={`/catalogs/${namespace}/${name}/staff`}>{localize("staff")}</a>}
    </>
  );
}
