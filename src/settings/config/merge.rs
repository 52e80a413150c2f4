//! Decides which keys hold. A key that does not suit this start gives way, and the person is told.

use std::path::Path;

use anyhow::Result;

use super::file::OptionTable;
use super::keys::{self, OptionKey};
use super::{ConfigFiles, ConfigPurpose, KeySource, KeySources, RunLine, paths, trust};
use crate::choice::{AgentName, Choice};
use crate::error::refuse;

pub struct OptionMerge<'a> {
    typed: &'a RunLine,
    files: &'a ConfigFiles,
    /// The options that hold so far.
    line: RunLine,
    /// The keys that were looked at so far, whether they hold or not.
    sources: KeySources,
}

impl<'a> OptionMerge<'a> {
    /// The options that hold, with their paths as they were written, and what became of each key.
    pub fn of(
        typed: &'a RunLine,
        files: &'a ConfigFiles,
        purpose: ConfigPurpose,
    ) -> Result<(RunLine, KeySources)> {
        refuse_conflicts(typed)?;
        let mut merge = Self {
            typed,
            files,
            line: typed.clone(),
            sources: KeySources::default(),
        };
        for (source, table) in strongest_first(files) {
            if source.key.is_for_sessions() || !purpose.is_session() {
                merge.take(source, &table.line);
            }
        }
        merge.yield_to_typed_work(purpose);
        merge.yield_to_other_agents();
        merge.yield_without_a_plan()?;
        if matches!(purpose, ConfigPurpose::Run { .. }) {
            merge.yield_where_unworkable();
        }
        Ok((merge.line, merge.sources))
    }

    fn take(&mut self, source: &KeySource, from: &RunLine) {
        let passed_over = self.why_beaten(source.key, from);
        if passed_over.is_none() {
            (source.key.copy)(&mut self.line, from);
        }
        self.sources.keys.push(KeySource {
            passed_over,
            ..source.clone()
        });
    }

    /// Why a table's key loses to the stronger ones that are here already, if it does.
    fn why_beaten(&self, key: &OptionKey, table: &RunLine) -> Option<String> {
        let name = key.name;
        if self.typed.has(name) {
            return Some(format!("you gave --{name}"));
        }
        if trust::raises_budget(name, table, &self.line) {
            return Some("a lower one is set".into());
        }
        if self.sources.keys.iter().any(|source| source.key == key) {
            return Some("set again for this project".into());
        }
        if !table.has(name) {
            return None;
        }
        if let Some(rival) = key.rival_in(self.typed) {
            return Some(format!("not with --{rival}"));
        }
        let rival = key.rival_in(&self.line)?;
        Some(format!("not with {rival}"))
    }

    /// What was typed never gives way.
    fn pass_over(&mut self, name: &str, why: &str) {
        if let Some(source) = self.sources.used_mut(name) {
            source.passed_over = Some(why.into());
            (source.key.copy)(&mut self.line, &RunLine::default());
        }
    }

    fn tables(&self) -> impl Iterator<Item = &OptionTable> {
        self.files.project.tables().chain(self.files.user.tables())
    }

    fn yield_to_typed_work(&mut self, purpose: ConfigPurpose) {
        if let ConfigPurpose::Run { prompted: true } | ConfigPurpose::Session { prompted: true } =
            purpose
        {
            self.pass_over("prompt-file", "you gave a prompt");
            self.pass_over("plan", "you gave a prompt");
        }
        if self.typed.options.prompt_file.is_some() {
            self.pass_over("plan", "you gave a prompt");
        }
        if !self.follows_the_files_plan() {
            self.pass_over("plan-tasks", "it is about the file's plan");
        }
    }

    /// True also if no file names a plan.
    fn follows_the_files_plan(&self) -> bool {
        let mut plans = self.tables().filter_map(|it| it.line.options.plan.as_ref());
        let Some(written) = plans.next() else {
            return true;
        };
        match &self.typed.options.plan {
            Some(typed) => {
                paths::joined(&self.files.inside, typed) == paths::joined(Path::new(""), written)
            }
            None => self.line.options.plan.is_some(),
        }
    }

