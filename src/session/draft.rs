//! `/ralph-plan`: the session's agent proposes a plan, and ralph writes it.

use std::path::Path;

use anyhow::Result;

use crate::agent::turn::{Response, SlashCommand, TurnEvent, TurnKind};
use crate::control::draft::Destination;
use crate::error::refuse;
use crate::judge::draft::{self, Commission, Draft, Redraft};
use crate::settings::Options;
use crate::settings::config::{ConfigPurpose, Given};
use crate::store::{Home, PendingDraft};
use crate::{control, text};

/// After this many turns without a plan, the talk has moved on to something else.
const MOST_TURNS: u32 = 10;

pub fn begin(home: &Home, command: &SlashCommand, dir: &Path) -> Result<Response> {
    let (idea, out) = draft::split_out(command.typed);
    if matches!(idea, "" | "--help" | "-h") {
        refuse!(
            "there is no idea",
            hint = "type /ralph-plan IDEA, with --out FILE at the end if you like"
        );
    }
    let given = Given::<Options>::default().with_plan(out.map(Into::into));
    let configured = control::configure(&given, ConfigPurpose::Lookup, dir)?;
    let destination = Destination::choose(&configured)?;
    let commission = Commission {
        idea: None,
        checks: &configured.options.verify,
        shell: None,
    };
    let brief = commission.to_string();
    let message = format!(
        "ralph will write the plan to {}, and runs none of its commands. /cancel-ralph drops it.",
        destination.file.display()
    );
    let pending = PendingDraft {
        dir: destination.dir,
        out: destination.file,
        is_configured: destination.is_configured,
        checks: configured.options.verify,
        idea: idea.into(),
        proposals: 0,
        best: None,
        turns: 0,
    };
    home.set_pending_draft(command.origin.session, &pending)?;
    Ok(Response::Open { message, brief })
}

/// None if the event is of no concern to a draft.
pub fn answer(home: &Home, event: &TurnEvent) -> Result<Option<Response>> {
    let session = event.origin.session;
    if matches!(event.kind, TurnKind::End { .. }) {
        home.forget_draft(session)?;
    }
    if !matches!(event.kind, TurnKind::Stop(_)) || event.in_subagent {
        return Ok(None);
    }
    let Some(mut pending) = home.pending_draft(session)? else {
        return Ok(None);
    };
    let Some(proposal) = draft::tagged(event.message) else {
        return wait_for_proposal(home, session, pending).map(Some);
    };
    pending.proposals += 1;
    let draft = examine(&pending, proposal);
    let goes_back = draft.goes_back(pending.proposals);
    let objections = draft.objections.clone();
    let earlier = pending.best.as_ref().map(|best| examine(&pending, best));
    let best = draft.or(earlier);
    if !goes_back {
        return deliver(home, session, &pending, &best).map(Some);
    }
    pending.best = Some(best.proposal);
    home.set_pending_draft(session, &pending)?;
    let redraft = Redraft {
        proposal: None,
        objections: &objections,
    };
    let count = text::counted(objections.len(), "objection");
    Ok(Some(Response::Again {
        message: format!("ralph sends the plan back, with {count}."),
        prompt: redraft.to_string(),
    }))
}

fn wait_for_proposal(home: &Home, session: &str, mut pending: PendingDraft) -> Result<Response> {
    pending.turns += 1;
    if pending.turns < MOST_TURNS {
        home.set_pending_draft(session, &pending)?;
        return Ok(Response::Tell(
            "ralph has no plan yet. Answer any questions, or ask for the plan in <plan> tags."
                .into(),
        ));
    }
    if let Some(best) = &pending.best {
        return deliver(home, session, &pending, &examine(&pending, best));
    }
    home.forget_draft(session)?;
    Ok(Response::Tell(
        "ralph no longer waits for a plan. /ralph-plan starts again.".into(),
    ))
}

fn destination(pending: &PendingDraft) -> Destination {
    Destination {
        dir: pending.dir.clone(),
        file: pending.out.clone(),
        is_configured: pending.is_configured,
    }
}

fn examine(pending: &PendingDraft, proposal: &str) -> Draft {
    Draft::examine(proposal, destination(pending).format(), &pending.checks)
}

fn deliver(home: &Home, session: &str, pending: &PendingDraft, draft: &Draft) -> Result<Response> {
    home.forget_draft(session)?;
    let file = text::shell_word(&pending.out.to_string_lossy());
    let message = match destination(pending).deliver(home, draft, &pending.idea) {
        Ok(listing) => format!(
            "ralph read the plan so:\n{listing}\nOr in this session: /ralph-loop --plan {file}"
        ),
        Err(error) => format!("ralph: {error:#}"),
    };
    Ok(Response::Tell(message))
}
