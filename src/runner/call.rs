//! One call of an agent, seen through usage limits, fallbacks and outages to an answer.

use anyhow::Result;
use jiff::Timestamp;

use super::job::Job;
use super::link::{JobRequest, Message, Reservation};
use crate::agent::{self, AgentEvent, Answer, Interrupted, Observer, Role};
use crate::choice::{AgentName, Choice};
use crate::evidence::Site;
use crate::judge::account::{self, Spent};
use crate::judge::failure::{Failure, Outages, Recourse};
use crate::judge::limits::{Limit, Spend};
use crate::judge::quota::{Quota, Rest};
use crate::store::journal::Event;
use crate::sys::process::Order;
use crate::text;

/// Runs the agent's program once.
pub type AgentProcess<'a> = &'a dyn Fn() -> Result<Answer>;

#[derive(Clone, Copy)]
pub struct AgentCall<'a> {
    pub site: &'a Site<'a>,
    pub role: Role<'a>,
    /// Agents differ in what they may run, and are told so.
    pub prompt: &'a dyn Fn(AgentName) -> String,
    /// Who is to answer, in order.
    pub choices: &'a [Choice],
    /// Runs each process of the call, or gives the call up with None.
    pub around: &'a dyn Fn(AgentProcess) -> Result<Option<Answer>>,
}

/// What the processes of one call have added up to.
#[derive(Default)]
struct Relay {
    spend: Spend,
    agents: Vec<AgentName>,
    /// Who had the work last, and the conversation that it can take up.
    in_hand: Option<Choice>,
    interrupted: Option<Interrupted>,
}

impl Relay {
    fn hand_to(&mut self, choice: &Choice) {
        if self.in_hand.as_ref() != Some(choice) {
            self.interrupted = None;
            self.in_hand = Some(choice.clone());
        }
    }

    fn count(&mut self, agent: AgentName, answer: &Answer) {
        self.spend += answer.spend;
        let was_turned_away = answer.failure.is_some() && answer.spend.tokens == 0;
        if !was_turned_away && self.agents.last() != Some(&agent) {
            self.agents.push(agent);
        }
    }

    fn conclude(self, answer: Answer) -> Answer {
        Answer {
            spend: self.spend,
            agents: self.agents,
            ..answer
        }
    }
}

impl Job<'_> {
    /// None if the run was halted meanwhile, or the call was given up.
    pub fn call(&self, call: AgentCall) -> Result<Option<Answer>> {
        let mut relay = Relay::default();
        // A review belongs to work that is in hand.
        if matches!(call.role, Role::Reviewer) {
            relay.in_hand = call.choices.first().cloned();
        }
        let mut outages = Outages::default();
        loop {
            let budget = match self.link.reserve(self.number)? {
                Reservation::Halted => return Ok(None),
                Reservation::Granted(budget) => budget,
                Reservation::Spent(limit) => {
                    return Ok(Some(relay.conclude(Answer {
                        failure: Some(Failure::Budget(limit.to_string())),
                        ..Answer::default()
                    })));
                }
            };
            let Some(choice) = self.choose_or_wait(call.choices, relay.in_hand.as_ref())? else {
                continue;
            };
            relay.hand_to(choice);
            let process = || self.call_once(call, choice, relay.interrupted.as_ref(), budget);
            let Some(answer) = (call.around)(&process)? else {
                self.settle(Spent::default())?;
                return Ok(None);
            };
            relay.count(choice.agent, &answer);
            if self.link.is_halted() {
                return Ok(None);
            }
            let failure = answer.failure.as_ref();
            let recourse = failure.and_then(|it| outages.recourse(it, Timestamp::now()));
            let request = match recourse {
                Some(Recourse::AwaitReset(until)) => {
                    let choice = choice.clone();
                    JobRequest::Log(Event::Limited { choice, until })
                }
                Some(Recourse::Wait { reason, until }) => JobRequest::Wait { reason, until },
                Some(Recourse::End(ending)) => JobRequest::Halt(ending),
                None => return Ok(Some(relay.conclude(answer))),
            };
            relay.interrupted = Interrupted::after(answer, relay.interrupted.take());
            self.link.ask(request)?;
        }
    }

    /// None if no agent can work now. The next reservation then comes after the wait.
    fn choose_or_wait<'c>(
        &self,
        choices: &'c [Choice],
        in_hand: Option<&Choice>,
    ) -> Result<Option<&'c Choice>> {
        let books = self.link.books()?;
        let availability = &books.ledger.availability;
        match availability.pick(choices, in_hand, &books.settings, books.used.at) {
            Ok(choice) => {
                if *choice != choices[0] {
                    self.link.notice(format!(
                        "{choice} stands in while {} is at a usage limit",
                        choices[0]
                    ));
                }
                Ok(Some(choice))
            }
            Err(Rest { reason, until }) => {
                self.settle(Spent::default())?;
                self.link.ask(JobRequest::Wait { reason, until })?;
                Ok(None)
            }
        }
    }

    /// Gives back the reservation.
    fn settle(&self, spent: Spent) -> Result<()> {
        let job = self.number;
        self.link.ask(JobRequest::Settle { job, spent }).map(drop)
    }

    fn call_once(
        &self,
        call: AgentCall,
        choice: &Choice,
        resume: Option<&Interrupted>,
        budget: Option<f64>,
    ) -> Result<Answer> {
        let settings = &self.run.settings;
        let (output_stem, _) = self.run.stored.output(&self.iteration.to_string())?;
        let request = agent::Request {
            role: call.role,
            prompt: &(call.prompt)(choice.agent),
            resume,
            model: choice.model.as_deref(),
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
        let mut watcher = CallObserver {
            job: self,
            agent: choice.agent,
            label,
        };
        let agent = agent::named(choice.agent, &settings.run);
        let answer = agent::call(&*agent, request, &mut watcher)?;
        self.settle(Spent {
            spend: answer.spend,
            task: self.unit.clone().into(),
            model: account::worker(&[choice.agent], answer.model.clone()),
            review: matches!(call.role, Role::Reviewer),
        })?;
        for notice in &answer.notices {
            self.link.notice(notice.clone());
        }
        Ok(answer)
    }
}

struct CallObserver<'a> {
    job: &'a Job<'a>,
    agent: AgentName,
    /// Tells this agent's lines from those of other jobs.
    label: String,
}

impl Observer for CallObserver<'_> {
    fn event(&mut self, event: &AgentEvent) {
        self.job.run.view.agent_event(&self.label, event);
        self.job.feed(event);
    }

    fn spending(&mut self, so_far: Spend) {
        let job = self.job.number;
        self.job.link.tell(Message::Spending { job, so_far });
    }

    fn quota(&mut self, quota: &Quota) {
        self.job.link.tell(Message::Quota(Quota {
            agent: self.agent,
            ..quota.clone()
        }));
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
