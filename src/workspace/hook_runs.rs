//! Reads from git's trace which hooks it ran, and how they ended.

use serde::Deserialize;

use crate::text;

/// What became of the hooks of one `git commit`.
#[derive(Debug, Default, PartialEq)]
pub struct HookRuns {
    pub any: bool,
    /// The hook that failed or never ended, with its exit status.
    pub failed: Option<(String, Option<i32>)>,
}

#[derive(Deserialize)]
struct TraceEvent {
    event: String,
    /// The id of a git process, below that of the one that started it.
    sid: String,
    child_id: Option<u32>,
    hook_name: Option<String>,
    code: Option<i32>,
}

impl HookRuns {
    /// The trace is in the trace2 event format. If git ran twice, the second time counts.
    pub fn read(trace: &str) -> Self {
        let events = trace.lines().map(serde_json::from_str::<TraceEvent>);
        let events: Vec<_> = events.flatten().collect();
        let starts = events.iter().filter(|event| event.event == "start");
        // A git that a hook started has a longer id than the git that started the hook.
        let depth = |start: &&TraceEvent| start.sid.matches('/').count();
        let Some(commit) = starts.rev().min_by_key(depth) else {
            return Self::default();
        };
        let own = || events.iter().filter(|event| event.sid == commit.sid);
        let mut runs = Self::default();
        for start in own() {
            let Some(hook) = &start.hook_name else {
                continue;
            };
            let exit =
                own().find(|exit| exit.event == "child_exit" && exit.child_id == start.child_id);
            let code = exit.and_then(|exit| exit.code);
            runs.any = true;
            if code != Some(0) && !hook.starts_with("post-") && hook != "reference-transaction" {
                runs.failed = Some((text::line(hook, 40), code));
            }
        }
        runs
    }
}
