//! Questions to Codex that ask no model.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;

use super::PROFILE;
use crate::agent::Request;
use crate::sys::capture::capture;
use crate::sys::process::{Execution, Order, Program};
use crate::text;

const TIMEOUT: Duration = Duration::from_mins(1);

/// What it printed, or the end of that if it failed.
pub fn ask(arguments: &[&str], request: Request) -> Result<Result<String, String>> {
    let mut words = vec![PROFILE.locate()?.into()];
    words.extend(arguments.iter().map(OsString::from));
    let job = Execution {
        program: Program::Direct(words),
        dir: request.dir.into(),
        env: request.env,
        input: String::new(),
    };
    Ok(match capture(job, TIMEOUT, &|| Order::GoOn) {
        (Some(0), output) => Ok(output),
        (Some(_), output) => Err(text::line(&text::tail(&output, 400), 400)),
        (None, _) => Err("it gave no answer".into()),
    })
}

/// Where bubblewrap cannot start, as in many containers, Codex works on with every command failing.
pub fn sandbox_fault(request: Request) -> Option<String> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    let complaint = ask(&["sandbox", "--", "true"], request).ok()?.err()?;
    complaint.contains("bwrap").then(|| {
        format!(
            "Codex's sandbox cannot start on this machine: allow unprivileged user namespaces, \
             or, for a worker in a container that you can spare, \
             give --permissions all ({complaint})"
        )
    })
}
