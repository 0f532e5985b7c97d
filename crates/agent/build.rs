//! The JVM unloads a library whose start fails, and a signal handler must never be unloaded.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
        // By this name a controller, or a second copy, finds the copy that a JVM holds.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{}", jetlag_agent_protocol::LIBRARY_FILE);
    }
}
