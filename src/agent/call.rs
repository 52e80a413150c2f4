//! One process of an agent, from its prompt to its answer.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::saved::SavedOutput;
use super::watch::AgentWatch;
use super::{Agent, Answer, Observer, Request, Role, interrupted, verdict};
use crate::judge::failure::Failure;
use crate::sys::process::{self, Execution};

const CONVERSATION_GONE: &str =
    "the agent could not resume its conversation after the usage limit, so it started afresh";

/// A failure of the agent is in the answer, and an error is ralph's own. Nothing is retried, but a
/// conversation that cannot be resumed is begun anew.
pub fn call(agent: &dyn Agent, request: Request, observer: &mut dyn Observer) -> Result<Answer> {
    let mut answer = run(agent, request, observer)?;
    let Some(earlier) = request.resume else {
        return Ok(answer);
    };
    let broke_down = matches!(answer.failure, Some(Failure::Fatal(_) | Failure::Crash(_)));
    if broke_down && answer.conversation.is_none() {
        answer = run(agent, request.afresh(), observer)?;
        answer.notices.push(CONVERSATION_GONE.into());
    }
    earlier.add_to(&mut answer);
    Ok(answer)
}

fn run(agent: &dyn Agent, request: Request, observer: &mut dyn Observer) -> Result<Answer> {
    let fatal = |why: String| Answer {
        failure: Some(Failure::Fatal(why)),
        ..Answer::default()
    };
    let program = match agent.installed_command(request) {
        Ok(program) => program,
        Err(missing) => return Ok(fatal(missing.to_string())),
    };
    let objection = super::objection(agent, request.role, request.settings);
    if let Some(obstacle) = objection.or_else(|| agent.obstacle(request.afresh())) {
        return Ok(fatal(obstacle));
    }
    let mut env = request.env.to_vec();
    env.extend(agent.environment(request));
    if let Some(model) = request.model {
        env.push(("RALPH_MODEL".into(), model.into()));
    }
    let profile = agent.profile();
    let is_asked_in_words = matches!(request.role, Role::Reviewer)
        && profile.is_some_and(|it| !it.has_structured_output);
    let prompt = match request.resume {
        Some(_) => interrupted::PROMPT.into(),
        None if is_asked_in_words => format!("{}\n\n{}", request.prompt, verdict::REQUEST),
        None => request.prompt.into(),
    };
    let job = Execution {
        program,
        dir: request.dir.into(),
        env: &env,
        input: agent.escape(prompt, request),
    };
    let path = output_path(agent, request);
    let saved =
        SavedOutput::open(&path).with_context(|| format!("cannot write {}", path.display()))?;

    let mut watch = AgentWatch::new(agent, request, observer, saved);
    agent.prepare(request);
    let code = process::run(job, &mut watch);
    agent.tidy(request);
    let code =
        code.with_context(|| format!("cannot start the agent in {}", request.dir.display()))?;

    let mut answer = watch.finish(code);
    if is_asked_in_words {
        answer.structured = verdict::of(&answer.message);
    }
    if answer.failure.is_some() {
        answer.message.clear();
        answer.structured = None;
    }
    if let Some(model) = request.model {
        answer.model = Some(model.into());
    }
    Ok(answer)
}

fn output_path(agent: &dyn Agent, request: Request) -> PathBuf {
    request.file(match (agent.profile(), request.role) {
        (None, _) => "-agent.log",
        (_, Role::Worker { .. }) => "-stream.jsonl",
        (_, Role::Reviewer) => "-review.jsonl",
        (_, Role::Planner) => "-draft.jsonl",
    })
}
