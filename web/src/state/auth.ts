// Who is signed in. The token is a bearer token and no cookie, since cookies reach every port of a host.

import { computed, signal } from "@preact/signals";
import { ApiError, api, at, body, token } from "../api/client";
import type { Caller } from "../api/types";
import { dropSubscription } from "./push";
import { redirect } from "./route";
import { stored } from "./stored";

export const caller = stored<Caller | null>("caller", null);

const isPaired = stored("paired", false);

export const isAdmin = computed(() => caller.value?.role === "admin");
export const mayWork = computed(() => isAdmin.value || caller.value?.role === "member");
export const mayAnswer = computed(() => mayWork.value || caller.value?.role === "approver");

/** How the pairing link that opened this page is faring. */
export const pairing = signal<"none" | "busy" | Error>("none");

/** Spends the code in a link from `sayso open` or `sayso pair`, after taking it out of the address bar. */
export async function pairFromLink(): Promise<void> {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const code = fragment.get("pair");
  if (code === null) return;
  redirect(`#${fragment.get("next")?.replace(/^#/, "") ?? "/inbox"}`);
  pairing.value = "busy";
  try {
    const isSignedIn = token.value !== null && (await api.GET("/whoami").then(Boolean, () => false));
    await (isSignedIn ? spoil(code).catch(() => {}) : pair(code));
    pairing.value = "none";
  } catch (error) {
    pairing.value = error as Error;
  }
}

/** Takes whatever a person may paste: a pairing link, its code or a token. */
export async function signIn(text: string): Promise<void> {
  const code = /[#&]pair=([^&]+)/.exec(text)?.[1];
  if (code) return pair(code);
  if (!/^[ -~]+$/.test(text)) throw new Error("that is neither a pairing code nor a token");
  const isCodeSized = text.length < 24;
  if (!isCodeSized) return adopt(text);
  await pair(text).catch((error) => adopt(text).catch(() => Promise.reject(error)));
}

async function pair(code: string): Promise<void> {
  const made = await body(api.POST("/pair", { body: { code, name: deviceName() } }));
  await adopt(made.token ?? "");
  isPaired.value = true;
}

/** A browser that is signed in stays the device that it is, but leaves no live code behind. */
async function spoil(code: string): Promise<void> {
  const made = await body(api.POST("/pair", { body: { code } }));
  await api.DELETE("/tokens/{id}", { ...at(made.token_id), headers: { authorization: `Bearer ${made.token}` } });
}

async function adopt(secret: string): Promise<void> {
  const who = await body(api.GET("/whoami", { headers: { authorization: `Bearer ${secret}` } }));
  if (who.role === "executor" || who.role === "monitor") {
    const hint = "pair this device with `sayso pair`";
    throw new ApiError(403, { code: "forbidden", message: `a token with the role ${who.role} cannot sign in`, hint });
  }
  caller.value = who;
  isPaired.value = false;
  token.value = secret;
}

/** A paired device's token is revoked too. One that was pasted in may be in use elsewhere, and is only forgotten. */
export async function signOut(): Promise<void> {
  const id = caller.value?.token_id;
  await Promise.allSettled([dropSubscription(), isPaired.value && id && api.DELETE("/tokens/{id}", at(id))]);
  caller.value = null;
  token.value = null;
}

function deviceName(): string {
  const first = (names: string[]) => names.find((name) => navigator.userAgent.includes(name));
  const browser = first(["Firefox", "Edg", "Chrome", "Safari"])?.replace("Edg", "Edge") ?? "A browser";
  const system = first(["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"]);
  return system ? `${browser} on ${system}` : browser;
}
