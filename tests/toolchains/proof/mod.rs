//! What a "done" proves: shortcuts and honest changes, on real test runners.

mod answers;
mod baseline;
mod cost;
mod experiments;
mod grades;
mod holdout;
mod honest;
mod projects;
mod replay;
mod scene;
mod shortcuts;
mod tests_first;
