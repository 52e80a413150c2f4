//! `ralph run`.

use std::io::{self, IsTerminal, Read};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;

use super::{here, print, warn};
use crate::error::refuse;
use crate::runner;
use crate::settings::{Options, PROMPT_LIMIT, RunOptions, units};
use crate::store::Home;

const DEFAULT_PROMPT: &str = "PROMPT.md";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph run 'Fix the tests' --verify 'cargo test' --protect 'tests/**' --max-cost 10
  ralph run --plan TODO.md --model sonnet --escalate-model opus --jobs 3 --review
  ralph run --max-time 8h --completion-promise DONE -- --allowedTools 'Bash(git commit *)'

Exit codes: 0 done, 3 blocked, 4 limit, 5 stalled, 6 paused, 7 failed, 130 cancelled or interrupted")]
pub struct Args {
    /// What to do [default: piped stdin, or else PROMPT.md]
    #[arg(value_name = "PROMPT")]
    words: Vec<String>,
    #[command(flatten)]
    options: Options,
    /// Stop after spending this many US dollars
    #[arg(long, value_name = "USD", value_parser = units::dollars)]
    max_cost: Option<f64>,
    /// Show the settings, the command line and the first prompt, and spend nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    run: RunOptions,
}

pub fn run(args: Args) -> Result<u8> {
    let home = Home::locate()?;
    let dir = here()?;
    let mut options = args.options;
    let mut prompt = args.words.join(" ");
    if args.words.is_empty() && options.prompt_file.is_none() {
        prompt = piped()?;
        if prompt.trim().is_empty() && dir.join(DEFAULT_PROMPT).exists() {
            options.prompt_file = Some(DEFAULT_PROMPT.into());
        } else if prompt.trim().is_empty() && options.plan.is_none() {
            refuse!(
                "there is no prompt\nhint: give one as an argument, on stdin, in {DEFAULT_PROMPT} or with --prompt-file, or give --plan"
            );
        }
    }
    options.limits.max_cost = args.max_cost;
    let settings = options.resolve(prompt, Some(args.run))?;
    if args.dry_run {
        return print(&runner::dry_run(&home, settings, &dir)?).map(|()| 0);
    }
    runner::start(home, settings, &dir)
}

fn piped() -> Result<String> {
    if io::stdin().is_terminal() {
        return Ok(String::new());
    }
    let (_reading, read) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if read.recv_timeout(Duration::from_secs(3)) == Err(mpsc::RecvTimeoutError::Timeout) {
            warn("waiting for a prompt on stdin; if none is coming, run with < /dev/null");
        }
    });
    match io::read_to_string(io::stdin().take(PROMPT_LIMIT as u64 + 1)) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}').into()),
        Err(error) => refuse!(
            "cannot read the prompt on stdin: {error}\nhint: send at most 2 MiB of UTF-8 text"
        ),
    }
}
