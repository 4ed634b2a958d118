// The top of a catalog's page: the student's window, its countdown, and the button that submits the cart.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { getServerTime, useTimeUntil } from "../clock";
import { Button, Countdown, PhaseBadge } from "../components";
import { formatTime, getTitle, joinText, localize } from "../i18n";
import type { Catalog, ItemResult, Problem } from "../types";
import { ResultList } from "./cart";
import type { CatalogModel } from "./model";

/** The time to count down to, while the server says NotOpen: the draw, or the next window. */
export function findOpening({ refusal, draw, windows, serverTime }: Catalog): string | undefined {
  if (refusal !== "NotOpen") return undefined;
  if (draw && !draw.complete) return draw.at;
  return windows.flatMap(({ opensAt }) => (opensAt && Date.parse(opensAt) > Date.parse(serverTime) ? [opensAt] : [])).sort((a, b) => Date.parse(a) - Date.parse(b))[0];
}

/** The window opens by the server's clock, without waiting for an event. */
export function isOpenNow(catalog: Catalog): boolean {
  return !catalog.refusal || (catalog.draw?.complete !== false && Date.parse(findOpening(catalog) ?? "") <= getServerTime());
}

export function OpeningPanel({ model }: { model: CatalogModel }): VNode {
  const { catalog, cart } = model, { credits, limits, windows, draw, refusal } = catalog;
  const timeUntilOpen = useTimeUntil(findOpening(catalog)), isOpen = isOpenNow(catalog), isDrawPending = draw?.complete === false;
  const [results, setResults] = useState<ItemResult[]>(), [problem, setProblem] = useState<Problem>(), [isSending, setSending] = useState(false);
  const [showsDraw, setShowsDraw] = useState(true);
  async function submitCart(): Promise<void> {
    setSending(true);
    const result = await model.submitCart();
    setResults(result.ok ? result.value.results : undefined);
    setProblem(result.ok ? undefined : result.problem);
    setSending(false);
  }
  let notice = problem ? model.explain(problem) : cart.items.length > 0 ? "" : localize("catalog.open");
  if (refusal === "NotOpen" && !isOpen) notice = localize(isDrawPending ? (timeUntilOpen > 0 ? "draw.pending" : "draw.running") : cart.items.length > 0 ? "reason.NotOpen" : "catalog.prepare");
  else if (!isOpen) notice = model.explain({ reason: refusal });
  return (
    <>
      <section id="opening" class="card columns">
        <div>
          <PhaseBadge phase={isOpen ? "Open" : refusal === "NotOpen" ? "Scheduled" : refusal === "Closed" || refusal === "Paused" ? refusal : "Unavailable"} />
          <h1 dir="auto">{getTitle(catalog)}</h1>
          <p class="row">
            <strong id="credits">{(credits > 0 || limits.maxCredits !== undefined) && localize(limits.maxCredits === undefined ? "credits" : "credits.used", { count: credits, limit: limits.maxCredits })}</strong>
            <span class="muted small">
              {joinText(limits.maxClaims !== undefined && localize("limit.claims", { count: limits.maxClaims }), limits.maxWaitlists !== undefined && localize("limit.waitlists", { count: limits.maxWaitlists }))}
            </span>
          </p>
          {!!limits.maxCredits && <progress max={limits.maxCredits} value={credits} aria-hidden />}
        </div>
        <div>
          <dl>
            {isDrawPending && <><dt>{localize("draw")}</dt><dd>{formatTime(draw.at)}</dd></>}
            {windows.filter(({ opensAt, closesAt }) => (opensAt || closesAt) && !(Date.parse(closesAt ?? "") < getServerTime())).map(({ opensAt, closesAt }) => (
              <><dt>{localize("window")}</dt><dd>{formatTime(opensAt)} – {formatTime(closesAt)}</dd></>
            ))}
          </dl>
          <Countdown milliseconds={timeUntilOpen} />
          {cart.items.length > 0 && !isDrawPending && refusal !== "Closed" && (
            <Button id="submit" isBlocked={isSending || !isOpen} onClick={submitCart}>{isSending ? localize("sending") : localize("cart.submit", { count: cart.items.length })}</Button>
          )}
          <p id="notice" role="status">{notice}</p>
        </div>
      </section>
      {results ? <ResultList id="results" title={localize("cart.results")} results={results} model={model} onClose={() => setResults(undefined)} />
        : draw?.results && showsDraw && <ResultList id="draw-results" title={localize("draw.results")} results={draw.results} model={model} onClose={() => setShowsDraw(false)} />}
    </>
  );
}
