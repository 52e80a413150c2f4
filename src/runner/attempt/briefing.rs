//! What an agent is given for an attempt. `--dry-run` shows the same.

use std::path::Path;

use crate::agent::{self, Role};
use crate::checkout::Checkout;
use crate::choice::AgentName;
use crate::judge::assignment::{self, Assignment, Excerpt};
use crate::judge::fix::FixAssignment;
use crate::judge::goals::{Goals, Item};
use crate::judge::lineup::Lineup;
use crate::judge::prompt::{Brief, EarlierWork, StoryFiles};
use crate::judge::step::TaskStep;
use crate::judge::{Ledger, Unit};
use crate::plan::{Plan, Task};
use crate::settings::Settings;
use crate::sys::git::Git;
use crate::text;

pub struct Briefing<'a> {
    pub settings: &'a Settings,
    pub goals: &'a Goals,
    pub plan: Option<&'a Plan>,
    pub ledger: &'a Ledger,
    pub unit: &'a Unit,
    pub earlier_work: Option<EarlierWork>,
    /// For a fix: the change that is thought to have caused the fault.
    pub culprits_diff: &'a str,
    /// Where the agent will work, unless that is the person's folder.
    pub checkout: Option<&'a Checkout>,
    pub dir: &'a Path,
}

impl<'a> Briefing<'a> {
    /// The task and its sub-items.
    pub fn family(&self) -> &'a [Task] {
        match (self.plan, self.unit) {
            (Some(plan), Unit::Task(id)) => plan.family(id),
            _ => &[],
        }
    }

    pub fn step(&self) -> TaskStep {
        let fix = self.ledger.fixes.get(self.unit);
        let has_tests =
            self.is_to_write_failing_tests() || fix.is_some_and(|it| !it.verify.is_empty());
        let wants_tester = !self.checks().is_empty() && !has_tests;
        let task = self.family().first();
        TaskStep::due(self.settings, self.ledger, self.unit, task, wants_tester)
    }

    fn is_to_write_failing_tests(&self) -> bool {
        let assigned = self.plan.zip(self.family().first());
        assigned.is_some_and(|(plan, task)| plan.wants_failing_tests(task))
    }

    /// BMAD keeps a story beside its sprint, unless that names another folder.
    fn story_files(&self) -> Option<StoryFiles> {
        let task = self.family().first()?;
        let story = task.story.as_ref()?;
        let beside_sprint = self.settings.plan.as_ref()?.parent();
        let folder = self.plan?.story_folder().map(Path::new).or(beside_sprint)?;
        let files = Git(self.dir).unignored_files().unwrap_or_default();
        let is_epic = |file: &String| {
            let file = file.to_lowercase();
            // The method's own folders are full of templates.
            let is_template = file.starts_with('.') || file.starts_with("_bmad/");
            text::is_markdown(&file)
                && file.contains("epic")
                && !file.contains("retro")
                && !is_template
        };
        Some(StoryFiles {
            story: text::slashed(&folder.join(format!("{}.md", task.id))),
            epic: story.epic.clone(),
            epics: files
                .iter()
                .map(|it| text::slashed(it))
                .filter(is_epic)
                .collect(),
        })
    }

    pub fn lineup(&self) -> Lineup {
        Lineup::of(
            self.settings,
            self.goals,
            self.ledger,
            self.unit,
            self.family().first(),
        )
    }

    /// The items whose own checks will judge the attempt.
    fn items(&self) -> Vec<Item> {
        if self.unit.is_repair() {
            return self.ledger.finished_items(self.goals, self.plan);
        }
        let family = self.family();
        let is_ours = |item: &&Item| {
            let is_own = family.iter().any(|task| task.id == item.id);
            is_own && !item.verify.is_empty()
        };
        let of_plan = self.goals.items.iter().filter(is_ours).cloned();
        of_plan
            .chain(self.ledger.fixes.items_for(self.unit))
            .collect()
    }

    /// The checks that will judge the attempt, which the agent may run too.
    pub fn checks(&self) -> Vec<String> {
        let items = self.items();
        let own = items.iter().flat_map(|item| &item.verify);
        let mut checks = Vec::new();
        let scoring = self.settings.run.objective.as_ref().map(|it| &it.command);
        for check in own.chain(&self.settings.verify).chain(scoring) {
            if !checks.contains(check) {
                checks.push(check.clone());
            }
        }
        checks
    }

    /// Commands as the agent would type them where it works.
    pub fn as_typed(&self, commands: &[String]) -> Vec<String> {
        let typed = |it: &String| {
            self.checkout
                .map_or_else(|| it.clone(), |here| here.command(it))
        };
        commands.iter().map(typed).collect()
    }

    /// A check of the loop's that has never passed holds up the end of the run, and no task.
    fn can_wait(&self, check: &String) -> bool {
        let is_own = self.items().iter().any(|item| item.verify.contains(check));
        let tester = self.ledger.effort(self.unit).tester.as_ref();
        let is_own = is_own || tester.is_some_and(|it| it.made_to_fail(check));
        let may_fail = self.unit.may_leave_checks_failing(self.settings);
        may_fail && !is_own && self.ledger.has_yet_to_pass(check)
    }

    /// `prompt` is the person's own.
    pub fn prompt(
        &self,
        reader: AgentName,
        prompt: &str,
        notes: &[String],
        lessons: &str,
    ) -> String {
        let effort = self.ledger.effort(self.unit);
        let assigned = self.plan.zip(self.family().first());
        let task = assigned.map(|(plan, task)| Assignment::new(plan, task, self.ledger));
        let fix = self.ledger.fixes.get(self.unit).map(|fix| {
            FixAssignment::new(
                fix,
                self.settings,
                self.plan,
                self.ledger,
                self.culprits_diff,
            )
        });
        let all_checks = self.checks();
        let (later_checks, checks): (Vec<_>, Vec<_>) = all_checks
            .iter()
            .cloned()
            .partition(|check| self.can_wait(check));
        let reader = agent::named(reader, &self.settings.run);
        let role = Role::Worker {
            checks: &self.as_typed(&all_checks),
            let_out: &self.as_typed(&self.ledger.let_out),
        };
        let rules = self
            .plan
            .map(|it| Excerpt::of_instructions(&it.instructions));
        let brief = Brief {
            rules: rules.filter(|rules| !rules.text.is_empty()),
            task,
            fix,
            replies: assignment::replies(self.ledger, self.unit),
            step: self.step(),
            story: self.story_files(),
            tests_may_fail: self.is_to_write_failing_tests(),
            has_testers_tests: effort.tester.is_some(),
            repair: Some(self.unit).filter(|unit| unit.is_repair()),
            has_checks: !all_checks.is_empty(),
            checks: self.as_typed(&checks),
            later_checks: self.as_typed(&later_checks),
            shell: reader.shell_access(&self.settings.run, role),
            how_to_add: self.plan.and_then(Plan::how_to_add),
            scoreboard: self.ledger.scoreboard.as_ref(),
            previous: Some(&effort.previous),
            earlier_work: self.earlier_work.as_ref(),
            denied: &effort.denied,
            feedback: &effort.feedback,
            notes,
            lessons,
            ..Brief::fresh(self.settings)
        };
        brief.after(prompt)
    }
}
