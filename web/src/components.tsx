// Components that several pages share.
import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { localize } from "./i18n";

export function Badge({ tone, children }: { tone: string; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export const PhaseBadge = ({ phase }: { phase: string }): VNode => <Badge tone={phase}>{localize(`phase.${phase}`)}</Badge>;

export const Loading = (): VNode => <p class="muted">{localize("loading")}</p>;

export function MessageCard({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return <section class="card narrow"><h1>{title}</h1><p id="notice" class="start">{children}</p><a href="/">{localize("home")}</a></section>;
}

export function ConnectionNotice({ isConnected }: { isConnected: boolean }): VNode {
  return <p id="offline" class="muted" role="status">{isConnected ? "" : localize("reconnecting")}</p>;
}

export function Countdown({ milliseconds }: { milliseconds: number }): VNode | null {
  const seconds = Math.ceil(milliseconds / 1000), days = Math.floor(seconds / 86_400);
  const time = new Date((seconds % 86_400) * 1000).toISOString().slice(11, 19);
  return milliseconds > 0 ? <p id="countdown" role="timer">{days ? localize("days", { days, time }) : time}</p> : null;
}

interface ButtonProps { id?: string; variant?: string; isBlocked?: boolean; onClick: () => unknown; children: ComponentChildren }

/** Unlike disabled, aria-disabled keeps the keyboard's focus, so one can wait on the button for the opening. */
export function Button({ id, variant = "", isBlocked = false, onClick, children }: ButtonProps): VNode {
  return <button type="button" id={id} class={`button ${variant}`} aria-disabled={isBlocked} onClick={() => isBlocked || onClick()}>{children}</button>;
}

/** A modal dialog that is open while it is rendered. */
export function Dialog({ title, variant, onClose, children }: { title: string; variant?: string; onClose: () => void; children: ComponentChildren }): VNode {
  const dialog = useRef<HTMLDialogElement>(null), titleID = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it returns the focus to the element that opened it.
    return () => element?.close();
  }, []);
  return <dialog ref={dialog} class={variant} aria-labelledby={titleID} onClose={onClose}><h2 id={titleID} dir="auto">{title}</h2>{children}</dialog>;
}

export function CancelDialog({ title, onClose, onConfirm }: { title: string; onClose: () => void; onConfirm: () => unknown }): VNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <p>{localize("cancel.warning")}</p>
      <Button id="keep" onClick={onClose}>{localize("cancel.keep")}</Button>
      <Button id="confirm" variant="quiet danger" onClick={() => (onClose(), onConfirm())}>{localize("cancel.confirm")}</Button>
    </Dialog>
  );
}

export function SearchBox({ label, value, onInput }: { label: string; value: string; onInput: (value: string) => void }): VNode {
  return <input type="search" class="search" aria-label={label} placeholder={label} maxLength={200} value={value} onInput={(event) => onInput(event.currentTarget.value)} />;
}

export function Checkbox({ label, isChecked, onChange }: { label: string; isChecked: boolean; onChange: (isChecked: boolean) => void }): VNode {
  return <label class="chip"><input type="checkbox" checked={isChecked} onChange={(event) => onChange(event.currentTarget.checked)} />{label}</label>;
}
