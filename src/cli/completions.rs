//! `ralph completions`.

use anyhow::Result;
use clap::CommandFactory;

use super::{RalphCommand, print_verbatim};

#[derive(clap::Args)]
#[command(after_help = "Example:
  ralph completions bash > ~/.local/share/bash-completion/completions/ralph")]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

pub fn run(args: &CompletionsArgs) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut RalphCommand::command(),
        "ralph",
        &mut script,
    );
    print_verbatim(String::from_utf8_lossy(&script).trim_end())
}
