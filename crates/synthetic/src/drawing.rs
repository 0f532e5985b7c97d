//! Events written as text, one a line.

use crate::{Extra, Synthetic};

impl Synthetic {
    /// Adds the events of a drawing. Each line is `TIME THREAD EVENT [STACK] [FIELD=VALUE ...]`:
    ///
    /// ```text
    /// 0..600/10  web-1        sample            a.Main.run;a.Cart.add:7
    /// 30+25      web-2        JavaMonitorEnter  a.Cart.add:5  monitorClass=a.Cart previousOwner=web-1
    /// 900        'GC Thread'  GCHeapSummary     when='After GC' heapUsed=10MiB
    /// ```
    ///
    /// - Times are milliseconds. `FROM..TO/STEP` repeats the event, and `+N` gives it a duration.
    /// - An event's name without a dot is one of `jdk.`. `sample` is a `jdk.ExecutionSample`, by default of a running thread.
    /// - [`Self::event`] describes stacks.
    /// - A value is a flag, a number (`7`, `7KiB`, `7MiB`), a share (`0.5`), a timespan (`7ms`) or else text. The fields that
    ///   hold a class, thread, method, state or instant are known by their names.
    /// - Single quotes keep spaces in a word.
    pub fn draw(self, drawing: impl AsRef<str>) -> Self {
        drawing.as_ref().lines().filter(|line| !line.trim().is_empty()).fold(self, Self::draw_line)
    }

    /// Adds one drawing for each item.
    pub fn draw_each<T>(self, items: impl IntoIterator<Item = T>, drawing: impl Fn(T) -> String) -> Self {
        items.into_iter().map(drawing).fold(self, Self::draw)
    }

    fn draw_line(mut self, line: &str) -> Self {
        let words = words(line);
        let [time, thread, event, rest @ ..] = &words[..] else {
            panic!("no time, thread and event in: {line}")
        };
        let (stack, fields) = match rest {
            [stack, fields @ ..] if !stack.contains('=') => (stack.as_str(), fields),
            fields => ("", fields),
        };
        let (starts, duration) = times(time).unwrap_or_else(|| panic!("a bad time in: {line}"));
        let mut extras = Vec::from_iter(duration.map(|millis| Extra::Millis("duration", millis)));
        extras.extend(
            fields.iter().map(|word| field(word).unwrap_or_else(|| panic!("a bad field in: {line}"))),
        );
        if event == "sample" && !extras.iter().any(|extra| matches!(extra, Extra::State(_))) {
            extras.push(Extra::State("STATE_RUNNABLE"));
        }
        let event_type = match event.as_str() {
            "sample" => "jdk.ExecutionSample".to_owned(),
            name if name.contains('.') => name.to_owned(),
            name => format!("jdk.{name}"),
        };

        // A chunk describes each type once, so other fields would be misread.
        let names = fields.iter().filter_map(|word| word.split('=').next()).filter(|name| *name != "state");
        let shape = format!("{} {}", extras.len(), Vec::from_iter(names).join(" "));
        let known = self.drawn_fields.entry(event_type.clone()).or_insert_with(|| shape.clone());
        assert_eq!(*known, shape, "other fields than this type had before, in: {line}");

        starts.into_iter().fold(self, |chunk, start| chunk.event(&event_type, start, thread, stack, &extras))
    }
}

fn words(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let words = line.split(|letter: char| {
        is_quoted ^= letter == '\'';
        letter == ' ' && !is_quoted
    });
    words.filter(|word| !word.is_empty()).map(|word| word.replace('\'', "")).collect()
}

/// When each event starts, and how long it takes.
fn times(word: &str) -> Option<(Vec<i64>, Option<i64>)> {
    let (starts, duration) = match word.split_once('+') {
        Some((starts, duration)) => (starts, Some(duration.parse().ok()?)),
        None => (word, None),
    };
    let Some((from, rest)) = starts.split_once("..") else {
        return Some((vec![starts.parse().ok()?], duration));
    };
    let (to, step) = rest.split_once('/')?;
    Some(((from.parse::<i64>().ok()?..to.parse().ok()?).step_by(step.parse().ok()?).collect(), duration))
}

fn field(word: &str) -> Option<Extra<'_>> {
    let (name, value) = word.split_once('=')?;
    // The writer takes only static names.
    let name: &'static str = name.to_owned().leak();
    let number = |unit: &str| value.strip_suffix(unit)?.parse::<i64>().ok();
    Some(match name {
        "state" => Extra::State(value),
        "method" => Extra::Method(name, value),
        "thread" | "previousOwner" => Extra::Thread(name, value),
        "allocationTime" => Extra::Instant(name, number("")?),
        _ if name.ends_with("Class") => Extra::Class(name, value),
        _ => [("", 0), ("KiB", 10), ("MiB", 20)]
            .into_iter()
            .find_map(|(unit, shift)| Some(Extra::Number(name, number(unit)? << shift)))
            .or_else(|| Some(Extra::Millis(name, number("ms")?)))
            .or_else(|| Some(Extra::Share(name, value.parse().ok()?)))
            .or_else(|| Some(Extra::Flag(name, value.parse().ok()?)))
            .unwrap_or(Extra::Text(name, value)),
    })
}
