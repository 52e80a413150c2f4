//! All that the view knows of a loop at one moment.

use std::rc::Rc;

use crate::judge::State;
use crate::judge::steering::Block;
use crate::report::plot::Plot;
use crate::store::feed::Action;

#[derive(Debug, Default, PartialEq)]
pub struct WatchSnapshot {
    pub state: State,
    pub headline: String,
    /// The meters, the reason for the state, and what a person should do next.
    pub summary: Vec<String>,
    pub tasks: Rc<[TaskRow]>,
    pub plot: Option<Plot>,
    pub jobs: Vec<JobPane>,
    pub blocks: Vec<Block>,
    /// The end of the log.
    pub log: Rc<[String]>,
}

#[derive(Debug, PartialEq)]
pub struct TaskRow {
    pub id: String,
    pub name: String,
    /// Its grade once it is done, and until then its state.
    pub standing: String,
    /// The state whose colour it takes.
    pub tone: Option<State>,
    pub is_left: bool,
}

#[derive(Debug, PartialEq)]
pub struct JobPane {
    pub title: String,
    pub actions: Vec<Action>,
}
