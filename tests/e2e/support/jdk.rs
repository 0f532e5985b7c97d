//! The JDKs under test: those in JETLAG_JDKS, or else the one on PATH.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

pub struct Jdk {
    pub home: PathBuf,
    /// Such as 8 or 21.
    pub version: u32,
}

static JDKS: LazyLock<Vec<Jdk>> = LazyLock::new(|| match env::var_os("JETLAG_JDKS") {
    Some(homes) => {
        let mut all = Vec::from_iter(env::split_paths(&homes).map(|home| Jdk::of(&home.join("bin/java"))));
        // The short form leaves these to the long one, and to the Pods, which run 17.
        if all.len() > 3 && !super::is_long_form() {
            all.retain(|jdk| ![11, 17].contains(&jdk.version));
        }
        all
    }
    None => vec![Jdk::of("java".as_ref())],
});

/// Says which JDK is next, so that a failure's output names it.
pub fn jdks() -> impl Iterator<Item = &'static Jdk> {
    jdks_from(8)
}

pub fn jdks_from(version: u32) -> impl Iterator<Item = &'static Jdk> {
    assert!(JDKS.iter().any(|jdk| jdk.version >= version), "this test needs JDK {version} or later");
    JDKS.iter().filter(move |jdk| jdk.version >= version).inspect(|jdk| eprintln!("On JDK {}", jdk.version))
}

impl Jdk {
    fn of(java: &Path) -> Self {
        let output = Command::new(java).args(["-XshowSettings:properties", "-version"]).output();
        let output =
            output.unwrap_or_else(|error| panic!("These tests need a JDK. {}: {error}", java.display()));
        let properties = String::from_utf8_lossy(&output.stderr);
        let property = |key: &str| properties.lines().find_map(|line| line.trim().strip_prefix(key)).unwrap();
        Self {
            home: property("java.home = ").trim_end_matches("/jre").into(),
            version: property("java.specification.version = ").trim_start_matches("1.").parse().unwrap(),
        }
    }

    pub fn tool(&self, name: &str) -> Command {
        let mut tool = Command::new(self.home.join("bin").join(name));
        // The tools end before the optimising compiler pays off. Without it they use about half the CPU time.
        tool.args((name != "java").then_some("-J-XX:TieredStopAtLevel=1"));
        tool
    }
}

/// Something slow to make, which all tests share: one for each JDK, made when it is first asked for.
pub struct PerJdk<T>(Mutex<BTreeMap<PathBuf, Arc<OnceLock<T>>>>);

impl<T: Clone> PerJdk<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn get(&self, jdk: &Jdk, make: impl FnOnce() -> T) -> T {
        let slot = Arc::clone(self.0.lock().unwrap().entry(jdk.home.clone()).or_default());
        slot.get_or_init(make).clone()
    }
}
