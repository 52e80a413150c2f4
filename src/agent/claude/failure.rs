//! Tells the ways in which Claude Code fails apart, by its structured events where it has them.

use jiff::{SignedDuration, Timestamp};

use super::line::StreamLine;
use super::rate_limit::QuotaStanding;
use crate::agent::quota::after_reset;
use crate::agent::{Exit, Phase, api_error};
use crate::judge::failure::Failure;
use crate::text;

/// The host backs off for five minutes at most, plus jitter. A longer wait is for a reset.
const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_mins(7);
const LONGEST_QUOTE: usize = 400;
/// After this many retries, which take some 17 s, an error that has met the very first request is
/// taken to stay. Nothing shows that a retry has worked until the whole reply has come.
const HOPELESS_RETRY: u32 = 6;

/// The kinds of error that no retry cures, each with its fix.
const FATAL: [(&str, &str); 7] = [
    (
        "billing_error",
        "the account has no credit: add some, or sign in with another",
    ),
    (
        "authentication_failed",
        "Claude Code cannot sign in: correct ANTHROPIC_API_KEY, or run `claude auth login`",
    ),
    (
        "oauth_org_not_allowed",
        "the organisation does not allow this sign-in: use an API key, or ask its administrator",
    ),
    (
        "model_not_found",
        "the model does not exist, or the account may not use it: \
         correct --model or the task's (model: ...)",
    ),
    (
        "cloud_credential_error",
        "the cloud provider's credentials are missing or have expired: sign in to it again",
    ),
    (
        "account_on_hold",
        "the account is on hold: take it up with Anthropic, or sign in with another",
    ),
    (
        "verification_required",
        "the account must be verified first: do that, or sign in with another",
    ),
];

/// All that a stream has shown of how its process fares.
#[derive(Debug, Default)]
pub struct Symptoms {
    /// Whether it got as far as a turn.
    pub started: bool,
    /// The last result, unless a turn has begun since.
    pub outcome: Option<ResultLine>,
    /// The kind of API error, while the last thing heard is one.
    pub error: Option<String>,
    /// How often in a row the host has retried it.
    pub retries: u32,
    /// Whether the model has answered any request.
    pub has_spoken: bool,
    /// Set while the subscription's requests fail.
    pub rejection: Option<QuotaStanding>,
    /// The end of a usage limit that the process means to wait out itself.
    pub waits_until: Option<Timestamp>,
}

/// A `result` line.
#[derive(Debug)]
pub struct ResultLine {
    subtype: String,
    is_error: bool,
    refused: bool,
    failed_to_start: bool,
    http_status: Option<u16>,
    words: String,
}

impl ResultLine {
    pub fn of(line: &StreamLine) -> Self {
        let texts = line.result.iter().chain(line.errors.iter().flatten());
        let words: Vec<_> = texts
            .map(|text| text::line(&text.0, LONGEST_QUOTE))
            .collect();
        // The host calls a turn an error for one call that auto mode could not check.
        let mut denials = line.permission_denials.iter().flatten();
        let is_only_unchecked = line.terminal_reason == Some("completed")
            && denials.any(|it| it.auto_mode_unchecked.is_some());
        Self {
            subtype: line.subtype.unwrap_or_default().into(),
            is_error: line.is_error.unwrap_or_default() && !is_only_unchecked,
            refused: line.stop_reason == Some("refusal"),
            failed_to_start: line.startup_failure_reason.is_some(),
            http_status: line.api_error_status,
            words: text::line(&words.join(" "), LONGEST_QUOTE),
        }
    }

    /// For an error of no known kind: whether the server or the network is at fault.
    fn may_pass(&self) -> bool {
        self.http_status
            .is_none_or(|status| status >= 500 || status == 429)
    }
}

impl Symptoms {
    pub fn succeeded(&self) -> bool {
        self.outcome.as_ref().is_some_and(|outcome| {
            outcome.subtype == "success" && !outcome.is_error && !outcome.refused
        })
    }

    /// The phase of a process that has yet to answer.
    pub fn phase(&self) -> Phase {
        if let Some(reset) = self.waits_until {
            return Phase::Limited(reset);
        }
        let kind = self.error.as_deref().unwrap_or_default();
        let is_hopeless = self.retries >= HOPELESS_RETRY && !self.has_spoken;
        let failure = fatal(kind, "").filter(|_| is_hopeless);
        failure.map_or(Phase::Working, Phase::Unfit)
    }

