//! The terminal, taken over for as long as a [`Screen`] lives.

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::execute;
use ratatui::style::Color;
use ratatui::{DefaultTerminal, Frame};

pub struct Screen {
    /// Never dropped: once the window has been closed, ratatui's `drop` fails to show the cursor,
    /// says so with `eprintln!`, and that panics. [`Screen`]'s own `drop` shows the cursor.
    terminal: ManuallyDrop<DefaultTerminal>,
    events: Receiver<Event>,
    has_colour: bool,
}

impl Screen {
    /// False also once the window has been closed.
    pub fn is_there() -> bool {
        io::stdin().is_terminal() && io::stdout().is_terminal()
    }

    pub fn open() -> io::Result<Self> {
        let terminal = ManuallyDrop::new(ratatui::try_init()?);
        // Otherwise pasted text would be taken for keys. An old Windows console cannot do this.
        let _ = execute!(io::stdout(), EnableBracketedPaste);
        let (sender, events) = mpsc::channel();
        // On a thread, since crossterm never returns from reading a terminal that has hung up.
        thread::spawn(move || {
            while let Ok(event) = event::read() {
                if sender.send(event).is_err() {
                    break;
                }
            }
        });
        Ok(Self {
            terminal,
            events,
            has_colour: anstream::stdout().current_choice() != anstream::ColorChoice::Never,
        })
    }

    pub fn draw(&mut self, view: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.terminal.draw(|frame| {
            view(frame);
            if !self.has_colour {
                for cell in &mut frame.buffer_mut().content {
                    cell.fg = Color::Reset;
                }
            }
        })?;
        Ok(())
    }

    /// All that the person has done, after waiting at most so long for the first of it.
    pub fn events(&self, patience: Duration) -> Vec<Event> {
        match self.events.recv_timeout(patience) {
            Ok(first) => [first].into_iter().chain(self.events.try_iter()).collect(),
            Err(mpsc::RecvTimeoutError::Timeout) => Vec::new(),
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                // With no keys to read, the view goes on until a signal ends it.
                thread::sleep(patience);
                Vec::new()
            }
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = execute!(io::stdout(), DisableBracketedPaste);
        let _ = self.terminal.show_cursor();
        // In a panic, ratatui's hook has done this ahead of the message.
        if !thread::panicking() {
            let _ = ratatui::try_restore();
        }
    }
}
