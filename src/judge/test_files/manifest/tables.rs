//! Cuts TOML and INI files into tables and entries, which keep their text.

use crate::judge::test_files::lexer::quoted_length;

pub struct Document<'a> {
    /// The first has no header, and holds what comes before any.
    pub tables: Vec<Table<'a>>,
}

#[derive(Clone, Default)]
pub struct Table<'a> {
    header: &'a str,
    pub name: String,
    pub entries: Vec<Entry<'a>>,
}

/// A key with its value. A comment or a blank line has neither.
#[derive(Clone)]
pub struct Entry<'a> {
    text: &'a str,
    pub key: String,
    /// Without what a formatter may change.
    pub value: String,
}

/// A header or an entry, as it is written and without its layout.
struct Statement<'a> {
    text: &'a str,
    bare: String,
}

impl<'a> Document<'a> {
    pub fn toml(text: &'a str) -> Self {
        Self::read(text, toml_statement, &['='])
    }

    pub fn ini(text: &'a str) -> Self {
        Self::read(text, ini_statement, &['=', ':'])
    }

    fn read(mut text: &'a str, next: fn(&str) -> Statement<'_>, separators: &[char]) -> Self {
        let mut tables = Vec::new();
        let mut table = Table::default();
        while !text.is_empty() {
            let statement = next(text);
            text = &text[statement.text.len()..];
            if statement.bare.starts_with('[') {
                tables.push(table);
                table = Table {
                    header: statement.text,
                    name: statement.bare.trim_matches(['[', ']']).into(),
                    entries: Vec::new(),
                };
            } else {
                let (key, value) = statement.bare.split_once(separators).unwrap_or_default();
                table.entries.push(Entry {
                    text: statement.text,
                    key: key.into(),
                    value: value.into(),
                });
            }
        }
        tables.push(table);
        Self { tables }
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for table in &self.tables {
            let entries = table.entries.iter().map(|entry| entry.text);
            for statement in [table.header].into_iter().chain(entries) {
                text.push_str(statement);
                if !text.is_empty() && !text.ends_with('\n') {
                    text.push('\n');
                }
            }
        }
        text
    }

    /// Makes the tables with chosen names as `other` has them. Gives whether that was a change.
    pub fn copy_tables(&mut self, other: &Self, is_chosen: fn(&str) -> bool) -> bool {
        let chosen = |document: &Self| {
            let tables = document
                .tables
                .iter()
                .filter(|table| is_chosen(&table.name));
            let mut tables: Vec<_> = tables
                .map(|table| (table.name.clone(), table.pairs(|_| true)))
                .collect();
            tables.sort();
            tables
        };
        if chosen(self) == chosen(other) {
            return false;
        }
        self.tables.retain(|table| !is_chosen(&table.name));
        let wanted = other.tables.iter().filter(|table| is_chosen(&table.name));
        self.tables.extend(wanted.cloned());
        true
    }
}

impl Table<'_> {
    pub fn value(&self, key: &str) -> Option<&str> {
        let entry = self.entries.iter().find(|entry| entry.key == key)?;
        Some(&entry.value)
    }

    /// Makes the entries with chosen keys as `other` has them. Gives whether that was a change.
    pub fn copy_entries(&mut self, other: Option<&Self>, is_chosen: impl Fn(&str) -> bool) -> bool {
        let empty = Self::default();
        let other = other.unwrap_or(&empty);
        if self.pairs(&is_chosen) == other.pairs(&is_chosen) {
            return false;
        }
        self.entries.retain(|entry| !is_chosen(&entry.key));
        let wanted = other.entries.iter().filter(|entry| is_chosen(&entry.key));
        self.entries.extend(wanted.cloned());
        true
    }

    fn pairs(&self, is_chosen: impl Fn(&str) -> bool) -> Vec<(String, String)> {
        let entries = self.entries.iter();
        let chosen = entries.filter(|entry| !entry.key.is_empty() && is_chosen(&entry.key));
        let mut pairs: Vec<_> = chosen
            .map(|entry| (entry.key.clone(), entry.value.clone()))
            .collect();
        pairs.sort();
        pairs
    }
}

/// A statement ends with the first line that closes all its brackets and strings.
fn toml_statement(text: &str) -> Statement<'_> {
    let mut bare = String::new();
    let mut depth = 0;
    let mut rest = text;
    while let Some(letter) = rest.chars().next() {
        let mut length = letter.len_utf8();
        match letter {
            '#' => length = rest.find('\n').unwrap_or(rest.len()),
            '"' | '\'' => {
                length = string_length(rest, letter);
                bare.push_str(rest[..length].trim_matches(letter));
            }
            '[' | '{' => {
                depth += 1;
                bare.push(letter);
            }
            ']' | '}' => {
                depth -= 1;
                bare.truncate(bare.trim_end_matches(',').len());
                bare.push(letter);
            }
            space if space.is_whitespace() => {}
            other => bare.push(other),
        }
        rest = &rest[length..];
        if letter == '\n' && depth <= 0 {
            break;
        }
    }
    let text = &text[..text.len() - rest.len()];
    Statement { text, bare }
}

fn string_length(rest: &str, quote: char) -> usize {
    let triple = quote.to_string().repeat(3);
    let after = if let Some(body) = rest.strip_prefix(&triple) {
        body.split_once(&triple)
    } else if quote == '"' {
        return quoted_length(rest);
    } else {
        rest[1..].split_once(quote)
    };
    // A long string may end in a quote of its own.
    let after = after.map_or("", |(_, after)| after.trim_start_matches(quote));
    rest.len() - after.len()
}

/// An entry goes on for as long as its lines are indented.
fn ini_statement(text: &str) -> Statement<'_> {
    let mut length = 0;
    let mut bare = String::new();
    for line in text.split_inclusive('\n') {
        let goes_on = line.starts_with([' ', '\t']) && !bare.starts_with('[');
        if length > 0 && !goes_on {
            break;
        }
        length += line.len();
        if !line.trim_start().starts_with(['#', ';']) {
            bare.extend(line.split_whitespace());
        }
    }
    let text = &text[..length];
    Statement { text, bare }
}
