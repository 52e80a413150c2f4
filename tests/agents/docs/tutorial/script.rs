//! The model of the tutorial. It asks a question in T2, breaks an old test in T3, and in T4 spoils
//! what no test covers.

use serde_json::json;

use crate::support::*;

const MONEY: &str = "def dollars(cents):\n    return f'${cents / 100:.2f}'\n";
const SPOILT_MONEY: &str = "def dollars(cents):\n    return f'${cents // 100}.{cents % 100}'\n";
const SHIPPING: &str = "def with_shipping(cents):\n    return cents + 495\n";
const DISCOUNT: &str = "def total(prices, code):
    return sum(prices) * (90 if code == 'TEN' else 100) // 100
";
const RECEIPT: &str = "from money import dollars
from shipping import with_shipping
from shop import total

def receipt(prices, code=None):
    # TODO: list the items
    return 'To pay: ' + dollars(with_shipping(total(prices, code)))
";

pub fn reply(turn: &Turn) -> Reply {
    conversation(&turn.text()).swap_remove(turn.step())
}

pub fn is_held_back(turn: &Turn) -> bool {
    matches!(reply(turn), Reply::Hang)
}

/// The reply that waits until the picture has been taken.
pub fn held_back() -> Reply {
    claim("total() takes a discount code, which is optional.")
}

/// All that the model says to the agent that has this prompt.
fn conversation(prompt: &str) -> Vec<Reply> {
    let is_task = |id: &str| prompt.contains(&format!("Your one task is {id} "));
    if is_task("T1") {
        vec![
            write("money.py", MONEY),
            write_test("money", "money", "dollars(1250), '$12.50'"),
            claim("I added dollars(), with a test."),
        ]
    } else if is_task("T2") && !prompt.contains("495 cents") {
        vec![say(
            "<promise>BLOCKED</promise>\nWhat does shipping cost? I found no rate in the project.",
        )]
    } else if is_task("T2") {
        vec![
            write("shipping.py", SHIPPING),
            write_test("shipping", "shipping", "with_shipping(1000), 1495"),
            claim("Shipping adds 495 cents, as you said."),
        ]
    } else if is_task("T3") && prompt.contains("(attempt 1 of") {
        vec![
            read("shop.py"),
            write("shop.py", DISCOUNT),
            write_test("discount", "shop", "total([1000], 'TEN'), 900"),
            claim("total() takes a discount code."),
        ]
    } else if is_task("T3") {
        let edit = json!({
            "file_path": "shop.py",
            "old_string": "code):",
            "new_string": "code=None):",
        });
        vec![
            read("test_shop.py"),
            read("shop.py"),
            tool("Edit", edit),
            bash("python3 -m unittest"),
            Reply::Hang,
        ]
    } else if is_task("T4") {
        vec![
            read("money.py"),
            write("money.py", SPOILT_MONEY),
            write("receipt.py", RECEIPT),
            write_test("receipt", "receipt", "receipt([1000]), 'To pay: $14.95'"),
            claim("I added receipt(). I also took the floats out of dollars()."),
        ]
    } else if prompt.contains("Your one task, fix-1,") {
        vec![
            read("money.py"),
            write("money.py", &SPOILT_MONEY.replace("% 100", "% 100:02")),
            claim("dollars() pads the cents to two digits again."),
        ]
    } else {
        let plan = include_str!("plan.md");
        vec![read("shop.py"), say(&format!("<plan>\n{plan}</plan>"))]
    }
}

fn read(file: &str) -> Reply {
    tool("Read", json!({"file_path": file}))
}

fn write(file: &str, content: &str) -> Reply {
    tool("Write", json!({"file_path": file, "content": content}))
}

fn write_test(name: &str, module: &str, equal: &str) -> Reply {
    let test = format!(
        "import unittest
from {module} import *

class Test(unittest.TestCase):
    def test_{name}(self):
        self.assertEqual({equal})
"
    );
    write(&format!("test_{name}.py"), &test)
}

fn claim(words: &str) -> Reply {
    say(&format!("{words}\n{DONE}"))
}
