//! Finds the commit of a run at which a command began to fail, in about log2(n) + 2 runs of it.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::Unit;
use super::feedback::Check;
use super::proof::probe;
use crate::text;

/// A commit at which the command can be tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub commit: String,
    /// None for the start, and for commits that are not the run's.
    #[serde(rename = "task")]
    pub unit: Option<Unit>,
    pub name: String,
}

/// How the command ended at one commit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Showing {
    Passes,
    /// As it does at the last commit.
    Fails,
    FailsOtherwise,
    CannotStart,
}

impl Showing {
    /// `last` is its run at the last commit.
    pub fn of(check: &Check, last: &Check) -> Self {
        let ran = |check: &Check| check.tests.as_ref().map(super::tally::Tally::ran);
        let names_failures = |check: &Check| {
            let tests = check.tests.as_ref();
            tests.is_some_and(|tests| !tests.failed_names.is_empty())
        };
        let found_no_test = ran(check) == Some(0) && ran(last) > Some(0);
        // A test for code that a later task writes does not load, or does not compile.
        let did_not_load = (probe::misses_a_module(check) && !probe::misses_a_module(last))
            || (!check.passed() && names_failures(last) && !names_failures(check));
        if check.unstartable() || found_no_test || did_not_load {
            Self::CannotStart
        } else if check.passed() {
            Self::Passes
        } else if check.ends_like(last) {
            Self::Fails
        } else {
            Self::FailsOtherwise
        }
    }
}

/// A search among commits, which are known by their places in order.
pub struct Bisection {
    last: usize,
    tried: BTreeMap<usize, Showing>,
}

#[derive(Debug, PartialEq)]
pub enum Move {
    Try(usize),
    /// It fails at the first commit, and passes at none that was tried.
    FailedAtFirst {
        /// Set if it fails in another way up to this place, and alike from there on.
        changed_at: Option<usize>,
    },
    /// It fails at the last of these, and cannot start at the others.
    BeganAt {
        places: RangeInclusive<usize>,
        had_passed: bool,
    },
}

impl Bisection {
    /// The command is known to fail at the place `last`.
    pub fn up_to(last: usize) -> Self {
        Self {
            last,
            tried: [(last, Showing::Fails)].into(),
        }
    }

    pub fn enter(&mut self, place: usize, showing: Showing) {
        self.tried.insert(place, showing);
    }

    pub fn next(&self) -> Move {
        let Some(&at_first) = self.tried.get(&0) else {
            return Move::Try(0);
        };
        let passes = self.tried.iter().filter(|it| *it.1 == Showing::Passes);
        let pass = passes.map(|(place, _)| *place).max();
        // A command that fails at the start may test what one task built and a later one broke.
        // Until a pass is found, a failure of another kind is taken to come before both.
        let is_the_fault = |showing: Showing| match showing {
            Showing::Fails => true,
            Showing::FailsOtherwise => pass.is_some() || at_first == Showing::CannotStart,
            Showing::Passes | Showing::CannotStart => false,
        };
        let mut later = self.tried.range(pass.unwrap_or(0) + 1..);
        let failure = later.find(|(_, showing)| is_the_fault(**showing));
        let failure = failure.map_or(self.last, |(place, _)| *place);

        let mut above = failure;
        for (&below, _) in self.tried.range(pass.unwrap_or(0)..failure).rev() {
            if above - below > 1 {
                return Move::Try(below.midpoint(above));
            }
            // With no pass, what cannot start here is taken not to start earlier either.
            if pass.is_none() {
                break;
            }
            above = below;
        }
        if pass.is_none() && at_first != Showing::CannotStart {
            // An output that changes with every commit would point at the last.
            let has_changed = at_first == Showing::FailsOtherwise && failure < self.last;
            let changed_at = has_changed.then_some(failure);
            return Move::FailedAtFirst { changed_at };
        }
        Move::BeganAt {
            places: pass.map_or(failure, |pass| pass + 1)..=failure,
            had_passed: pass.is_some(),
        }
    }
}

/// Where a command began to fail. It reads as the end of a sentence about the command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Onset {
    /// It fails at the first commit that was tried, too.
    Earlier(Revision),
    /// It failed before the run in another way, and as it does now from here on.
    Changed(Revision),
    /// It passed before these, fails at the last, and cannot start at the others.
    Among(Vec<Revision>),
    /// It cannot start at the commit before.
    FromItsStart(Revision),
    /// In a checkout of the last commit it passes, or cannot start.
    Unseen,
}

