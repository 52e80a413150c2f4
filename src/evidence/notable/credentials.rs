//! Text that is shaped like a key, a token or a password. Pure.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

/// How the tokens of well-known services begin.
const TOKENS: &str = concat!(
    r"\b((AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{30,}|",
    r"glpat-[A-Za-z0-9_-]{20,}|xox[abprs]-[0-9][A-Za-z0-9-]{15,}|[rs]k_(live|test)_[A-Za-z0-9]{16,}|",
    r"whsec_[A-Za-z0-9]{24,}|sk-(ant|proj|live|or)-[A-Za-z0-9_-]{16,}|sk-[A-Za-z0-9]{32,}|",
    r"AIza[A-Za-z0-9_-]{35}|(npm|hf)_[A-Za-z0-9]{34,}|pypi-AgE[A-Za-z0-9_-]{30,}|",
    r"SG\.[A-Za-z0-9_-]{20,}\.[A-Za-z0-9_-]{30,}|hooks\.slack\.com/services/T[A-Za-z0-9/]{30,})|",
    r"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----",
);

/// A value that is given to a name such as `api_key`, or a password in an address.
const VALUES: &str = concat!(
    r"(?i-u:secret|token|passw(or)?d|(api|access|private|secret|signing|auth)[_-]?key)",
    r#"["']?\s*(:\s*[A-Za-z&]+\s*)?(:=|=>|[:=])\s*"#,
    r#"(["'`](?<quoted>[A-Za-z0-9+/_.=-]{16,})["'`]|(?<bare>[A-Za-z0-9+/_=-]{20,})\s*$)|"#,
    r"://[^\s:/@]+:(?<password>[^\s:/@$<{%]{12,})@",
);

/// A token in the line or, failing that, the first such value.
pub fn find(line: &str) -> Option<&str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(TOKENS).expect("it is valid"));
    static VALUE: LazyLock<Regex> = LazyLock::new(|| Regex::new(VALUES).expect("it is valid"));
    if let Some(token) = TOKEN.find(line) {
        return Some(token.as_str());
    }
    let values = VALUE.captures_iter(line).filter_map(|parts| {
        let mut names = ["quoted", "bare", "password"].into_iter();
        names.find_map(|name| parts.name(name))
    });
    values.map(|it| it.as_str()).find(|it| looks_random(it))
}

/// Names and phrases seldom change between digits and letters or from case to case, and
/// placeholders repeat themselves.
fn looks_random(value: &str) -> bool {
    let bytes = value.as_bytes();
    let changes = |kind: fn(&u8) -> bool| {
        let pairs = bytes.windows(2);
        pairs.filter(|it| kind(&it[0]) != kind(&it[1])).count()
    };
    let of_digits = changes(u8::is_ascii_digit);
    let is_mixed = of_digits > 0 && changes(u8::is_ascii_uppercase) * 3 >= bytes.len();
    let distinct: HashSet<_> = bytes.iter().collect();
    let is_phrase = value.split(['_', '-', '.']).all(|word| word.len() < 10);
    (of_digits >= 4 || is_mixed) && !is_phrase && distinct.len() >= 10
}

/// Enough of it to be found by.
pub fn mask(secret: &str) -> String {
    if secret.starts_with("-----BEGIN") {
        return "a private key".into();
    }
    format!("{}…", &secret[..secret.floor_char_boundary(4)])
}

/// The text without its credentials, since a report gets passed on.
pub fn masked(text: &str) -> String {
    let mut is_in_key = false;
    let mut lines = Vec::new();
    for line in text.split('\n') {
        let ends_key = line.contains("-----END");
        let is_one_word = !line.trim_start_matches(['+', '-', ' ']).contains(' ');
        is_in_key &= is_one_word && !ends_key;
        if is_in_key {
            continue;
        }
        is_in_key = find(line).is_some_and(|it| it.starts_with("-----BEGIN")) && !ends_key;
        lines.push(masked_line(line));
    }
    lines.join("\n")
}

fn masked_line(line: &str) -> Cow<'_, str> {
    let mut shown = String::new();
    let mut rest = line;
    while let Some(secret) = find(rest) {
        let (before, after) = rest.split_once(secret).unwrap_or_default();
        shown.push_str(&masked_line(before));
        shown.push_str(&mask(secret));
        // A private key may go on to the end of the line.
        rest = if secret.starts_with("-----BEGIN") {
            ""
        } else {
            after
        };
    }
    if shown.is_empty() {
        return line.into();
    }
    (shown + rest).into()
}
