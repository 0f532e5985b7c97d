//! The agent's collections, against the JVM's own log.

use super::*;

/// Each pause in the log, in milliseconds.
fn logged_pauses(log: &str) -> Vec<f64> {
    let pause = |line: &str| match line.strip_suffix(" secs]") {
        Some(rest) => rest
            .rsplit(' ')
            .next()?
            .parse::<f64>()
            .ok()
            .map(|seconds| seconds * 1e3)
            .filter(|_| !line.contains("concurrent")),
        None => {
            line.strip_suffix("ms")?.rsplit(' ').next()?.parse().ok().filter(|_| line.contains(" Pause "))
        }
    };
    log.lines().filter_map(pause).collect()
}

#[test]
fn they_are_those_in_the_jvms_own_log() {
    for (jdk, [unlock, collector]) in jdks_with_collectors(0) {
        let workload = Workload::compile(jdk, "Sizes");
        let log = if jdk.version == 8 { "-Xloggc:gc.log" } else { "-Xlog:gc,gc+phases:file=gc.log" };
        record(&workload, "--jdk-events off", workload.java(&[&unlock, &collector, log]).arg("200"));
        let (log, gc) =
            (fs::read_to_string(workload.path("gc.log")).unwrap(), json("gc", workload.recording()));
        let (mut pauses, context) =
            (logged_pauses(&log), format!("JDK {} with {collector}: {gc}\n{log}", jdk.version));
        let numbers =
            log.split("GC(").skip(1).filter_map(|rest| rest.split(')').next()?.parse::<usize>().ok());
        let collections = numbers.max().map_or(pauses.len(), |last| last + 1);
        // There nothing counts the cycles, and two that follow each other at once may pass for one.
        let least =
            if jdk.version >= 25 && collector.contains("Shenandoah") { collections / 2 } else { collections };
        // Up to two concurrent cycles may have begun, and not paused yet, as the JVM exits.
        let expected = least.saturating_sub(2).max(1)..=collections + 2;
        assert!(collections > 2 && expected.contains(&(number(&gc["collections"]) as usize)), "{context}");
        // The two clocks start a few lines apart, and on a busy machine the JVM may lose its CPU in between.
        let (found, logged) = (number(&gc["total_pause_ns"]) / 1e6, pauses.iter().sum::<f64>());
        assert!((found - logged).abs() < 0.25 * logged + 25.0, "{found} ms of {logged}. {context}");
        // That allows for more than a concurrent collector pauses in all. The middle pause is safe from such delays.
        pauses.sort_by(f64::total_cmp);
        let usual = pauses[pauses.len() / 4] / 2.0..=pauses[pauses.len() * 3 / 4] * 2.0;
        assert!(usual.contains(&(number(&gc["pauses"]["p50_ns"]) / 1e6)), "{context}");
        assert!((number(&gc["pauses"]["count"]) as usize).abs_diff(pauses.len()) <= 2, "{context}");
        let causes = list(&gc["causes"]).iter().map(|cause| string(&cause["cause"]));
        assert!(
            collector.contains("Shenandoah") || causes.into_iter().all(|cause| log.contains(cause)),
            "{context}"
        );
        assert!(
            list(&gc["events"]).iter().any(|each| each["heap_before_bytes"].as_u64() > Some(4 << 20)),
            "{context}"
        );
    }
}
