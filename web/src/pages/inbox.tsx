// All that waits for a person, oldest first. A request that is settled stays in its place, as a receipt.

import { Inbox as InboxIcon, Plus } from "lucide";
import { useRef, useState } from "preact/hooks";
import { api, at, body } from "../api/client";
import type { Interaction } from "../api/types";
import { Card } from "../requests/card";
import { Receipt } from "../requests/receipt";
import { mayWork } from "../state/auth";
import { useKeys } from "../state/keys";
import { useResource } from "../state/resource";
import { epoch, interactions, learnInteraction, oldestFirst, pending, pendingCount, sessions } from "../state/roster";
import { go } from "../state/route";
import { counted } from "../text/format";
import { Button } from "../ui/button";
import { Icon } from "../ui/icon";
import { Empty, Failure, Loading } from "../ui/notice";
import { Page } from "../ui/page";
import { PushOffer, SetUp } from "./set-up";

const CARDS_AT_ONCE = 20;
const RECEIPTS_KEPT = 30;

/** `first` is the request that a link led to. It goes on top, whatever has become of it. */
export function Inbox({ first }: { first?: string }) {
  const [room, setRoom] = useState(CARDS_AT_ONCE);
  const { error } = useResource(first ?? null, () =>
    body(api.GET("/interactions/{id}", at(first ?? ""))).then(learnInteraction),
  );
  const listed = useListed(first, room);
  const waiting = listed.filter(({ status }) => status === "pending");
  const { selected, select, step } = useSelection(listed);
  const open = () => selected && go(`#/sessions/${selected.session_id}`);
  useKeys({ j: () => step(1), k: () => step(-1), o: open });

  const isLoading = epoch.value === 0 || (first !== undefined && !interactions.value.has(first) && !error);
  const rest = pendingCount.value - waiting.length;
  return (
    <Page title="Inbox" aside={pendingCount.value > 0 && <span class="count">{pendingCount} waiting</span>}>
      <Failure error={error} />
      <SetUp />
      {isLoading && <Loading />}
      {!isLoading &&
        listed.map((interaction) => {
          const id = interaction.interaction_id;
          if (interaction.status !== "pending") return <Receipt key={id} interaction={interaction} />;
          const isSelected = interaction === selected;
          return (
            <Card
              key={id}
              {...{ interaction, isSelected }}
              onSelect={() => select(id)}
              onAnswered={() => step(1, id)}
            />
          );
        })}
      {!isLoading && rest > 0 && (
        <Button onClick={() => setRoom(room + CARDS_AT_ONCE)}>Show more of the {rest} left</Button>
      )}
      {!isLoading && pendingCount.value === 0 && <AllClear />}
      {!isLoading && <PushOffer />}
    </Page>
  );
}

function useListed(first: string | undefined, room: number): Interaction[] {
  const seen = useRef(new Set<string>()).current;
  for (const { interaction_id } of pending.value.slice(0, room)) seen.add(interaction_id);
  const known = (id: string) => interactions.value.get(id) ?? [];
  const all = [...seen].filter((id) => id !== first).flatMap(known);
  const receipts = all.filter(({ status }) => status !== "pending");
  for (const { interaction_id } of receipts.slice(0, -RECEIPTS_KEPT)) seen.delete(interaction_id);
  return [...(first ? [first].flatMap(known) : []), ...all.sort(oldestFirst)];
}

/** The keys act on one request. When someone else answers it they act on none, until the person picks another. */
function useSelection(listed: Interaction[]) {
  const [, redraw] = useState<string>();
  const state = useRef<{ id?: string; listed: Interaction[] }>({ listed }).current;
  state.listed = listed;
  const isWaiting = ({ status }: Interaction) => status === "pending";
  if (!listed.some(isWaiting)) state.id = undefined;
  state.id ??= listed.find(isWaiting)?.interaction_id;
  const select = (id: string) => {
    state.id = id;
    redraw(id);
  };
  const step = (by: 1 | -1, from = state.id) => {
    const line = by === 1 ? state.listed : state.listed.toReversed();
    const index = line.findIndex(({ interaction_id }) => interaction_id === from);
    const next = line.slice(index + 1).find(isWaiting) ?? line.slice(0, index + 1).findLast(isWaiting);
    const card = next && document.getElementById(`request-${next.interaction_id}`);
    card?.focus({ preventScroll: true });
    requestAnimationFrame(() => card?.scrollIntoView({ block: "nearest" }));
    if (next) select(next.interaction_id);
  };
  const selected = listed.find((interaction) => interaction.interaction_id === state.id && isWaiting(interaction));
  return { selected, select, step };
}

function AllClear() {
  const working = [...sessions.value.values()].filter(({ status, parent_id }) => status === "running" && !parent_id);
  return (
    <Empty icon={InboxIcon} title="Nothing needs you">
      <p>
        {working.length > 0 && <a href="#/sessions">{counted(working.length, "session")} at work. </a>}
        When an agent has something to ask, it waits here until you answer.
      </p>
      {mayWork.value && (
        <a class="button" href="#/new">
          <Icon of={Plus} /> New session
        </a>
      )}
    </Empty>
  );
}
