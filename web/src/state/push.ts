// Push notifications on this device, and what else tells of requests from outside the page.

import { effect } from "@preact/signals";
import { api, body } from "../api/client";
import type { Schemas } from "../api/types";
import { interactions, pendingCount } from "./roster";

/** Why this browser cannot have push, if it cannot. */
export function pushObstacle(): string | undefined {
  if (!isSecureContext) return "Browsers allow notifications only over HTTPS or on localhost.";
  if (!("PushManager" in window)) return "This browser has no push. On an iPhone, add Sayso to the Home Screen first.";
  if (Notification.permission === "denied")
    return "Notifications are blocked in this browser’s settings for this site.";
  return undefined;
}

async function registration(): Promise<ServiceWorkerRegistration | undefined> {
  return navigator.serviceWorker?.getRegistration();
}

async function subscription(): Promise<PushSubscription | null | undefined> {
  return (await registration())?.pushManager?.getSubscription();
}

export async function isPushOn(): Promise<boolean> {
  return Boolean(await subscription()) && (await body(api.GET("/push"))).subscribed;
}

export async function turnPushOn(): Promise<void> {
  // This comes first, since Safari asks only as the direct result of a tap.
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error("the browser did not allow notifications");
  const { public_key } = await body(api.GET("/push"));
  // An old subscription may be bound to another daemon's key.
  await dropSubscription();
  const { pushManager } = await navigator.serviceWorker.ready;
  const made = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: public_key });
  await api.PUT("/push/subscription", { body: made.toJSON() as Schemas["PushSubscription"] });
}

export async function turnPushOff(): Promise<void> {
  await api.DELETE("/push/subscription");
  await dropSubscription();
}

export async function dropSubscription(): Promise<void> {
  await (await subscription())?.unsubscribe();
}

export async function testPush(): Promise<void> {
  const { error } = await body(api.POST("/push/test"));
  if (error) throw new Error(error);
}

/** Keeps the app icon's badge true, and takes down the notifications of requests that are settled. */
export function followInBadges(): () => void {
  return effect(() => {
    const known = interactions.value;
    navigator.setAppBadge?.(pendingCount.value).catch(() => {});
    const tidy = async () => {
      for (const notification of (await (await registration())?.getNotifications()) ?? []) {
        const status = known.get(notification.tag)?.status;
        if (status && status !== "pending") notification.close();
      }
    };
    tidy().catch(() => {});
  });
}
