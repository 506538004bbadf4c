// Calls the API as the signed-in person. Every failure is thrown as an `ApiError`.

import createClient from "openapi-fetch";
import { stored } from "../state/stored";
import type { paths } from "./schema";
import type { Interaction, Schemas } from "./types";

/** The UI is served at `ui/` under the API's root, whatever a proxy puts before that. */
export const root = new URL("..", location.href).href.replace(/\/$/, "");

export const token = stored<string | null>("token", null);

export class ApiError extends Error {
  readonly code: string;
  readonly hint?: string | null;

  /** `status` is 0 if the daemon did not answer. `interaction` is the winning record, for `already_resolved`. */
  constructor(
    readonly status: number,
    problem: Schemas["Problem"],
    readonly interaction?: Interaction | null,
  ) {
    super(problem.message);
    this.code = problem.code;
    this.hint = problem.hint;
  }
}

const UNREACHABLE = {
  code: "unreachable",
  message: "the daemon did not answer",
  hint: "nothing that you typed is lost: try again once it is back",
};

async function send(request: Request): Promise<Response> {
  const sent = token.peek();
  if (sent && !request.headers.has("authorization")) request.headers.set("authorization", `Bearer ${sent}`);
  const response = await fetch(request, { cache: "no-store" }).catch(() => {
    throw new ApiError(0, UNREACHABLE);
  });
  if (response.ok) return response;
  const reply: Schemas["ErrorReply"] | null = await response.json().catch(() => null);
  if (!reply?.error?.message) throw fromProxy(response.status);
  const isOurs = request.headers.get("authorization") === `Bearer ${token.peek()}`;
  if (reply.error.code === "unauthorized" && isOurs) token.value = null;
  throw new ApiError(response.status, reply.error, reply.interaction);
}

function fromProxy(status: number): ApiError {
  if (status >= 500) return new ApiError(0, UNREACHABLE);
  const hint = status === 413 ? "raise its limit on bodies, which in nginx is `client_max_body_size`" : undefined;
  return new ApiError(status, {
    code: "proxy",
    message: `a proxy before the daemon refused this with ${status}`,
    hint,
  });
}

export const api = createClient<paths>({ baseUrl: root, fetch: send, headers: { accept: "application/json" } });

/** For replies that are not JSON: streams, patches and archives. */
export function fetchRaw(path: string, init?: RequestInit): Promise<Response> {
  return send(new Request(root + path, init));
}

/** The body of a reply. There always is one, since failures are thrown. */
export async function body<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

export function at(id: string) {
  return { params: { path: { id } } };
}

type Get<Page> = (query: { limit: number; cursor?: string }) => Promise<{ data?: Page }>;
type Paged = { next_cursor?: string | null };

/** The first `most` items of a list. A page may be shorter than was asked. */
export async function upTo<Page extends Paged, Item>(most: number, get: Get<Page>, itemsOf: (page: Page) => Item[]) {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await body(get({ limit: Math.min(1000, most - items.length), cursor }));
    items.push(...itemsOf(page));
    cursor = page.next_cursor ?? undefined;
  } while (cursor && items.length < most);
  return items;
}

export function allPages<Page extends Paged, Item>(get: Get<Page>, itemsOf: (page: Page) => Item[]) {
  return upTo(Number.POSITIVE_INFINITY, get, itemsOf);
}

/** The `limit` events before `before`, oldest first. */
export async function eventsBefore(id: string, limit: number, before = Number.MAX_SAFE_INTEGER) {
  const params = { path: { id }, query: { before, limit } };
  return (await body(api.GET("/sessions/{id}/events", { params }))) as Schemas["EventList"];
}

/** `crypto.randomUUID` is missing on plain HTTP. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");
}
