//! One call of the agent, seen through limits and outages to an answer.

use std::fs::File;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::run::{GLANCE, Run};
use super::trouble::{self, Failure};
use super::watch::Watch;
use crate::agent::calls::Calls;
use crate::agent::claude::command::{self, Role};
use crate::evidence::Site;
use crate::judge::feedback::Feedback;
use crate::judge::limits::Spend;
use crate::judge::{Ending, State, promise};
use crate::store::journal::Iteration;
use crate::sys::process::{self, Job, Program};
use crate::text;

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub site: &'a Site<'a>,
    pub prompt: &'a str,
    pub role: Role<'a>,
    pub model: Option<&'a str>,
    pub job: u32,
}

#[derive(Default)]
pub struct Answer {
    /// The final message. Empty if the agent did not get that far.
    pub message: String,
    pub structured: Option<String>,
    pub calls: Calls,
    /// A budget, a timeout or a crash.
    pub trouble: Option<Failure>,
    pub spend: Spend,
    last_words: String,
    model: Option<String>,
    denied: Vec<String>,
}

impl Answer {
    pub fn cut_short(&self) -> Option<Feedback> {
        match self.trouble.as_ref()? {
            Failure::Crash(why) => Some(Feedback::CutShort(format!("the agent crashed ({why})"))),
            Failure::Budget(why) | Failure::Overran(why) => Some(Feedback::CutShort(why.clone())),
            _ => None,
        }
    }

    /// Adds what the agent did to the journal's account, and keeps its lessons.
    pub fn fill(&self, run: &Run, account: &mut Iteration) {
        if self.message.is_empty() {
            account.message.clone_from(&self.last_words);
        }
        account.spend += self.spend;
        (account.model, account.denied) = (self.model.clone(), self.denied.clone());
        account.lessons = run.home.learn(&run.about.project, &self.message);
    }
}

/// None if the run was halted meanwhile.
pub fn call(run: &Run, call: Call) -> Result<Option<Answer>> {
    let (mut spend, mut outages) = (Spend::default(), 0);
    loop {
        run.await_turn()?;
        if run.halted().is_some() {
            return Ok(None);
        }
        if let Some(limit) = run.spent() {
            return Ok(Some(Answer {
                trouble: Some(Failure::Budget(limit.to_string())),
                spend,
                ..Answer::default()
            }));
        }
        if !run.open_purse(call.job) {
            std::thread::sleep(GLANCE);
            continue;
        }
        let answer = once(run, call);
        run.close_purse(
            call.job,
            answer
                .as_ref()
                .map(|answer| answer.spend)
                .unwrap_or_default(),
            call.site.task,
        )?;
        let answer = answer?;
        spend += answer.spend;
        match &answer.trouble {
            _ if run.halted().is_some() => {}
            Some(Failure::UsageLimit(until)) => {
                outages = 0;
                run.wait("for a usage limit to reset".into(), *until)?;
            }
            Some(Failure::Outage(why)) => {
                outages += 1;
                match trouble::backoff(outages) {
                    Some(wait) => run.wait(
                        format!("after an API error ({why})"),
                        Timestamp::now() + wait,
                    )?,
                    None => {
                        run.halt(Ending::new(
                            State::Failed,
                            format!("the API failed {outages} times in a row ({why})"),
                        ));
                    }
                }
            }
            Some(Failure::Fatal(why)) => run.halt(Ending::new(State::Failed, why)),
            _ => return Ok(Some(Answer { spend, ..answer })),
        }
    }
}

fn once(run: &Run, call: Call) -> Result<Answer> {
    let (site, settings) = (call.site, &run.settings);
    let reviews = matches!(call.role, Role::Reviewer);
    let other = settings.run.agent.as_ref().filter(|_| !reviews);
    let claude = match other.is_none().then(command::locate).transpose() {
        Ok(claude) => claude,
        Err(error) => {
            return Ok(Answer {
                trouble: Some(Failure::Fatal(error.to_string())),
                ..Answer::default()
            });
        }
    };
    let name = format!(
        "{}-{}",
        site.iteration,
        if reviews {
            "review.jsonl"
        } else if other.is_some() {
            "agent.log"
        } else {
            "stream.jsonl"
        }
    );
    let (path, _) = run.stored.output(&name)?;
    let raw = File::options()
        .create(true)
        .append(true)
        .open(&path)
        .with_context(|| format!("cannot write {}", path.display()))?;

    let budget = run.share(call.job);
    let words = claude.map(|claude| {
        [claude.into()].into_iter().chain(
            command::arguments(call.role, call.model, budget, &settings.run.claude_args)
                .into_iter()
                .map(Into::into),
        )
    });
    let program = words.map_or_else(
        || Program::Shell(other.cloned().unwrap_or_default()),
        |words| Program::Direct(words.collect()),
    );
    let mut env = site.env();
    env.extend(call.model.map(|model| ("RALPH_MODEL", model.into())));
    let mut watch = Watch::new(run, call, raw, other.is_none());
    let ran = process::run(
        Job {
            program,
            dir: site.dir.into(),
            env: &env,
            input: call.prompt.into(),
        },
        &mut watch,
    );
    watch.output_ends();
    let spend = watch.stream.spend();
    let exit = ran.with_context(|| format!("cannot start the agent in {}", site.dir.display()))?;

    let Watch {
        mut stream,
        mut stdout,
        mut stderr,
        ended_for,
        ..
    } = watch;
    let (trouble, said) = if other.is_some() {
        stream.last_words = promise::without_echo(&stdout.text(), call.prompt);
        (
            ended_for.or_else(|| trouble::of_exit(exit, &stderr.text())),
            stream.last_words.clone(),
        )
    } else {
        // A result that came just before ralph ended the process still counts.
        let trouble = trouble::of_claude(&stream, exit, &stderr.text(), Timestamp::now());
        (
            trouble.map(|trouble| ended_for.unwrap_or(trouble)),
            stream
                .outcome
                .as_ref()
                .map(|outcome| outcome.text.clone())
                .unwrap_or_default(),
        )
    };
    Ok(Answer {
        message: if trouble.is_none() {
            said
        } else {
            String::new()
        },
        structured: stream
            .outcome
            .and_then(|outcome| outcome.structured)
            .filter(|_| trouble.is_none()),
        calls: stream.calls.close(),
        trouble,
        spend,
        last_words: text::tail(&stream.last_words, 4000).into(),
        model: call.model.map(Into::into).or(stream.model),
        denied: stream.denied.into_iter().collect(),
    })
}
