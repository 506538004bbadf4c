// Short names for the API's types. `schema.d.ts` is generated from docs/openapi.json by `npm run types`.

import type { components } from "./schema";

export type Schemas = components["schemas"];

export type Answer = Schemas["Answer"];
export type ApprovalPolicy = Schemas["ApprovalPolicy"];
export type Caller = Schemas["Caller"];
export type DecidedBy = Schemas["DecidedBy"];
export type Executor = Schemas["Executor"];
export type FeedItem = Schemas["FeedItem"];
export type Image = Schemas["Image"];
export type Interaction = Schemas["Interaction"];
export type Permission = Schemas["Permission"];
export type Question = Schemas["Question"];
export type Role = Schemas["Role"];
export type Session = Schemas["Session"];
export type SessionEvent = Schemas["SessionEvent"];
export type Todo = Schemas["Todo"];
export type Usage = Schemas["Usage"];

export type EventOf<Type extends SessionEvent["type"]> = Extract<SessionEvent, { type: Type }>;
