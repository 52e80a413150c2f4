//! The rulings on iterations that work on the whole job.

use proptest::prelude::*;

use super::feedback::Check;
use super::goals::{Goals, Ids};
use super::limits::{Spend, Used};
use super::promise::Said;
use super::*;
use crate::plan::{Format, Plan};
use crate::settings::units::Span;
use crate::settings::{Limits, typed};

const DONE: &str = "<promise>DONE</promise>";

fn settings(options: &str) -> Settings {
    let Ok(typed::Typed::Loop { settings, .. }) = typed::read(&format!("go {options}")) else {
        panic!("{options}")
    };
    *settings
}

fn check(exit: i32, output: &str) -> Check {
    Check {
        command: "make".into(),
        exit: Some(exit),
        output: output.into(),
        ..Check::default()
    }
}

fn evidence(message: &str, checks: &[Check]) -> Evidence {
    Evidence {
        said: promise::read(message, &["DONE".into()], Some("BLOCKED")),
        checks: checks.into(),
        progressed: true,
        ..Evidence::default()
    }
}

/// The rulings on iterations in a row, up to the one that ends the loop.
fn verdicts(options: &str, iterations: impl IntoIterator<Item = Evidence>) -> Vec<Ruling> {
    let settings = settings(options);
    let mut rulings: Vec<Ruling> = Vec::new();
    for (mut evidence, count) in iterations.into_iter().zip(1..100) {
        evidence.used.iterations = count;
        let memory = rulings
            .last()
            .map(|last| last.memory.clone())
            .unwrap_or_default();
        rulings.push(rule_whole(&settings, &memory, &evidence));
        if rulings.last().unwrap().ending.is_some() {
            break;
        }
    }
    rulings
}

fn rule_whole(settings: &Settings, memory: &Memory, evidence: &Evidence) -> Ruling {
    let ledger = &Ledger::default();
    rule(settings, Past { ledger, memory }, evidence)
}

fn ends(rulings: &[Ruling]) -> (usize, State) {
    let ending = rulings.last().unwrap().ending.as_ref();
    (rulings.len(), ending.unwrap().state)
}

fn plan(text: &str) -> Plan {
    Plan::parse(text.into(), Format::MARKDOWN).unwrap()
}

fn goals(text: &str) -> Goals {
    Goals::of(&plan(text))
}

fn with_plan(start: &str, now: &str) -> Evidence {
    Evidence {
        plan: Some(goals(start).standing(Ok(&plan(now)), &Ids::new(), &Ids::new())),
        ..evidence("", &[])
    }
}

fn always(evidence: Evidence) -> impl Iterator<Item = Evidence> {
    std::iter::repeat(evidence)
}

const TWO_ITERATIONS: &str = "--max-iterations 2 --completion-promise DONE";

#[test]
fn success_on_the_last_iteration_is_success() {
    let all = verdicts(TWO_ITERATIONS, [evidence("", &[]), evidence(DONE, &[])]);
    assert_eq!(ends(&all), (2, State::Done));
}

#[test]
fn a_loop_without_a_claim_ends_at_its_limit() {
    let all = verdicts(TWO_ITERATIONS, always(evidence("", &[])));
    assert_eq!(ends(&all), (2, State::Limit));
}

#[test]
fn green_checks_alone_prove_nothing() {
    let all = verdicts("--verify make", always(evidence("", &[check(0, "")])));
    assert_eq!(ends(&all), (30, State::Limit));
}

#[test]
fn intact_protected_files_alone_prove_nothing() {
    let all = verdicts("--protect x", always(evidence("", &[])));
    assert_eq!(ends(&all), (30, State::Limit));
}

#[test]
fn a_phrase_given_as_a_completion_promise_is_only_that() {
    let read = |options| {
        let settings = settings(options);
        promise::read(
            "<promise>BLOCKED</promise>",
            &settings.promises,
            settings.blocked(),
        )
    };
    assert_eq!(read("--completion-promise BLOCKED"), Said::Done);
    assert!(matches!(read(""), Said::Blocked(_)));
}

#[test]
fn an_idle_agent_is_warned_before_it_stalls() {
    let all = verdicts("", always(Evidence::default()));
    assert_eq!(ends(&all), (3, State::Stalled));
    assert_eq!(all[1].feedback, [Feedback::Idle]);
}

