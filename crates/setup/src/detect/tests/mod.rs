//! Small projects, and the checks found in them.

mod ci;
mod guesses;
mod harm;
mod scope;
mod tasks;

use super::{Demotion, Detected, Found, detect};

type File<'a> = (&'a str, &'a str);

/// The project stands in a folder whose name needs quoting.
fn detected(files: &[File]) -> Detected {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().join("my 项目");
    std::fs::create_dir_all(root.join(".git")).unwrap();
    for (name, text) in files {
        std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        std::fs::write(root.join(name), text).unwrap();
    }
    detect(&root)
}

/// Each check as `name: command`, with its demotion after it.
fn found(files: &[File]) -> Vec<String> {
    let line = |Found { check, demotion, .. }: &Found| {
        let mark = match demotion {
            None => "",
            Some(Demotion::TasksOnly(_)) => " (tasks only)",
            Some(Demotion::Off(_)) => " (off)",
        };
        format!("{}: {}{mark}", check.name, check.run)
    };
    detected(files).checks.iter().map(line).collect()
}

fn package(scripts: &str) -> String {
    format!("\u{feff}{{\"scripts\": {{{scripts}}}}}")
}

/// A workflow with one job, of which `job` is the inside.
fn workflow(job: &str) -> String {
    let job = job.lines().map(|line| format!("    {line}\n")).collect::<String>();
    format!("on: [push]\njobs:\n  main:\n{job}")
}
