//! One look at the tree, beside the other ways to take one, interleaved.

use serde_json::json;

use crate::support::Sandbox;
use crate::{percentile, time};

const ROUNDS: usize = 21;
const SHADOW: &str = "git --git-dir=../shadow.git --work-tree=.";

pub fn report() {
    println!(
        "\n| One look, median ms | track-changes | `git status` | shadow repository | Over it |"
    );
    println!("|---|--:|--:|--:|--:|");
    for files in [300, 50_000] {
        let project = repository(files);
        let mut times = [Vec::new(), Vec::new(), Vec::new()];
        for round in 0..ROUNDS {
            project.write("part0/module0/file0.py", &format!("edited = {round}\n"));
            let prompt = project.payload("UserPromptSubmit", json!({"prompt": "Go on."}));
            times[0].push(time(&mut project.command("track-changes"), &prompt.to_string()));
            times[1].push(git(&project, "git --no-optional-locks status -z -uall"));
            let shadow =
                ["add -A", "write-tree"].map(|step| git(&project, &format!("{SHADOW} {step}")));
            times[2].push(shadow.iter().sum());
        }
        let [ours, status, shadow] = times.map(|mut times| percentile(&mut times, 50));
        println!(
            "| {files} files | {ours:.1} | {status:.1} | {shadow:.1} | {:.2} |",
            ours / shadow
        );
    }
}

fn git(project: &Sandbox, command: &str) -> f64 {
    time(project.command("git").args(command.split(' ').skip(1)), "")
}

/// Ten files to a folder, and twelve more that are unsaved.
fn repository(files: usize) -> Sandbox {
    let project = Sandbox::project(&[], "true");
    for n in 0..files {
        let path = format!("part{}/module{}/file{n}.py", n / 1000, n / 10 % 100);
        project.write(&path, &format!("value = {n}\n"));
    }
    // Git reads again each file that is no older than its index.
    project.sh(&format!(
        "git add -A && git -c gc.auto=0 commit -qm files && git repack -adq && sleep 1 && \
         git status && git init -q --bare ../shadow.git && {SHADOW} add -A"
    ));
    (0..12).for_each(|n| project.write(&format!("new{n}.txt"), "unsaved\n"));
    project
}
