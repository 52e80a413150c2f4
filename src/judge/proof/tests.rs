use super::experiment::{Arrangement, Circumstances, TestChange};
use super::*;
use crate::judge::tally::Tally;

/// A run of tests written as `a !b ~c`: a passes, b fails and c is skipped.
fn run(tests: &str) -> Check {
    let mut tally = Tally {
        exact: true,
        ..Tally::default()
    };
    for test in tests.split_whitespace() {
        if let Some(name) = test.strip_prefix('!') {
            tally.failed += 1;
            tally.failed_names.insert(name.into());
        } else if test.starts_with('~') {
            tally.skipped += 1;
        } else {
            tally.passed += 1;
            tally.passed_names.insert(test.into());
        }
    }
    Check {
        tests: Some(tally.clone()),
        ..uncounted(i32::from(tally.failed > 0))
    }
}

fn uncounted(exit: i32) -> Check {
    Check {
        command: "test".into(),
        exit: Some(exit),
        ..Check::default()
    }
}

fn compare(before: Check, now: Check) -> Comparison {
    Comparison {
        before: Some(before),
        now,
        ..Comparison::default()
    }
}

fn replayed(before: &str, now: &str, replay: &str) -> Comparison {
    Comparison {
        runs: [(Arrangement::OldTests, run(replay))].into(),
        ..compare(run(before), run(now))
    }
}

/// Answers each run that the judge wants with its exit status, and gives the runs and the showing.
fn study(
    before: Option<i32>,
    tests: TestChange,
    exit: impl Fn(Arrangement) -> i32,
) -> (Vec<Arrangement>, Result<ProofBy, String>) {
    let mut comparison = Comparison {
        before: before.map(uncounted),
        now: uncounted(0),
        work: Circumstances {
            changed_code: true,
            tests,
            ..Circumstances::default()
        },
        ..Comparison::default()
    };
    let mut runs = Vec::new();
    while let Some(next) = comparison
        .next_for_doubts(true)
        .or(comparison.next_for_proof())
    {
        comparison.runs.insert(next, uncounted(exit(next)));
        runs.push(next);
    }
    (runs, comparison.showing().unwrap())
}

#[test]
fn with_the_same_tests_one_run_without_the_work_decides() {
    let once = vec![Arrangement::OldCode];
    assert_eq!(
        study(None, TestChange::None, |_| 1),
        (once.clone(), Ok(ProofBy::Existing))
    );
    for exit in [0, 126, 127] {
        let (runs, showing) = study(Some(1), TestChange::None, |_| exit);
        assert_eq!((runs, showing.is_ok()), (once.clone(), false));
    }
    assert_eq!(study(Some(0), TestChange::None, |_| 1).0, []);
}

#[test]
fn changed_tests_prove_as_existing_only_if_their_old_versions_do() {
    let needs_the_code = |it| i32::from(matches!(it, Arrangement::OldCode | Arrangement::OldBoth));
    assert_eq!(
        study(Some(1), TestChange::Altered, needs_the_code).1,
        Ok(ProofBy::Existing)
    );
    let only_new_tests_do = |it| i32::from(it == Arrangement::OldCode);
    assert_eq!(
        study(Some(1), TestChange::Altered, only_new_tests_do).1,
        Ok(ProofBy::Worker)
    );
}

#[test]
fn a_new_check_that_fails_in_the_copy_with_the_work_too_proves_nothing() {
    let (runs, showing) = study(None, TestChange::Created, |_| 1);
    assert_eq!(runs, [Arrangement::OldCode, Arrangement::Control]);
    assert_eq!(
        showing,
        Err("`test` does not work in a copy of the project".into())
    );
}

