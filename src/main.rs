use std::process::ExitCode;

use ralph::cli::hook::{self, HostName};
use ralph::control::{self, NOTIFIER};
use ralph::sys::process::{self, KEEP};

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let wants_help = arguments
        .iter()
        .any(|argument| argument == "--help" || argument == "-h");
    // These skip the argument parser. The hook runs in every turn, and must never exit 2, which
    // means "block".
    match arguments.as_slice() {
        [first, rest @ ..] if first == KEEP => std::process::exit(process::keep(rest)),
        [first, id, occasion] if first == NOTIFIER => {
            match control::run_notifier(&id.to_string_lossy(), &occasion.to_string_lossy()) {
                Ok(()) => ExitCode::SUCCESS,
                Err(_) => ExitCode::FAILURE,
            }
        }
        [first, rest @ ..] if first == "hook" && !wants_help => hook::run(HostName::named_in(rest)),
        // Other agents load the plugin for Claude Code too, and drop the `args` of its hooks.
        [] if std::env::var_os("CLAUDE_PLUGIN_ROOT").is_some() => hook::ignore(),
        _ => ralph::cli::main(),
    }
}
