//! `ralph start`.

use anyhow::Result;

use super::{here, own_session, print};
use crate::error::refuse;
use crate::settings::Options;
use crate::settings::config::{ConfigPurpose, Given};
use crate::store::Home;
use crate::{control, session, text};

#[derive(clap::Args)]
#[command(before_help = "Example:
  ralph start --session 0199c0de Fix the tests --completion-promise DONE")]
pub struct StartArgs {
    /// What to do
    #[arg(value_name = "PROMPT")]
    words: Vec<String>,
    /// The session's id; Claude Code's shells have it as a default
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    given: Given<Options>,
    /// Only check that the hook has just started a loop
    #[arg(long, hide = true, conflicts_with = "words")]
    confirm: bool,
}

pub fn run(args: StartArgs) -> Result<()> {
    let Some(session) = args.session.or_else(own_session) else {
        refuse!(
            "there is no session to start a loop in",
            hint = "type /ralph-loop in Claude Code, give --session, or use `ralph run`"
        );
    };
    let home = Home::locate()?;
    if args.confirm {
        return print(&session::confirm(&home, &session)?);
    }
    let dir = here()?;
    let prompted = !args.words.is_empty();
    let configured = control::configure(&args.given, ConfigPurpose::Session { prompted }, &dir)?;
    let mut settings = configured.resolve(args.words.join(" "))?;
    // The start runs the checks, and those from a file must be seen first.
    for line in std::mem::take(&mut settings.sources).describe() {
        print(&line)?;
    }
    let opening = session::start(&home, &session, &dir, settings, None)?;
    let said = format!("{}\n\n{}", opening.message, opening.brief);
    print(&text::plain(&said))
}
