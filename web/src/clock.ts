// The server's clock. It does not depend on the device's wall clock.
import { useEffect } from "preact/hooks";
import { useCounter } from "./hooks";

let offset = -Infinity;

export const getServerTime = (): number => performance.now() + offset;

/** Each sample is late by its network delay, so the largest offset is the most accurate. */
export function sampleServerTime(serverTime: string): void {
  offset = Math.max(offset, Date.parse(serverTime) - performance.now());
}

/** Returns the milliseconds until time, or 0, and renders again at each full second before it. */
export function useTimeUntil(time: string | undefined): number {
  const [, render] = useCounter();
  const remaining = Math.max(0, Date.parse(time ?? "") - getServerTime()) || 0;
  useEffect(() => {
    if (remaining === 0) return;
    const timer = setTimeout(render, (Date.parse(time ?? "") - getServerTime()) % 1000);
    return () => clearTimeout(timer);
  });
  return remaining;
}
