/** Just enough of Java's and Kotlin's syntax to let the eye skip comments and strings. */

export interface Token {
  text: string;
  sort: "comment" | "string" | "keyword" | undefined;
}

const KEYWORDS = `abstract assert boolean break byte case catch char class const continue default do double else
  enum extends false final finally float for fun if implements import inline instanceof int interface long native
  new null object override package private protected public record return short static super suspend switch
  synchronized this throw throws transient true try val var void volatile when while`;

const PATTERN = new RegExp(
  [
    /(?<comment>\/\/.*|\/\*[\s\S]*?(?:\*\/|$))/.source,
    /(?<string>"""[\s\S]*?(?:"""|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n]){1,6}')/.source,
    `\\b(?:${KEYWORDS.split(/\s+/).join("|")})\\b`,
  ].join("|"),
  "g",
);

/** Each line's tokens. Lines end as the compilers count them. */
export function highlight(source: string): Token[][] {
  const text = source.replace(/\r\n?/g, "\n").replace(/\n$/, "");
  const lines: Token[][] = [[]];
  function add(part: string, sort: Token["sort"]): void {
    part.split("\n").forEach((piece, index) => {
      if (index > 0) lines.push([]);
      if (piece !== "") lines.at(-1)?.push({ text: piece, sort });
    });
  }
  let done = 0;
  for (const { 0: found, index, groups } of text.matchAll(PATTERN)) {
    add(text.slice(done, index), undefined);
    add(found, groups?.comment ? "comment" : groups?.string ? "string" : "keyword");
    done = index + found.length;
  }
  add(text.slice(done), undefined);
  return lines;
}
