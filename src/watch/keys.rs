//! What each key does.

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::snapshot::WatchSnapshot;
use crate::judge::Unit;
use crate::judge::steering::Block;
use crate::text;

/// How many lines of a question one key press moves.
const SCROLL_STEP: usize = 3;

/// Where the person is in the view.
#[derive(Debug, Default, PartialEq)]
pub struct Controls {
    /// The id of the task at the cursor.
    selected: Option<String>,
    /// How many lines of the question lie above its pane.
    pub scroll: usize,
    /// What the person has begun to say, and has yet to confirm.
    pub draft: Option<Deed>,
    /// What came of the last key.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Deed {
    Pause,
    Skip { task: String },
    Answer { task: String, text: String },
    Note { text: String },
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Leave,
    Steer(Deed),
}

impl Deed {
    fn text(&mut self) -> Option<&mut String> {
        match self {
            Self::Answer { text, .. } | Self::Note { text } => Some(text),
            Self::Pause | Self::Skip { .. } => None,
        }
    }
}

impl Controls {
    /// Until the person moves it, the cursor is at the first task that waits for them, or else the
    /// first that is left.
    pub fn cursor(&self, snapshot: &WatchSnapshot) -> usize {
        let tasks = &snapshot.tasks;
        let blocked = snapshot.blocks.first().and_then(|block| block.unit.id());
        let wanted = self.selected.as_deref().or(blocked);
        let named = tasks.iter().position(|task| Some(&*task.id) == wanted);
        named
            .or_else(|| tasks.iter().position(|task| task.is_left))
            .unwrap_or(0)
    }

    /// The index of the block to show: the one being answered, the one at the cursor, or the first.
    pub fn question(&self, snapshot: &WatchSnapshot) -> usize {
        let task = match &self.draft {
            Some(Deed::Answer { task, .. }) => Some(task.as_str()),
            _ => self.selected.as_deref(),
        };
        let is_its = |block: &Block| block.unit.id() == task;
        snapshot.blocks.iter().position(is_its).unwrap_or(0)
    }

    pub fn update(&mut self, event: &Event, snapshot: &WatchSnapshot) -> Option<Effect> {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(*key, snapshot),
            Event::Paste(pasted) => {
                self.draft.as_mut()?.text()?.push_str(&text::plain(pasted));
                None
            }
            _ => None,
        }
    }

    pub fn succeeded(&mut self, message: String) {
        self.draft = None;
        self.message = message;
    }

    /// What was typed stays, to be put right.
    pub fn failed(&mut self, message: String) {
        self.draft.take_if(|deed| deed.text().is_none());
        self.message = message;
    }

    fn press(&mut self, key: KeyEvent, snapshot: &WatchSnapshot) -> Option<Effect> {
        self.message.clear();
        if key.modifiers == KeyModifiers::CONTROL {
            return (key.code == KeyCode::Char('c')).then_some(Effect::Leave);
        }
        match key.code {
            KeyCode::PageDown => self.scroll += SCROLL_STEP,
            KeyCode::PageUp => self.scroll = self.scroll.saturating_sub(SCROLL_STEP),
            code => return self.press_other(code, snapshot),
        }
        None
    }

    /// While there is a draft, these keys go to it.
    fn press_other(&mut self, code: KeyCode, snapshot: &WatchSnapshot) -> Option<Effect> {
        if self.draft.is_some() {
            return self.edit(code).map(Effect::Steer);
        }
        match code {
            KeyCode::Char('q') => return Some(Effect::Leave),
            KeyCode::Down | KeyCode::Char('j') => self.move_cursor(1, snapshot),
            KeyCode::Up | KeyCode::Char('k') => self.move_cursor(-1, snapshot),
            KeyCode::Tab => self.next_question(snapshot),
            KeyCode::Char('p') => self.draft = Some(Deed::Pause),
            KeyCode::Char('a') => self.begin_answer(snapshot),
            KeyCode::Char('s') => self.begin_skip(snapshot),
            KeyCode::Char('n') => {
                let text = String::new();
                self.draft = Some(Deed::Note { text });
            }
            _ => {}
        }
        None
    }

    /// Gives the deed once it is confirmed.
    fn edit(&mut self, code: KeyCode) -> Option<Deed> {
        match (self.draft.as_mut()?.text(), code) {
            (Some(_), KeyCode::Enter) | (None, KeyCode::Char('y')) => return self.draft.clone(),
            (Some(_), KeyCode::Esc) | (None, _) => self.draft = None,
            (Some(text), KeyCode::Char(typed)) => text.push(typed),
            (Some(text), KeyCode::Backspace) => drop(text.pop()),
            (Some(_), _) => {}
        }
        None
    }

    fn move_cursor(&mut self, by: isize, snapshot: &WatchSnapshot) {
        let index = self.cursor(snapshot).saturating_add_signed(by);
        if let Some(task) = snapshot.tasks.get(index) {
            self.selected = Some(task.id.clone());
            self.scroll = 0;
        }
    }

    fn next_question(&mut self, snapshot: &WatchSnapshot) {
        let next = snapshot.blocks.get(self.question(snapshot) + 1);
        if let Some(block) = next.or(snapshot.blocks.first()) {
            self.selected = block.unit.clone().into();
            self.scroll = 0;
        }
    }

    fn begin_answer(&mut self, snapshot: &WatchSnapshot) {
        let shown = snapshot.blocks.get(self.question(snapshot));
        let text = String::new();
        match shown.map(|block| block.unit.clone()) {
            Some(Unit::Task(task)) => self.draft = Some(Deed::Answer { task, text }),
            // The agent that has the whole job hears from a person by a note.
            Some(_) => self.draft = Some(Deed::Note { text }),
            None => self.message = "No task waits for an answer.".into(),
        }
    }

    fn begin_skip(&mut self, snapshot: &WatchSnapshot) {
        let row = snapshot.tasks.get(self.cursor(snapshot));
        match row.map(|row| row.id.clone()) {
            Some(task) => self.draft = Some(Deed::Skip { task }),
            None => self.message = "This loop has no tasks to skip.".into(),
        }
    }
}
