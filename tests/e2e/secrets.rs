//! A recording holds secrets, which no output shows and no server stores.

mod saved;
#[cfg(target_os = "linux")]
mod served;

use crate::support::*;

const SECRETS: [&str; 5] =
    ["hunter2env", "hunter2property", "hunter2option", "hunter2tool", "hunter2argument"];

#[test]
fn no_command_or_route_shows_a_secret() {
    for jdk in jdks() {
        let workload = Workload::compile(jdk, "Spin").set("jdk.ThreadDump", "period", "500 ms");
        let events = ["jdk.InitialEnvironmentVariable", "jdk.InitialSystemProperty", "jdk.StringFlag"];
        let workload = events.iter().fold(workload, |workload, event| {
            workload.set(event, "enabled", "true").set(event, "period", "beginChunk")
        });
        let mut java =
            workload.java(&[RECORD, "-Dshop.url=hunter2property", "-XX:OnError=notify hunter2option"]);
        java.env_clear().env("DATABASE", "hunter2env").env("JAVA_TOOL_OPTIONS", "-Dkey=hunter2tool");
        stdout(java.args(["0", "hunter2argument"]));
        let recording = &workload.recording();
        let bytes = std::fs::read(recording).unwrap();
        for secret in SECRETS {
            assert!(String::from_utf8_lossy(&bytes).contains(secret), "{secret} was not recorded");
        }

        let mut shown = text("export --format collapsed", recording);
        for command in ["summary", "top", "threads", "gc", "locks", "deadlocks"] {
            shown += &(text(command, recording) + &json(command, recording).to_string());
        }
        for format in ["html", "trace"] {
            shown += &text(&format!("export --format {format}"), recording);
        }
        let (server, mut unmasked) = (Server::open(recording), String::new());
        for line in text("events --json", recording).lines() {
            let name = serde_json::from_str::<serde_json::Value>(line).unwrap()["name"].take();
            shown += &server.get(&format!("/api/events?type={}&limit=1000", string(&name))).to_string();
        }
        for name in events.iter().chain(&["jdk.JVMInformation"]) {
            shown += &text(&format!("events --json --type {name}"), recording);
            unmasked += &text(&format!("events --json --show-secrets --type {name}"), recording);
        }
        assert!(SECRETS.iter().all(|secret| unmasked.contains(secret)), "they show when asked for");
        for route in ["summary", "overview", "threads", "dumps", "deadlocks"] {
            shown += &server.get(&format!("/api/{route}")).to_string();
        }
        let fleet = crate::fleet::FleetServer::start(&[]);
        fleet.upload(recording, "secretive");
        shown += &(fleet.text("summary", "secretive") + &fleet.stored_text());
        assert!(shown.contains("-Xmx256m"), "harmless options are shown");
        assert_eq!(shown.lines().find(|line| line.contains("hunter2")), None);
    }
}
