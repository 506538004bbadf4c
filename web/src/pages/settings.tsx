// What belongs to this browser: notifications, look, shortcuts and its sign-in.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { api, body } from "../api/client";
import { PairDialog } from "../oversight/pairing";
import { caller, mayWork, signOut } from "../state/auth";
import { hasShortcuts } from "../state/keys";
import { theme } from "../state/look";
import { isPushOn, pushObstacle, testPush, turnPushOff, turnPushOn } from "../state/push";
import { useAction, useResource } from "../state/resource";
import { ownerName } from "../text/format";
import { spelled } from "../text/hidden";
import { Button } from "../ui/button";
import { openDialog } from "../ui/dialog";
import { Checkbox, Segments } from "../ui/fields";
import { Failure } from "../ui/notice";
import { Page } from "../ui/page";
import { Shortcuts } from "./shortcuts";

const THEMES = [
  ["system", "System"],
  ["light", "Light"],
  ["dark", "Dark"],
] as const;

export function Settings() {
  const version = useResource("version", () => body(api.GET("/healthz"))).value?.version;
  const me = caller.value;
  return (
    <Page title="Settings">
      <ul class="rows">
        <Notifications />
        <Setting name="Appearance">
          <Segments label="Appearance" bind={theme} options={THEMES} />
        </Setting>
        <li class="row setting desk-only">
          <div class="row-main">
            <Checkbox label="Single-key shortcuts" hint="Such as A to approve." bind={hasShortcuts} />
          </div>
          <Button onClick={() => openDialog(<Shortcuts />)}>Show them</Button>
        </li>
      </ul>
      <ul class="rows">
        {mayWork.value && (
          <Setting name="Other devices" hint="Sign a phone in with a QR code.">
            <Button onClick={() => openDialog(<PairDialog />)}>Pair a device</Button>
          </Setting>
        )}
        <Setting
          name="This browser"
          hint={me ? `Signed in as ${spelled(ownerName(me.owner))}, with the role ${me.role}.` : ""}
        >
          <Button onClick={signOut}>Sign out</Button>
        </Setting>
      </ul>
      <p class="hint">
        Sayso {version} · <a href="./licenses.txt">Licences</a>
      </p>
    </Page>
  );
}

function Setting({
  name,
  hint,
  error,
  children,
}: {
  name: string;
  hint?: string;
  error?: Error;
  children?: ComponentChildren;
}) {
  return (
    <li>
      <div class="row setting">
        <span class="row-main">
          <span class="row-title">{name}</span>
          <span class="hint">{hint}</span>
        </span>
        {children}
      </div>
      {error && (
        <div class="row-content">
          <Failure error={error} />
        </div>
      )}
    </li>
  );
}

function Notifications() {
  const obstacle = pushObstacle();
  const { value: isOn, reload } = useResource(obstacle ? null : "push", isPushOn);
  const { isBusy, error, run } = useAction();
  const [isTested, setTested] = useState(false);
  const does = (work: () => Promise<void>) => () => run(() => work().then(reload));
  const hint = obstacle ?? `${isOn ? "On. This device is told" : "Be told"} when a request waits or a turn ends.`;
  return (
    <Setting name="Notifications" hint={hint} error={error}>
      {isOn && (
        <Button look="quiet" isOff={isBusy} onClick={does(() => testPush().then(() => setTested(true)))}>
          {isTested ? "Sent" : "Send a test"}
        </Button>
      )}
      {!obstacle && (
        <Button look={isOn ? undefined : "primary"} isOff={isBusy} onClick={does(isOn ? turnPushOff : turnPushOn)}>
          {isOn ? "Turn off" : "Turn on"}
        </Button>
      )}
    </Setting>
  );
}
