//! The measurements of a run of experiments. Each is made in clean checkouts, so that a score is
//! that of a commit.

use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::job::Job;
use crate::evidence::{Site, score};
use crate::judge::score::Measurement;
use crate::judge::score::board::{Scoreboard, Start};
use crate::judge::score::duel::{self, Comparison, Pair};
use crate::settings::objective::Objective;
use crate::store::journal::Event;
use crate::workspace::Side;

/// A score that is the same this many times is taken to be exact.
const FIRST_SAMPLES: usize = 4;

impl Job<'_> {
    pub(super) fn first_score(&self) -> Result<()> {
        let command = &self.objective()?.command;
        let commit = self.run.workspaces.tip()?;
        let measure = |site: &Site| -> Result<Start, String> {
            let first = score::sample(site, command)?;
            let again =
                (1..FIRST_SAMPLES).map(|_| score::sample(site, command)?.in_unit(&first.unit));
            let again: Vec<_> = again.collect::<Result<_, _>>()?;
            Ok(Start {
                exact: again
                    .iter()
                    .all(|score| score.to_bits() == first.value.to_bits()),
                score: duel::median(again.into_iter()),
                unit: first.unit,
                commit: commit.clone(),
            })
        };
        match self.run.workspaces.on_tree_to_measure(
            &self.main_site(),
            Side::Old,
            &commit,
            measure,
        )? {
            Ok(start) => self.log_unless_halted(Event::Scored(start)),
            Err(_) if self.link.is_halted() => Ok(()),
            Err(why) => bail!(
                "there is no score to start from: {why}\n\
                 hint: the command must end its output with a number, in a clean checkout; --setup can prepare that"
            ),
        }
    }

    pub(super) fn measure(&self, best: &str, candidate: &str) -> Result<Measurement> {
        let direction = self.objective()?.direction;
        let board = self.scoreboard()?;
        let measured = if board.start.exact {
            let score = self.sample_once(&board, candidate)?;
            score.map(|score| (direction.is_better(score, board.best), score, board.best))
        } else {
            let decide = |pairs: &[Pair], took| duel::decide(pairs, direction, took);
            self.sample_in_turn(&board, [best, candidate], decide)?
                .map(|(is_gain, pairs)| {
                    let medians = Comparison::of(&pairs);
                    (is_gain, medians.best, medians.first)
                })
        };
        Ok(match measured {
            Ok((true, score, best)) => Measurement::Gain { score, best },
            Ok((false, score, best)) => Measurement::NoGain { score, best },
            Err(why) => Measurement::None(why),
        })
    }

    pub(super) fn last_score(&self) -> Result<()> {
        let board = self.scoreboard()?;
        let tip = self.run.workspaces.tip()?;
        let first = &board.start.commit;
        let pairs = if board.start.exact {
            let old = self.sample_once(&board, first)?;
            let new = self.sample_once(&board, &tip)?;
            old.and_then(|old| Ok(vec![Pair { old, new: new? }]))
        } else {
            let enough = |pairs: &[Pair], took| Comparison::has_enough(pairs, took).then_some(());
            self.sample_in_turn(&board, [first, &tip], enough)?
                .map(|((), pairs)| pairs)
        };
        match pairs {
            Ok(pairs) => self.log_unless_halted(Event::Compared(Comparison::of(&pairs))),
            Err(_) if self.link.is_halted() => Ok(()),
            Err(why) => bail!("the gain could not be measured afresh: {why}"),
        }
    }

    fn sample_once(&self, board: &Scoreboard, commit: &str) -> Result<Result<f64, String>> {
        let command = &self.objective()?.command;
        let sample = |site: &Site| score::sample(site, command)?.in_unit(&board.start.unit);
        self.run
            .workspaces
            .on_tree_to_measure(&self.main_site(), Side::New, commit, sample)
    }

    fn sample_in_turn<T>(
        &self,
        board: &Scoreboard,
        [old, new]: [&str; 2],
        conclude: impl Fn(&[Pair], Duration) -> Option<T>,
    ) -> Result<Result<(T, Vec<Pair>), String>> {
        let command = &self.objective()?.command;
        let sample = |site: &Site| score::sample(site, command)?.in_unit(&board.start.unit);
        let workspaces = &self.run.workspaces;
        let site = self.main_site();
        workspaces.on_tree_to_measure(&site, Side::Old, old, |old| {
            workspaces.on_tree_to_measure(&site, Side::New, new, |new| {
                score::in_turn(&|| sample(old), &|| sample(new), conclude)
            })
        })?
    }

    fn objective(&self) -> Result<&Objective> {
        self.run
            .settings
            .run
            .objective
            .as_ref()
            .context("this run has no score")
    }

    fn scoreboard(&self) -> Result<Scoreboard> {
        self.link
            .books()?
            .ledger
            .scoreboard
            .context("there is no first score")
    }
}
