//! The table: what task lists call their parts, and what their words mean. Earlier keys win.

/// The keys of a task.
pub struct Keys {
    pub id: &'static [&'static str],
    pub title: &'static [&'static str],
    /// True or false. The first is written where a whole list has no mark.
    pub flag: &'static [&'static str],
    pub status: &'static [&'static str],
    pub skipped: &'static [&'static str],
    pub dependencies: &'static [&'static str],
    pub subtasks: &'static [&'static str],
    /// Tasks with the same number may run side by side.
    pub group: &'static [&'static str],
}

impl Keys {
    /// Whether the key says which task this is or where it stands, and so must leave no doubt.
    pub fn is_decisive(&self, key: &str) -> bool {
        let lists = [
            self.id,
            self.flag,
            self.status,
            self.dependencies,
            self.subtasks,
        ];
        key == "title" || key == BLOCKED_KEY || lists.iter().any(|keys| keys.contains(&key))
    }
}

pub const STORIES_KEY: &str = "userStories";
pub const SPRINT_KEY: &str = "development_status";
pub const BLOCKED_KEY: &str = "blocked";
pub const SKIPPED_KEY: &str = "skipped";
pub const LISTS: &[&str] = &[STORIES_KEY, "user_stories", "stories", "tasks", "features"];
pub const REASONS: &[&str] = &["blockedReason", "blocked_reason"];

pub const USUAL: Keys = Keys {
    id: &["id", "ID", "taskId", "task_id", "storyId", "story_id"],
    title: &[
        "title",
        "name",
        "subject",
        "summary",
        "task",
        "story",
        "feature",
        "description",
        "content",
        "text",
    ],
    flag: &[
        "passes",
        "passing",
        "passed",
        "completed",
        "complete",
        "done",
        "isDone",
        "isCompleted",
    ],
    status: &["status", "state"],
    skipped: &[SKIPPED_KEY],
    dependencies: &[
        "dependsOn",
        "depends_on",
        "dependencies",
        "depends",
        "deps",
        "blockedBy",
        "blocked_by",
    ],
    subtasks: &[
        "subtasks",
        "subTasks",
        "sub_tasks",
        "children",
        "tasks",
        "stories",
        STORIES_KEY,
    ],
    group: &["parallel_group"],
};

/// In a `prd.json`, a story answers for all that is listed in it.
pub const STORIES: Keys = Keys {
    subtasks: &[],
    ..USUAL
};

/// For a loop that was stored without a reading.
pub const ORIGINAL: Keys = Keys {
    id: &["id"],
    title: &["title"],
    flag: &["passes"],
    status: &[],
    skipped: &[],
    dependencies: &["dependsOn"],
    subtasks: &[],
    group: &[],
};

/// Where agents and the formats' own tools record how the work goes, spelled as `bare` leaves them.
const PROGRESS: &[&str] = &[
    "attempts",
    "blocked",
    "blockedreason",
    "commit",
    "completedat",
    "completeddate",
    "completionnotes",
    "evidence",
    "implementationnotes",
    "inprogress",
    "lastrun",
    "lastupdated",
    "note",
    "notes",
    "parentid",
    "parenttaskid",
    "previousstatus",
    "skipped",
    "started",
    "startedat",
    "updated",
    "updatedat",
    "verifiedat",
];

pub fn is_progress(key: &str) -> bool {
    PROGRESS.contains(&bare(key).as_str())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StatusWord {
    Open,
    Started,
    Done,
    Skipped,
    Blocked,
    /// Any other word, such as `review` or `deferred`. Only a person knows what it waits for.
    Parked,
}

impl StatusWord {
    pub fn of(word: &str) -> Self {
        match bare(word).as_str() {
            "pending" | "todo" | "open" | "new" | "backlog" | "planned" | "queued" | "ready"
            | "readyfordev" | "drafted" | "notstarted" | "notdone" | "notimplemented"
            | "incomplete" | "failing" | "failed" | "fail" => Self::Open,
            "inprogress" | "contexted" | "started" | "doing" | "active" | "wip" | "partial" => {
                Self::Started
            }
            "done" | "completed" | "complete" | "finished" | "closed" | "passing" | "passed"
            | "passes" | "pass" | "verified" => Self::Done,
            "skipped" | "cancelled" | "canceled" | "dropped" | "removed" | "superseded"
            | "obsolete" | "descoped" | "wontdo" | "wontfix" => Self::Skipped,
            "blocked" => Self::Blocked,
            _ => Self::Parked,
        }
    }
}

/// Whether a status says that the work is handed in, for a person to accept.
pub fn is_review(word: &str) -> bool {
    matches!(
        bare(word).as_str(),
        "review" | "inreview" | "readyforreview" | "needsreview"
    )
}

/// The lowest is the most urgent.
pub fn priority(word: &str) -> Option<i64> {
    match word.to_lowercase().as_str() {
        "critical" | "urgent" | "highest" => Some(0),
        "high" | "must" | "must-have" => Some(1),
        "medium" | "normal" | "should" | "should-have" => Some(2),
        "low" | "could" | "could-have" => Some(3),
        number => number
            .trim_start_matches('p')
            .trim_end_matches(".0")
            .parse()
            .ok(),
    }
}

/// The same for `in-progress`, `In Progress`, `in_progress` and `inProgress`.
fn bare(word: &str) -> String {
    word.replace(['-', '_', ' ', '\'', '✅'], "").to_lowercase()
}
