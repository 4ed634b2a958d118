// Server-sent events, read with fetch: EventSource hides heartbeats, and so cannot notice a stream that has gone silent.
import { useEffect, useState } from "preact/hooks";
import { addStudent, backOff } from "./api";

/** A proxy may buffer the stream. */
const firstEventTimeout = 5000;
/** The server sends a heartbeat every 10 s. */
const silenceTimeout = 15_000;

export interface StreamHandlers {
  onEvent(name: string, data: string): void;
  /** Reads the same state by requests while there is no stream. It returns false if there is nothing to reconnect to. */
  poll(): Promise<boolean>;
}

/** Returns when the stream fails, ends, goes silent or is aborted. */
async function readStream(path: string, controller: AbortController, onEvent: StreamHandlers["onEvent"]): Promise<void> {
  let timer = setTimeout(() => controller.abort(), firstEventTimeout);
  try {
    const response = await fetch(addStudent(path), { signal: controller.signal });
    if (response.headers.get("Content-Type") !== "text/event-stream" || !response.body) return;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let buffer = "", chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      clearTimeout(timer);
      timer = setTimeout(() => controller.abort(), silenceTimeout);
      const messages = (buffer + chunk.value).split("\n\n");
      buffer = messages.pop() ?? "";
      for (const message of messages) {
        const [, name, data] = /^event: (\w+)\ndata: (.*)$/s.exec(message) ?? [];
        if (name && data) onEvent(name, data);
      }
    }
  } catch {
    // The caller polls and reconnects, whatever the cause.
  } finally {
    clearTimeout(timer);
    controller.abort();
  }
}

/** Follows the stream at path for the life of the page, with the handlers of the first render. It returns false while it is disconnected. */
export function useStream(path: string, handlers: StreamHandlers): boolean {
  const [isConnected, setConnected] = useState(true);
  useEffect(() => {
    let controller = new AbortController(), failureCount = 0, hasState = false;
    // HTTP/1.1 allows six connections to a site, so hidden tabs close their streams to leave one for claims.
    document.addEventListener("visibilitychange", () => document.hidden && hasState && controller.abort());
    addEventListener("online", () => controller.abort());
    void (async () => {
      for (; ; controller = new AbortController()) {
        await readStream(path, controller, (name, data) => {
          [failureCount, hasState] = [0, true];
          setConnected(true);
          handlers.onEvent(name, data);
        });
        if (document.hidden && hasState) {
          await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
          continue;
        }
        setConnected(false);
        await backOff(failureCount);
        const shouldReconnect = await handlers.poll();
        if (!shouldReconnect) return setConnected(true);
        await backOff(failureCount++, 500);
      }
    })();
  }, []);
  return isConnected;
}
