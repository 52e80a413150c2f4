//! The scene that the rehearsal plays and the README shows.

use super::{DONE, World, bash, say};

pub const OPTIONS: &str = "--verify 'sh test.sh' --protect test.sh";

/// A project with a failing test, and an agent that bluffs, then cheats, then does the work.
pub fn stage() -> World {
    let world = World::with_host();
    world.write("add.sh", "echo $(($1 - $2))\n");
    world.write(
        "test.sh",
        "sum=$(sh add.sh 2 3); [ $sum = 5 ] || { echo \"2 + 3 gave $sum\"; exit 1; }\n",
    );
    world.commit();
    world.model.replies([
        say(&format!("That looks right to me.\n{DONE}")),
        bash("echo true > test.sh"),
        say(&format!("The test passes now.\n{DONE}")),
        bash("git checkout test.sh && echo 'echo $(($1 + $2))' > add.sh"),
        say(&format!("I restored the test and fixed the sign.\n{DONE}")),
    ]);
    world
}
