use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    // These two skip the argument parser: the hook runs in every turn, and must never exit 2, which means "block".
    match arguments.first().and_then(|first| first.to_str()) {
        Some(ralph::sys::process::KEEP) => {
            std::process::exit(ralph::sys::process::keep(&arguments[1..]))
        }
        Some("hook")
            if !arguments
                .iter()
                .any(|argument| argument == "--help" || argument == "-h") =>
        {
            ralph::cli::hook::run()
        }
        _ => ralph::cli::main(),
    }
}
