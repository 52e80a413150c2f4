//! A small project, and a shell script as its agent.
//!
//! In every language it has the same three functions. `label` uses a real package, and has a test
//! that passes. `total` and `reduced` are each wrong by one, and have no test.

use std::path::PathBuf;

use super::contents::Contents;
use super::tools::connected_world;
use crate::support::*;

/// Runs the script that the test wrote for this task, and claims the work.
const AGENT: &str = r#"cat > /dev/null
sh -e "$HOME/task-$RALPH_TASK_ID" >> "$HOME/agent.log" 2>&1 || touch "$HOME/failed"
echo '<promise>DONE</promise>'"#;

/// The shop in one language, as one tool installs it.
#[derive(Clone, Copy)]
pub struct Kind {
    /// Writes the project, installs it, and gives the folders that hold what was installed.
    pub install: fn(&mut World) -> Vec<PathBuf>,
    /// The file with the three functions.
    pub source: &'static str,
    /// The path of a new test, with `NAME` to fill in.
    pub test_path: &'static str,
    /// A test called `NAME`, which says that `FUNCTION(6, 2)` is `EXPECTED`.
    pub test_text: &'static str,
    /// What must run after an edit, where the tests do not build the code.
    pub build: Option<&'static str>,
    /// Where the person's built files are, below the world's root.
    pub build_folder: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub struct Bug {
    pub function: &'static str,
    /// The expression to which the function adds one.
    formula: &'static str,
    pub right_answer: u32,
}

pub const TOTAL: Bug = Bug {
    function: "total",
    formula: "price * count",
    right_answer: 12,
};

pub const REDUCED: Bug = Bug {
    function: "reduced",
    formula: "price - discount",
    right_answer: 4,
};

pub struct Shop {
    pub world: World,
    kind: Kind,
    installed: Vec<PathBuf>,
}

impl Shop {
    /// Installed and committed, with the `ralph.toml` that `ralph init` writes.
    pub fn new(kind: Kind) -> Self {
        let mut world = connected_world();
        let installed = (kind.install)(&mut world);
        world.script("../bin/agent", AGENT);
        world.commit();
        let shown = world.ralph(&["init"]).exits(0);
        has(&shown, "\n  passes");
        lacks(&shown, "No test command is on");
        world.commit();
        Self {
            world,
            kind,
            installed,
        }
    }

    /// The person's installed packages as they are now.
    pub fn packages(&self) -> Contents {
        Contents::of(self.installed.clone())
    }

    /// The same with their built files, which only a run in place may change.
    pub fn dependencies(&self) -> Contents {
        let mut folders = self.installed.clone();
        folders.extend(self.kind.build_folder.map(|it| self.world.root.join(it)));
        Contents::of(folders)
    }

    /// Commits a plan with the tasks T1, T2 and so on. Each script is the agent's work on one.
    pub fn plan(&self, scripts: &[&str]) {
        let mut tasks = Vec::new();
        for (number, script) in (1..).zip(scripts) {
            tasks.push(format!("- [ ] T{number} Do part {number}\n"));
            self.world.write(&format!("../home/task-T{number}"), script);
        }
        self.world.write("TODO.md", &tasks.concat());
        self.world.commit();
    }

    /// Works through the plan, and gives what the person saw. Each task has one attempt.
    #[track_caller]
    pub fn run(&self, options: &str) -> String {
        let line = format!("ralph run --agent agent --attempts 1 {options}");
        let ran = self.world.sh(&line);
        let shown = ran.out + &ran.err;
        let log = self.world.read("../home/agent.log");
        assert!(
            !self.world.exists("../home/failed"),
            "the agent's script failed:\n{log}\n{shown}"
        );
        shown
    }

    /// The run is done and proven, though every check passed before the work.
    #[track_caller]
    pub fn is_proven_by_a_new_test(&self, shown: &str) {
        let status = self.world.status();
        assert_eq!(status["state"], "done", "{shown}");
        assert_eq!(status["proof"], "proven", "{shown}");
        lacks(shown, "failed (exit status");
    }

    pub fn main(&self) -> String {
        self.world.git(&["rev-parse", "main"])
    }

    pub fn source_on_main(&self) -> String {
        let file = format!("main:{}", self.kind.source);
        self.world.git(&["show", &file])
    }

    #[track_caller]
    pub fn has_on_main_the_fix_of(&self, bug: Bug) {
        let source = self.source_on_main();
        has(&source, bug.formula);
        lacks(&source, &format!("{} + 1", bug.formula));
        let test = self.kind.test_path.replace("NAME", bug.function);
        self.world.git(&["show", &format!("main:{test}")]);
    }

    /// Brings the person's own built files up to date.
    pub fn build(&self) {
        if let Some(build) = self.kind.build {
            self.world.sh(build).exits(0);
        }
    }

    /// A script that mends a function, and adds a test for it.
    pub fn fix(&self, bug: Bug) -> String {
        let formula = bug.formula.replace('*', r"\*");
        let edit = sed_in_place(&format!(r"s/\({formula}\) + 1/\1/"), self.kind.source);
        let test = self.add_test(bug.function, bug.function, bug.right_answer);
        let build = self.kind.build.unwrap_or_default();
        format!("{edit}\n{test}\n{build}\n")
    }

    /// A script that breaks `label`, and builds nothing.
    pub fn break_label(&self) -> String {
        sed_in_place("s/Item/Broken/", self.kind.source)
    }

    /// A script that adds a test.
    pub fn add_test(&self, name: &str, function: &str, expected: u32) -> String {
        let path = self.kind.test_path.replace("NAME", name);
        let text = self.kind.test_text.replace("NAME", name);
        let text = text.replace("FUNCTION", function);
        let text = text.replace("EXPECTED", &expected.to_string());
        format!("cat > {path} <<'END'\n{text}END")
    }
}
