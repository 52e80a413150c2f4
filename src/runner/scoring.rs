//! The measurements of a run of experiments. Each is made in clean checkouts, so that a score is
//! that of a commit.

use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::job::Job;
use crate::evidence::{Site, score};
use crate::judge::Ending;
use crate::judge::score::Measurement;
use crate::judge::score::board::{FirstScore, Scoreboard};
use crate::judge::score::duel::{self, ScoreComparison, ScorePair};
use crate::settings::objective::Objective;
use crate::store::journal::Event;
use crate::workspace::{Side, Workspaces};

/// A score that is the same this many times is taken to be exact.
const FIRST_SAMPLES: usize = 4;

/// The error says why the command gave no score, which is no failure of ralph's.
type Sampled<T> = Result<T, String>;

impl Job<'_> {
    /// Ends the run if there is none.
    pub(super) fn first_score(&self) -> Result<Option<Ending>> {
        let command = &self.objective()?.command;
        let workspaces = &self.run.workspaces;
        let commit = workspaces.tip()?;
        let measure = |site: &Site| first_samples(site, command, &commit);
        match workspaces.on_tree_to_measure(&self.main_site(), Side::Old, &commit, measure)? {
            Ok(start) => self.log_unless_halted(Event::Scored(start)).map(|()| None),
            Err(_) if self.link.is_halted() => Ok(None),
            Err(why) => Ok(Some(Ending::mistake(format!(
                "there is no score to start from: {why}\n\
                 hint: the command must end its output with a number, \
                 in a clean checkout; --setup can prepare that"
            )))),
        }
    }

    /// Whether the commit `candidate` beats the commit `best`.
    pub(super) fn measure(&self, best: &str, candidate: &str) -> Result<Measurement> {
        let sampler = self.sampler()?;
        let direction = sampler.objective.direction;
        let board = &sampler.board;
        let measured = if board.start.exact {
            let score = sampler.once(candidate)?;
            score.map(|score| {
                let is_gain = direction.is_better(score, board.best);
                measurement(is_gain, score, board.best)
            })
        } else {
            let decide = |pairs: &[ScorePair], took| duel::decide(pairs, direction, took);
            let duel = sampler.in_turn(best, candidate, decide)?;
            duel.map(|(is_gain, pairs)| {
                let medians = ScoreComparison::of(&pairs);
                measurement(is_gain, medians.best, medians.first)
            })
        };
        Ok(measured.unwrap_or_else(Measurement::None))
    }

    pub(super) fn last_score(&self) -> Result<()> {
        let sampler = self.sampler()?;
        let tip = self.run.workspaces.tip()?;
        let start = &sampler.board.start;
        let pairs = if start.exact {
            let old = sampler.once(&start.commit)?;
            let new = sampler.once(&tip)?;
            old.and_then(|old| Ok(vec![ScorePair { old, new: new? }]))
        } else {
            let enough =
                |pairs: &[ScorePair], took| ScoreComparison::has_enough(pairs, took).then_some(());
            let duel = sampler.in_turn(&start.commit, &tip, enough)?;
            duel.map(|((), pairs)| pairs)
        };
        match pairs {
            Ok(pairs) => self.log_unless_halted(Event::Compared(ScoreComparison::of(&pairs))),
            Err(_) if self.link.is_halted() => Ok(()),
            Err(why) => bail!("the gain could not be measured afresh: {why}"),
        }
    }

    fn objective(&self) -> Result<&Objective> {
        let objective = self.run.settings.run.objective.as_ref();
        objective.context("this run has no score")
    }

    fn sampler(&self) -> Result<Sampler<'_>> {
        let board = self.link.ledger()?.scoreboard.clone();
        Ok(Sampler {
            workspaces: &self.run.workspaces,
            site: self.main_site(),
            objective: self.objective()?,
            board: board.context("there is no first score")?,
        })
    }
}

fn first_samples(site: &Site, command: &str, commit: &str) -> Sampled<FirstScore> {
    let first = score::sample(site, command)?;
    let mut again = Vec::new();
    for _ in 1..FIRST_SAMPLES {
        again.push(score::sample(site, command)?.in_unit(&first.unit)?);
    }
    let is_as_first = |score: &f64| score.to_bits() == first.value.to_bits();
    Ok(FirstScore {
        exact: again.iter().all(is_as_first),
        score: duel::median(again.into_iter()),
        unit: first.unit,
        commit: commit.into(),
    })
}

fn measurement(is_gain: bool, score: f64, best: f64) -> Measurement {
    if is_gain {
        Measurement::Gain { score, best }
    } else {
        Measurement::NoGain { score, best }
    }
}

/// Takes samples of commits, in the unit of the first score.
struct Sampler<'a> {
    workspaces: &'a Workspaces,
    site: Site<'a>,
    objective: &'a Objective,
    board: Scoreboard,
}

impl Sampler<'_> {
    fn sample(&self, tree: &Site) -> Sampled<f64> {
        score::sample(tree, &self.objective.command)?.in_unit(&self.board.start.unit)
    }

    fn on_tree<T>(&self, side: Side, commit: &str, run: impl FnOnce(&Site) -> T) -> Result<T> {
        self.workspaces
            .on_tree_to_measure(&self.site, side, commit, run)
    }

    fn once(&self, commit: &str) -> Result<Sampled<f64>> {
        self.on_tree(Side::New, commit, |tree| self.sample(tree))
    }

    fn in_turn<T>(
        &self,
        old: &str,
        new: &str,
        conclude: impl Fn(&[ScorePair], Duration) -> Option<T>,
    ) -> Result<Sampled<(T, Vec<ScorePair>)>> {
        self.on_tree(Side::Old, old, |old| {
            self.on_tree(Side::New, new, |new| {
                score::in_turn(&|| self.sample(old), &|| self.sample(new), conclude)
            })
        })?
    }
}
