import { useEffect, useReducer, useState } from "preact/hooks";
import { backOff, type CallOptions } from "./api";
import type { Result } from "./types";

/** Returns a counter, and a function that increments it and so renders again. */
export function useCounter(): [number, () => void] {
  return useReducer<number, void>((count) => count + 1, 0);
}

/**
 * Returns the latest result of load, which runs when key changes, and about every intervalSeconds while the page is visible.
 * The previous result stays until the next arrives. A null key loads nothing.
 */
export function useLoad<T>(key: string | null, load: (options: CallOptions) => Promise<Result<T>>, intervalSeconds = 0): [Result<T> | undefined, isCurrent: boolean] {
  const [loaded, setLoaded] = useState<{ key: string; result: Result<T> }>();
  useEffect(() => {
    if (key === null) return;
    let isStopped = false, isLoading = false;
    const refresh = async (): Promise<void> => {
      if (isLoading) return;
      isLoading = true;
      const result = await load({ isResolved: () => isStopped });
      isLoading = false;
      if (!isStopped) setLoaded({ key, result });
    };
    const refreshIfVisible = (): void => void (intervalSeconds && !document.hidden && refresh());
    const poll = async (): Promise<void> => {
      // The jitter spreads the pages that were opened together.
      await backOff(Math.log2(intervalSeconds), intervalSeconds * 750);
      if (isStopped) return;
      refreshIfVisible();
      void poll();
    };
    void refresh();
    if (intervalSeconds) void poll();
    document.addEventListener("visibilitychange", refreshIfVisible);
    return () => {
      isStopped = true;
      document.removeEventListener("visibilitychange", refreshIfVisible);
    };
  }, [key]);
  return [loaded?.result, loaded?.key === key];
}

export const getValue = <T>(result: Result<T> | undefined): T | undefined => (result?.ok ? result.value : undefined);

export function useTitle(title: string | undefined): void {
  useEffect(() => void (document.title = title ?? "firstcome"), [title]);
}

/** Returns value once it has stayed the same for a moment. */
export function useDebounced<T>(value: T): T {
  const [debounced, setDebounced] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDebounced(value), 200);
    return () => clearTimeout(timer);
  }, [value]);
  return debounced;
}
