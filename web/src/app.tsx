// The whole UI: the sign-in page, or the navigation and the page that the route names.

import { Compass, WifiOff } from "lucide";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { api, body, token } from "./api/client";
import { Navigation } from "./navigation";
import { Inbox } from "./pages/inbox";
import { listenForJump } from "./pages/jump";
import { NewSession } from "./pages/new-session";
import { Oversight } from "./pages/oversight";
import { SessionPage } from "./pages/session";
import { Sessions } from "./pages/sessions";
import { Settings } from "./pages/settings";
import { Shortcuts } from "./pages/shortcuts";
import { SignIn } from "./pages/sign-in";
import { caller, pairing } from "./state/auth";
import { followFeed, link, refusal } from "./state/feed";
import { useKeys } from "./state/keys";
import { followInBadges } from "./state/push";
import { useResource } from "./state/resource";
import { pendingCount } from "./state/roster";
import { go, route } from "./state/route";
import { counted, sentence } from "./text/format";
import { message } from "./text/visible";
import { DialogHost, openDialog } from "./ui/dialog";
import { Icon } from "./ui/icon";
import { Empty, Failure, Loading } from "./ui/notice";
import { Page } from "./ui/page";

export function App() {
  if (pairing.value === "busy") return <Loading />;
  return token.value ? <SignedIn key={token.value} /> : <SignIn />;
}

function SignedIn() {
  useEffect(followFeed, []);
  useEffect(followInBadges, []);
  useEffect(listenForJump, []);
  useResource("caller", async () => (caller.value = await body(api.GET("/whoami"))));
  useKeys({
    i: () => go("#/inbox"),
    l: () => go("#/sessions"),
    n: () => go("#/new"),
    "?": () => openDialog(<Shortcuts />),
  });
  return (
    <div class="shell">
      <Navigation />
      <main>
        <Offline />
        <Guarded key={route.value.slice(0, 2).join("/")} />
      </main>
      <DialogHost />
      <p class="for-readers" role="status">
        {counted(pendingCount.value, "request")} waiting
      </p>
    </div>
  );
}

/** A page that fails to draw takes only itself down. */
function Guarded() {
  const [error] = useErrorBoundary();
  if (!error) return <Routed />;
  return (
    <Page title="This page could not be shown">
      <Failure error={error} />
    </Page>
  );
}

function Routed() {
  const [page, id, view] = route.value;
  switch (page || "inbox") {
    case "inbox":
      return <Inbox />;
    case "interactions":
      return <Inbox first={id || undefined} />;
    case "sessions":
      return id ? <SessionPage id={id} view={view} /> : <Sessions />;
    case "new":
      return <NewSession />;
    case "oversight":
      return <Oversight part={id} />;
    case "settings":
      return <Settings />;
    default:
      return (
        <Page title="Not found">
          <Empty icon={Compass} title="There is no such page" />
        </Page>
      );
  }
}

function Offline() {
  if (link.value !== "offline") return null;
  return (
    <p class="offline" role="alert">
      <Icon of={WifiOff} />
      <span>
        <strong>Offline.</strong>{" "}
        {refusal.value ? message(sentence(refusal.value)) : "What you see may be out of date."} Reconnecting…
      </span>
    </p>
  );
}
