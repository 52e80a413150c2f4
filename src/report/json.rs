//! A loop as `ralph status --json` and `--notify` give it.

use std::borrow::Cow;
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::lines;
use crate::judge::State;
use crate::judge::proof::{Grade, Proof, ProofBy};
use crate::judge::quota::Quota;
use crate::judge::score::board::Scoreboard;
use crate::judge::steering::Block;
use crate::plan::Progress;
use crate::store::{JobInHand, Mode, Status};

/// The public JSON. Keys are added, never renamed.
#[derive(Serialize)]
pub struct StatusView<'a> {
    id: &'a str,
    mode: Mode,
    session_id: Option<&'a str>,
    project: Cow<'a, str>,
    title: &'a str,
    state: State,
    reason: &'a str,
    iteration: u32,
    max_iterations: u32,
    tokens: Option<u64>,
    cost_usd: Option<f64>,
    cost_is_lower_bound: bool,
    seconds: u64,
    branch: Option<&'a str>,
    worktree: Option<&'a Path>,
    plan: Option<Progress>,
    checks: Option<Progress>,
    tests: Option<Progress>,
    proof: Option<Proof>,
    proof_by: Option<ProofBy>,
    unproven: Option<&'a str>,
    tasks: Vec<TaskView<'a>>,
    doubts: Vec<String>,
    jobs: Vec<JobView<'a>>,
    questions: Vec<Question<'a>>,
    quota: Option<Quota>,
    score: Option<Score<'a>>,
    started: Timestamp,
    updated: Timestamp,
    waiting_until: Option<Timestamp>,
    resume: Option<String>,
}

#[derive(Serialize)]
struct TaskView<'a> {
    id: &'a str,
    #[serde(flatten)]
    grade: &'a Grade,
}

impl<'a> TaskView<'a> {
    fn of((id, grade): (&'a str, &'a Grade)) -> Self {
        Self { id, grade }
    }
}

#[derive(Serialize)]
struct JobView<'a> {
    task: Option<&'a str>,
    iteration: u32,
    activity: Option<&'a str>,
}

impl<'a> JobView<'a> {
    fn of(job: &'a JobInHand) -> Self {
        Self {
            task: job.unit.id(),
            iteration: job.iteration,
            activity: job.activity.as_ref().map(|action| action.text.as_str()),
        }
    }
}

#[derive(Serialize)]
struct Score<'a> {
    first: f64,
    best: f64,
    kept: u32,
    tried: u32,
    unit: &'a str,
    interval: Option<[f64; 2]>,
}

impl<'a> Score<'a> {
    fn of(board: &'a Scoreboard) -> Self {
        Self {
            first: board
                .comparison
                .map_or(board.start.score, |afresh| afresh.first),
            best: board.best,
            kept: board.kept,
            tried: board.tried,
            unit: &board.start.unit,
            interval: board.comparison.and_then(|afresh| afresh.interval),
        }
    }
}

#[derive(Serialize)]
struct Question<'a> {
    task: Option<&'a str>,
    text: &'a str,
}

impl<'a> Question<'a> {
    fn of(block: &'a Block) -> Self {
        Self {
            task: block.unit.id(),
            text: &block.text,
        }
    }
}

impl<'a> StatusView<'a> {
    pub fn of(status: &'a Status, now: Timestamp) -> Self {
        let about = &status.about;
        let used = status.total(now);
        let rounded_cost = (used.spend.usd * 1e6).round() / 1e6;
        Self {
            id: &about.id,
            mode: about.mode,
            session_id: about.session_id.as_deref(),
            project: about.project.to_string_lossy(),
            title: &about.title,
            state: status.state,
            reason: &status.reason,
            iteration: status.iteration,
            max_iterations: about.max_iterations,
            tokens: about.metered.then_some(used.spend.tokens),
            cost_usd: status.priced().then_some(rounded_cost),
            cost_is_lower_bound: used.spend.estimated_usd > 0.0,
            seconds: used.time.0 / 1000,
            branch: about.branch.as_deref(),
            worktree: about.worktree.as_deref(),
            plan: status.plan,
            checks: status.checks,
            tests: status.tests,
            proof: status.proof,
            proof_by: status.weakest().and_then(|it| it.grade.proof_by),
            unproven: status.weakest().and_then(|it| it.grade.unproven.as_deref()),
            tasks: status.task_grades().map(TaskView::of).collect(),
            doubts: status.doubts(),
            jobs: status.jobs.iter().map(JobView::of).collect(),
            questions: status.questions().map(Question::of).collect(),
            quota: status.quota.as_ref().map(|quota| quota.at(now)),
            score: status.scoreboard.as_ref().map(Score::of),
            started: status.started,
            updated: status.updated,
            waiting_until: status.until,
            resume: lines::next_step(status).map(|(_, command)| crate::hint::command(&command)),
        }
    }
}
