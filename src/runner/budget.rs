//! What running agents have spent, and the dollars that are set aside for them.

use std::collections::BTreeMap;

use super::link::Reservation;
use crate::judge::limits::{self, Spend, Used};
use crate::settings::Settings;

#[derive(Default)]
pub struct Budget {
    by_job: BTreeMap<u32, JobBudget>,
}

struct JobBudget {
    spent: Spend,
    /// None if there was no limit when its agent started.
    dollars: Option<f64>,
}

impl JobBudget {
    fn claim(&self) -> f64 {
        self.dollars.unwrap_or(f64::INFINITY)
    }
}

impl Budget {
    /// Whether running agents were promised more than is `left`, as they are if a limit is lowered.
    pub fn is_overdrawn(&self, left: f64) -> bool {
        self.by_job.values().map(JobBudget::claim).sum::<f64>() > left + 1e-6
    }

    /// What is being spent now, by calls that are still running.
    pub fn unsettled(&self) -> Spend {
        let mut sum = Spend::default();
        for held in self.by_job.values() {
            sum += held.spent;
        }
        sum
    }

    /// None if other jobs hold all that is left, for now.
    pub fn reserve(&mut self, job: u32, settings: &Settings, used: &Used) -> Option<Reservation> {
        if let Some(limit) = limits::spent(&settings.limits, used) {
            return Some(Reservation::Spent(limit));
        }
        let mut dollars = None;
        if let Some(most) = settings.limits.max_cost {
            let held: Vec<f64> = self.by_job.values().map(JobBudget::claim).collect();
            let jobs = settings.run.jobs.unwrap_or(1);
            dollars = Some(limits::share(most - used.spend.charged(), &held, jobs)?);
        }
        let held = JobBudget {
            spent: Spend::default(),
            dollars,
        };
        self.by_job.insert(job, held);
        Some(Reservation::Granted(dollars))
    }

    pub fn note(&mut self, job: u32, so_far: Spend) {
        if let Some(held) = self.by_job.get_mut(&job) {
            held.spent = so_far;
        }
    }

    pub fn release(&mut self, job: u32) {
        self.by_job.remove(&job);
    }
}
