//! What the help lists under which heading. The commonest comes first, in a group and among them.

pub struct Group {
    pub heading: &'static str,
    /// Subcommands, or options by their long names and other arguments by their fields' names.
    pub members: &'static [&'static str],
}

pub const COMMANDS: &[Group] = &[
    Group {
        heading: "Start a job",
        members: &["run", "draft", "plan"],
    },
    Group {
        heading: "Watch it",
        members: &["status", "watch", "log"],
    },
    Group {
        heading: "Steer it",
        members: &["note", "answer", "skip", "pause", "resume", "cancel"],
    },
    Group {
        heading: "The morning after",
        members: &["report", "fix", "merge", "prune"],
    },
    Group {
        heading: "Set up",
        members: &["init", "install", "doctor", "completions", "uninstall"],
    },
    Group {
        heading: "For scripts and hooks",
        members: &["start", "hook"],
    },
];

/// For `ralph run` and `ralph start`. Each shows those that it has.
pub const NEW_LOOP: &[Group] = &[
    Group {
        heading: "What to work on",
        members: &[
            "words",
            "plan",
            "prompt-file",
            "task",
            "plan-tasks",
            "continue",
        ],
    },
    Group {
        heading: "When it is done",
        members: &[
            "verify",
            "verify-timeout",
            "completion-promise",
            "blocked-promise",
        ],
    },
    Group {
        heading: "Limits",
        members: &[
            "max-cost",
            "max-time",
            "until",
            "max-iterations",
            "max-tokens",
            "max-quota",
            "extra-usage",
            "max-stall",
            "attempts",
            "timeout",
            "idle-timeout",
        ],
    },
    Group {
        heading: "Where it works",
        members: &[
            "session",
            "worktree",
            "jobs",
            "setup",
            "no-commit",
            "commit-message",
        ],
    },
    Group {
        heading: "Which agent, and what it may do",
        members: &[
            "model",
            "escalate-model",
            "allow",
            "permissions",
            "with",
            "fallback",
            "agent",
            "claude_args",
        ],
    },
    Group {
        heading: "Guarding against shortcuts",
        members: &[
            "protect",
            "tests-first",
            "review",
            "review-with",
            "holdout",
            "strict-proof",
            "test-files",
            "no-proof",
        ],
    },
    Group {
        heading: "Improving a score",
        members: &["minimize", "maximize", "target"],
    },
    Group {
        heading: "While you are away",
        members: &["detach", "notify", "notify-on"],
    },
    Group {
        heading: "Other options",
        members: &["dry-run", "no-config", "help"],
    },
];

pub const RESUME: &[Group] = &[
    Group {
        heading: "Which loop",
        members: &["id", "session"],
    },
    Group {
        heading: "Limits, which a live loop can change too",
        members: LIMITS_OF_RESUME,
    },
    Group {
        heading: "When it is done",
        members: &[
            "accept-changes",
            "verify",
            "review",
            "review-with",
            "no-review",
        ],
    },
    PLACE_OF_RESUME,
    AGENT_OF_RESUME,
    Group {
        heading: "Other options",
        members: &["detach", "help"],
    },
];

pub const FIX: &[Group] = &[
    Group {
        heading: "The fault",
        members: &["words", "verify", "task", "loop", "dry-run"],
    },
    Group {
        heading: "Limits",
        members: LIMITS_OF_RESUME,
    },
    Group {
        heading: "When it is done",
        members: &["accept-changes", "review", "review-with", "no-review"],
    },
    PLACE_OF_RESUME,
    AGENT_OF_RESUME,
    Group {
        heading: "Other options",
        members: &["detach", "help"],
    },
];

const LIMITS_OF_RESUME: &[&str] = &[
    "max-cost",
    "max-time",
    "until",
    "max-iterations",
    "max-tokens",
    "max-quota",
    "max-stall",
];

const PLACE_OF_RESUME: Group = Group {
    heading: "Where it works",
    members: &["jobs", "setup", "commit-message"],
};

const AGENT_OF_RESUME: Group = Group {
    heading: "Which agent, and what it may do",
    members: &[
        "model",
        "allow",
        "permissions",
        "with",
        "fallback",
        "extra-usage",
        "claude_args",
    ],
};
