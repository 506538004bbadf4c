// The images attached to a prompt. They are too large for local storage, so drafts of them live in IndexedDB.

import { type Signal, signal } from "@preact/signals";
import type { Image } from "../api/types";
import { NAMESPACE } from "../state/stored";

export const MOST_IMAGES = 20;
const TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** A phone's photo is scaled down. Models see no more than this anyway. */
const MOST_BYTES = 700_000;
const LONGEST_SIDE = 2000;

const drafts = new Map<string, Signal<Image[]>>();

export function imagesOf(place: string): Signal<Image[]> {
  const known = drafts.get(place);
  if (known) return known;
  const images = signal<Image[]>([]);
  drafts.set(place, images);
  // Where the browser forbids storage, they last as long as the page.
  keep(place, images).catch(() => {});
  return images;
}

async function keep(place: string, images: Signal<Image[]>): Promise<void> {
  const opening = indexedDB.open(NAMESPACE);
  opening.onupgradeneeded = () => opening.result.createObjectStore("images");
  const database = await settled(opening);
  const store = () => database.transaction("images", "readwrite").objectStore("images");
  const kept = await settled<Image[] | undefined>(store().get(place));
  if (kept) images.value = [...kept, ...images.value];
  images.subscribe((now) => (now.length > 0 ? store().put(now, place) : store().delete(place)));
}

function settled<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

export function sourceOf({ media_type, data }: Image): string {
  return `data:${media_type};base64,${data}`;
}

export async function imageFrom(file: File): Promise<Image> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`\`${file.name}\` is not an image that this browser can read. Try a PNG, JPEG, GIF or WebP`);
  });
  const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
  const fits = TYPES.includes(file.type) && file.size <= MOST_BYTES && scale === 1;
  const blob = fits ? file : await redrawn(bitmap, scale);
  const bytes = new Uint8Array(await blob.arrayBuffer());
  return { media_type: blob.type, data: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
}

function redrawn(bitmap: ImageBitmap, scale: number): Promise<Blob> {
  const canvas = new OffscreenCanvas(Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale));
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot scale the image down");
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
}
