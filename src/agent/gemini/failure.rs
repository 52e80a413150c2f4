//! What an error of Gemini CLI means. It gives only words and an exit code. Pure.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::agent::Exit;
use crate::judge::failure::Failure;
use crate::text;

const SIGN_IN: &str = "run `gemini` and sign in, or correct GEMINI_API_KEY";
const PAY: &str = "add credit to the Google account, or raise its spending cap";
const OTHER_MODEL: &str = "name a model that the account has, as in gemini:MODEL";
const SET_UP: &str = "run `gemini` in this folder, and correct what it reports";

/// Words of the errors that no retry cures, and the fix.
const INCURABLE: [(&str, &str); 10] = [
    ("api key not valid", SIGN_IN),
    ("api key expired", SIGN_IN),
    ("credits are depleted", PAY),
    ("insufficient credit", PAY),
    ("spending cap", PAY),
    ("spend cap", PAY),
    ("limit: 0,", OTHER_MODEL),
    ("limit: 0\n", OTHER_MODEL),
    ("is not found for api version", OTHER_MODEL),
    ("requested entity was not found", OTHER_MODEL),
];
const NETWORK: [&str; 5] = [
    "fetch failed",
    "econnre",
    "enotfound",
    "etimedout",
    "terminated",
];
const BEFORE_A_WAIT: [&str; 3] = ["reset after ", "retry after ", "retry in "];
/// The server rounds the time that it names.
const MARGIN: SignedDuration = SignedDuration::from_secs(5);
/// Daily quotas start again at midnight in California.
const PACIFIC_TIME: &str = "PST8PDT,M3.2.0,M11.1.0";

/// `error` is from the stream, and empty if that has none.
pub fn of(error: &str, exit: &Exit) -> Failure {
    let lower = error.to_lowercase();
    if let Some(failure) = incurable(error) {
        return failure;
    }
    if let Some(reset) = reset(&lower, exit.at) {
        return Failure::UsageLimit(reset);
    }
    let said = match error {
        "" => text::line(&text::tail(&exit.stderr, 300), 300),
        _ => text::line(error, 300),
    };
    if let Some(failure) = exit.code.and_then(|code| of_exit_code(code, &said)) {
        return failure;
    }
    if NETWORK.iter().any(|words| lower.contains(words)) {
        return Failure::Outage(said);
    }
    if lower.contains("response was blocked") {
        return Failure::Refusal(said);
    }
    if !error.is_empty() {
        return Failure::Crash(said);
    }
    let unfinished = Failure::Crash("its output ended before its result".into());
    exit.failure().unwrap_or(unfinished)
}

/// A few codes are its own. After an error of the API the code is the HTTP status, which Unix
/// gives modulo 256.
fn of_exit_code(code: i32, said: &str) -> Option<Failure> {
    match code {
        41 => Some(fatal(said, SIGN_IN)),
        44 | 52 | 55 => Some(fatal(said, SET_UP)),
        53 => Some(Failure::Overran(said.into())),
        ..256 => of_http_status(code + 256, said),
        256.. => of_http_status(code, said),
    }
}

fn of_http_status(status: i32, said: &str) -> Option<Failure> {
    match status {
        401 | 403 => Some(fatal(said, SIGN_IN)),
        402 => Some(fatal(said, PAY)),
        404 => Some(fatal(said, OTHER_MODEL)),
        408 | 429 | 499..=504 => Some(Failure::Outage(said.into())),
        _ => None,
    }
}

pub fn incurable(error: &str) -> Option<Failure> {
    let lower = error.to_lowercase();
    let (_, fix) = INCURABLE.iter().find(|(words, _)| lower.contains(words))?;
    Some(fatal(&text::line(error, 300), fix))
}

fn fatal(said: &str, fix: &str) -> Failure {
    Failure::Fatal(format!("Gemini CLI cannot work: {fix} ({said})"))
}

fn reset(error: &str, now: Timestamp) -> Option<Timestamp> {
    let reset = if error.contains("daily quota") {
        let today = now.to_zoned_datetime(TimeZone::posix(PACIFIC_TIME).ok()?);
        today.tomorrow().ok()?.start_of_day().ok()?.timestamp()
    } else {
        now.checked_add(wait(error)?).ok()?
    };
    reset.checked_add(MARGIN).ok()
}

/// Such as `2h3m4s` or `7200.5s`.
fn wait(error: &str) -> Option<SignedDuration> {
    let (_, rest) = BEFORE_A_WAIT
        .iter()
        .find_map(|words| error.split_once(words))?;
    let mut words = rest.split(|it: char| !it.is_ascii_alphanumeric() && it != '.');
    words.next()?.trim_end_matches('.').parse().ok()
}
