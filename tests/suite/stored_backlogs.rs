//! Backlogs as ralph 0.1.0 left them, which every later version must resume.
//!
//! The fixtures are its loop folders, with placeholders in braces for paths and commits. The
//! commits and worktrees that they speak of are made here, as that version made them.

use std::fs;
use std::path::Path;

use crate::support::*;

const WITH_CHECKPOINT: &str =
    "- [ ] T1 One (verify: test -f T1)\n- [ ] T2 Two\n- [ ] HARD STOP\n- [ ] T3 Three\n";
const IN_A_CHAIN: &str =
    "- [ ] T1 One (verify: test -f T1)\n- [ ] T2 Two (after: T1)\n- [ ] T3 Three (after: T2)\n";

struct Stored {
    world: World,
    fixture: &'static str,
    id: &'static str,
    /// Where the run's branch is checked out.
    checkout: String,
    placeholders: Vec<(String, String)>,
}

impl Stored {
    fn in_place(fixture: &'static str, id: &'static str, plan: &str) -> Self {
        let world = World::new();
        world.write("plan.md", plan);
        world.commit();
        world.script("../bin/check", "true");
        let agent = "T=$RALPH_TASK_ID; echo $T >> $HOME/calls; echo $T >> $T";
        world.script("../bin/agent", &format!("{agent}; echo '{DONE}'"));
        let placeholders = vec![
            ("{root}".into(), world.root.display().to_string()),
            ("{start}".into(), world.git(&["rev-parse", "HEAD"])),
        ];
        Self {
            world,
            fixture,
            id,
            checkout: ".".into(),
            placeholders,
        }
    }

    fn with_jobs(fixture: &'static str, id: &'static str, plan: &str) -> Self {
        let mut stored = Self::in_place(fixture, id, plan);
        stored.checkout = format!("../state/worktrees/{id}/run");
        let add = format!("git worktree add -q -b ralph/{id} {}", stored.checkout);
        stored.world.sh(&add).exits(0);
        stored
    }

    fn sh(&self, script: &str) -> String {
        let line = format!("set -e; cd {}; {script}", self.checkout);
        self.world.sh(&line).exits(0).trim().into()
    }

    /// Stages the task's file in `folder`, and makes the commit on no branch that records it.
    fn work(&mut self, task: &str, folder: &str) {
        let commit = self.sh(&format!(
            "cd {folder}; echo {task} > {task}; git add {task}
            git commit-tree -p HEAD -m 'Unfinished work' $(git write-tree)"
        ));
        self.placeholders.push((format!("{{work {task}}}"), commit));
    }

    fn land(&mut self, iteration: u32, title: &str) {
        let task = format!("T{iteration}");
        self.work(&task, ".");
        let trailer = format!("Ralph: loop {}, iteration {iteration}, verified", self.id);
        let tick = sed_in_place(&format!(r"s/\[ \] {task}/[x] {task}/"), "plan.md");
        let commit = self.sh(&format!(
            "{tick}
            git commit -qam '{task} {title}' -m '{trailer}'; git rev-parse HEAD"
        ));
        let name = format!("{{landed {task}}}");
        self.placeholders.push((name, commit));
    }

    /// Gives its folder, from the run's.
    fn add_worktree_of_t2(&self) -> &'static str {
        self.sh("git worktree add -q --detach ../task-t2-78ef HEAD");
        "../task-t2-78ef"
    }

    fn unpack(&self) {
        let fixtures = Path::new(SOURCE).join("tests/fixtures/backlogs-0.1.0");
        let folder = fixtures.join(self.fixture).join(self.id);
        let filled = |name: &str| {
            let mut text = fs::read_to_string(folder.join(name)).unwrap();
            for (placeholder, value) in &self.placeholders {
                text = text.replace(placeholder, value);
            }
            text
        };
        let journal_bytes = filled("journal.jsonl").len().to_string();
        for file in fs::read_dir(&folder).unwrap() {
            let name = file.unwrap().file_name().into_string().unwrap();
            let text = filled(&name).replace("{journal bytes}", &journal_bytes);
            let path = format!("../state/loops/{}/{name}", self.id);
            self.world.write(&path, &text);
        }
    }

    /// Resumes the run to its end, and gives the tasks for which that took an agent.
    #[track_caller]
    fn finish(&self) -> String {
        self.world.ralph(&["resume"]).exits(0);
        lacks(&self.landed("plan.md"), "[ ]");
        let report = self.world.ralph(&["report"]).exits(0);
        assert_eq!(report.matches("| checked |").count(), 3, "{report}");
        assert_eq!(self.world.git(&["status", "--porcelain"]), "");
        assert_eq!(self.world.git(&["worktree", "list"]).lines().count(), 1);
        self.world.read("../home/calls")
    }

    fn landed(&self, file: &str) -> String {
        let status = self.world.status();
        let branch = status["branch"].as_str().unwrap();
        self.world.git(&["show", &format!("{branch}:{file}")])
    }
}

#[test]
fn a_backlog_with_jobs_that_paused_at_a_checkpoint_goes_on() {
    let mut stored = Stored::with_jobs("paused", "ee9b6bdc", WITH_CHECKPOINT);
    stored.land(1, "One");
    stored.land(2, "Two");
    stored.unpack();
    stored.world.is("paused", 2);
    assert_eq!(stored.finish(), "T3\n");
    assert_eq!(stored.landed("T2"), "T2");
}

#[test]
fn a_task_left_half_done_in_its_worktree_is_finished_from_those_files() {
    let mut stored = Stored::with_jobs("half-done", "b020ab6b", IN_A_CHAIN);
    stored.land(1, "One");
    let folder = stored.add_worktree_of_t2();
    stored.sh(&format!("echo 'first half' > {folder}/T2"));
    stored.unpack();
    stored.world.is("interrupted", 2);
    assert_eq!(stored.finish(), "T2\nT3\n");
    assert_eq!(stored.landed("T2"), "first half\nT2");
}

#[test]
fn a_claim_left_unjudged_in_its_worktree_lands_without_another_agent() {
    let mut stored = Stored::with_jobs("unjudged", "c26bf625", IN_A_CHAIN);
    stored.land(1, "One");
    let folder = stored.add_worktree_of_t2();
    stored.work("T2", folder);
    stored.unpack();
    stored.world.is("interrupted", 2);
    assert_eq!(stored.finish(), "T3\n");
    assert_eq!(stored.landed("T2"), "T2");
}

#[test]
fn a_claim_left_unjudged_in_place_lands_without_another_agent() {
    let mut stored = Stored::in_place("unjudged-in-place", "bbe65de4", IN_A_CHAIN);
    stored.land(1, "One");
    stored.world.write("T2", "T2\n");
    stored.unpack();
    stored.world.is("interrupted", 2);
    assert_eq!(stored.finish(), "T3\n");
    assert_eq!(stored.landed("T2"), "T2");
}
