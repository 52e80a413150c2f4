//! The rulings on tasks, the ledger that adds them up, and the schedule that reads it.

use super::account::{Began, GaveUp, Iteration, Outcome, Worked};
use super::failure::Failure;
use super::feedback::{Check, Feedback};
use super::goals::{Goals, Ids};
use super::limits::Used;
use super::promise::Said;
use super::proof::{Assessment, Proof};
use super::schedule::{Board, Step};
use super::*;
use crate::plan::{Format, Plan, Task};

/// A run on paper: attempts are ruled on and entered, and the plan is ticked or marked to match.
struct Paper {
    settings: Settings,
    goals: Goals,
    plan: Plan,
    ledger: Ledger,
    iterations: u32,
}

fn task(id: &str) -> Unit {
    Unit::Task(id.into())
}

fn check(command: &str, exit: i32) -> Check {
    Check {
        command: command.into(),
        exit: Some(exit),
        output: format!("sh: 1: {command}: not found"),
        ..Check::default()
    }
}

fn claim(checks: &[Check]) -> Evidence {
    Evidence {
        said: Said::Done,
        checks: checks.into(),
        ..Evidence::default()
    }
}

fn crash() -> Evidence {
    Evidence {
        failure: Some(Failure::Crash("boom".into())),
        ..Evidence::default()
    }
}

fn observed(feedback: Feedback) -> Evidence {
    Evidence {
        observations: vec![feedback],
        ..claim(&[])
    }
}

impl Paper {
    fn new(plan: &str) -> Self {
        let plan = Plan::parse(plan.into(), Format::MARKDOWN).unwrap();
        let mut settings = Settings {
            plan: Some("plan.md".into()),
            ..Settings::default()
        };
        settings.run.attempts = Some(2);
        Self {
            settings,
            goals: Goals::of(&plan),
            plan,
            ledger: Ledger::default(),
            iterations: 0,
        }
    }

    fn three_tasks() -> Self {
        Self::new("- [ ] T1 a\n- [ ] T2 b\n- [ ] T3 c\n")
    }

    fn with_baseline(mut self, checks: &[Check]) -> Self {
        self.settings.verify = checks.iter().map(|check| check.command.clone()).collect();
        self.ledger.checked(checks, false);
        self
    }

    fn next_beside(&self, under_way: &[Step]) -> Step {
        let board = Board {
            settings: &self.settings,
            goals: &self.goals,
            plan: Some(&self.plan),
            ledger: &self.ledger,
            approved: &Ids::new(),
            under_way,
            pausing: false,
            plan_edited: false,
            used: Used {
                iterations: self.iterations,
                ..Used::default()
            },
        };
        board.next()
    }

    fn next(&self) -> Step {
        self.next_beside(&[])
    }

    fn ends(&self) -> State {
        let Step::End(ending) = self.next() else {
            panic!("{:?}", self.next());
        };
        ending.state
    }

    fn begin(&mut self, unit: &Unit) -> Iteration {
        let iteration = self.ledger.next_number(&[]);
        let unit = unit.clone();
        self.ledger.began(&Began {
            iteration,
            unit: unit.clone(),
            ..Began::default()
        });
        Iteration {
            iteration,
            unit,
            ..Iteration::default()
        }
    }

    fn work(&mut self, so_far: &Iteration) {
        self.ledger.worked(&Worked {
            story: None,
            so_far: so_far.clone(),
            said: Said::Done,
            ticked: false,
            items: Vec::new(),
            feedback: Vec::new(),
            work: None,
            commit_message: None,
            extended_plan: false,
        });
    }

    fn attempt(&mut self, unit: &Unit, mut evidence: Evidence) -> Ruling {
        let mut account = self.begin(unit);
        if evidence.failure.is_none() {
            self.work(&account);
        }
        evidence.unit = unit.clone();
        let past = Past {
            ledger: &self.ledger,
            memory: &Memory::default(),
        };
        let ruling = rule(&self.settings, past, &evidence);
        account.enter(&ruling, &evidence);
        self.ledger.judged(&account);
        self.iterations += 1;
        if ruling.outcome.accepted() {
            let is_accepted = |task: &Task| Some(task.id.as_str()) == unit.id();
            self.rewrite(self.plan.ticked(true, is_accepted));
        }
        ruling
    }

    fn give_up(&mut self, unit: &Unit) {
        assert_eq!(self.next(), Step::GiveUp(unit.clone()));
        self.ledger.gave_up(&GaveUp {
            unit: unit.clone(),
            ..GaveUp::default()
        });
        if let Some(task) = self.plan.task(unit.label()) {
            self.rewrite(self.plan.blocked(task, "why"));
        }
    }

