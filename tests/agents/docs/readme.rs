//! The run that the README shows.

use super::transcript;
use crate::support::page::Page;
use crate::support::*;

#[test]
fn the_readmes_run_is_what_the_rehearsal_prints() {
    let mut world = rehearsal::stage();
    let blocks = Page::read("README.md").blocks();
    let block = blocks.iter().find(|it| it.language == "console").unwrap();
    has(transcript::command(block), rehearsal::OPTIONS);
    transcript::replay(&mut world, block);
    world.is("done", 3);
}
