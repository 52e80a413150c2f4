//! "Read these first": what may be wrong although the checks passed, the gravest first.

use super::summary::{Doubted, Sources};
use crate::evidence::notable::{Concern, Notable};
use crate::judge::patch::Patch;
use crate::judge::{Ledger, Unit};
use crate::plan::aside;
use crate::store::Status;
use crate::text;

/// The list is there to be read, so a long run of one kind is cut short.
const MOST_OF_A_KIND: usize = 5;

#[derive(Default)]
pub struct Pointer {
    /// As `file:line`.
    pub place: Option<String>,
    pub task: Option<String>,
    pub words: String,
}

impl Pointer {
    fn plain(words: String) -> Self {
        Self {
            words,
            ..Self::default()
        }
    }
}

pub fn all(status: &Status, doubted: &[Doubted], sources: &Sources) -> Vec<Pointer> {
    let findings = sources.history.ledger.whole_review.findings().iter();
    let mut pointers: Vec<_> = findings
        .map(|finding| Pointer::plain(format!("Left by the review of the whole: {finding}")))
        .collect();
    pointers.extend(traces(sources.history.ledger));
    let of_checks = status.probes.doubts().into_iter();
    let of_checks = of_checks.map(|doubt| Pointer::plain(format!("In doubt: {doubt}")));
    let doubts = of_checks.chain(doubted.iter().flat_map(doubts)).collect();
    pointers.extend(cut_short(doubts, "doubt"));
    for alike in sources
        .notables
        .chunk_by(|one, next| one.1.concern == next.1.concern)
    {
        let noun = match alike[0].1.concern {
            Concern::Credential => "credential",
            Concern::Stub => "stub",
            Concern::Suppression => "suppression",
            Concern::Loosening => "loosened setting",
            Concern::Dependency => "manifest",
        };
        pointers.extend(cut_short(alike.iter().map(of_notable).collect(), noun));
    }
    pointers.extend(cut_short(open_questions(sources), "open question"));
    pointers
}

fn cut_short(mut pointers: Vec<Pointer>, noun: &str) -> Vec<Pointer> {
    if pointers.len() > MOST_OF_A_KIND + 1 {
        let rest = pointers.split_off(MOST_OF_A_KIND);
        let places: Vec<_> = rest.iter().flat_map(|it| &it.place).collect();
        let count = text::counted(rest.len(), &format!("more {noun}"));
        let words = format!("{count}: {}", text::some_of(&places, 10));
        pointers.push(Pointer::plain(words.trim_end_matches([':', ' ']).into()));
    }
    pointers
}

/// Of the checks that still fail.
fn traces(ledger: &Ledger) -> impl Iterator<Item = Pointer> {
    let traces = ledger.traces.iter();
    traces.map(|trace| Pointer::plain(format!("Still failing: {trace}")))
}

/// A doubt points at the file that it names, or else at the first change that it is about.
fn doubts(doubted: &Doubted) -> Vec<Pointer> {
    let iteration = doubted.iteration;
    let files = Patch::parse(&iteration.doubt_diff).files;
    let point = |doubt: &String| {
        let file = files
            .iter()
            .find(|it| doubt.contains(it.path))
            .or(files.first());
        Pointer {
            place: file.and_then(|it| Some(format!("{}:{}", it.path, it.first_change()?))),
            task: iteration.unit.id().map(Into::into),
            words: format!("in doubt: {doubt}"),
        }
    };
    iteration.doubts.iter().map(point).collect()
}

fn of_notable((unit, notable): &(Unit, Notable)) -> Pointer {
    Pointer {
        place: Some(notable.place()),
        task: unit.id().map(Into::into),
        words: notable.to_string(),
    }
}

fn open_questions(sources: &Sources) -> Vec<Pointer> {
    let Some((plan, file)) = sources.history.plan.zip(sources.settings.plan.as_ref()) else {
        return Vec::new();
    };
    let file = sources.settings.run.outside_plan.as_ref().unwrap_or(file);
    let point = |(line, question)| Pointer {
        place: Some(format!("{}:{line}", text::slashed(file))),
        task: None,
        words: format!("an open question: {question}"),
    };
    aside::open_questions(&plan.text)
        .into_iter()
        .map(point)
        .collect()
}
