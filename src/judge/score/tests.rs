use std::time::Duration;

use super::duel::{self, ScoreComparison, ScorePair};
use super::reading::read;
use crate::settings::objective::Direction;

#[test]
fn the_score_is_the_last_number_on_the_last_line_that_has_one() {
    for (printed, value, unit) in [
        ("run 3\ntook 1.25 s\nbye\n", 1.25, "s"),
        ("TOTAL  120  12  90%\r\n", 90.0, "%"),
        ("bundle: 1,234,567 bytes", 1_234_567.0, "bytes"),
        ("900ms at p99", 900.0, "ms"),
        ("loss=-1.5e-3", -0.0015, ""),
        ("cost: $.50", 0.5, ""),
        ("10%\r80%", 80.0, "%"),
    ] {
        let reading = read(printed).unwrap();
        assert_eq!(
            (reading.value, reading.unit.as_str()),
            (value, unit),
            "{printed}"
        );
    }
}

#[test]
fn what_is_no_plain_number_gives_no_score() {
    for printed in [
        "",
        "done",
        "1,5 s",
        "took 1:02",
        "1e999",
        "real 1m2.500s",
        "epoch 1 loss 2.1\nloss: nan",
        "took 3\n-inf",
    ] {
        assert!(read(printed).is_err(), "{printed}: {:?}", read(printed));
    }
}

#[test]
fn a_changed_unit_gives_no_score_but_a_plural_does() {
    assert!(read("1.2 s").unwrap().in_unit("ms").is_err());
    assert!(read("2 m").unwrap().in_unit("ms").is_err());
    assert_eq!(read("1 error").unwrap().in_unit("errors"), Ok(1.0));
}

/// A machine with 5% noise, that drifts by up to 1% a sample and has 5% outliers of up to 3 times.
struct Machine {
    random: fastrand::Rng,
    speed: f64,
    drift: f64,
}

impl Machine {
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let drift = 1.0 + 0.02 * (random.f64() - 0.5);
        Self {
            random,
            speed: 100.0,
            drift,
        }
    }

    fn time(&mut self, work: f64) -> f64 {
        self.speed *= self.drift;
        let normal = (0..12).map(|_| self.random.f64()).sum::<f64>() - 6.0;
        let outlier = if self.random.f64() < 0.05 {
            1.5 + 1.5 * self.random.f64()
        } else {
            1.0
        };
        work * self.speed * (1.0 + 0.05 * normal) * outlier
    }

    /// In the order in which a run takes them.
    fn pair(&mut self, number: usize, work: f64) -> ScorePair {
        if duel::old_goes_first(number) {
            return ScorePair {
                old: self.time(1.0),
                new: self.time(work),
            };
        }
        ScorePair {
            new: self.time(work),
            old: self.time(1.0),
        }
    }
}

/// How many of 10,000 changes that leave this share of the work are kept.
fn kept(work: f64) -> usize {
    let is_kept = |&seed: &u64| {
        let mut machine = Machine::new(seed);
        let mut pairs = Vec::new();
        loop {
            pairs.push(machine.pair(pairs.len(), work));
            if let Some(is_gain) = duel::decide(&pairs, Direction::Lower, Duration::ZERO) {
                return is_gain;
            }
        }
    };
    (0..10_000).filter(is_kept).count()
}

#[test]
fn at_most_two_in_a_hundred_changes_with_no_effect_are_kept() {
    let kept = kept(1.0);
    assert!(kept <= 200, "{kept}");
}

#[test]
fn at_least_nine_in_ten_gains_of_fifteen_percent_are_kept() {
    let kept = kept(0.85);
    assert!(kept >= 9000, "{kept}");
}

#[test]
fn the_last_interval_holds_the_true_change_nineteen_times_in_twenty() {
    let holds = |&seed: &u64| {
        let mut machine = Machine::new(seed);
        let pairs: Vec<_> = (0..12).map(|number| machine.pair(number, 1.0)).collect();
        let [low, high] = ScoreComparison::of(&pairs).interval.unwrap();
        (low..=high).contains(&0.0)
    };
    let held = (0..10_000).filter(holds).count();
    assert!(held >= 9500, "{held}");
}