    fn crash_out(&mut self, unit: &Unit) {
        for _ in 0..3 {
            assert_eq!(self.next(), Step::Attempt(unit.clone()));
            self.attempt(unit, crash());
        }
    }

    fn rewrite(&mut self, text: String) {
        self.plan = Plan::parse(text, Format::MARKDOWN).unwrap();
    }
}

#[test]
fn a_check_that_never_passed_holds_up_no_task() {
    let mut paper = Paper::three_tasks().with_baseline(&[check("make", 1)]);
    let ruling = paper.attempt(&task("T1"), claim(&[check("make", 1)]));
    assert_eq!(ruling.outcome, Outcome::Claimed);
}

#[test]
fn a_check_that_has_passed_must_keep_passing() {
    let mut paper = Paper::three_tasks().with_baseline(&[check("make", 1)]);
    let first = paper.attempt(&task("T1"), claim(&[check("make", 0)]));
    let second = paper.attempt(&task("T2"), claim(&[check("make", 1)]));
    assert_eq!(first.outcome, Outcome::Verified);
    assert_eq!(second.feedback, [Feedback::Failed(check("make", 1))]);
}

#[test]
fn a_pass_on_refused_work_does_not_tighten_the_ratchet() {
    let mut paper = Paper::three_tasks().with_baseline(&[check("make", 1)]);
    let unclaimed = Evidence {
        said: Said::Nothing,
        ..claim(&[check("make", 0)])
    };
    assert_eq!(
        paper.attempt(&task("T1"), unclaimed).feedback,
        [Feedback::NoClaim]
    );
    assert_eq!(paper.ledger.ratchet, Ids::new());
}

#[test]
fn the_checks_run_first_and_again_when_a_resume_has_changed_them() {
    let mut paper = Paper::three_tasks().with_baseline(&[check("make", 0)]);
    assert_eq!(paper.next(), Step::Attempt(task("T1")));
    paper.settings.verify = vec!["just".into()];
    assert_eq!(paper.next(), Step::Baseline);
}

#[test]
fn a_task_is_given_up_after_its_attempts_and_the_rest_goes_on() {
    let mut paper = Paper::new("- [ ] T1 a\n- [ ] T2 b (after: T1)\n- [ ] T3 c\n");
    for _ in 0..2 {
        assert_eq!(paper.next(), Step::Attempt(task("T1")));
        paper.attempt(&task("T1"), Evidence::default());
    }
    paper.give_up(&task("T1"));
    assert_eq!(paper.next(), Step::Attempt(task("T3")));
    paper.attempt(&task("T3"), claim(&[]));
    assert_eq!(paper.ends(), State::Blocked);
    assert_eq!(
        paper.ledger.attempts,
        [(task("T1"), 2), (task("T3"), 1)].into()
    );
}

#[test]
fn crashes_conflicts_and_vanished_work_cost_no_attempt() {
    let mut paper = Paper::three_tasks();
    let conflict = observed(Feedback::Conflict(String::new()));
    for evidence in [
        crash(),
        conflict.clone(),
        conflict,
        observed(Feedback::Vanished),
    ] {
        paper.attempt(&task("T1"), evidence);
    }
    let effort = paper.ledger.effort(&task("T1"));
    assert_eq!((effort.attempts, effort.conflicted), (0, true));
}

#[test]
fn a_task_that_keeps_crashing_its_agent_is_blocked_alone() {
    let mut paper = Paper::three_tasks();
    paper.crash_out(&task("T1"));
    paper.give_up(&task("T1"));
    paper.attempt(&task("T2"), claim(&[]));
    paper.crash_out(&task("T3"));
    paper.give_up(&task("T3"));
}

#[test]
fn an_agent_that_crashes_on_two_tasks_running_fails_the_run_until_a_resume() {
    let mut paper = Paper::three_tasks();
    paper.crash_out(&task("T1"));
    paper.give_up(&task("T1"));
    paper.crash_out(&task("T2"));
    assert_eq!(paper.ends(), State::Failed);
    paper.ledger.resumed();
    assert_eq!(paper.next(), Step::Attempt(task("T2")));
}

#[test]
fn a_models_refusal_blocks_its_task_at_once() {
    let mut paper = Paper::three_tasks();
    let refusal = Evidence {
        failure: Some(Failure::Refusal("no".into())),
        ..Evidence::default()
    };
    assert_eq!(paper.attempt(&task("T1"), refusal).ending, None);
    paper.give_up(&task("T1"));
}

