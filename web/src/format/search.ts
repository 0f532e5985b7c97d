export type Matcher = (name: string) => boolean;

function patternOf(search: string): RegExp | null {
  try {
    return new RegExp(search, "i");
  } catch {
    return null;
  }
}

/** As on the server: a name matches as a regular expression or as plain text, in any case. */
export function matcherFor(search: string): Matcher {
  if (search === "") return () => false;
  const pattern = patternOf(search);
  return (name) => pattern?.test(name) || name.toLowerCase().includes(search.toLowerCase());
}
