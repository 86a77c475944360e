import { useEffect } from "react";

/** Single-key shortcuts. They give way to typing, and to the keys that a focused control has for itself. */
export function useKeys(bindings: Record<string, () => void>) {
  useEffect(() => {
    function pressed(event: KeyboardEvent) {
      const action = bindings[event.key];
      const taken = `input:not([type=range], [type=checkbox]), select${event.key === " " ? ", button, summary" : ""}`;
      if (!action || event.ctrlKey || event.metaKey || event.altKey || (event.target as Element).closest(taken)) return;
      event.preventDefault();
      action();
    }
    addEventListener("keydown", pressed);
    return () => removeEventListener("keydown", pressed);
  });
}

/** Moves the focus among the links of a list. */
export function focusRow(by: number) {
  const rows = [...document.querySelectorAll<HTMLElement>("[data-row]")];
  rows[Math.max(0, rows.indexOf(document.activeElement as HTMLElement) + by)]?.focus();
}
