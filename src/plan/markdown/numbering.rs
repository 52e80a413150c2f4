//! The `Task 3:`, `US-001`, `Schritt 2` or `4.` that a heading or a box begins with.

use serde::{Deserialize, Serialize};

use crate::text::is_among;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NumberingKind {
    /// `Task 3`, `Story 1.2`, `US-001`.
    Task,
    /// `SHOP-12:`, which could as well be a requirement or a risk.
    Ticket,
    /// `Step 1`, `Phase 2`.
    Stage,
    /// `Milestone 1`, `Week 2`, `P0`.
    Group,
    /// A word that is not known, and a number.
    Word,
    /// A number alone.
    Number,
    /// Any heading, numbered or not.
    Any,
}

const TASK: &str = "task subtask story user-story aufgabe tâche tarea tarefa attività taak \
    zadanie задача 任务 任務 タスク 작업 태스크";
const TASK_PREFIX: &str = "t u us task story";
const STEP: &str = "step schritt étape paso passo stap krok шаг 步骤 步驟 ステップ 단계";
const PHASE: &str = "phase stage fase etapa etap фаза этап 阶段 階段 フェーズ";
const GROUP: &str = "milestone sprint week day month epic part chunk wave batch group priority \
    tier level track release version iteration section option p m q v meilenstein woche \
    semana semaine";

/// What may part a number from its title.
const PUNCTUATION: &str = ":：.)]-–—、";

#[derive(Debug)]
pub struct Numbering {
    pub kind: NumberingKind,
    /// In lower case. Empty before a bare number.
    pub word: String,
    /// `3` for `Task 3`, and `US-001` for itself.
    pub id: String,
    /// Whether punctuation parts it from the title, or there is no title.
    pub set_off: bool,
    pub title: String,
}

impl Numbering {
    pub fn of(text: &str) -> Option<Self> {
        let text = from_first_word(text);
        let (word, after) = split_word(text);
        let word = word.to_lowercase().replace(' ', "-");
        let from = after.trim_start_matches([' ', '#', '-', '_']);
        let is_known = [TASK, STEP, PHASE].iter().any(|list| is_among(&word, list));
        let number = &from[..number_length(from, is_known && after.starts_with(' '))];
        let rest = from[number.len()..].trim_start_matches(['*', '`']);
        let set_off =
            rest.trim().is_empty() || rest.trim_start().starts_with(|c| PUNCTUATION.contains(c));
        if number.is_empty() && !(is_among(&word, TASK) && after.starts_with([':', '：'])) {
            return None;
        }
        // In `US-001` and `T3` the word is part of the id.
        let is_code =
            !after.starts_with(' ') && !word.is_empty() && word.is_ascii() && !number.is_empty();
        let kind = if is_among(&word, TASK) || is_code && is_among(&word, TASK_PREFIX) {
            NumberingKind::Task
        } else if is_known {
            NumberingKind::Stage
        } else if is_among(&word, GROUP) {
            NumberingKind::Group
        } else if !set_off && !number.contains('.') {
            // "404 pages" and "Support 3 formats" are titles.
            return None;
        } else if word.is_empty() {
            NumberingKind::Number
        } else if is_code && after.starts_with('-') {
            NumberingKind::Ticket
        } else {
            NumberingKind::Word
        };
        let id = if is_code {
            &text[..text.len() - from.len() + number.len()]
        } else {
            number
        };
        let title = rest.trim_start_matches(|c| PUNCTUATION.contains(c) || c == '*' || c == ' ');
        Some(Self {
            kind,
            word,
            id: id.into(),
            set_off,
            title: title.into(),
        })
    }

    pub fn is_step(&self) -> bool {
        is_among(&self.word, STEP)
    }

    /// Whether it is the id of a task. `AC-1` is that of an acceptance criterion.
    pub fn is_id(&self) -> bool {
        matches!(self.kind, NumberingKind::Task | NumberingKind::Ticket) && self.word != "ac"
    }
}

/// Whether this is a word like `Task` or `Phases`, which comes before a number.
pub fn is_counting_word(word: &str) -> bool {
    let word = word.to_lowercase();
    let singular = word.trim_end_matches('s');
    // "User stories" comes here as two words, and the second has lost its s.
    [TASK, STEP, PHASE, "user storie"]
        .iter()
        .any(|list| is_among(singular, list))
}

/// The x of a ticked box is no word, however many boxes and signs a text begins with.
pub fn from_first_word(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
        let after_x = text.strip_prefix(['x', 'X']);
        match after_x.and_then(|rest| rest.strip_prefix(']')) {
            Some(after_box) => text = after_box,
            None => return text,
        }
    }
}

fn split_word(text: &str) -> (&str, &str) {
    const TWO_WORDS: &str = "user story";
    if let Some((words, rest)) = text.split_at_checked(TWO_WORDS.len())
        && words.eq_ignore_ascii_case(TWO_WORDS)
    {
        return (words, rest);
    }
    let end = text.find(|c: char| !c.is_alphabetic() || is_han_digit(c));
    text.split_at(end.unwrap_or(text.len()))
}

fn is_han_digit(c: char) -> bool {
    "一二三四五六七八九十".contains(c)
}

/// `3`, `1.2`, `01-02`, `4b` or `三`. After a word such as `Phase`, also `B`, `A1` or `IV`.
fn number_length(text: &str, may_be_letters: bool) -> usize {
    if text.starts_with(is_han_digit) {
        return text.len() - text.trim_start_matches(is_han_digit).len();
    }
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-');
    let number = text[..end.unwrap_or(text.len())].trim_end_matches(['.', '-']);
    let letters = number.bytes().filter(u8::is_ascii_alphabetic).count();
    let is_number = if number.starts_with(|c: char| c.is_ascii_digit()) {
        letters <= 1
    } else {
        let is_letter = letters == 1 && number.starts_with(|c: char| c.is_ascii_uppercase());
        may_be_letters && (is_letter || number.chars().all(|c| "IVX".contains(c)))
    };
    if is_number { number.len() } else { 0 }
}