impl Onset {
    /// The first unit at which it is known to fail.
    pub fn culprit(&self) -> Option<&Unit> {
        match self {
            Self::Among(revisions) => revisions.last()?.unit.as_ref(),
            Self::FromItsStart(revision) | Self::Changed(revision) => revision.unit.as_ref(),
            Self::Earlier(_) | Self::Unseen => None,
        }
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = text::line(&self.name, 100);
        write!(f, "{name} ({})", text::short_commit(&self.commit))
    }
}

impl fmt::Display for Onset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Earlier(first) if first.unit.is_none() => {
                f.write_str("failed before the run too")
            }
            Self::Earlier(first) => write!(f, "fails in a checkout of {first} too"),
            Self::Changed(first) => {
                write!(
                    f,
                    "failed before the run too, but as it does now only since {first}"
                )
            }
            Self::Among(revisions) => {
                let mut names: Vec<_> = revisions.iter().map(ToString::to_string).collect();
                write!(f, "began to fail at {}", names.pop().unwrap_or_default())?;
                if !names.is_empty() {
                    let skipped = text::some_of(&names, 5);
                    write!(f, ", or just before, where it cannot start: {skipped}")?;
                }
                Ok(())
            }
            Self::FromItsStart(first) => {
                write!(f, "began to fail at {first}, before which it cannot start")
            }
            Self::Unseen => f.write_str("does not fail so in a checkout of the last commit"),
        }
    }
}

/// The result of a search that nobody asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// None for the hidden check.
    pub command: Option<String>,
    pub onset: Onset,
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.command {
            Some(command) => write!(f, "`{}` {}", text::line(command, 80), self.onset),
            None => write!(f, "the hidden check {}", self.onset),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a commit: it Passes, Fails, fails Otherwise, or cannot Start. Also gives the
    /// number of runs, the one at the last commit included.
    fn search(history: &str) -> (Move, usize) {
        let mut bisection = Bisection::up_to(history.len() - 1);
        for runs in 1.. {
            let place = match bisection.next() {
                Move::Try(place) => place,
                found => return (found, runs),
            };
            let showing = match history.as_bytes()[place] {
                b'P' => Showing::Passes,
                b'F' => Showing::Fails,
                b'O' => Showing::FailsOtherwise,
                _ => Showing::CannotStart,
            };
            bisection.enter(place, showing);
        }
        unreachable!()
    }

    fn began(places: RangeInclusive<usize>, had_passed: bool) -> Move {
        Move::BeganAt { places, had_passed }
    }

    #[test]
    fn any_one_task_of_n_is_found_in_log_n_and_two_runs() {
        for tasks in 1..=70_usize {
            for culprit in 1..=tasks {
                for (before, had_passed) in [("P", true), ("S", false)] {
                    let history = before.repeat(culprit) + &"F".repeat(tasks + 1 - culprit);
                    let (found, runs) = search(&history);
                    assert_eq!(found, began(culprit..=culprit, had_passed), "{history}");
                    let most = tasks.next_power_of_two().ilog2() as usize + 2;
                    assert!(runs <= most, "{history}: {runs}");
                }
            }
        }
    }

    #[test]
    fn what_one_task_built_and_a_later_one_broke_is_traced_to_the_later() {
        for history in ["OOPPPFFFF", "SSPPPFFFF", "FFPPPFFFF", "OOOOPFFFF"] {
            assert_eq!(search(history).0, began(5..=5, true), "{history}");
        }
    }

    #[test]
    fn commits_at_which_it_cannot_start_are_passed_over() {
        assert_eq!(search("PPPPSPFFF").0, began(6..=6, true));
        assert_eq!(search("PPFFSFFFF").0, began(2..=2, true));
        assert_eq!(search("PPPSSFFFF").0, began(3..=5, true));
    }

    #[test]
    fn a_command_that_never_passed_blames_no_task() {
        for history in ["F", "FF", "FFFFF", "OOOOF"] {
            let expected = Move::FailedAtFirst { changed_at: None };
            assert_eq!(search(history).0, expected, "{history}");
        }
    }

    #[test]
    fn what_was_built_wrong_is_traced_to_where_the_failure_changed() {
        let changed_at = Some(3);
        assert_eq!(search("OOOFF").0, Move::FailedAtFirst { changed_at });
    }
}
