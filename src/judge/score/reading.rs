//! Finds the score in what a command printed.

use std::sync::LazyLock;

use regex::Regex;

/// A number that is no part of a word, such as `p99`, and the unit after it.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+";
    let pattern =
        format!(r"(-?)((?:{number})(?:[eE][-+]?[0-9]+)?)[ \t]*(%|[A-Za-zµμ]+(?:/[A-Za-z]+)?)?");
    Regex::new(&pattern).expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq)]
pub struct ScoreReading {
    pub value: f64,
    /// Empty if none follows the number.
    pub unit: String,
}

/// The last number on the last line that has one. The error says why there is none.
pub fn read(stdout: &str) -> Result<ScoreReading, String> {
    let after_last_digit = stdout.rsplit(|c: char| c.is_ascii_digit()).next();
    let mut words = after_last_digit
        .unwrap_or_default()
        .split(|c: char| !c.is_alphabetic());
    let is_no_number = |word: &&str| ["nan", "inf", "infinity"].contains(&&*word.to_lowercase());
    if let Some(word) = words.find(is_no_number) {
        return Err(format!("its last number is {word}"));
    }
    let mut lines = stdout.rsplit(['\n', '\r']);
    let found = lines.find_map(|line| {
        let numbers = NUMBER.captures_iter(line).filter(|found| {
            let start = found.get(2).map_or(0, |number| number.start());
            let before = line[..start].trim_end_matches(char::is_alphabetic);
            let follows_a_number = before.ends_with(|c: char| c.is_ascii_digit());
            follows_a_number || before.len() == start
        });
        Some((line, numbers.last()?))
    });
    let (line, found) = found.ok_or("it printed no number on stdout")?;
    let before = &line[..found.get(0).map_or(0, |whole| whole.start())];
    if let Some(rest) = before.strip_suffix([',', ':', 'm', 'h'])
        && rest.ends_with(|c: char| c.is_ascii_digit())
        && found[1].is_empty()
    {
        return Err(
            "its last number has a decimal comma or is a clock time; print a plain number".into(),
        );
    }
    let size: f64 = found[2].replace(',', "").parse().unwrap_or(f64::NAN);
    if !size.is_finite() {
        return Err("its last number is too large".into());
    }
    // In "10-20" the dash is no sign.
    let is_negative = !found[1].is_empty() && !before.ends_with(char::is_alphanumeric);
    Ok(ScoreReading {
        value: if is_negative { -size } else { size },
        unit: found.get(3).map_or("", |unit| unit.as_str()).into(),
    })
}

impl ScoreReading {
    /// The number, if it is in this unit. "1 error" is in the unit of "2 errors".
    pub fn in_unit(&self, unit: &str) -> Result<f64, String> {
        let singular = |unit: &'_ str| match unit.strip_suffix('s') {
            Some(word) if word.len() > 2 => word.to_owned(),
            _ => unit.to_owned(),
        };
        if singular(&self.unit) == singular(unit) {
            return Ok(self.value);
        }
        Err(format!(
            "its unit changed from \"{unit}\" to \"{}\"; have it print one unit always",
            self.unit
        ))
    }
}