    /// What went wrong, as it would be had ralph not cut the process short.
    pub fn failure(&self, exit: &Exit) -> Option<Failure> {
        if self.succeeded() {
            return None;
        }
        Some(match &self.outcome {
            Some(outcome) => self.of_outcome(outcome, exit.at),
            None => self.without_outcome(exit),
        })
    }

    fn of_outcome(&self, outcome: &ResultLine, now: Timestamp) -> Failure {
        let words = &outcome.words;
        let subtype = outcome.subtype.as_str();
        if outcome.failed_to_start {
            return cannot_start(words);
        }
        if let Some(limit) = own_limit(subtype) {
            return limit;
        }
        if outcome.refused {
            return Failure::Refusal(words.clone());
        }
        if let Some(failure) = api_error::spending_cap(words) {
            return failure;
        }
        if let Some(failure) = self.of_api_error(words, now) {
            return failure;
        }
        match (self.error.as_deref(), subtype) {
            (Some("unknown"), _) | (None, "success") if outcome.may_pass() => {
                Failure::Outage(words.clone())
            }
            (kind, _) => Failure::Crash(format!("{}: {words}", kind.unwrap_or(subtype))),
        }
    }

    fn without_outcome(&self, exit: &Exit) -> Failure {
        // A bad option or settings file is told only on stderr, before the prompt is read.
        let complaint = text::line(&exit.stderr, LONGEST_QUOTE);
        if !self.started && exit.code == Some(1) && !complaint.is_empty() {
            return cannot_start(&complaint);
        }
        self.of_api_error("", exit.at)
            .or_else(|| exit.failure())
            .unwrap_or_else(|| Failure::Crash("it exited without a result".into()))
    }

    fn of_api_error(&self, words: &str, now: Timestamp) -> Option<Failure> {
        let kind = self.error.as_deref();
        if matches!(kind, None | Some("rate_limit"))
            && let Some(failure) = self.of_quota(now)
        {
            return Some(failure);
        }
        match kind? {
            "max_output_tokens" => Some(Failure::Overran("its answer was too long".into())),
            kind @ ("rate_limit" | "overloaded" | "server_error") => {
                Some(Failure::Outage(format!("{kind}: {words}")))
            }
            kind => fatal(kind, words),
        }
    }

    fn of_quota(&self, now: Timestamp) -> Option<Failure> {
        let rejection = self.rejection.as_ref()?;
        if rejection.needs_credits() {
            let fix = "the plan's usage is spent and waiting will not help: add usage credits";
            return Some(Failure::Fatal(fix.into()));
        }
        after_reset(rejection.resets()?, now).map(Failure::UsageLimit)
    }
}

/// When to go on, if this retry waits for a usage limit, as `CLAUDE_CODE_RETRY_WATCHDOG` makes it.
pub fn awaited_reset(retry: &StreamLine, now: Timestamp) -> Option<Timestamp> {
    if retry.error.as_deref() != Some("rate_limit") {
        return None;
    }
    if let Some(second) = retry.usage_limit.as_ref().and_then(|limit| limit.resets_at) {
        return after_reset(Timestamp::from_second(second).ok()?, now);
    }
    let delay = SignedDuration::try_from_secs_f64(retry.retry_delay_ms? / 1000.0).ok()?;
    if delay <= LONGEST_BACKOFF {
        return None;
    }
    now.checked_add(delay).ok()
}

/// A limit that the process was given on its command line.
fn own_limit(subtype: &str) -> Option<Failure> {
    Some(match subtype {
        "error_max_budget_usd" => Failure::Budget("it reached its share of --max-cost".into()),
        "error_max_turns" => Failure::Overran("it reached --max-turns".into()),
        "error_max_structured_output_retries" => Failure::Overran("it gave no valid answer".into()),
        _ => return None,
    })
}

fn fatal(kind: &str, words: &str) -> Option<Failure> {
    let (_, fix) = FATAL.iter().find(|(fatal, _)| *fatal == kind)?;
    if words.is_empty() {
        return Some(Failure::Fatal(format!("{fix} ({kind})")));
    }
    Some(Failure::Fatal(format!("{fix} ({kind}: {words})")))
}

fn cannot_start(words: &str) -> Failure {
    Failure::Fatal(format!(
        "Claude Code cannot start: correct its settings or the options after -- ({words})"
    ))
}
