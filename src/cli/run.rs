//! `ralph run`.

use std::io::{self, IsTerminal, Read};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;

use super::{here, print, print_verbatim, refuse_agents, run_detached, warn};
use crate::agent::in_agent_shell;
use crate::control::{self, FoundLoop, Presence, Resume};
use crate::error::refuse;
use crate::settings::PROMPT_LIMIT;
use crate::settings::config::{ConfigPurpose, Given, RunLine};
use crate::store::Home;
use crate::{runner, text};

const DEFAULT_PROMPT: &str = "PROMPT.md";

const EXAMPLES: &str = "Examples:
  ralph run 'Fix the tests' --verify 'cargo test' --max-cost 10
  ralph run --plan TODO.md --jobs 3 --until 07:00";

const CLOSING: &str = "More examples:
  ralph run --plan TODO.md --model sonnet --escalate-model opus --review
  ralph run --max-time 8h --completion-promise DONE --allow 'git commit *'
  ralph run 'Speed it up' --minimize ./bench --protect bench --verify pytest

Exit codes:
  0 done, 3 blocked, 4 limit, 5 stalled, 6 paused, 7 failed,
  130 cancelled or interrupted";

#[derive(clap::Args)]
#[command(before_help = EXAMPLES, after_help = CLOSING)]
pub struct RunArgs {
    /// What to do [default: piped stdin, or else the plan that ralph.toml names, or PROMPT.md]
    #[arg(value_name = "PROMPT")]
    words: Vec<String>,
    #[command(flatten)]
    given: Given<RunLine>,
    /// Go on with the unfinished run of this job, with these limits counted afresh, or else start
    /// one
    #[arg(long = "continue")]
    continues: bool,
    /// Print the run's id and return, and let the run outlive this terminal
    #[arg(long)]
    detach: bool,
    /// This is the process that --detach starts
    #[arg(long, hide = true)]
    detached: bool,
    /// Show the settings, the command line and the first prompt, and spend nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: RunArgs) -> Result<u8> {
    let RunArgs {
        words,
        given,
        continues,
        detach,
        detached,
        dry_run,
    } = args;
    let presence = Presence::assume(detached)?;
    let home = Home::locate()?;
    let mut prompt = words.join(" ");
    if words.is_empty() && !given.has("prompt-file") {
        prompt = piped()?;
    }
    if detach && !detached && !dry_run {
        return run_detached("run", &prompt);
    }
    // An empty argument is a prompt that went missing, and no reason to start on the plan.
    let prompted = !words.is_empty() || !prompt.trim().is_empty();
    let mut configured = control::configure(&given, ConfigPurpose::Run { prompted }, &here()?)?;
    let dir = configured.dir.clone();
    let given = (configured.options.clone(), configured.run.clone());
    let options = &mut configured.options;
    if !prompted && options.prompt_file.is_none() {
        if dir.join(DEFAULT_PROMPT).exists() {
            options.prompt_file = Some(DEFAULT_PROMPT.into());
        } else if options.plan.is_none() {
            refuse!(
                "there is no prompt",
                hint = "give one as an argument, on stdin, in {DEFAULT_PROMPT} or with \
                 --prompt-file, or give --plan"
            );
        }
    }
    let again = Resume {
        afresh: true,
        ..Resume::with_options(options.clone(), configured.run.clone())
    };
    let mut settings = configured.resolve(prompt)?;
    // Held until the run shows as live, so that two such commands at once start only one.
    let turn = (continues && !dry_run)
        .then(|| home.take_turn_to_continue())
        .transpose()?;
    if continues && let Some(forerunner) = control::forerunner(&home, &settings, &dir)? {
        if let Some(why) = forerunner.left_alone() {
            return print(&text::plain(&why)).map(|()| 0);
        }
        let FoundLoop { stored, status } = forerunner.found;
        control::refuse_fixed(
            (&given.0, &given.1),
            &settings,
            &stored.settings()?,
            &stored.id,
        )?;
        if dry_run {
            return print(&format!("A real run would go on with {}.", stored.id)).map(|()| 0);
        }
        refuse_agents("resume a loop")?;
        return runner::resume(home, stored, &status.about, &again, presence, turn);
    }
    if !dry_run {
        return runner::start(home, settings, &dir, presence, turn);
    }
    if in_agent_shell() && settings.sources.file_of("holdout").is_some() {
        settings.run.holdout = Some("not shown to an agent".into());
    }
    print_verbatim(&runner::dry_run(&home, settings, &dir)?).map(|()| 0)
}

fn piped() -> Result<String> {
    if io::stdin().is_terminal() {
        return Ok(String::new());
    }
    // The thread falls silent when the sender is dropped, which is when the read is over.
    let (_reading, read) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if read.recv_timeout(Duration::from_secs(3)) == Err(mpsc::RecvTimeoutError::Timeout) {
            warn("waiting for a prompt on stdin; if none is coming, run with < /dev/null");
        }
    });
    match io::read_to_string(io::stdin().take(PROMPT_LIMIT as u64 + 1)) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}').into()),
        Err(error) => refuse!(
            "cannot read the prompt on stdin: {error}",
            hint = "send at most 2 MiB of UTF-8 text"
        ),
    }
}
