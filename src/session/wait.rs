//! Whether a stop ends an iteration, or the agent is only waiting. Nothing here touches the system.
//!
//! No hook fires in an idle session, so a turn may end only if something is sure to start the next.
//! A process may be a server. For one of those the hook holds the stop itself, for a bounded time.

use jiff::{SignedDuration, Timestamp};

use crate::agent::turn::{Work, WorkKind};
use crate::control::watch::{SessionWatch, Wait};

/// Without a bound, an agent that starts new work in every turn would never use up an iteration.
const MOST_WAITS: u32 = 10;
/// The times, from its start, at which a wait for processes is broken off. At each but the last,
/// the agent is asked whether it still waits.
const HOLDS: [SignedDuration; 4] = [
    SignedDuration::from_secs(30),
    SignedDuration::from_mins(3),
    SignedDuration::from_mins(10),
    SignedDuration::from_mins(30),
];
/// A wakeup that is further off than the agent can set its own is a person's reminder.
const FURTHEST_WAKEUP: SignedDuration = SignedDuration::from_mins(65);

pub struct Situation<'a> {
    pub background: &'a [Work],
    /// Whether word from background work is queued for the agent.
    pub notice: bool,
    /// How many of the iteration's tool calls the iteration before did not make.
    pub tried: usize,
    pub now: Timestamp,
}

/// Decides, and notes what the next decision needs.
pub fn decide(watch: &mut SessionWatch, situation: &Situation) -> Option<Wait> {
    let wait = choose(watch, situation);
    let background = situation.background;
    watch.awaited = background.iter().map(|work| work.id.clone()).collect();
    watch.servers.retain(|id| watch.awaited.contains(id));
    watch.tried = situation.tried;
    watch.last_wait = if watch.waits > MOST_WAITS { None } else { wait };
    watch.last_wait
}

fn choose(watch: &mut SessionWatch, situation: &Situation) -> Option<Wait> {
    let now = situation.now;
    let expected = expected(watch, situation);
    let agents = ids_of(&expected, WorkKind::Agent);
    let processes = ids_of(&expected, WorkKind::Process);
    let is_new = |id: &String| !watch.awaited.contains(id);

    if !agents.is_empty() {
        // A wakeup or a monitor may wake the session again and again while an agent hangs.
        if agents.iter().any(is_new) || none_finished(watch, situation) {
            watch.waits += 1;
        }
        return Some(Wait::Agent);
    }
    if let Some(due) = next_wakeup(&expected, now) {
        let wait = Wait::Wakeup(due);
        if watch.last_wait != Some(wait) {
            watch.waits += 1;
        }
        return Some(wait);
    }
    if !processes.is_empty() {
        if processes.iter().any(is_new) {
            watch.waits += 1;
            watch.held_since = Some(now);
        }
        watch.held_since.get_or_insert(now);
        if let Some(until) = next_hold(watch, now) {
            return Some(Wait::Process(until));
        }
        watch.servers.extend(processes);
        return None;
    }
    if situation.notice {
        watch.waits += 1;
        return Some(Wait::Notice);
    }
    None
}

/// The work that the agent seems to be waiting for.
fn expected<'a>(watch: &SessionWatch, situation: &Situation<'a>) -> Vec<&'a Work> {
    let background = situation.background;
    let idle = situation.tried <= watch.tried;
    let still_waiting = match watch.last_wait {
        // What it waited for was the other agent, and not what ran beside that.
        Some(Wait::Agent) => false,
        // An event of a monitor woke it, and more are to come.
        Some(Wait::Process(until) | Wait::Wakeup(until)) if situation.now < until => {
            idle || none_finished(watch, situation)
        }
        _ => idle,
    };
    let is_expected = |work: &&Work| {
        let is_new = !watch.awaited.contains(&work.id);
        let is_server = watch.servers.contains(&work.id);
        work.kind == WorkKind::Agent || is_new || (still_waiting && !is_server)
    };
    background.iter().filter(is_expected).collect()
}

fn none_finished(watch: &SessionWatch, situation: &Situation) -> bool {
    let runs = |id: &String| situation.background.iter().any(|work| work.id == *id);
    watch.awaited.iter().all(runs)
}

fn ids_of(expected: &[&Work], kind: WorkKind) -> Vec<String> {
    let of_kind = expected.iter().filter(|work| work.kind == kind);
    of_kind.map(|work| work.id.clone()).collect()
}

