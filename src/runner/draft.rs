//! `ralph draft`: an agent that can only read proposes a plan, until ralph has no objection.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use super::preflight;
use super::view::View;
use crate::agent::{self, AgentEvent, Answer, Interrupted, Observer, Request, Role};
use crate::control::draft::Destination;
use crate::error::refuse;
use crate::judge::draft::{self, Commission, Draft, Redraft};
use crate::judge::failure::{Failure, Outages, Recourse};
use crate::judge::limits::{self, Limit, Spend, Used};
use crate::judge::lineup::USAGE_LIMIT;
use crate::judge::quota::Quota;
use crate::judge::{Ending, State};
use crate::settings::Settings;
use crate::settings::units::{Span, show_tokens};
use crate::store::Home;
use crate::sys::process::Order;
use crate::sys::signals;
use crate::text;

const POLL: Duration = Duration::from_millis(100);

struct Drafting<'a> {
    settings: &'a Settings,
    destination: &'a Destination,
    output_stem: PathBuf,
    view: View,
    started: Instant,
    /// By the calls that are over, and by the one that runs.
    settled: Spend,
    unsettled: Spend,
    told_of_extra_usage: bool,
}

/// The idea is the prompt of the settings. Gives the exit code.
pub fn draft(home: &Home, settings: &Settings, destination: &Destination) -> Result<u8> {
    let planner = agent::named(settings.run.worker().agent, &settings.run);
    if let Some(objection) = agent::objection(&*planner, Role::Planner, settings) {
        refuse!("{objection}");
    }
    signals::listen()?;
    let mut drafting = Drafting {
        settings,
        destination,
        output_stem: home.draft_stem()?,
        view: View::new(),
        started: Instant::now(),
        settled: Spend::default(),
        unsettled: Spend::default(),
        told_of_extra_usage: false,
    };
    let file = destination.file.display();
    let mut opening = vec![format!(
        "An agent that can only read is drafting {file}. Ctrl-C gives up."
    )];
    let budgets = settings.limits.budgets();
    if !budgets.is_empty() {
        opening.push(format!("Limits: {}", budgets.join(", ")));
    }
    opening.extend(preflight::billing(settings));
    drafting.view.line(&opening.join("\n"));

    let (draft, ending) = drafting.obtain()?;
    let spend = drafting.settled;
    let view = drafting.view;
    let tokens = show_tokens(spend.tokens);
    if spend.usd > 0.0 {
        view.line(&format!("Spent {} and {tokens} tokens.", spend.show_cost()));
    } else {
        view.line(&format!("Spent {tokens} tokens."));
    }
    if let Some(ending) = &ending {
        view.line(&format!("The draft was cut short: {}", ending.reason));
    }
    let state_without_plan = ending.map_or(State::Failed, |ending| ending.state);
    let Some(draft) = draft else {
        return Ok(state_without_plan.exit_code());
    };
    match destination.deliver(home, &draft, &settings.prompt) {
        Ok(listing) => {
            view.result(&listing);
            Ok(0)
        }
        Err(error) => {
            view.line(&format!("ralph: {error:#}"));
            Ok(state_without_plan.exit_code())
        }
    }
}

