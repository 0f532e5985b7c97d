export type Matcher = (name: string) => boolean;

/** As on the server: a case-insensitive regular expression, or plain text when it is not a valid one. */
export function matcherFor(search: string): Matcher {
  if (search === "") return () => false;
  try {
    const pattern = new RegExp(search, "i");
    return (name) => pattern.test(name);
  } catch {
    return (name) => name.toLowerCase().includes(search.toLowerCase());
  }
}
