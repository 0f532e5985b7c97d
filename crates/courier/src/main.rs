//! The courier. It runs in a container, and only at the bidding of `jetlag capture`.

#[cfg(target_os = "linux")]
mod errands;

fn main() -> std::process::ExitCode {
    #[cfg(target_os = "linux")]
    match errands::run(&std::env::args().skip(1).collect::<Vec<String>>()) {
        Ok(()) => return std::process::ExitCode::SUCCESS,
        Err(error) => eprintln!("{error}"),
    }
    std::process::ExitCode::FAILURE
}