#[test]
fn ignored_source_sends_a_task_back_once_and_for_free() {
    let mut paper = Paper::three_tasks();
    let ignoring = |file: &str| Evidence {
        ignored_source: vec![file.into()],
        ..claim(&[])
    };
    assert_eq!(
        paper.attempt(&task("T1"), ignoring("a.js")).charge,
        Charge::Nobody
    );
    assert_eq!(
        paper.attempt(&task("T1"), ignoring("b.js")).outcome,
        Outcome::Claimed
    );
    assert_eq!(
        paper.attempt(&task("T2"), ignoring("a.js")).outcome,
        Outcome::Claimed
    );
}

#[test]
fn a_program_that_stays_missing_is_the_machines_fault() {
    let mut paper = Paper::three_tasks().with_baseline(&[check("make", 0)]);
    let missing = || claim(&[check("make", 127)]);
    assert_eq!(paper.attempt(&task("T1"), missing()).charge, Charge::Nobody);
    assert_eq!(
        paper.attempt(&task("T1"), missing()).charge,
        Charge::Machine
    );
}

#[test]
fn a_check_without_its_program_stops_the_run_after_the_first_task() {
    let mut paper = Paper::three_tasks().with_baseline(&[check("pytets", 127)]);
    assert_eq!(paper.next(), Step::Attempt(task("T1")));
    paper.attempt(&task("T1"), claim(&[check("pytets", 127)]));
    assert_eq!(paper.ends(), State::Failed);
}

#[test]
fn a_script_that_a_later_task_may_create_stops_nothing() {
    let mut paper = Paper::three_tasks().with_baseline(&[check("./test", 127)]);
    paper.attempt(&task("T1"), claim(&[check("./test", 127)]));
    assert_eq!(paper.next(), Step::Attempt(task("T2")));
}

#[test]
fn repairs_that_are_accepted_and_do_not_hold_are_bounded() {
    let mut paper = Paper::new("- [x] T1 a\n").with_baseline(&[check("make", 1)]);
    for _ in 0..2 {
        assert_eq!(paper.next(), Step::LastCheck);
        paper.ledger.checked(&[check("make", 1)], true);
        assert_eq!(paper.next(), Step::Attempt(Unit::Repair));
        paper.attempt(&Unit::Repair, claim(&[check("make", 0)]));
    }
    paper.ledger.checked(&[check("make", 1)], true);
    assert_eq!(paper.ends(), State::Blocked);
}

#[test]
fn a_resume_does_not_trust_an_earlier_last_check() {
    let mut paper = Paper::new("- [x] T1 a\n");
    paper.ledger.checked(&[], true);
    assert_eq!(paper.next(), Step::Finish);
    paper.ledger.resumed();
    assert_eq!(paper.next(), Step::LastCheck);
}

#[test]
fn jobs_never_begin_more_iterations_than_the_limit() {
    let mut paper = Paper::three_tasks();
    paper.settings.run.jobs = Some(3);
    paper.settings.limits.max_iterations = Some(2);
    let under_way = [Step::Attempt(task("T1")), Step::Attempt(task("T2"))];
    assert_eq!(paper.next_beside(&under_way[..1]), under_way[1]);
    assert_eq!(paper.next_beside(&under_way), Step::Wait);
}

#[test]
fn a_claim_is_judged_even_at_a_limit() {
    let mut paper = Paper::three_tasks();
    paper.settings.limits.max_iterations = Some(1);
    paper.iterations = 1;
    assert_eq!(paper.ends(), State::Limit);
    let account = paper.begin(&task("T2"));
    paper.work(&account);
    assert_eq!(paper.next(), Step::Attempt(task("T2")));
}

#[test]
fn a_commit_that_landed_unrecorded_is_judged_first_and_alone() {
    let mut paper = Paper::three_tasks();
    paper.settings.run.jobs = Some(3);
    for id in ["T1", "T2"] {
        let account = paper.begin(&task(id));
        paper.work(&account);
    }
    paper.ledger.in_hand.get_mut(&task("T2")).unwrap().landed = Some("c0ffee".into());
    assert_eq!(paper.next(), Step::Attempt(task("T2")));
    assert_eq!(paper.next_beside(&[paper.next()]), Step::Wait);
}

#[test]
fn a_checkpoint_waits_for_the_jobs_before_it() {
    let mut paper = Paper::new("- [ ] T1 a\n- [ ] HARD STOP\n- [ ] T2 b\n");
    paper.settings.run.jobs = Some(2);
    assert_eq!(paper.next_beside(&[paper.next()]), Step::Wait);
    paper.attempt(&task("T1"), claim(&[]));
    assert_eq!(paper.ends(), State::Paused);
}

