// Paired devices and tokens: who can get in, and the means to let in or shut out.

import { useSignal } from "@preact/signals";
import { KeyRound, Plus, QrCode, Smartphone } from "lucide";
import type { ComponentChildren } from "preact";
import { api, at, body } from "../api/client";
import type { Role, Schemas } from "../api/types";
import { caller, isAdmin } from "../state/auth";
import { useResource } from "../state/resource";
import { isVisible } from "../state/tabs";
import { moment, ownerName } from "../text/format";
import { ROLE_HINTS, roleOptions } from "../text/roles";
import { prose } from "../text/visible";
import { Button } from "../ui/button";
import { CodeBlock } from "../ui/code";
import { listTokens } from "../ui/decider";
import { Dialog, FormDialog, isDialogOpen, openDialog } from "../ui/dialog";
import { Select, TextField } from "../ui/fields";
import { Icon } from "../ui/icon";
import { Loaded } from "../ui/notice";
import { Age } from "../ui/time";
import { PairDialog } from "./pairing";

type Token = Schemas["Token"];

const LIFETIMES = [
  ["", "Never"],
  ["1", "In a day"],
  ["30", "In 30 days"],
  ["365", "In a year"],
] as const;

export function Access() {
  // The feed says nothing of tokens. They change in this page's dialogs, or while the person is elsewhere.
  const tokens = useResource("tokens", listTokens, `${isDialogOpen.value} ${isVisible.value}`);
  return (
    <Loaded from={tokens}>
      {(all) => (
        <>
          <Group name="Paired devices" none="No device is paired." tokens={all.filter(({ paired }) => paired)}>
            <Button icon={QrCode} onClick={() => openDialog(<PairDialog />)}>
              Pair a device
            </Button>
          </Group>
          <Group
            name="Tokens"
            none="No tokens. Scripts and executors need one."
            tokens={all.filter(({ paired }) => !paired)}
          >
            <Button icon={Plus} onClick={() => openDialog(<NewToken />)}>
              New token
            </Button>
          </Group>
        </>
      )}
    </Loaded>
  );
}

function Group({
  name,
  none,
  tokens,
  children,
}: {
  name: string;
  none: string;
  tokens: Token[];
  children: ComponentChildren;
}) {
  return (
    <section class="group">
      <div class="group-head">
        <h2>{name}</h2>
        {children}
      </div>
      <ul class="rows">
        {tokens.length === 0 && <li class="row hint">{none}</li>}
        {tokens.map((token) => (
          <Row key={token.token_id} {...token} />
        ))}
      </ul>
    </section>
  );
}

function Row({ token_id, name, owner, role, paired, created_at, expires_at }: Token) {
  const title = prose(name ?? token_id.slice(0, 8));
  const isThis = token_id === caller.value?.token_id;
  const ends = expires_at && ` · ${Date.parse(expires_at) > Date.now() ? "expires" : "expired"} ${moment(expires_at)}`;
  const confirm = (
    <FormDialog
      title="Revoke its access?"
      action="Revoke"
      isDangerous
      run={async () => void (await api.DELETE("/tokens/{id}", at(token_id)))}
    >
      <p>
        <strong>{title}</strong> is shut out at once{paired ? "" : ", with any device that was paired by it"}.{" "}
        {isThis && "That signs you out here."}
      </p>
    </FormDialog>
  );
  return (
    <li class="row">
      <Icon of={paired ? Smartphone : KeyRound} />
      <span class="row-main">
        <span class="row-title">
          {title} {isThis && <span class="badge">This one</span>}
        </span>
        <span class="hint">
          {role} · {prose(ownerName(owner))} · <Age of={created_at} />
          {ends}
        </span>
      </span>
      <Button onClick={() => openDialog(confirm)}>Revoke</Button>
    </li>
  );
}

function NewToken() {
  const name = useSignal("");
  const role = useSignal<Role>(isAdmin.value ? "member" : "executor");
  const owner = useSignal("");
  const days = useSignal<(typeof LIFETIMES)[number][0]>("");
  const roles = roleOptions(isAdmin.value ? (Object.keys(ROLE_HINTS) as Role[]) : ["executor"]);
  const make = async () => {
    const expires_at = days.value ? new Date(Date.now() + Number(days.value) * 86_400_000).toISOString() : undefined;
    const wanted = { name: name.value.trim(), role: role.value, owner: owner.value.trim() || undefined, expires_at };
    const { token } = await body(api.POST("/tokens", { body: wanted }));
    return (
      <Dialog title="Your new token">
        <div class="stack secret">
          <CodeBlock text={token ?? ""} />
          <p class="hint">Copy it now. It is not shown again.</p>
        </div>
      </Dialog>
    );
  };
  return (
    <FormDialog title="New token" action="Make token" run={make}>
      <TextField label="Name" placeholder="What it is for" bind={name} isRequired />
      <Select label="Role" bind={role} options={roles} hint={ROLE_HINTS[role.value]} />
      {isAdmin.value && (
        <TextField
          label="Owner"
          hint="Tokens of one owner share their sessions."
          placeholder="A new one"
          bind={owner}
        />
      )}
      <Select label="Expires" bind={days} options={LIFETIMES} />
    </FormDialog>
  );
}