fn next_wakeup(expected: &[&Work], now: Timestamp) -> Option<Timestamp> {
    let wakeups = expected.iter().filter_map(|work| match work.kind {
        WorkKind::Wakeup(due) if due <= now + FURTHEST_WAKEUP => Some(due),
        _ => None,
    });
    wakeups.min()
}

/// When the wait for processes is next broken off. None once it has run its course.
pub fn next_hold(watch: &SessionWatch, now: Timestamp) -> Option<Timestamp> {
    let since = watch.held_since?;
    let mut ends = HOLDS.into_iter().map(|hold| since + hold);
    ends.find(|&until| until > now)
}

/// Takes the processes that are there now for servers, and waits for them no more.
pub fn give_up(watch: &mut SessionWatch) {
    watch.servers.clone_from(&watch.awaited);
}

/// An iteration has been judged, at a stop that had this work in the background.
pub fn reset(watch: &mut SessionWatch, background: &[Work]) {
    watch.awaited = background.iter().map(|work| work.id.clone()).collect();
    watch.waits = 0;
    watch.tried = 0;
    watch.last_wait = None;
    watch.held_since = None;
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn work(id: &str, kind: WorkKind) -> Work {
        let id = id.into();
        Work { id, kind }
    }

    fn shell() -> [Work; 1] {
        [work("shell", WorkKind::Process)]
    }

    fn stop(
        watch: &mut SessionWatch,
        background: &[Work],
        tried: usize,
        second: i64,
    ) -> Option<Wait> {
        let situation = Situation {
            background,
            notice: false,
            tried,
            now: at(second),
        };
        decide(watch, &situation)
    }

    #[test]
    fn an_idle_agent_waits_half_an_hour_for_a_process_and_never_again() {
        let mut watch = SessionWatch::default();
        let waits = [0, 30, 180, 600, 1800].map(|second| stop(&mut watch, &shell(), 1, second));
        let held = |second| Some(Wait::Process(at(second)));
        assert_eq!(waits, [held(30), held(180), held(600), held(1800), None]);
        reset(&mut watch, &shell());
        assert_eq!(stop(&mut watch, &shell(), 0, 1801), None);
    }

    #[test]
    fn wakes_beside_an_agent_that_never_finishes_are_bounded() {
        let mut watch = SessionWatch::default();
        let agent = [work("agent", WorkKind::Agent)];
        let waits = (0..20).map_while(|second| stop(&mut watch, &agent, 1, second));
        assert_eq!(waits.count(), MOST_WAITS as usize);
    }

    #[test]
    fn an_agent_that_goes_on_working_when_asked_is_not_waiting() {
        let mut watch = SessionWatch::default();
        stop(&mut watch, &shell(), 1, 0);
        assert_eq!(stop(&mut watch, &shell(), 2, 31), None);
        reset(&mut watch, &shell());
        assert_eq!(stop(&mut watch, &shell(), 1, 40), None);
    }

    #[test]
    fn an_iteration_that_tries_nothing_new_waits_for_an_older_process() {
        let mut watch = SessionWatch::default();
        reset(&mut watch, &shell());
        assert_eq!(
            stop(&mut watch, &shell(), 0, 5),
            Some(Wait::Process(at(35)))
        );
    }

    #[test]
    fn a_monitor_that_never_falls_silent_is_bounded_too() {
        let mut watch = SessionWatch::default();
        let judged = (0..4000_u16).find(|&second| {
            stop(&mut watch, &shell(), second.into(), i64::from(second) * 7).is_none()
        });
        assert!(judged.is_some_and(|second| (1..=1800 / 7 + 1).contains(&second)));
    }

    #[test]
    fn a_wakeup_ends_the_turn_even_beside_a_server() {
        let [server] = shell();
        let background = [server, work("cron", WorkKind::Wakeup(at(90)))];
        let wait = stop(&mut SessionWatch::default(), &background, 1, 0);
        assert_eq!(wait, Some(Wait::Wakeup(at(90))));
    }

    #[test]
    fn a_reminder_for_tomorrow_is_not_waited_for() {
        let background = [work("cron", WorkKind::Wakeup(at(86_400)))];
        assert_eq!(stop(&mut SessionWatch::default(), &background, 0, 0), None);
    }

    #[test]
    fn a_recurring_wakeup_is_waited_for_ten_times() {
        let mut watch = SessionWatch::default();
        let judged = (0..100).find(|minute| {
            let background = [work("cron", WorkKind::Wakeup(at(minute * 60 + 60)))];
            stop(&mut watch, &background, 0, minute * 60).is_none()
        });
        assert_eq!(judged, Some(10));
    }
}