#[test]
fn the_number_of_an_interrupted_iteration_is_used_again_unless_it_has_a_claim() {
    let mut paper = Paper::three_tasks();
    let account = paper.begin(&task("T1"));
    assert_eq!(paper.ledger.next_number(&[]), 1);
    assert_eq!(paper.ledger.next_number(&[1]), 2);
    paper.work(&account);
    assert_eq!(paper.ledger.next_number(&[]), 2);
}

#[test]
fn a_single_attempt_is_the_escalated_one() {
    let mut paper = Paper::three_tasks();
    paper.settings.run.attempts = Some(1);
    paper.settings.run.escalate_model = Some("big".into());
    let lineup = lineup::Lineup::of(
        &paper.settings,
        &paper.goals,
        &paper.ledger,
        &task("T1"),
        None,
    );
    assert!(lineup.escalated);
    assert_eq!(lineup.choices[0].model.as_deref(), Some("big"));
}

fn in_doubt() -> Evidence {
    let assessment = Assessment {
        doubts: vec!["a test is gone".into()],
        ..Assessment::default()
    };
    Evidence {
        assessment: Some(assessment),
        ..claim(&[check("test", 0)])
    }
}

#[test]
fn a_doubt_without_a_reason_is_sent_back_once_and_costs_no_attempt() {
    let mut paper = Paper::three_tasks();
    let first = paper.attempt(&task("T1"), in_doubt());
    assert_eq!(
        (first.outcome, first.charge),
        (Outcome::Refused, Charge::Nobody)
    );
    let second = paper.attempt(&task("T1"), in_doubt());
    assert_eq!(second.outcome, Outcome::Verified);
    assert_eq!(paper.ledger.proof(), Some(Proof::Doubted));
}

#[test]
fn a_reason_gets_a_doubt_accepted_unless_proof_is_strict() {
    let explained = || Evidence {
        tests_reason: Some("the task removes that feature".into()),
        ..in_doubt()
    };
    let mut paper = Paper::three_tasks();
    assert!(paper.attempt(&task("T1"), explained()).outcome.accepted());
    paper.settings.proof.strict = true;
    for _ in 0..2 {
        assert_eq!(
            paper.attempt(&task("T2"), explained()).outcome,
            Outcome::Refused
        );
    }
    assert_eq!(paper.next(), Step::GiveUp(task("T2")));
}

#[test]
fn a_loop_has_the_weakest_grade_of_its_tasks() {
    let mut paper = Paper::three_tasks();
    paper.attempt(&task("T1"), claim(&[check("test", 0)]));
    assert_eq!(paper.ledger.proof(), Some(Proof::Checked));
    paper.attempt(&task("T2"), claim(&[]));
    paper.attempt(&task("T3"), claim(&[check("test", 0)]));
    assert_eq!(paper.ledger.proof(), Some(Proof::Claimed));
}

#[test]
fn the_third_failure_of_the_hidden_check_blocks_and_the_agent_learns_nothing_of_it() {
    let mut paper = Paper::three_tasks();
    let mut endings = Vec::new();
    for _ in 0..3 {
        let evidence = Evidence {
            holdout: Some(check("secret", 1)),
            ..claim(&[])
        };
        let ruling = paper.attempt(&task("T1"), evidence);
        let told = feedback::for_agent(&ruling.feedback);
        assert!(
            told.contains("A hidden check failed") && !told.contains("secret"),
            "{told}"
        );
        endings.push(ruling.ending.map(|ending| ending.state));
    }
    assert_eq!(endings, [None, None, Some(State::Blocked)]);
}

#[test]
fn a_later_repair_does_not_clear_the_doubt_of_an_earlier_one() {
    let mut paper = Paper::three_tasks();
    let explained = Evidence {
        tests_reason: Some("it was wrong".into()),
        ..in_doubt()
    };
    paper.attempt(&Unit::Repair, explained);
    paper.attempt(&Unit::Repair, claim(&[check("test", 0)]));
    assert_eq!(paper.ledger.proof(), Some(Proof::Doubted));
}

#[test]
fn a_skip_that_comes_too_late_leaves_a_fix_done() {
    let mut paper = Paper::three_tasks();
    let fix = fix::Fix {
        id: "fix-1".into(),
        ..fix::Fix::default()
    };
    paper.ledger.fixes.add(&fix);
    let directives = &mut paper.ledger.directives;
    directives.insert(fix.unit(), steering::Directive::Skip);
    paper.attempt(&fix.unit(), claim(&[]));
    paper.ledger.heeded(&fix.unit());
    let state = paper.ledger.fixes.state(&fix.unit());
    assert_eq!(state, Some(&ledger::FixState::Done));
}