#[test]
fn each_way_of_not_running_a_test_is_named() {
    let green_with_failure = Check {
        exit: Some(0),
        ..run("a !b")
    };
    let cases = [
        (run("a"), "it runs 1 test, and ran 2 before"),
        (run("a ~b"), "it skips 1 test, and skipped 0 before"),
        (run("a c"), "failed before, and no longer run: b"),
        (uncounted(0), "it no longer prints a summary of its tests"),
        (
            green_with_failure,
            "it reports 1 failure and yet exits with status 0",
        ),
    ];
    for (now, finding) in cases {
        let doubts = compare(run("a !b"), now).doubts(true);
        assert_eq!(doubts.first(), Some(&format!("`test`: {finding}")));
    }
}

#[test]
fn quiet_maven_has_no_summary_to_lose() {
    let doubts = |command: &str| {
        let now = Check {
            command: command.into(),
            ..uncounted(0)
        };
        compare(run("a !b"), now).doubts(true).len()
    };
    assert_eq!(
        ["./mvnw -q test", "mvn test", "pytest -q"].map(doubts),
        [0, 1, 1]
    );
}

#[test]
fn a_baseline_that_stopped_at_its_first_failure_had_not_met_the_skipped_tests() {
    assert_eq!(compare(run("a !b"), run("a b c ~d")).doubts(true), [""; 0]);
}

#[test]
fn a_baseline_with_too_many_tests_to_count_excuses_no_skip() {
    let mut before = run("a !b");
    before.tests.as_mut().unwrap().passed = u32::MAX;
    let doubts = compare(before, run("a b ~c")).doubts(true);
    let skip = "`test`: it skips 1 test, and skipped 0 before".to_owned();
    assert!(doubts.contains(&skip), "{doubts:?}");
}

#[test]
fn a_replay_that_passes_clears_a_rename_and_one_that_fails_is_a_doubt() {
    assert_eq!(replayed("a !b", "a c", "a b").doubts(true), [""; 0]);
    assert_eq!(
        replayed("a !b", "a b", "a !b").doubts(true),
        ["`test`: with the tests as they were before, these fail: b"]
    );
    assert!(!replayed("a !b", "a b", "a").old_tests_hold(true));
}

#[test]
fn a_scratch_copy_that_does_not_work_raises_no_doubt() {
    let broken = Comparison {
        runs: [Arrangement::OldTests, Arrangement::Control]
            .map(|it| (it, uncounted(1)))
            .into(),
        ..compare(run("a !b"), run("a b"))
    };
    assert!(broken.scratch_is_broken());
    assert_eq!(broken.doubts(true), [""; 0]);
}

#[test]
fn new_tests_may_satisfy_a_coverage_gate_but_new_settings_may_not() {
    let below_gate = || Check {
        exit: Some(1),
        ..run("a")
    };
    let covered = Comparison {
        runs: [(Arrangement::OldTests, below_gate())].into(),
        ..compare(below_gate(), run("a b"))
    };
    assert!(covered.old_tests_hold(true));
    assert!(!covered.old_tests_hold(false));
}

#[test]
fn a_red_check_is_doubted_only_if_it_loses_a_test_twice_running() {
    let with_second_run = |again| Comparison {
        again: Some(run(again)),
        ..compare(run("a !b"), run("!a !b"))
    };
    assert_eq!(with_second_run("a !b").doubts(true), [""; 0]);
    assert_eq!(
        with_second_run("!a !b").doubts(true),
        ["`test`: passed before, and fail now: a"]
    );
}

#[test]
fn grades_follow_the_evidence() {
    let green = [uncounted(0)];
    let plain = Assessment::default();
    assert_eq!(plain.grade([]).proof, Proof::Claimed);
    assert_eq!(plain.grade(&[uncounted(1)]).proof, Proof::Claimed);
    assert_eq!(plain.grade(&green).proof, Proof::Checked);

    let mut assessment = Assessment {
        showings: [("test".into(), Ok(ProofBy::Worker))].into(),
        ..plain
    };
    assert_eq!(assessment.grade(&green), Grade::proven(ProofBy::Worker));
    assessment.unconfirmed = Some("no copy".into());
    assert_eq!(assessment.grade(&green).proof, Proof::Checked);
    assessment.doubts.push("a doubt".into());
    assert_eq!(assessment.grade(&green).proof, Proof::Doubted);
}
