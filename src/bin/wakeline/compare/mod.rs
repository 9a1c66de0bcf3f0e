//! `wakeline compare`: what changed between two reports of `bench`.

mod answers;
mod findings;
mod rows;

use crate::bench::read;
use crate::bench::report::Report;
use crate::cli::CompareArgs;
use crate::console::{counted, escaped, say};
use crate::failure::Outcome;
use findings::Findings;

pub fn run(args: &CompareArgs) -> Outcome {
    let old = read::file(&args.old)?;
    let new = read::file(&args.new)?;
    if old.machine != new.machine {
        let [old, new] = [&old, &new].map(|Report { machine, .. }| {
            format!("{}, {}", escaped(&machine.cpu), counted(machine.cores, "core"))
        });
        say!("The machines differ, so the times may too: {old} against {new}.");
    }
    if old.build != new.build {
        let [old, new] = [&old, &new].map(|Report { build, .. }| {
            escaped(&format!("{} {} ({})", build.version, build.profile, build.rustc))
        });
        say!("The builds differ: {old} against {new}.");
    }
    let mut findings = Findings::new(args.fail_over);
    if answers::is_search(&old) && answers::is_search(&new) {
        answers::compare(&old, &new, &mut findings);
    } else {
        rows::compare(&old, &new, &mut findings);
    }
    findings.conclude(args.strict)
}
