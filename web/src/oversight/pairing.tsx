// Signs another device in, with a QR code that is good once.

import { useSignal } from "@preact/signals";
import { api, body } from "../api/client";
import type { Role, Schemas } from "../api/types";
import { caller, isAdmin } from "../state/auth";
import { ROLE_HINTS, roleOptions } from "../text/roles";
import { Dialog, FormDialog } from "../ui/dialog";
import { Select } from "../ui/fields";
import { Notice } from "../ui/notice";

const MARGIN = 4;

export function PairDialog() {
  const own = caller.value?.role ?? "viewer";
  const role = useSignal<Role>(own);
  const roles: Role[] = isAdmin.value ? ["admin", "member", "approver", "viewer"] : [own, "viewer"];
  const make = async () => <Code {...(await body(api.POST("/pairings", { body: { role: role.value } })))} />;
  return (
    <FormDialog title="Pair a device" action="Show the code" run={make}>
      <Select label="Its role" bind={role} options={roleOptions(roles)} hint={ROLE_HINTS[role.value]} />
    </FormDialog>
  );
}

function Code({ code, url, qr, expires_at }: Schemas["Pairing"]) {
  const page = url?.split("#")[0] ?? "";
  const isLocal = /^https?:\/\/(localhost|127\.|\[::1\])/.test(page);
  const until = new Date(expires_at).toLocaleTimeString(undefined, { timeStyle: "short" });
  return (
    <Dialog title="Scan this with the other device">
      <div class="stack pairing">
        {isLocal && (
          <Notice tone="warn">
            This address works on the daemon’s machine only. <code>sayso pair</code> there tells how to let a phone
            reach it.
          </Notice>
        )}
        <Qr rows={qr ?? []} />
        <p class="figure mono">{code}</p>
        <p class="hint">
          Or type it at {page}. It works once, until {until}.
        </p>
      </div>
    </Dialog>
  );
}

function Qr({ rows }: { rows: string[] }) {
  const side = rows.length + 2 * MARGIN;
  const squares = rows.flatMap((row, y) =>
    [...row].map((bit, x) => (bit === "1" ? `M${x + MARGIN} ${y + MARGIN}h1v1h-1z` : "")),
  );
  return (
    <svg class="qr" viewBox={`0 0 ${side} ${side}`} role="img" aria-label="The pairing link as a QR code">
      <path d={squares.join("")} />
    </svg>
  );
}
