// The live state that the parts of a catalog's page share.
import { useMemo, useRef, useState } from "preact/hooks";
import { callAPI, callAtOpening, singleAttempt } from "../api";
import { sampleServerTime } from "../clock";
import { getValue, useCounter, useLoad } from "../hooks";
import { explainViolation, localize } from "../i18n";
import { useStream } from "../stream";
import type { Cart, CartItem, Catalog, ChangeResult, Drop, ItemResult, NamedClaim, Result, Violation } from "../types";
import { useSections, type SectionIndex } from "./sections";

export interface Change { add?: string[]; drop?: Drop[]; waitlist?: boolean }

export interface CatalogModel {
  path: string;
  catalog: Catalog;
  sections: SectionIndex;
  cart: Cart;
  /** Changes whenever the student's claims or a spec do. */
  stateKey: string;
  /** Maps a section to the held ones that meet at the same time. It is loaded after the first requestOverlaps. */
  overlaps?: Map<string, string[]>;
  requestOverlaps(): void;
  applyChange(change: Change): Promise<Result<ChangeResult>>;
  /** Applies edit to the cart as the server has it, which another device may have changed. */
  editCart(edit: (items: CartItem[]) => CartItem[]): Promise<Result<Cart>>;
  submitCart(): Promise<Result<{ results: ItemResult[] }>>;
  /** Changes when one of the sections fills up or frees a seat. */
  getAvailabilityKey(names: string[]): string;
  explain(violation: Violation): string;
}

/** Finds a choice by its names, since an earlier edit may have moved it. Both indexes are -1 if it is gone. */
export function findChoice(items: CartItem[], choice: string[] = []): [itemIndex: number, choiceIndex: number] {
  const isSame = (other: string[]): boolean => other.toSorted().join() === choice.toSorted().join();
  const itemIndex = items.findIndex(({ choices }) => choices.some(isSame));
  return [itemIndex, items[itemIndex]?.choices.findIndex(isSame) ?? -1];
}

export const toDrop = ({ campaign, ticket }: NamedClaim): Drop => ({ campaign, ticket });

export function useCatalogModel(namespace: string, name: string): { model?: CatalogModel; isMissing: boolean; isConnected: boolean } {
  const path = `/v1/catalogs/${namespace}/${name}`;
  const [catalog, setCatalog] = useState<Catalog>(), [isMissing, setMissing] = useState(false), [needsOverlaps, setNeedsOverlaps] = useState(false);
  const [streamedCart, setStreamedCart] = useState<string>(), [saveCount, countSave] = useCounter(), [savedCart, setSavedCart] = useState<Cart>();
  const updateCount = useRef(0), writes = useRef<Promise<unknown>>(Promise.resolve());
  function updateCatalog(latest: Catalog): void {
    updateCount.current++;
    sampleServerTime(latest.serverTime);
    setCatalog(latest);
  }
  async function poll(): Promise<boolean> {
    const previousCount = updateCount.current, result = await callAPI<Catalog>(path, singleAttempt);
    // An event that came meanwhile is at least as new, or is followed by one that is.
    if (result.ok && updateCount.current === previousCount) updateCatalog(result.value);
    setStreamedCart(`${performance.now()}`);
    setMissing(!result.ok && result.status === 404);
    return result.ok || result.status === 0;
  }
  const isConnected = useStream(`${path}/events`, { onEvent: (event, data) => (event === "catalog" ? updateCatalog(JSON.parse(data)) : setStreamedCart(data)), poll });
  /** Writes run one at a time, so that no retry can undo a later one. */
  function enqueueWrite<T>(write: () => Promise<T>): Promise<T> {
    const result = writes.current.then(write);
    writes.current = result.then(() => isConnected || poll());
    return result;
  }

  const claimsKey = catalog?.claims.map(({ campaign, state, ticket }) => `${campaign} ${state} ${ticket}`).join() ?? "";
  const sections = useSections(path, name, `${claimsKey} ${saveCount}`);
  const stateKey = `${claimsKey} ${sections?.version} ${catalog?.hold} ${catalog?.limits.maxCredits}`;
  const getAvailabilityKey = (names: string[]): string => names.map((member) => {
    const section = sections?.byName.get(member);
    return section && sections?.getSeats(section).remaining === 0;
  }).join();
  const cartNames = useRef<string[]>([]);
  const [cartResult, isCartCurrent] = useLoad(catalog && sections ? `${stateKey} ${streamedCart} ${saveCount} ${getAvailabilityKey(cartNames.current)}` : null, (options) => callAPI<Cart>(`${path}/cart`, options));
  const cart = isCartCurrent ? getValue(cartResult) : savedCart ?? getValue(cartResult);
  cartNames.current = cart?.items.flatMap(({ choices }) => choices.flat()) ?? [];
  if (isCartCurrent && savedCart) setSavedCart(undefined);
  const overlapLists = getValue(useLoad(needsOverlaps ? stateKey : null, (options) => callAPI<{ overlaps: Record<string, string[]> }>(`${path}/overlaps`, options))[0]);
  const overlaps = useMemo(() => {
    if (!overlapLists) return undefined;
    const heldByName = new Map<string, string[]>();
    for (const [held, names] of Object.entries(overlapLists.overlaps)) {
      for (const other of names) heldByName.set(other, [...(heldByName.get(other) ?? []), held]);
    }
    return heldByName;
  }, [overlapLists]);

  const model: CatalogModel | undefined = catalog && sections && cart && {
    path, catalog, sections, cart, stateKey, overlaps, getAvailabilityKey,
    requestOverlaps: () => setNeedsOverlaps(true),
    applyChange: (change) => enqueueWrite(() => callAtOpening<ChangeResult>(`${path}/claims`, { method: "PATCH", body: change })),
    submitCart: () => enqueueWrite(() => callAtOpening<{ results: ItemResult[] }>(`${path}/cart/submit`, { method: "POST" })),
    editCart: (edit) => enqueueWrite(async () => {
      const current = await callAPI<Cart>(`${path}/cart`);
      if (!current.ok) return current;
      const items = edit(current.value.items).filter(({ choices }) => choices.length > 0).map(({ choices, waitlist }) => ({ choices, waitlist }));
      const result = await callAPI<Cart>(`${path}/cart`, { method: "PUT", body: { items } });
      if (result.ok) setSavedCart(result.value);
      countSave();
      return result;
    }),
    explain(violation) {
      if (violation.reason === "NotEligible" && catalog.ineligibility) return localize(`ineligible.${catalog.ineligibility}`);
      return violation.reason === "BadRequest" ? localize("cart.tooLarge") : explainViolation(violation, sections.formatName);
    },
  };
  return { model, isMissing, isConnected };
}
