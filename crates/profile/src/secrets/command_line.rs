//! What may be kept of a JVM's command line.
//!
//! No list of secret-looking names is ever complete, so this keeps only what cannot be a secret. The
//! recorder joins arguments with spaces, which makes the words of a quoted value look like arguments.

use std::ops::Range;

use super::MASK;

const SIZES: [&str; 4] = ["-Xmx", "-Xms", "-Xmn", "-Xss"];
const AGENTS: [&str; 3] = ["-javaagent:", "-agentpath:", "-agentlib:"];
const SWITCHES: &str = "-Xint -Xcomp -Xbatch -Xrs -Xnoclassgc -Xcheck:jni -Xverify:none -Xshare:on -Xshare:off \
    -Xshare:auto -verbose:gc -verbose:class -ea -da -esa --enable-preview";

/// The first word of the program's command: its main class, module or jar.
pub fn main(command: &str) -> Option<String> {
    Some(command[kept_of_command(command).pop()?].to_owned())
}

/// The JVM's own switches and sizes. System properties go, and other values become `…`.
pub fn options(arguments: &str) -> Vec<String> {
    let shown = |word: &str| {
        Some(match option(word)? {
            Kept::Whole => word.to_owned(),
            Kept::Name(length) => format!("{}={MASK}", &word[..length]),
        })
    };
    arguments.split_whitespace().filter_map(shown).collect()
}

/// The parts that [`main`] reads.
pub(super) fn kept_of_command(command: &str) -> Vec<Range<usize>> {
    // `java App.java` runs the JDK's launcher, whose first argument is the program.
    let is_launcher =
        words(command).next().is_some_and(|(_, word)| word.contains("com.sun.tools.javac.launcher."));
    words(command).take(1 + usize::from(is_launcher)).map(|(start, word)| start..start + word.len()).collect()
}

/// The parts that [`options`] reads.
pub(super) fn kept_of_options(arguments: &str) -> Vec<Range<usize>> {
    let kept = words(arguments).filter_map(|(start, word)| match option(word)? {
        Kept::Whole => Some(start..start + word.len()),
        Kept::Name(length) => Some(start..start + length + 1),
    });
    kept.collect()
}

fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_whitespace().map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

enum Kept {
    Whole,
    /// So many bytes, which a separator and a value follow.
    Name(usize),
}

fn option(word: &str) -> Option<Kept> {
    let is_name =
        |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_+-".contains(&byte));
    let is_size = |text: &str| {
        let number = text.strip_suffix(['k', 'K', 'm', 'M', 'g', 'G', 't', 'T']).unwrap_or(text);
        number.parse::<f64>().is_ok()
    };
    if let Some(flag) = word.strip_prefix("-XX:") {
        return match flag.split_once(['=', ':']) {
            None => is_name(flag).then_some(Kept::Whole),
            Some((name, value)) if is_size(value) => is_name(name).then_some(Kept::Whole),
            Some((name, _)) => is_name(name).then_some(Kept::Name("-XX:".len() + name.len())),
        };
    }
    if SIZES.iter().any(|name| word.strip_prefix(name).is_some_and(is_size))
        || SWITCHES.split(' ').any(|switch| switch == word)
    {
        return Some(Kept::Whole);
    }
    AGENTS.iter().any(|name| word.starts_with(name)).then(|| word.find('=').map_or(Kept::Whole, Kept::Name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_switches_sizes_and_agents_names_are_kept() {
        let kept = options(
            "-Xmx2g -Ddb.password=open -Xsesame now -XX:+UseG1GC -XX:MaxRAMPercentage=75.0 -XX:OnError=curl -u a:b \
             -javaagent:/opt/apm.jar=key=123 -XX:StartFlightRecording:filename=x -Dpin=1234",
        );
        let expected = "-Xmx2g -XX:+UseG1GC -XX:MaxRAMPercentage=75.0 -XX:OnError=… -javaagent:/opt/apm.jar=… \
                        -XX:StartFlightRecording=…";
        assert_eq!(kept.join(" "), expected);
    }

    #[test]
    fn a_program_is_known_by_its_first_word() {
        assert_eq!(main("com.acme.Shop --token abc").as_deref(), Some("com.acme.Shop"));
        assert_eq!(
            main("jdk.compiler/com.sun.tools.javac.launcher.Main Shop.java abc").as_deref(),
            Some("Shop.java")
        );
        assert_eq!(main(" "), None);
    }
}
