//! A world that is set up as a draw says. What the scripts note is in its folder `sim`.

use std::fmt::{Debug, Write};
use std::fs;
use std::path::PathBuf;

use super::draw::{Draw, Mode, Moment, PlanFile};
use crate::support::World;

pub struct Scene<'a> {
    pub draw: &'a Draw,
    pub world: World,
}

/// What is the user's.
#[derive(Debug, PartialEq)]
pub struct Look {
    pub main: String,
    /// What no run may change: the branch that is checked out, the other refs, the private files.
    pub private: String,
    /// What only a run in place may change: every file, and what is staged.
    pub checkout: String,
}

const PRIVATE: &str = "git symbolic-ref HEAD; git for-each-ref refs/heads/feature refs/tags
    cat .env settings.ini; git ls-files -v settings.ini; git config core.sparseCheckout";
const CHECKOUT: &str = "git status --porcelain --ignored
    find . -name .git -prune -o -type f -exec cksum {} + | sort";

impl<'a> Scene<'a> {
    pub fn new(draw: &'a Draw) -> Self {
        let mut scene = Self {
            draw,
            world: World::new(),
        };
        let path = &scene.world.env["PATH"];
        // Only ralph's own calls of git pass through the shim in the first folder.
        let (_, tools) = path.split_once(':').unwrap();
        let variables = [
            // A seed starts hundreds of programs, which then have no locale to load.
            ("LANG", "C".to_owned()),
            ("TOOLS", tools.to_owned()),
            ("SIM", scene.path("").display().to_string()),
            ("PLAN", scene.plan().to_owned()),
            ("FEATURES", names(&draw.features, " ")),
        ];
        scene.world.env.extend(variables);
        scene
    }

    pub fn build(&self) {
        fs::create_dir_all(self.path("tokens")).unwrap();
        self.write("agent.sh", include_str!("agent.sh"));
        self.write("moment.sh", include_str!("moment.sh"));
        self.world.write("check.sh", include_str!("check.sh"));
        let mut plan = String::new();
        for (task, misdeeds) in self.draw.tasks().zip(&self.draw.misdeeds) {
            self.write(&format!("misdeeds-{task}"), &names(misdeeds, "\n"));
            writeln!(plan, "- [ ] {task} Build (verify: test -f src/{task}.txt)").unwrap();
        }
        if self.draw.plan == PlanFile::Committed {
            self.world.write(self.plan(), &plan);
        }
        let moments: Vec<_> = self.draw.cuts.iter().map(|cut| cut.moment).collect();
        let script = include_str!("repository.sh");
        let arguments = ["-c", script, "repository", &names(&moments, " ")];
        self.world.spawn("sh", &arguments).wait().exits(0);
        self.world.write(self.plan(), &plan);
        if self.draw.cuts_at(Moment::BeforeGit) {
            let shim = "set -- BeforeGit \"$@\"; . \"$SIM/moment.sh\"; shift";
            let script = format!("{shim}; exec \"$TOOLS/git\" \"$@\"");
            self.world.script("../bin/git", &script);
        }
    }

    pub fn plan(&self) -> &'static str {
        match self.draw.plan {
            PlanFile::Committed | PlanFile::Uncommitted => "plan.md",
            PlanFile::Ignored => ".private/plan.md",
        }
    }

    /// The command that starts the run.
    pub fn start(&self) -> String {
        let backlog = format!("--plan {}", self.plan());
        let work = match self.draw.mode {
            Mode::InPlace => backlog,
            Mode::Worktree => backlog + " --worktree",
            Mode::Jobs => backlog + " --jobs 2",
            Mode::WorktreeWithoutPlan => "Build --worktree --verify 'test -f src/T1.txt'".into(),
        };
        format!(
            "ralph run {work} --verify 'sh check.sh' --agent 'sh \"$SIM/agent.sh\"' \
             --commit-message 'feat: {{title}}' --max-iterations 60"
        )
    }

    pub fn look(&self) -> Look {
        Look {
            main: self.world.git(&["rev-parse", "main"]),
            private: self.world.sh(PRIVATE).out,
            checkout: self.world.sh(CHECKOUT).out,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.world.root.join("sim").join(name)
    }

    /// Empty if the file is not there.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }
}

fn names(variants: &[impl Debug], separator: &str) -> String {
    let names: Vec<_> = variants.iter().map(|one| format!("{one:?}")).collect();
    names.join(separator)
}
