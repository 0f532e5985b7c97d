/** How one piece of state is kept in the query string. A value that cannot be read gives the default. */
export interface Field<Value> {
  read(texts: string[]): Value;
  /** Empty for the default, which keeps links short. */
  write(value: Value): string[];
}

function single<Value>(initial: Value, parse: (text: string) => Value | undefined): Field<Value> {
  return {
    read: ([first]) => (first === undefined ? initial : (parse(first) ?? initial)),
    write: (value) => (value === initial ? [] : [String(value)]),
  };
}

/** Takes any text as one of the values. */
export function unchecked<Value extends string>(initial: Value): Field<Value> {
  return single(initial, (value) => value as Value);
}

export const text: Field<string> = unchecked<string>("");

export const list: Field<string[]> = { read: (texts) => texts, write: (values) => values };

export const count: Field<number | null> = single<number | null>(null, (value) =>
  /^\d{1,9}$/.test(value) ? Number(value) : undefined,
);

export function flag(initial: boolean): Field<boolean> {
  return single(initial, (value) => [true, false].find((option) => String(option) === value));
}

/** The first option is the default. */
export function choice<const Option extends string>(...options: [Option, ...Option[]]): Field<Option> {
  return single(options[0], (value) => options.find((option) => option === value));
}
