//! The text that `java.util.Properties.store` writes: a line a key, with backslash escapes.

pub(super) fn get(text: &str, key: &str) -> Option<String> {
    let mut characters = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))?.chars();
    // A character beyond the basic plane comes as two escapes.
    let mut units: Vec<u16> = Vec::new();
    while let Some(next) = characters.next() {
        let character = match (next == '\\').then(|| characters.next()).flatten() {
            Some('u') => {
                units.push(u16::from_str_radix(&characters.by_ref().take(4).collect::<String>(), 16).ok()?);
                continue;
            }
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('f') => '\x0c',
            escaped => escaped.unwrap_or(next),
        };
        units.extend(character.encode_utf16(&mut [0; 2]).iter());
    }
    Some(String::from_utf16_lossy(&units))
}