impl Drafting<'_> {
    /// The best proposal, and why the drafting ended early, if it did.
    fn obtain(&mut self) -> Result<(Option<Draft>, Option<Ending>)> {
        let checks = &self.settings.verify;
        let run = &self.settings.run;
        let worker = agent::named(run.worker().agent, run);
        let commission = Commission {
            idea: Some(&self.settings.prompt),
            checks,
            shell: worker.shell_access(run, Role::worker(checks)),
        };
        let mut prompt = commission.to_string();
        let mut best = None;
        for number in 1.. {
            let message = match self.ask(&prompt)? {
                Ok(message) => message,
                Err(ending) => return Ok((best, Some(ending))),
            };
            let proposal = draft::tagged(&message).unwrap_or_else(|| draft::untagged(&message));
            let draft = Draft::examine(proposal, self.destination.format(), checks);
            let goes_back = draft.goes_back(number);
            if goes_back {
                let objections = text::some_of(&draft.objections, 3);
                self.view
                    .line(&format!("ralph sends the plan back: {objections}"));
                let redraft = Redraft {
                    proposal: Some(proposal),
                    objections: &draft.objections,
                };
                prompt = format!("{commission}\n\n{redraft}");
            }
            best = Some(draft.or(best));
            if !goes_back {
                break;
            }
        }
        Ok((best, None))
    }

    /// The agent's final message, through usage limits and outages.
    fn ask(&mut self, prompt: &str) -> Result<Result<String, Ending>> {
        let mut outages = Outages::default();
        let mut interrupted = None;
        loop {
            if let Some(ending) = self.reason_to_end() {
                return Ok(Err(ending));
            }
            let answer = self.call(prompt, interrupted.as_ref())?;
            let Some(failure) = answer.failure.clone() else {
                return Ok(Ok(answer.message));
            };
            interrupted = Interrupted::after(answer, interrupted);
            if let Some(ending) = self.reason_to_end() {
                return Ok(Err(ending));
            }
            match outages.recourse(&failure, Timestamp::now()) {
                Some(Recourse::AwaitReset(until)) => self.wait(USAGE_LIMIT, until),
                Some(Recourse::Wait { reason, until }) => self.wait(&reason, until),
                Some(Recourse::End(ending)) => return Ok(Err(ending)),
                None if matches!(failure, Failure::Budget(_)) => {
                    return Ok(Err(Ending::new(State::Limit, failure.to_string())));
                }
                None => return Ok(Err(Ending::new(State::Failed, failure.to_string()))),
            }
        }
    }

    fn call(&mut self, prompt: &str, resume: Option<&Interrupted>) -> Result<Answer> {
        let settings = self.settings;
        let output_stem = self.output_stem.clone();
        let max_cost = settings.limits.max_cost;
        let request = Request {
            role: Role::Planner,
            prompt,
            resume,
            model: settings.run.model.as_deref(),
            budget: max_cost.map(|most| most - self.settled.charged()),
            dir: &self.destination.dir,
            env: &[("RALPH_LOOP_ID".into(), "draft".into())],
            output_stem: &output_stem,
            settings,
        };
        let planner = agent::named(settings.run.worker().agent, &settings.run);
        let answer = agent::call(&*planner, request, self)?;
        self.settled += answer.spend;
        self.unsettled = Spend::default();
        for notice in &answer.notices {
            self.view.line(notice);
        }
        Ok(answer)
    }

    fn wait(&mut self, reason: &str, until: Timestamp) {
        let left = Span::between(Timestamp::now(), until);
        self.view
            .line(&format!("Waiting {left} {reason}. Ctrl-C gives up."));
        while Timestamp::now() < until && self.reason_to_end().is_none() {
            std::thread::sleep(POLL);
        }
    }

    fn reason_to_end(&mut self) -> Option<Ending> {
        if self.order() != Order::GoOn {
            return Some(Ending::new(State::Interrupted, "ralph was told to stop"));
        }
        Some(Ending::limit(self.budget_spent()?, None))
    }
}

impl Observer for Drafting<'_> {
    fn event(&mut self, event: &AgentEvent) {
        // The plan is shown once it has been read.
        if let AgentEvent::Said(words) = event
            && draft::tagged(words).is_some()
        {
            return;
        }
        self.view.agent_event("", event);
    }

    fn spending(&mut self, so_far: Spend) {
        self.unsettled = so_far;
    }

    fn quota(&mut self, quota: &Quota) {
        if quota.extra_usage_until.is_some() && !self.told_of_extra_usage {
            self.told_of_extra_usage = true;
            self.view.line(
                "The subscription's quota is gone, so this draft is paid for as extra usage. \
                 Ctrl-C gives up.",
            );
        }
    }

    fn order(&mut self) -> Order {
        signals::order()
    }

    fn budget_spent(&mut self) -> Option<Limit> {
        let mut spend = self.settled;
        spend += self.unsettled;
        let used = Used {
            iterations: 0,
            time: self.started.elapsed().into(),
            spend,
            at: Timestamp::now(),
        };
        limits::spent(&self.settings.limits, &used)
    }
}
