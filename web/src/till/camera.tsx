// Reads one code with the camera. A code that stayed in view would otherwise be redeemed, and then refused.
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Button, Dialog } from "../components";
import { localize } from "../i18n";

const frameInterval = 100;

async function scanVideo(video: HTMLVideoElement, signal: AbortSignal): Promise<string | undefined> {
  const { BarcodeDetector } = await import("qr/decode.js"), detector = new BarcodeDetector({ formats: ["qr_code"] });
  const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
  try {
    video.srcObject = stream;
    await video.play();
    while (!signal.aborted) {
      const [code] = await detector.detect(video);
      if (code) return code.rawValue;
      await new Promise((resolve) => setTimeout(resolve, frameInterval));
    }
    return undefined;
  } finally {
    for (const track of stream.getTracks()) track.stop();
  }
}

export function CameraDialog({ onDetect, onError, onClose }: { onDetect: (code: string) => void; onError: () => void; onClose: () => void }): VNode {
  const video = useRef<HTMLVideoElement>(null);
  useEffect(() => {
    const controller = new AbortController(), { signal } = controller;
    scanVideo(video.current!, signal).then((code) => signal.aborted || (onDetect(code!), onClose())).catch(() => signal.aborted || (onError(), onClose()));
    return () => controller.abort();
  }, []);
  return <Dialog title={localize("staff.camera")} onClose={onClose}><video ref={video} playsInline muted /><Button id="camera-off" variant="quiet" onClick={onClose}>{localize("close")}</Button></Dialog>;
}
