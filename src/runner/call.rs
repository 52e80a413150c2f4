//! One call of an agent, seen through usage limits and outages to an answer.

use anyhow::Result;
use jiff::Timestamp;

use super::job::Job;
use super::link::{Message, Request, Reservation};
use crate::agent::{self, AgentEvent, Answer, Interrupted, Observer, Role};
use crate::evidence::Site;
use crate::judge::failure::{Failure, Outages, Recourse};
use crate::judge::limits::{Limit, Spend};
use crate::judge::quota::Quota;
use crate::sys::process::Order;
use crate::text;

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub site: &'a Site<'a>,
    pub role: Role<'a>,
    pub prompt: &'a str,
    pub model: Option<&'a str>,
}

impl Job<'_> {
    /// None if the run was halted meanwhile.
    pub fn call(&self, call: Call) -> Result<Option<Answer>> {
        let mut spend = Spend::default();
        let mut outages = Outages::default();
        let mut interrupted = None;
        loop {
            let answer = match self.link.reserve(self.number)? {
                Reservation::Halted => return Ok(None),
                Reservation::Granted(budget) => {
                    self.call_once(call, interrupted.as_ref(), budget)?
                }
                Reservation::Spent(limit) => Answer {
                    failure: Some(Failure::Budget(limit.to_string())),
                    ..Answer::default()
                },
            };
            spend += answer.spend;
            if self.link.is_halted() {
                return Ok(None);
            }
            let failure = answer.failure.as_ref();
            let request = match failure.and_then(|it| outages.recourse(it, Timestamp::now())) {
                Some(Recourse::Wait { reason, until }) => Request::Wait { reason, until },
                Some(Recourse::End(ending)) => Request::Halt(ending),
                None => return Ok(Some(Answer { spend, ..answer })),
            };
            interrupted = Interrupted::after(answer, interrupted);
            self.link.ask(request)?;
        }
    }

    fn call_once(
        &self,
        call: Call,
        resume: Option<&Interrupted>,
        budget: Option<f64>,
    ) -> Result<Answer> {
        let settings = &self.run.settings;
        let (output_stem, _) = self.run.stored.output(&self.iteration.to_string())?;
        let request = agent::Request {
            role: call.role,
            prompt: call.prompt,
            resume,
            model: call.model,
            budget,
            dir: call.site.dir,
            env: &call.site.env(),
            output_stem: &output_stem,
            settings,
        };
        let mut label = String::new();
        if settings.run.jobs > Some(1) {
            label = format!("{} ", text::line(self.unit.label(), 16));
        }
        let agent = agent::choose(settings, call.role);
        let answer = agent::call(&*agent, request, &mut Watcher { job: self, label })?;
        self.link.ask(Request::Settle {
            job: self.number,
            spend: answer.spend,
            task: self.unit.clone().into(),
        })?;
        for notice in &answer.notices {
            self.link.notice(notice.clone());
        }
        Ok(answer)
    }
}

struct Watcher<'a> {
    job: &'a Job<'a>,
    /// Tells this agent's lines from those of other jobs.
    label: String,
}

impl Observer for Watcher<'_> {
    fn event(&mut self, event: &AgentEvent) {
        self.job.run.view.agent_event(&self.label, event);
        self.job.feed(event);
    }

    fn spending(&mut self, so_far: Spend) {
        let job = self.job.number;
        self.job.link.tell(Message::Spending { job, so_far });
    }

    fn quota(&mut self, quota: &Quota) {
        self.job.link.tell(Message::Quota(quota.clone()));
        if let Some(notice) = quota.notice(&self.job.run.settings) {
            self.job.link.notice(notice.into());
        }
    }

    fn order(&mut self) -> Order {
        self.job.link.order()
    }

    fn budget_spent(&mut self) -> Option<Limit> {
        self.job.link.spent()
    }
}
