// The roles, in words.

import type { Role } from "../api/types";

export const ROLE_HINTS: Record<Role, string> = {
  admin: "Sees and does everything.",
  member: "Works in its owner’s sessions, and answers their requests.",
  approver: "Sees and answers every session’s requests, but starts nothing.",
  viewer: "Reads its owner’s sessions.",
  executor: "Attaches one machine, and sees nothing.",
  monitor: "Reads the metrics, and nothing else.",
};

export function roleOptions(roles: Role[]): [Role, string][] {
  return roles.map((role) => [role, role.charAt(0).toUpperCase() + role.slice(1)]);
}
