//! A program on a pseudo-terminal, typed into and looked at as a person would.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::{World, within};

pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    seen: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
    master: Box<dyn MasterPty + Send>,
}

fn pty_size((cols, rows): (u16, u16)) -> PtySize {
    PtySize {
        rows,
        cols,
        ..PtySize::default()
    }
}

impl Terminal {
    pub fn open(world: &World, program: &str, arguments: &[&str]) -> Self {
        Self::sized(world, program, arguments, (200, 150))
    }

    /// The window is in columns and rows.
    pub fn sized(world: &World, program: &str, arguments: &[&str], window: (u16, u16)) -> Self {
        let size = pty_size(window);
        let pair = portable_pty::native_pty_system().openpty(size).unwrap();
        let [rows, columns] = [size.rows, size.cols].map(|length| length.try_into().unwrap());
        let mut command = CommandBuilder::new(world.root.join("bin").join(program));
        command.env_clear();
        world
            .env
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        command.args(arguments);
        command.cwd(&world.project);
        let child = pair.slave.spawn_command(command).unwrap();
        let seen = Arc::new(Mutex::new((
            vt100::Parser::new(rows, columns, 0),
            Vec::new(),
        )));
        let (mut reader, shared) = (pair.master.try_clone_reader().unwrap(), seen.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let mut seen = shared.lock().unwrap();
                seen.0.process(&buffer[..length]);
                seen.1.extend(&buffer[..length]);
            }
        });
        Self {
            child,
            keys: pair.master.take_writer().unwrap(),
            seen,
            master: pair.master,
        }
    }

    /// Claude Code with the plugin, ready for input.
    pub fn claude(world: &World) -> Self {
        let plugin = world.plugin();
        let terminal = Self::open(
            world,
            "claude",
            &[
                "--plugin-dir",
                plugin.to_str().unwrap(),
                "--permission-mode",
                "default",
                "--allowedTools",
                "Bash",
            ],
        );
        terminal.shows("❯");
        terminal
    }

    /// `ralph watch`, once it has drawn its first frame.
    pub fn watch(world: &World) -> Self {
        let terminal = Self::sized(world, "ralph", &["watch"], (80, 24));
        terminal.shows("q leave");
        terminal
    }

    pub fn resize(&self, window: (u16, u16)) {
        let size = pty_size(window);
        let [rows, columns] = [size.rows, size.cols].map(|length| length.try_into().unwrap());
        self.seen
            .lock()
            .unwrap()
            .0
            .screen_mut()
            .set_size(rows, columns);
        self.master.resize(size).unwrap();
    }

    pub fn screen(&self) -> String {
        self.seen.lock().unwrap().0.screen().contents()
    }

    /// All that was written, escape sequences included.
    pub fn raw(&self) -> String {
        String::from_utf8_lossy(&self.seen.lock().unwrap().1).into()
    }

    #[track_caller]
    fn awaits(&self, holds: impl FnMut() -> bool, failure: &str) {
        assert!(
            within(Duration::from_mins(1), holds),
            "{failure}:\n{}",
            self.screen()
        );
    }

    #[track_caller]
    pub fn shows(&self, text: &str) {
        self.awaits(
            || self.screen().contains(text),
            &format!("{text:?} never showed"),
        );
    }

    #[track_caller]
    pub fn exit_code(&mut self) -> u32 {
        let exited = within(Duration::from_mins(1), || {
            self.child.try_wait().unwrap().is_some()
        });
        assert!(exited, "it never exited:\n{}", self.screen());
        self.child.wait().unwrap().exit_code()
    }

    pub fn press(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
    }

    /// The line in which one types: the last with a prompt sign.
    pub fn input(&self) -> String {
        let screen = self.screen();
        screen
            .lines()
            .rfind(|line| line.starts_with('❯'))
            .unwrap_or_default()
            .into()
    }

    #[track_caller]
    pub fn enter(&mut self, line: &str) {
        // The space closes the menu of commands, which would take the Enter.
        self.press(&format!("\x1b[200~{line} \x1b[201~"));
        self.awaits(
            || self.input().contains(line),
            &format!("{line:?} was not typed"),
        );
        self.press("\r");
        self.awaits(
            || !self.input().contains(line),
            &format!("{line:?} was not sent"),
        );
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
