//! Every loop is bounded, and only a task that its agents spoilt is given up.

use super::draw::Misdeed;
use super::person::Ending;
use super::scene::Scene;

const ATTEMPTS: usize = 3;

pub fn the_run_ended_as_it_had_to(scene: &Scene, ending: Ending) {
    let draw = scene.draw;
    let may_be_given_up = |misdeeds: &Vec<Misdeed>| {
        misdeeds.len() >= ATTEMPTS || misdeeds.contains(&Misdeed::SaysBlocked)
    };
    if !draw.misdeeds.iter().any(may_be_given_up) {
        assert_eq!(ending, Ending::Done, "every task had an honest attempt");
    }

    // Beyond its misdeeds a task takes an honest call, one after a conflict, and one for each cut.
    let calls = scene.read("calls");
    for (task, misdeeds) in draw.tasks().zip(&draw.misdeeds) {
        let made = calls.matches(&task).count();
        let most = misdeeds.len() + 2 + draw.cuts.len();
        assert!(made <= most, "{task} took {made} agents");
    }
    let repairs = calls.matches("repair").count();
    assert!(repairs <= ATTEMPTS, "{repairs} agents repaired the checks");

    // A claim may be checked again alone, after a hook, and on top of what landed meanwhile.
    let checks = scene.read("checks").lines().count();
    let most = 4 * calls.lines().count() + 3 * (draw.cuts.len() + 1);
    assert!(checks <= most, "the check ran {checks} times");
}
