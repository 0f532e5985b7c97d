import type { Category, MethodName } from "../api/types";

export const CATEGORY_LABELS: Record<Category, string> = {
  application: "Application",
  library: "Library",
  jdk: "JDK",
  jvm: "JVM",
  native: "Native",
  kernel: "Kernel",
  marker: "Marker",
};

export const CATEGORIES = Object.keys(CATEGORY_LABELS) as Category[];

export type NameLevel = "method" | "class" | "package";

export interface SplitName {
  /** `Class.method` or `Class`; all of a name that has no package. */
  short: string;
  package: string;
}

export function isJava(category: Category): boolean {
  return category === "application" || category === "library" || category === "jdk";
}

export function splitJavaName(name: string, level: NameLevel): SplitName {
  const parts = name.split(".");
  const cut = level === "package" ? 0 : Math.max(0, parts.length - (level === "method" ? 2 : 1));
  return { short: parts.slice(cut).join("."), package: parts.slice(0, cut).join(".") };
}

/** The dots of a native name, such as `libc.so.6`, mark no package. */
export function splitName({ name, category }: MethodName, level: NameLevel = "method"): SplitName {
  return isJava(category) ? splitJavaName(name, level) : { short: name, package: "" };
}

/** Ever shorter ways to name a method: the package goes first, then the class. */
export function abbreviations(method: MethodName): string[] {
  const { short } = splitName(method);
  const bare = isJava(method.category) ? short.slice(short.indexOf(".") + 1) : short.split("::").at(-1);
  return [method.name, short, bare ?? short];
}

/** A file's name stands before its folder, as a class's does before its package. */
export function splitPath(path: string): SplitName {
  const [, folder = "", file = path] = /^(.+)[/\\]([^/\\]+)$/.exec(path) ?? [];
  // An address such as `host/10.0.0.1:80` is no file.
  return /:\d+$/.test(file) ? { short: path, package: "" } : { short: file, package: folder };
}

export function fileName(path: string): string {
  return path.split(/[/\\]/).findLast((part) => part !== "") ?? path;
}

/** A target is `namespace/pod`, and all those of one profile share the namespace. */
export function podOf(target: string): string {
  return target.slice(target.indexOf("/") + 1);
}
