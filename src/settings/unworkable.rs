//! The combinations of settings that cannot work, and the arguments that claude may not be given.

use anyhow::Result;

use super::Settings;
use crate::choice::AgentName;
use crate::error::refuse;

const MOST_JOBS: u32 = 64;

/// Claude Code's options that ralph depends on, and what to give instead.
const RESERVED: [(&str, &str); 8] = [
    (
        "--output-format",
        "ralph reads stream-json, and keeps it with the journal",
    ),
    ("--input-format", "ralph sends the prompt as text"),
    ("--max-budget-usd", "give ralph --max-cost"),
    ("--model", "give ralph --model, before the --"),
    ("--continue", "every iteration starts afresh"),
    ("-c", "every iteration starts afresh"),
    ("--resume", "every iteration starts afresh"),
    ("--session-id", "every iteration starts afresh"),
];

/// An option that has no use in this run. One that was typed is refused, and a file's gives way.
pub(super) struct Misfit {
    pub option: &'static str,
    pub why: &'static str,
    refusal: &'static str,
}

impl Settings {
    /// Also asked on a resume, which can change some of the settings.
    pub fn refuse_unworkable(&self) -> Result<()> {
        if let Some(misfit) = self.misfits().first() {
            refuse!("{}", misfit.refusal);
        }
        if self.run.jobs > Some(MOST_JOBS) {
            refuse!("--jobs is over {MOST_JOBS}", hint = "give a smaller number");
        }
        for argument in &self.run.claude_args {
            self.refuse_reserved(argument)?;
        }
        Ok(())
    }

    pub(super) fn misfits(&self) -> Vec<Misfit> {
        let run = &self.run;
        let workspace = self.workspace();
        let mut misfits = Vec::new();
        if run.target.is_some() && run.objective.is_none() {
            misfits.push(Misfit {
                option: "target",
                why: "there is no score",
                refusal: "--target is a score to reach, and this run has none\n\
                          hint: add --minimize or --maximize",
            });
        }
        if run.tests_first && (run.objective.is_some() || self.proof.off) {
            misfits.push(Misfit {
                option: "tests-first",
                why: "this run proves nothing by tests",
                refusal: "--tests-first does not go with a score or with --no-proof\n\
                          hint: leave one of them out",
            });
        } else if run.tests_first && self.verify.is_empty() && self.plan.is_none() {
            misfits.push(Misfit {
                option: "tests-first",
                why: "there is no check",
                refusal: "--tests-first needs a check that runs the tests\n\
                          hint: add --verify, or run `ralph init`",
            });
        }
        if run.setup.is_some() && !self.makes_worktrees() {
            misfits.push(Misfit {
                option: "setup",
                why: "there is no worktree",
                refusal: "--setup prepares worktrees, and this run has none\n\
                          hint: add --worktree or --jobs",
            });
        }
        if run.commit_message.is_some() && !workspace.commits() {
            misfits.push(Misfit {
                option: "commit-message",
                why: "this run makes no commits",
                refusal: "--commit-message words commits, and this run makes none\n\
                          hint: leave it out, or start a run with --worktree, \
                          or with --plan and without --no-commit",
            });
        }
        if !run.claude_args.is_empty() && !run.cast(&[]).contains(&AgentName::Claude) {
            let refusal = match run.agent {
                Some(_) => {
                    "arguments after -- are for claude\nhint: put them inside the quotes of --agent"
                }
                None => {
                    "arguments after -- are for claude\n\
                     hint: set the other agent up in its own settings"
                }
            };
            misfits.push(Misfit {
                option: "claude-args",
                why: "the agent is not claude",
                refusal,
            });
        }
        if run.agent.is_none() {
            return misfits;
        }
        let unmeasured = |option| Misfit {
            option,
            why: "it cannot be measured with this agent",
            refusal: "--max-cost and --max-tokens cannot be measured with --agent\n\
                      hint: use --max-time or --max-iterations",
        };
        if self.limits.max_cost.is_some() {
            misfits.push(unmeasured("max-cost"));
        }
        if self.limits.max_tokens.is_some() {
            misfits.push(unmeasured("max-tokens"));
        }
        misfits
    }

    /// 0.1.0 let `-w` through, and a resume has no way to take an argument back.
    /// Says whether there was one.
    pub fn drop_worktree_option(&mut self) -> bool {
        let arguments = &mut self.run.claude_args;
        let count = arguments.len();
        let mut name_may_follow = false;
        arguments.retain(|argument| {
            let is_name = name_may_follow && !argument.starts_with('-');
            name_may_follow = argument == "-w";
            !is_name && worktree_option(argument).is_none()
        });
        arguments.len() < count
    }

    fn refuse_reserved(&self, argument: &str) -> Result<()> {
        if let Some(option) = worktree_option(argument) {
            refuse!(
                "{option} cannot be passed on to claude",
                hint = "give ralph --worktree, before the --"
            );
        }
        let name = option_name(argument);
        // A model after `--` is harmless unless ralph chooses models too.
        if name == "--model" && self.plan.is_none() && self.run.model.is_none() {
            return Ok(());
        }
        if let Some((option, instead)) = RESERVED.iter().find(|(option, _)| *option == name) {
            refuse!("{option} cannot be passed on to claude", hint = "{instead}");
        }
        Ok(())
    }
}

fn option_name(argument: &str) -> &str {
    argument.split_once('=').map_or(argument, |(name, _)| name)
}

/// The option, if this argument would make claude work in a worktree of its own, where ralph does
/// not look.
fn worktree_option(argument: &str) -> Option<&'static str> {
    if option_name(argument) == "--worktree" {
        return Some("--worktree");
    }
    // Short options can be run together, as in `-pw`.
    let switches = argument.strip_prefix('-')?.trim_start_matches(['p', 'c']);
    // With a space in it, it is the text of some other option.
    if switches.starts_with('w') && !argument.contains(char::is_whitespace) {
        return Some("-w");
    }
    None
}