#[test]
fn with_max_stall_zero_an_idle_agent_never_stalls() {
    let all = verdicts("--max-stall 0", always(Evidence::default()));
    assert_eq!(ends(&all), (30, State::Limit));
}

#[test]
fn progress_ends_an_idle_streak() {
    let round = [Evidence::default(), Evidence::default(), evidence("", &[])];
    let all = verdicts("", round.into_iter().cycle());
    assert_eq!(ends(&all), (30, State::Limit));
}

#[test]
fn claims_refused_for_one_failure_stall_whatever_its_timings() {
    let timed = (1..).map(|n| {
        let output = format!("1 failed in {n}.5s at 10:0{n}:59, pid 1234{n}");
        evidence(DONE, &[check(1, &output)])
    });
    let all = verdicts("--verify make", timed);
    assert_eq!(ends(&all), (6, State::Stalled));
    assert_eq!(all[4].feedback.last(), Some(&Feedback::SameClaim));
}

#[test]
fn claims_refused_for_ever_fewer_failures_do_not_stall() {
    let improving = (1..).map(|n| evidence(DONE, &[check(1, &format!("{} failed", 100 - n))]));
    let all = verdicts("--verify make", improving);
    assert_eq!(ends(&all), (30, State::Limit));
}

#[test]
fn a_check_that_merely_keeps_failing_earns_a_warning() {
    let all = verdicts("--verify make", always(evidence("", &[check(1, "no")])));
    assert_eq!(ends(&all), (30, State::Limit));
    assert_eq!(all[2].feedback.last(), Some(&Feedback::SameFailure));
}

#[test]
fn a_check_that_cannot_start_fails_the_loop_after_one_warning() {
    let all = verdicts("--verify make", always(evidence("", &[check(127, "")])));
    assert_eq!(ends(&all), (2, State::Failed));
}

#[test]
fn the_agent_may_create_a_check_that_cannot_start() {
    let created = [
        evidence("", &[check(127, "")]),
        evidence(DONE, &[check(0, "")]),
    ];
    assert_eq!(ends(&verdicts("--verify make", created)), (2, State::Done));
}

#[test]
fn a_dropped_item_is_asked_for_and_then_blocks() {
    for now in [
        "- [x] T1 a",
        "- [x] T1 a\n- [-] T2 b",
        "- [x] T1 a\n# Optional\n- [ ] T2 b",
    ] {
        let all = verdicts("--plan p", always(with_plan("- [ ] T1 a\n- [ ] T2 b", now)));
        assert_eq!(
            all[1].ending,
            Some(Ending::new(
                State::Blocked,
                "dropped from the plan unticked: T2 b"
            ))
        );
    }
}

#[test]
fn an_item_whose_tick_counted_may_be_cleared_away() {
    let tidied = goals("- [ ] T1 a\n- [ ] T2 b").standing(
        Ok(&plan("- [x] T1 a")),
        &["T2".into()].into(),
        &Ids::new(),
    );
    assert_eq!(tidied.lost, [""; 0]);
}

#[test]
fn a_checkpoint_pauses_however_the_agent_treats_it() {
    let start = "- [ ] T1 a\n- [ ] HARD STOP\n- [ ] T2 b";
    for (now, pauses) in [
        (start, false),
        ("- [ ] T1 a\n- [ ] T2 b", false),
        ("- [x] T1 a\n- [ ] HARD STOP\n- [ ] T2 b", true),
        ("- [!] T1 a\n- [ ] HARD STOP\n- [ ] T2 b", true),
        ("- [x] T1 a\n- [x] HARD STOP\n- [x] T2 b", true),
        ("- [x] T1 a\n- [-] HARD STOP\n- [ ] T2 b", true),
        ("- [ ] T1 a\n- [ ] HARD STOP\n- [x] T2 b", true),
        ("- [x] T1 a\n- [ ] T2 b", true),
    ] {
        let verdict = verdicts("--plan p", [with_plan(start, now)]).remove(0);
        assert_eq!(
            verdict.outcome == Outcome::End(State::Paused),
            pauses,
            "{now}"
        );
    }
}

