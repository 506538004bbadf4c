// The way around: a side bar at a desk, a row of tabs on a phone.

import { Inbox, MessagesSquare, Settings, ShieldCheck, SquarePen } from "lucide";
import { byUrgency } from "./pages/sessions";
import { mayWork } from "./state/auth";
import { pendingCount, sessions } from "./state/roster";
import { route } from "./state/route";
import { titleOf } from "./text/format";
import { prose } from "./text/visible";
import { Icon, Logo } from "./ui/icon";
import { StatusMark } from "./ui/status";

const SESSIONS_LISTED = 30;

const PLACES = [
  { name: "Inbox", icon: Inbox, path: "inbox", also: ["", "interactions"] },
  { name: "Sessions", icon: MessagesSquare, path: "sessions", also: ["new"] },
  { name: "Oversight", icon: ShieldCheck, path: "oversight", also: [] },
  { name: "Settings", icon: Settings, path: "settings", also: [] },
];

export function Navigation() {
  const [page = "", id] = route.value;
  const isInSession = page === "sessions" && Boolean(id);
  return (
    <nav class="side" aria-label="Main">
      <button
        type="button"
        class="button skip"
        onClick={() => document.querySelector<HTMLElement>(".scroller")?.focus()}
      >
        Skip to the content
      </button>
      <div class="brand">
        <Logo />
        <span>Sayso</span>
        {mayWork.value && (
          <a class="button quiet square" href="#/new" aria-label="New session" title="New session">
            <Icon of={SquarePen} />
          </a>
        )}
      </div>
      <div class="places">
        {PLACES.map(({ name, icon, path, also }) => (
          <a
            key={path}
            href={`#/${path}`}
            aria-current={!isInSession && [path, ...also].includes(page) ? "page" : undefined}
          >
            <Icon of={icon} />
            {name}
            {path === "inbox" && pendingCount.value > 0 && <span class="count">{pendingCount}</span>}
          </a>
        ))}
      </div>
      <OpenSessions current={isInSession ? id : undefined} />
    </nav>
  );
}

function OpenSessions({ current }: { current?: string }) {
  const open = [...sessions.value.values()].filter(({ status, parent_id }) => status !== "closed" && !parent_id);
  const listed = open.sort(byUrgency).slice(0, SESSIONS_LISTED);
  return (
    <div class="side-sessions">
      {listed.length > 0 && <p class="label">Open sessions</p>}
      {listed.map((session) => (
        <a
          key={session.session_id}
          href={`#/sessions/${session.session_id}`}
          aria-current={session.session_id === current ? "page" : undefined}
        >
          <StatusMark session={session} />
          <span>{prose(titleOf(session))}</span>
        </a>
      ))}
    </div>
  );
}
