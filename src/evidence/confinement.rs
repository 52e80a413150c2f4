//! Finds out which checks cannot work in an agent's sandbox.

use anyhow::Result;

use super::{Site, tryout};
use crate::agent::claude::sandbox::bubblewrap;
use crate::judge::feedback::Check;

/// Programs that need a socket or a sandbox of their own, whatever the system.
const NEVER_CONFINED: [&str; 5] = ["docker", "docker-compose", "podman", "swift", "xcodebuild"];

/// The commands of those that get less far in the sandbox than they did at the baseline. Only Linux
/// needs the trial: on macOS a sandbox reaches the servers on this machine.
pub fn unfit_checks(site: &Site, baselines: &[Check]) -> Result<Vec<String>> {
    let mut unfit = Vec::new();
    for baseline in baselines {
        let mut words = baseline.command.split_whitespace();
        let is_known = words.any(|word| NEVER_CONFINED.contains(&word));
        if is_known || cfg!(target_os = "linux") && fails_inside(site, baseline)? {
            unfit.push(baseline.command.clone());
        }
    }
    Ok(unfit)
}

fn fails_inside(site: &Site, baseline: &Check) -> Result<bool> {
    let passed = |check: &Check| check.tests.as_ref().map_or(0, |tests| tests.passed);
    if !baseline.passed() && passed(baseline) == 0 {
        return Ok(false);
    }
    let scratch = tempfile::tempdir()?;
    let line = site.line_of(&baseline.command);
    let reach = &site.settings.run.permissions.reach;
    let program = bubblewrap::confined(&line, (site.dir, &site.env()), reach, scratch.path())?;
    let inside = tryout::hastily(site, baseline, |site| site.run(&baseline.command, &program));
    // If bubblewrap itself fails, the check has not been tried.
    let has_run = !inside.output.starts_with("bwrap:");
    Ok(has_run && (baseline.passed() && !inside.passed() || passed(&inside) < passed(baseline)))
}
