// Numbers, times and names, as people read them.

import type { Session } from "../api/types";

export function age(time: string, now: number): string {
  const minutes = Math.floor((now - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`;
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function moment(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.005) return "<$0.01";
  return `$${amount.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 })}`;
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function compact(count: number): string {
  return COMPACT.format(count);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function lastPart(path: string): string {
  return path.split("/").findLast(Boolean) ?? path;
}

/** A token that was given no owner has a hash for one. */
export function ownerName(owner: string): string {
  return owner.replace(/^(owner:[\da-f]{8})[\da-f]+$/, "$1");
}

export function titleOf(session: Session): string {
  return session.title || "Untitled session";
}

export function projectOf(session: Session): string {
  return session.workspace === "empty" ? "scratch folder" : lastPart(session.project).replace(/\.git$/, "");
}

/** The daemon's messages are written for a terminal, and start in lower case. */
export function sentence(text: string): string {
  const capital = text.replace(/^[a-z](?=[a-z']*[ ,:])/, (letter) => letter.toUpperCase());
  return /[.!?…]$/.test(capital) ? capital : `${capital}.`;
}
