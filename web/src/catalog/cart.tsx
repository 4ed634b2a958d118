// The cart: ranked choices, their prospects and demand, and the outcome of each item.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Badge, Checkbox } from "../components";
import { explainRule, joinText, localize } from "../i18n";
import type { CartItem, ItemResult, Problem } from "../types";
import { findChoice, type CatalogModel } from "./model";

/** It omits what the student has dropped since. */
export function ResultList({ id, title, results, model, onClose }: { id: string; title: string; results: ItemResult[]; model: CatalogModel; onClose: () => void }): VNode {
  return (
    <section id={id} class="card" role="status">
      <div class="row"><h2>{title}</h2><button type="button" class="link" onClick={onClose}>{localize("close")}</button></div>
      <ul class="list">
        {results.filter(({ state, campaigns }) => state === "refused" || model.catalog.claims.some(({ campaign }) => campaigns.includes(campaign))).map((result) => (
          <li>
            <span class="row"><strong dir="auto">{result.campaigns.map(model.sections.formatName).join(" + ")}</strong><Badge tone={result.state}>{localize(`result.${result.state}`)}</Badge></span>
            {result.reason && <span class="muted small">{model.explain(result)}</span>}
          </li>
        ))}
      </ul>
    </section>
  );
}

const moveUp = <T,>(list: T[], index: number): T[] => list.toSpliced(index - 1, 2, list[index]!, list[index - 1]!);

export function CartPanel({ model }: { model: CatalogModel }): VNode {
  const { cart: { items }, sections } = model, [problem, setProblem] = useState<Problem>();
  /** Runs edit with the current position of choice. */
  async function editChoice(choice: string[] | undefined, edit: (current: CartItem[], item: CartItem, itemIndex: number, choiceIndex: number) => CartItem[]): Promise<void> {
    const result = await model.editCart((current) => {
      const [itemIndex, choiceIndex] = findChoice(current, choice), item = current[itemIndex];
      return item ? edit(current, item, itemIndex, choiceIndex) : current;
    });
    setProblem(result.ok ? undefined : result.problem);
  }
  const moveChoice = (choice: string[]): Promise<void> => editChoice(choice, (current, item, i, j) => (
    j > 0 ? current.with(i, { ...item, choices: moveUp(item.choices, j) }) : i > 0 ? moveUp(current, i) : current));
  const removeChoice = (choice: string[]): Promise<void> => editChoice(choice, (current, item, i, j) => current.with(i, { ...item, choices: item.choices.toSpliced(j, 1) }));
  function formatDemand(name: string): string {
    const section = sections.byName.get(name);
    return section ? localize("cart.demand", { carts: Math.max(1, sections.getSeats(section).carts), seats: sections.getSeats(section).remaining }) : "";
  }
  return (
    <section id="cart" class="card">
      <h2>{localize("tab.cart")}</h2>
      <p class="muted small">{localize(items.length > 0 ? "cart.help" : "cart.empty")}</p>
      <ol class="list">
        {items.map((item, i) => {
          const setWaitlist = (waitlist: boolean): Promise<void> => editChoice(item.choices[0], (current, saved, index) => current.with(index, { ...saved, waitlist }));
          return (
            <li key={item.choices.toSorted().join()}>
              {item.choices.map((choice, j) => {
                const title = choice.map(sections.formatName).join(" + "), prospect = item.prospects?.[j];
                const isHeld = choice.every((name) => model.catalog.claims.some(({ campaign, state }) => campaign === name && state === "granted"));
                return (
                  <div key={choice.join()} class={j > 0 ? "choice alternative" : "choice"}>
                    <span>
                      <strong dir="auto">{j > 0 ? localize("cart.otherwise", { title }) : `${i + 1}. ${title}`}</strong>
                      <span class="muted small">{isHeld ? localize("held.granted") : joinText(...choice.map(formatDemand), prospect?.state === "waitlisted" && localize("cart.willWait"))}</span>
                      {prospect?.reason && <span class="danger small">{explainRule(prospect, sections.formatName)}</span>}
                    </span>
                    {i + j > 0 && (
                      <button type="button" class="icon" aria-label={localize("cart.moveUp", { title })} onClick={() => moveChoice(choice)}>↑</button>
                    )}
                    <button type="button" class="icon" aria-label={localize("cart.remove", { title })} onClick={() => removeChoice(choice)}>×</button>
                  </div>
                );
              })}
              <Checkbox label={localize("cart.waitlist")} isChecked={!!item.waitlist} onChange={setWaitlist} />
            </li>
          );
        })}
      </ol>
      <p class="note refused" role="alert">{problem && model.explain(problem)}</p>
    </section>
  );
}