    fn yield_to_other_agents(&mut self) {
        for name in ["model", "escalate-model"] {
            if self.is_for_another_agent(name) {
                self.pass_over(name, "it is for another agent");
            }
        }
        self.yield_to_typed_models();
        let has_reviewer = self.line.run.agents.review_with.is_some();
        if (has_reviewer || self.is_for_another_agent("review"))
            && let Some(model) = &mut self.line.run.review
            && let Some(source) = self.sources.used_mut("review")
        {
            // The review stays, without its model.
            model.clear();
            source.value = "true".into();
        }
    }

    /// A model can be named alone or with its agent, and one that was typed wins in either form.
    fn yield_to_typed_models(&mut self) {
        let typed = &self.typed.run;
        let agents = &mut self.line.run.agents;
        if let Some(with) = &mut agents.with
            && typed.model.is_some()
            && let Some(source) = self.sources.used_mut("with")
        {
            drop_model(with, source);
        }
        if let Some(reviewer) = &mut agents.review_with
            && typed.review.as_ref().is_some_and(|model| !model.is_empty())
            && let Some(source) = self.sources.used_mut("review-with")
        {
            drop_model(reviewer, source);
        }
        let with = typed.agents.with.as_ref();
        if with.is_some_and(|with| with.model.is_some()) {
            self.pass_over("model", "you gave --with a model");
        }
    }

    /// A file that names a model means it for the agent that the same file names, or else for
    /// Claude Code.
    fn is_for_another_agent(&self, name: &str) -> bool {
        let Some(file) = self.sources.file_of(name).filter(|_| self.line.has(name)) else {
            return false;
        };
        let is_of_file = |table: &&OptionTable| table.keys.iter().any(|key| key.file == file);
        let mut of_file = self.tables().filter(is_of_file);
        let beside = of_file.find_map(|table| table.line.run.agents.with.as_ref());
        agent(beside) != agent(self.line.run.agents.with.as_ref())
    }

    fn yield_without_a_plan(&mut self) -> Result<()> {
        if self.line.options.plan.is_some() {
            return Ok(());
        }
        for name in keys::NEED_A_PLAN {
            if self.typed.has(name) {
                refuse!(
                    "--{name} needs --plan",
                    hint = "add that, or leave this out"
                );
            }
            self.pass_over(name, "there is no plan");
        }
        Ok(())
    }

    fn yield_where_unworkable(&mut self) {
        let (options, run) = self.line.clone().into_parts();
        for misfit in options.with_defaults(String::new(), Some(run)).misfits() {
            self.pass_over(misfit.option, misfit.why);
        }
    }
}

fn refuse_conflicts(typed: &RunLine) -> Result<()> {
    for key in typed.keys() {
        if let Some(rival) = key.rival_in(typed) {
            let name = key.name;
            refuse!(
                "--{name} cannot be used with --{rival}",
                hint = "leave one of them out"
            );
        }
    }
    Ok(())
}

/// The project's keys beat the user's, except where they would raise the user's budget.
fn strongest_first(files: &ConfigFiles) -> Vec<(&KeySource, &OptionTable)> {
    let is_dearer = |(source, table): &(&KeySource, &OptionTable)| {
        files.user.has_lower_budget(source.key.name, &table.line)
    };
    let (dearer, mut keys): (Vec<_>, Vec<_>) = files.project.keys().partition(is_dearer);
    keys.extend(files.user.keys());
    keys.extend(dearer);
    keys
}

fn drop_model(choice: &mut Choice, source: &mut KeySource) {
    choice.model = None;
    source.value = format!("\"{choice}\"");
}

fn agent(with: Option<&Choice>) -> AgentName {
    with.map(|choice| choice.agent).unwrap_or_default()
}
