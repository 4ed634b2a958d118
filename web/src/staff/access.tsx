import type { VNode } from "preact";
import { localize } from "../i18n";
import { SignInControl } from "../session";

export function StaffOnlyCard(): VNode {
  return <section class="card narrow"><h1>{localize("staff")}</h1><p id="notice" class="start">{localize("reason.Forbidden")}</p><SignInControl /></section>;
}
