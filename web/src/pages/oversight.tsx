// What has been allowed and spent, and who and what has access.

import { Access } from "../oversight/access";
import { Decisions } from "../oversight/decisions";
import { Executors } from "../oversight/executors";
import { Grants } from "../oversight/grants";
import { Spend } from "../oversight/spend";
import { mayWork } from "../state/auth";
import { Page, Tabs } from "../ui/page";

export const PARTS = [
  { path: "decisions", name: "Decisions", View: Decisions },
  { path: "grants", name: "Grants", View: Grants },
  { path: "spend", name: "Spend", View: Spend },
  { path: "executors", name: "Executors", View: Executors },
  { path: "access", name: "Access", View: Access },
] as const;

export function Oversight({ part }: { part?: string }) {
  const parts = PARTS.filter(({ path }) => path !== "access" || mayWork.value);
  const { path, View } = parts.find(({ path }) => path === part) ?? PARTS[0];
  const links = parts.map(({ path, name }): [string, string] => [`#/oversight/${path}`, name]);
  return (
    <Page title="Oversight" tabs={<Tabs label="Oversight" current={`#/oversight/${path}`} links={links} />}>
      <View />
    </Page>
  );
}
