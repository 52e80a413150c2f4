//! The ways in which a call of an agent fails. Each has its own owner, and so its own consequence.

use jiff::Timestamp;

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// A subscription's limit, which is over at this time.
    UsageLimit(Timestamp),
    /// An error of the API or the network, which may pass.
    Outage(String),
    /// The machine's or the account's fault, which needs a person. The text has the fix.
    Fatal(String),
    /// The agent reached its share of a budget.
    Budget(String),
    /// The agent was ended before it had finished, and its work is to be judged.
    Overran(String),
    /// The model would not work on this prompt.
    Refusal(String),
    Crash(String),
}
