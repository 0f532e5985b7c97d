//! The courier. It runs in a container, where `jetlag capture` starts it.

#[cfg(target_os = "linux")]
mod commands;

fn main() -> std::process::ExitCode {
    #[cfg(target_os = "linux")]
    match commands::run(&std::env::args().skip(1).collect::<Vec<String>>()) {
        Ok(()) => return std::process::ExitCode::SUCCESS,
        Err(error) => eprintln!("{error}"),
    }
    std::process::ExitCode::FAILURE
}
