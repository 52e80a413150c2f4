//! One call of the agent, seen through limits and outages to an answer.

use anyhow::Result;
use jiff::Timestamp;

use super::run::{GLANCE, Run};
use crate::agent::{self, AgentEvent, Calls, Observer, Request, Role};
use crate::evidence::Site;
use crate::judge::failure::{self, Failure};
use crate::judge::feedback::Feedback;
use crate::judge::limits::{Limit, Spend};
use crate::judge::{Ending, State};
use crate::store::journal::Iteration;
use crate::sys::process::Order;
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
                match failure::backoff(outages) {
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

struct Shown<'a> {
    run: &'a Run,
    job: u32,
    label: String,
}

impl Observer for Shown<'_> {
    fn event(&mut self, event: &AgentEvent) {
        self.run.view.sight(&self.label, event);
    }

    fn spending(&mut self, so_far: Spend) {
        self.run.spending(self.job, so_far);
    }

    fn order(&mut self) -> Order {
        self.run.order()
    }

    fn budget_spent(&mut self) -> Option<Limit> {
        self.run.spent()
    }
}

fn once(run: &Run, call: Call) -> Result<Answer> {
    let (output_stem, _) = run.stored.output(&call.site.iteration.to_string())?;
    let request = Request {
        role: call.role,
        prompt: call.prompt,
        model: call.model,
        budget: run.share(call.job),
        dir: call.site.dir,
        env: &call.site.env(),
        output_stem: &output_stem,
        settings: &run.settings,
    };
    let label = match call.site.task {
        Some(task) if run.settings.run.jobs > Some(1) => format!("{} ", text::line(task, 16)),
        _ => String::new(),
    };
    let mut shown = Shown {
        run,
        job: call.job,
        label,
    };
    let answer = agent::call(
        &*agent::choose(&run.settings, call.role),
        request,
        &mut shown,
    )?;
    Ok(Answer {
        message: answer.message,
        structured: answer.structured,
        calls: answer.calls,
        trouble: answer.failure,
        spend: answer.spend,
        last_words: answer.last_words,
        model: answer.model,
        denied: answer.denied,
    })
}
