//! The JDK's own source.

use std::env::{self, consts::EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};

use jetlag_profile::Jvm;

use crate::root::{open_archive, text_of};

pub(crate) fn installed_source() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let java = env::split_paths(&path)
        .find_map(|folder| folder.join(format!("java{EXE_SUFFIX}")).canonicalize().ok());
    // JDK 8's `java` may be that of its inner JRE, and its archive is in its home.
    let homes = java.iter().flat_map(|java| java.ancestors().skip(2).take(2)).map(Path::to_owned);
    let homes =
        env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from).into_iter().chain(homes);
    homes.flat_map(|home| [home.join("lib/src.zip"), home.join("src.zip")]).find(|archive| archive.is_file())
}

/// Warns when `archive` is the source of a JDK that is not known to be the one recorded.
pub(crate) fn version_note(archive: &Path, jvms: &[Jvm]) -> Option<String> {
    archive.file_name().filter(|name| *name == "src.zip")?;
    let own = archive.ancestors().skip(1).take(2).find_map(version_of);
    // Without what follows the number, such as `-ea`.
    let own = own.as_deref().and_then(|version| version.split(['+', '-']).next());
    // HotSpot says `… JRE (17.0.9+9) …`, and async-profiler `17.0.9+9`.
    let is_same = |jvm: &Jvm| {
        let mut words = jvm.facts.version.iter().flat_map(|text| text.split([' ', '(', ')', '+', '-']));
        words.any(|word| Some(word) == own)
    };
    (!jvms.iter().all(is_same)).then(|| {
        format!(
            "This is the source of {}, which may not be the one recorded, so lines may not match. \
             Give `--source` the recorded JDK's `src.zip`.",
            own.map_or("an unknown JDK".to_owned(), |version| format!("JDK {version}"))
        )
    })
}

/// Some packages leave the `release` file out. The manifest of the JDK's own classes has the version too.
fn version_of(home: &Path) -> Option<String> {
    let value = |text: String, key: &str| {
        text.lines().find_map(|line| Some(line.strip_prefix(key)?.trim_matches('"').to_owned()))
    };
    let by_manifest = |jar: &str| {
        let mut jar = open_archive(&home.join(jar)).ok()?;
        value(text_of(jar.by_name("META-INF/MANIFEST.MF").ok()?).ok()?, "Implementation-Version: ")
    };
    let by_release =
        fs::read_to_string(home.join("release")).ok().and_then(|text| value(text, "JAVA_VERSION="));
    by_release.or_else(|| ["lib/jrt-fs.jar", "jre/lib/rt.jar"].into_iter().find_map(by_manifest))
}