#[test]
fn jobs_never_hold_more_than_is_left() {
    assert_eq!(
        [&[][..], &[3.0], &[3.0, 3.0]].map(|held| limits::share(9.0, held, 3)),
        [Some(3.0); 3]
    );
    assert_eq!(limits::share(5.0, &[5.0], 2), None);
}

#[test]
fn no_prompt_of_ralphs_states_a_promise() {
    let settings =
        settings("--verify make --plan p --completion-promise DONE --completion-promise OK");
    let feedback = feedback::for_agent(&[
        Feedback::Failed(check(1, &format!("```\n{DONE}"))),
        Feedback::NearMiss,
    ]);
    let previous = ledger::Handover {
        closing: DONE.into(),
        ..ledger::Handover::default()
    };
    let brief = prompt::Brief {
        first: true,
        previous: Some(&previous),
        lessons: DONE,
        feedback: &feedback,
        ..prompt::Brief::new(&settings, 1)
    };
    assert_eq!(
        promise::read(&brief.after(""), &settings.promises, settings.blocked()),
        Said::NearMiss
    );
    assert_eq!(lessons::stated(&brief.after("")), [""; 0]);
}

const MESSAGES: &[&str] = &["", DONE, DONE, DONE, "DONE", "<promise>BLOCKED</promise>"];
const EXITS: &[Option<i32>] = &[Some(0), Some(0), Some(0), Some(1), Some(127), None];
const PLANS: &[&str] = &[
    "- [x] a\n- [x] b",
    "- [x] a\n- [x] b",
    "- [x] a\n- [ ] b",
    "- [x] a",
    "- [x] a\n- [!] b",
];

prop_compose! {
    /// With whether every condition for done holds.
    fn any_evidence()(
        message in prop::sample::select(MESSAGES),
        exits in prop::collection::vec(prop::sample::select(EXITS), 0..3),
        now in prop::sample::select(PLANS),
        tampered in prop::bool::weighted(0.2),
        progressed: bool,
        spent in 0..30u64,
    ) -> (Evidence, bool) {
        let all_pass = exits.iter().all(|&exit| exit == Some(0));
        let holds = message == DONE && all_pass && now.ends_with("[x] b") && !tampered;
        let spend = Spend { tokens: 29 - spent, ..Spend::default() };
        let evidence = Evidence {
            said: evidence(message, &[]).said,
            checks: exits.iter().map(|&exit| Check { exit, ..check(0, "") }).collect(),
            tampered: if tampered { vec!["t".into()] } else { Vec::new() },
            progressed,
            used: Used { time: Span(spent), spend, ..Used::default() },
            ..with_plan("- [ ] a\n- [ ] b", now)
        };
        (evidence, holds)
    }
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn done_means_every_condition_holds_no_limit_is_passed_and_there_is_a_reason(
        iterations in prop::collection::vec(any_evidence(), 1..12),
        most in 0..8u32,
        stall in 0..4u32,
    ) {
        let limits = Limits {
            max_iterations: Some(most),
            max_time: Some(Span(27)),
            max_tokens: Some(27),
            max_stall: Some(stall),
            ..Limits::default()
        };
        let settings = Settings { limits, ..settings("--plan p --completion-promise DONE") };
        let mut memory = Memory::default();
        for ((mut evidence, holds), count) in iterations.into_iter().zip(1..) {
            evidence.used.iterations = count;
            let ruling = rule_whole(&settings, &memory, &evidence);
            prop_assert_eq!(ruling.outcome.accepted(), holds);
            prop_assert!(!ruling.reason.is_empty());
            if ruling.ending.is_none() {
                prop_assert!(most == 0 || count < most);
                prop_assert!(evidence.used.time < Span(27) && evidence.used.spend.tokens < 27);
            }
            memory = ruling.memory;
        }
    }

    #[test]
    fn a_message_without_the_tag_is_never_done(
        message in r"(<promise>|</promise>|DONE|`|\n|> |\. |é|\PC){0,20}",
    ) {
        let done = promise::read(&message, &["DONE".into()], Some("BLOCKED")) == Said::Done;
        prop_assert!(!done || message.replace(char::is_whitespace, "").contains(DONE));
    }
}
