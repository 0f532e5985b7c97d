import type { MethodName, Rounds } from "../api/types";
import { splitJavaName } from "../format/names";
import { formatCount } from "../format/quantities";

export function times(count: number): string {
  return `× ${formatCount(count)}`;
}

/** `Class.method`, without the package or an outer class. */
export function brief(name: string): string {
  return splitJavaName(name, "method").short.replace(/^[^.]*\$(?=[A-Za-z][^.]*\.)/, "");
}

/** A class is named once for its methods in a row. */
export function listed(names: string[]): string {
  const owners = names.map((name) => name.slice(0, name.lastIndexOf(".")));
  return names
    .map((name, index) =>
      owners[index] === owners[index - 1] ? name.slice(name.lastIndexOf(".")) : brief(name),
    )
    .join(", ");
}

export function patternOf({ pattern }: Rounds, methods: MethodName[]): string {
  return listed(pattern.map((method) => methods[method]?.name ?? ""));
}
