// The agent's to-do list, folded to the item in hand.

import { Circle, CircleCheck, CircleDot, ListTodo } from "lucide";
import type { Todo } from "../api/types";
import { message } from "../text/visible";
import { Icon } from "../ui/icon";
import { Folded } from "./folded";

const ICONS = { pending: Circle, in_progress: CircleDot, completed: CircleCheck };

export function Todos({ todos }: { todos: Todo[] }) {
  const left = todos.filter(({ status }) => status !== "completed");
  const inHand = left.find(({ status }) => status === "in_progress") ?? left[0];
  if (!inHand) return null;
  return (
    <div class="todos">
      <Folded
        icon={ListTodo}
        name={`${todos.length - left.length} of ${todos.length} done`}
        subject={message(inHand.content)}
      >
        {() => (
          <ul>
            {todos.map(({ content, status }, index) => (
              <li key={index} class={status}>
                <Icon of={ICONS[status] ?? Circle} />
                <span class="for-readers">{status.replace("_", " ")}: </span>
                <span>{message(content)}</span>
              </li>
            ))}
          </ul>
        )}
      </Folded>
    </div>
  );
}
