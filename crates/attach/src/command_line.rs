//! A JVM's options and main class, from everywhere that the launcher and the JVM take them.

use crate::ReadFile;

/// The launcher's options whose value is the next word.
const TAKE_A_VALUE: &str = "-cp -classpath --class-path -p --module-path --upgrade-module-path --add-modules \
    --limit-modules --add-exports --add-opens --add-reads --patch-module --enable-native-access --source";
const BEFORE_ARGUMENTS: [&str; 3] = ["JAVA_TOOL_OPTIONS", "OPENJ9_JAVA_OPTIONS", "IBM_JAVA_OPTIONS"];

#[derive(Clone, Debug, Default)]
pub(crate) struct CommandLine {
    /// Later ones override earlier ones.
    options: Vec<String>,
    pub main: Option<String>,
    /// A file of options that could not be read.
    pub unread_file: Option<String>,
}

impl CommandLine {
    pub fn parse(cmdline: &[u8], environ: &[u8], read: ReadFile) -> Self {
        let environment = nul_separated(environ);
        let variable = |name: &str| {
            let value = environment.iter().find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='));
            words(value.unwrap_or_default())
        };
        let mut line = Self::default();
        let mut options: Vec<String> = BEFORE_ARGUMENTS.into_iter().flat_map(variable).collect();
        if let Some((program, arguments)) = nul_separated(cmdline).split_first() {
            if file_name(program) == "java" {
                let arguments = [&variable("JDK_JAVA_OPTIONS"), arguments].concat();
                options.extend(line.read_launcher(arguments, read));
            } else {
                // Another launcher's grammar is unknown, so any of its arguments may be for the JVM.
                line.main = Some(file_name(program).to_owned());
                options.extend(arguments.iter().map(|word| word.trim_start_matches("-J").to_owned()));
            }
        }
        options.extend(variable("_JAVA_OPTIONS"));
        options.into_iter().for_each(|option| line.add(option, read));
        line
    }

    /// The options before the main class. Those after it are the program's.
    fn read_launcher(&mut self, mut pending: Vec<String>, read: ReadFile) -> Vec<String> {
        pending.reverse();
        let mut options: Vec<String> = Vec::new();
        // The launcher does not expand a file's own words, which lie above this many pending ones.
        let mut expands_from = pending.len();
        while let Some(word) = pending.pop() {
            if let Some(path) = word.strip_prefix('@').filter(|_| pending.len() < expands_from) {
                expands_from = pending.len();
                pending.extend(self.read_words(path, read).into_iter().rev());
            } else if TAKE_A_VALUE.split(' ').any(|name| name == word) {
                options.push(format!("{word}={}", pending.pop().unwrap_or_default()));
            } else if word.starts_with('-') && !word.starts_with("--module=") {
                options.push(word);
            } else {
                self.main = Some(word.trim_start_matches("--module=").to_owned());
                break;
            }
        }
        options
    }

    fn add(&mut self, option: String, read: ReadFile) {
        if let Some(path) = option.strip_prefix("-XX:Flags=") {
            let flags = self.read_words(path, read);
            self.options.splice(..0, flags.into_iter().map(|flag| format!("-XX:{flag}")));
        } else if let Some(path) =
            option.strip_prefix("-XX:VMOptionsFile=").or(option.strip_prefix("-Xoptionsfile="))
        {
            let options = self.read_words(path, read);
            self.options.extend(options);
        } else {
            self.options.push(option);
        }
    }

    fn read_words(&mut self, path: &str, read: ReadFile) -> Vec<String> {
        let Some(bytes) = read(path) else {
            self.unread_file = Some(path.to_owned());
            return Vec::new();
        };
        let text = String::from_utf8_lossy(&bytes);
        text.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(words).collect()
    }

    /// The rest of the last option that begins with `prefix`.
    pub fn value(&self, prefix: &str) -> Option<&str> {
        self.options.iter().rev().find_map(|option| option.strip_prefix(prefix))
    }

    /// The last of `-XX:+name` and `-XX:-name`.
    pub fn flag(&self, name: &str) -> Option<bool> {
        let sign = |option: &String| match option.strip_prefix("-XX:")?.strip_suffix(name)? {
            "+" => Some(true),
            "-" => Some(false),
            _ => None,
        };
        self.options.iter().rev().find_map(sign)
    }

    /// One of the settings in `-XX:FlightRecorderOptions`.
    pub fn recorder_option(&self, name: &str) -> Option<&str> {
        let mut settings = self.value("-XX:FlightRecorderOptions")?.get(1..)?.split(',');
        settings.find_map(|setting| setting.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.options.iter().any(|option| option.contains(text))
    }
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn nul_separated(bytes: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(bytes).split_terminator('\0').map(str::to_owned).collect()
}

/// Splits at white space outside quotes, and drops the quotes.
fn words(text: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut quote: Option<char> = None;
    for next in text.chars() {
        match (quote, next) {
            (None, '"' | '\'') => quote = Some(next),
            (Some(open), _) if open == next => quote = None,
            (None, _) if next.is_whitespace() => words.push(String::new()),
            _ => words.last_mut().into_iter().for_each(|word| word.push(next)),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
