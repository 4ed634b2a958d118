// The searchable list of catalogs and campaigns, and its position in the browser's history.
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { readPages } from "./api";
import { getValue, useDebounced, useLoad } from "./hooks";
import type { Campaign, CatalogSummary } from "./types";

const pageSize = 100;

export const foldText = (text: string): string => text.normalize("NFKC").toLowerCase();

export interface Listing {
  query: string;
  setQuery(query: string): void;
  /** Both are undefined until they are loaded. */
  catalogs?: CatalogSummary[];
  campaigns?: Campaign[];
  /** Set if there is another page. */
  showMore?: () => void;
}

/** isReady says that all that is rendered above the list has loaded, so that Back can restore the position. */
export function useListing(listsTills: boolean, intervalSeconds: number, isReady = true): Listing {
  const saved: { query?: string; count?: number; scrollY?: number } = history.state ?? {};
  const [query, setQuery] = useState(saved.query ?? ""), [count, setCount] = useState(saved.count ?? 1);
  const path = `/v1/campaigns?${new URLSearchParams({ q: useDebounced(query.trim()), tills: `${listsTills}` })}`;
  const campaigns = getValue(useLoad(path + count, (options) => readPages<Campaign>(path, "campaigns", count, options), intervalSeconds)[0]);
  const catalogs = getValue(useLoad("", (options) => readPages<CatalogSummary>("/v1/catalogs", "catalogs", Infinity, options), intervalSeconds)[0]);
  const isLoaded = isReady && !!campaigns && !!catalogs;
  useLayoutEffect(() => void (isLoaded && scrollTo(0, saved.scrollY ?? 0)), [isLoaded]);
  useEffect(() => {
    history.scrollRestoration = "manual";
    const savePosition = (): void => history.replaceState({ query, count, scrollY }, "");
    addEventListener("click", savePosition);
    return () => removeEventListener("click", savePosition);
  }, [query, count]);
  return {
    query, setQuery, campaigns: campaigns?.items,
    catalogs: catalogs?.items.filter(({ title, name }) => foldText(`${title} ${name}`).includes(foldText(query.trim()))),
    showMore: campaigns?.hasMore ? () => setCount(campaigns.items.length + pageSize) : undefined,
  };
}
