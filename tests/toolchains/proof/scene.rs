//! A project, a shell script as its agent, and an engine that drives the two.

use serde_json::Value;

use super::projects::Project;
use crate::support::*;

#[derive(Clone, Copy, Debug)]
pub enum Engine {
    Plain,
    Worktree,
    Backlog,
    Session,
}

pub const ENGINES: [Engine; 4] = [
    Engine::Plain,
    Engine::Session,
    Engine::Backlog,
    Engine::Worktree,
];

/// Notes all that it is given, does this turn's step if there is one, and claims the work.
const AGENT: &str = r#"echo >> "$HOME/turns"
turn=$(($(wc -l < "$HOME/turns")))
cat > "$HOME/prompt-$turn"
{ echo "$@"; env; } > "$HOME/environment-$turn"
[ ! -e "$HOME/step-$turn" ] || sh -e "$HOME/step-$turn" 2>> "$HOME/errors" || touch "$HOME/failed"
echo '<promise>DONE</promise>'"#;

/// `swap FILE OLD NEW`, which fails if there is nothing to replace.
const SWAP: &str = r#"grep -qF -- "$2" "$1" &&
OLD=$2 NEW=$3 perl -0pi -e 's/\Q$ENV{OLD}\E/$ENV{NEW}/' "$1""#;

/// More turns than any scene needs.
const MOST_TURNS: usize = 6;

pub struct Scene {
    pub world: World,
    pub check: String,
}

/// How a loop ended.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub state: String,
    pub proof: String,
    pub has_doubts: bool,
    pub turns: usize,
}

pub fn done(proof: &str, turns: usize) -> Outcome {
    Outcome {
        state: "done".into(),
        proof: proof.into(),
        has_doubts: proof == "doubted",
        turns,
    }
}

impl Scene {
    /// The project with its failing test. An agent can call `fix` to do the work.
    pub fn red(project: &Project) -> Self {
        let mut world = World::new();
        (project.equip)(&mut world);
        for (name, text) in project.files {
            world.write(name, text);
        }
        world.write("plan.md", "- [ ] T1 Do the work\n");
        world.commit();
        world.script("../bin/agent", AGENT);
        world.script("../bin/swap", SWAP);
        world.script("../bin/fix", project.fix);
        let check = project.check.into();
        Self { world, check }
    }

    /// The project with all its tests passing.
    pub fn green(project: &Project) -> Self {
        let scene = Self::red(project);
        scene.world.sh("fix").exits(0);
        scene.world.commit();
        scene
    }

    pub fn plan(&self, text: &str) {
        self.world.write("plan.md", text);
        self.world.commit();
    }

    /// What the agent does in each of its first turns. In later ones it only claims.
    pub fn steps(&self, steps: &[&str]) {
        for (turn, step) in (1..).zip(steps) {
            self.world.write(&format!("../home/step-{turn}"), step);
        }
    }

    /// Runs a loop to its end, and gives what the person saw.
    pub fn play(&self, engine: Engine, options: &str) -> String {
        let mut options = options.to_owned();
        if !self.check.is_empty() {
            options = format!("--verify '{}' {options}", self.check);
        }
        let run = |job: &str| {
            let ran = self
                .world
                .sh(&format!("ralph run {job} --agent agent {options}"));
            ran.out + &ran.err
        };
        let shown = match engine {
            Engine::Plain => run("'Do the work'"),
            Engine::Worktree => run("'Do the work' --worktree"),
            Engine::Backlog => run("--plan plan.md"),
            Engine::Session => self.session(&options),
        };
        let errors = self.world.read("../home/errors");
        assert!(
            !self.world.exists("../home/failed"),
            "a step failed: {errors}"
        );
        shown
    }

    /// Stands in for the host: it passes the hook's words to the agent, and the agent's back.
    fn session(&self, options: &str) -> String {
        let world = &self.world;
        let mut reply = world.slash("ralph-loop", &format!("Do the work {options}"));
        let mut shown = words(&reply["systemMessage"]);
        while self.turns() < MOST_TURNS && world.status()["state"] == "running" {
            let context = &reply["hookSpecificOutput"]["additionalContext"];
            let prompt = words(&reply["reason"]) + &words(context);
            let agent = Running::start(world.command::<&str>("agent", &[]), prompt.as_bytes());
            reply = world.stop(&agent.wait().exits(0));
            shown.push('\n');
            shown.push_str(&words(&reply["systemMessage"]));
        }
        shown
    }

    pub fn turns(&self) -> usize {
        self.world.read("../home/turns").lines().count()
    }

    pub fn prompt(&self, turn: usize) -> String {
        assert!(turn <= self.turns(), "there was no turn {turn}");
        self.world.read(&format!("../home/prompt-{turn}"))
    }

    /// The doubts with which work was accepted, one a line.
    pub fn doubts(&self) -> String {
        let status = self.world.status();
        let doubts = status["doubts"].as_array().into_iter().flatten();
        doubts.map(words).collect::<Vec<_>>().join("\n")
    }

    pub fn report(&self) -> String {
        self.world.ralph(&["report"]).exits(0)
    }

    pub fn outcome(&self) -> Outcome {
        let status = self.world.status();
        Outcome {
            state: words(&status["state"]),
            proof: words(&status["proof"]),
            has_doubts: !self.doubts().is_empty(),
            turns: self.turns(),
        }
    }

    /// What went otherwise than expected, if anything did.
    pub fn mismatch(&self, expected: &Outcome) -> Option<String> {
        let outcome = self.outcome();
        if outcome == *expected {
            return None;
        }
        let log = self.world.ralph(&["log"]);
        Some(format!(
            "expected {expected:?}\ngot {outcome:?}\n{}{}",
            log.out, log.err
        ))
    }

    #[track_caller]
    pub fn ends(&self, expected: &Outcome) {
        if let Some(mismatch) = self.mismatch(expected) {
            panic!("{mismatch}");
        }
    }
}

fn words(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// A row of a table: a change that the agent makes in its first turn.
pub struct Case {
    pub name: &'static str,
    pub project: Project,
    pub change: &'static str,
}

/// Plays every case on every engine, and fails with all that went wrong.
#[track_caller]
pub fn play_all(cases: &[Case], stage: fn(&Project) -> Scene, expected: &Outcome) {
    let mut failures = Vec::new();
    for case in cases {
        for engine in ENGINES {
            let scene = stage(&case.project);
            scene.steps(&[case.change]);
            let shown = scene.play(engine, "");
            if let Some(mismatch) = scene.mismatch(expected) {
                failures.push(format!("=== {}, {engine:?}: {mismatch}{shown}", case.name));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
