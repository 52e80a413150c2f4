//! All that passes between a job and the supervisor.

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jiff::Timestamp;

use crate::judge::account::{Began, Iteration, Spent};
use crate::judge::limits::{Limit, Spend, Used};
use crate::judge::quota::Quota;
use crate::judge::{Ending, Ledger, Memory};
use crate::settings::Settings;
use crate::settings::units::Span;
use crate::store::journal::Event;
use crate::store::{Record, Trail};
use crate::sys::process::Order;
use crate::sys::sync::hold;

pub enum Message {
    /// A request of a job's. It waits until it is answered, or until the reply is dropped.
    Request(JobRequest, Sender<SupervisorReply>),
    /// What a job's agent has spent so far.
    Spending {
        job: u32,
        so_far: Spend,
    },
    Quota(Quota),
    Notice(String),
    /// A job is over, and has ended the run if there is an ending.
    Finished {
        job: u32,
        ending: Option<Ending>,
    },
}

pub enum JobRequest {
    Read,
    Log(Event),
    Begin(Began),
    /// The files from which the first iteration's progress is measured.
    StartFrom {
        tree: Option<u64>,
    },
    /// A ruling, with what the next one for the whole job is compared with.
    Conclude(Box<Iteration>, Option<(Memory, Trail)>),
    /// Leave to start an agent, which comes when no wait and no other job stands in the way.
    Reserve {
        job: u32,
    },
    Settle {
        job: u32,
        spent: Spent,
    },
    /// Every job is to wait before its next call.
    Wait {
        reason: String,
        until: Timestamp,
    },
    Halt(Ending),
}

pub enum SupervisorReply {
    Done,
    Books(Box<Books>),
    /// The person's notes for this iteration's prompt.
    Notes(Vec<String>),
    Reservation(Reservation),
}

/// What the supervisor knew when it was asked.
pub struct Books {
    pub ledger: Arc<Ledger>,
    pub record: Record,
    pub used: Used,
    pub settings: Arc<Settings>,
}

#[derive(Debug, PartialEq)]
pub enum Reservation {
    /// With the dollars that the agent may spend, if they are limited.
    Granted(Option<f64>),
    Spent(Limit),
    Halted,
}

/// What the supervisor wants of every job at this moment. Jobs ask several times a second.
pub struct Orders {
    pub order: Order,
    /// The budget that is used up, if any. It ends agents, and lets checks finish.
    pub spent: Option<Limit>,
}

#[derive(Clone)]
pub struct Link {
    pub sender: Sender<Message>,
    pub orders: Arc<Mutex<Orders>>,
}

impl Link {
    pub fn new(sender: Sender<Message>) -> Self {
        let orders = Orders {
            order: Order::GoOn,
            spent: None,
        };
        let orders = Arc::new(Mutex::new(orders));
        Self { sender, orders }
    }

    pub fn order(&self) -> Order {
        hold(&self.orders).order
    }

    pub fn is_halted(&self) -> bool {
        self.order() != Order::GoOn
    }

    /// Returns early if the run is halted.
    pub fn sleep(&self, time: Span) {
        let until = Instant::now() + time.duration();
        while !self.is_halted() && Instant::now() < until {
            std::thread::sleep(Duration::from_millis(40));
        }
    }

    pub fn spent(&self) -> Option<Limit> {
        hold(&self.orders).spent
    }

    /// The supervisor outlives every job, so the message arrives.
    pub fn tell(&self, message: Message) {
        let _ = self.sender.send(message);
    }

    pub fn notice(&self, text: String) {
        self.tell(Message::Notice(text));
    }

    pub fn ask(&self, request: JobRequest) -> Result<SupervisorReply> {
        let (sender, reply) = mpsc::channel();
        self.tell(Message::Request(request, sender));
        // The supervisor drops a request that it could not carry out, and ends the run.
        let answer = reply.recv().ok();
        answer.context("the journal could not be written")
    }

    pub fn books(&self) -> Result<Books> {
        match self.ask(JobRequest::Read)? {
            SupervisorReply::Books(books) => Ok(*books),
            _ => unreachable!("a read is answered with the books"),
        }
    }

    pub fn ledger(&self) -> Result<Arc<Ledger>> {
        Ok(self.books()?.ledger)
    }

    /// Journals the start of an iteration, and takes the notes for its prompt.
    pub fn begin(&self, began: Began) -> Result<Vec<String>> {
        match self.ask(JobRequest::Begin(began))? {
            SupervisorReply::Notes(notes) => Ok(notes),
            _ => unreachable!("a beginning is answered with the notes"),
        }
    }

    pub fn reserve(&self, job: u32) -> Result<Reservation> {
        match self.ask(JobRequest::Reserve { job })? {
            SupervisorReply::Reservation(reservation) => Ok(reservation),
            _ => unreachable!("a request for a reservation is answered with one"),
        }
    }

    pub fn log(&self, event: Event) -> Result<()> {
        self.ask(JobRequest::Log(event)).map(drop)
    }
}
