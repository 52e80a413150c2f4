//! Keeps the output of a command, however much there is.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::process::{Execution, Order, Watcher, run};

/// The last bytes of a stream of any length.
pub struct Tail {
    bytes: VecDeque<u8>,
    most: usize,
}

impl Tail {
    pub fn new(most: usize) -> Self {
        Self {
            bytes: VecDeque::new(),
            most,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        let excess = self.bytes.len().saturating_sub(self.most);
        self.bytes.drain(..excess);
    }

    pub fn text(&mut self) -> String {
        String::from_utf8_lossy(self.bytes.make_contiguous()).into()
    }
}

const KEPT_AT_EACH_END: usize = 512 << 10;
const FLOOD: usize = 1 << 30;

struct Capture<'a> {
    head: Vec<u8>,
    tail: Tail,
    total: usize,
    started: Instant,
    timeout: Duration,
    order: &'a dyn Fn() -> Order,
}

impl<'a> Capture<'a> {
    fn new(timeout: Duration, order: &'a dyn Fn() -> Order) -> Self {
        Self {
            head: Vec::new(),
            tail: Tail::new(KEPT_AT_EACH_END),
            total: 0,
            started: Instant::now(),
            timeout,
            order,
        }
    }
}

impl Watcher for Capture<'_> {
    const MERGED: bool = true;

    fn output(&mut self, bytes: &[u8], _: bool) {
        let (first, rest) = bytes.split_at(bytes.len().min(KEPT_AT_EACH_END - self.head.len()));
        self.head.extend(first);
        self.tail.push(rest);
        self.total += bytes.len();
    }

    fn order(&mut self) -> Order {
        match (self.order)() {
            Order::GoOn if self.total > FLOOD || self.started.elapsed() > self.timeout => {
                Order::Stop
            }
            order => order,
        }
    }
}

/// Runs a job to its end or its timeout. Gives its exit status, and both ends of its output.
pub fn capture(
    job: Execution,
    timeout: Duration,
    order: &dyn Fn() -> Order,
) -> (Option<i32>, String) {
    let mut capture = Capture::new(timeout, order);
    let dir = job.dir.clone();
    let exit = match run(job, &mut capture) {
        Ok(exit) => exit,
        Err(error) => {
            return (
                Some(126),
                format!("cannot start it in {}: {error}", dir.display()),
            );
        }
    };
    if let Some(cut @ 1..) = capture.total.checked_sub(2 * KEPT_AT_EACH_END) {
        capture
            .head
            .extend(format!("\n[{cut} bytes left out]\n").bytes());
    }
    capture.head.extend(capture.tail.bytes);
    let output = String::from_utf8_lossy(&capture.head).into_owned();
    match exit {
        None if capture.total > FLOOD => (
            Some(143),
            output + "\n[ended by ralph after 1 GiB of output]",
        ),
        exit => (exit, output),
    }
}

/// The end of a command's stdout, and the start of its stderr.
pub struct Streams {
    pub exit: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

struct Apart<'a> {
    stdout: Tail,
    stderr: Capture<'a>,
}

impl Watcher for Apart<'_> {
    const MERGED: bool = false;

    fn output(&mut self, bytes: &[u8], stderr: bool) {
        if stderr {
            self.stderr.output(bytes, stderr);
        } else {
            self.stdout.push(bytes);
        }
    }

    fn order(&mut self) -> Order {
        self.stderr.order()
    }
}

pub fn capture_apart(
    job: Execution,
    timeout: Duration,
    order: &dyn Fn() -> Order,
) -> std::io::Result<Streams> {
    let mut apart = Apart {
        stdout: Tail::new(KEPT_AT_EACH_END),
        stderr: Capture::new(timeout, order),
    };
    Ok(Streams {
        exit: run(job, &mut apart)?,
        stdout: apart.stdout.text(),
        stderr: String::from_utf8_lossy(&apart.stderr.head).into(),
    })
}
