//! `tenter report` on a project with a session of 10,000 calls and a night of 200 tasks.

use std::path::Path;

use board::work::{Night, TaskOutcome, TaskRecord};
use project::Project;
use state::{Notices, State};
use timeline::{Actor, Call, Ending, Purpose, Reach, Tree, Turn};

use crate::support::Sandbox;
use crate::{percentile, time};

const ROUNDS: usize = 11;
const TURNS: usize = 250;
const CALLS_IN_A_TURN: usize = 40;
const FILES_IN_A_TURN: usize = 4;
const FILES: usize = 200;
const LINES: usize = 150;
const TASKS: usize = 200;

/// With `keep`, the project and its home folder are left for a profiler.
pub fn report(keep: bool) {
    let project = Sandbox::before_a_night();
    (0..FILES).for_each(|file| project.write(&source(file), &source_text(&[0; LINES])));
    project.sh("git add -A && git commit -qm sources");
    session(&project);
    night(&project);

    println!("\n| `tenter report`, median | Work | Terminal, ms | Page, ms | Page, MB |");
    println!("|---|--:|--:|--:|--:|");
    let scopes: [(&str, &[&str]); 3] = [
        ("a session of 10,000 calls", &[&project.session]),
        ("a night of 200 tasks", &[]),
        ("both", &["--since", "1d"]),
    ];
    for (name, scope) in scopes {
        let facts = project.report(scope);
        assert_eq!(facts["gaps"], serde_json::json!([]));
        let work = facts["work"].as_array().unwrap().len();
        let [terminal, page] = [&[][..], &["--html", "../page.html"]].map(|form| {
            let once = |_| time(project.command("tenter").arg("report").args(scope).args(form), "");
            percentile(&mut (0..ROUNDS).map(once).collect::<Vec<_>>(), 50)
        });
        let megabytes = project.read("../page.html").len() as f64 / 1e6;
        println!("| {name} | {work} | {terminal:.0} | {page:.0} | {megabytes:.1} |");
    }
    if keep {
        println!("\nKept in {}", project.home.display());
        std::mem::forget(project);
    }
}

fn source(file: usize) -> String {
    format!("src/part{}/file{file}.py", file / 10)
}

fn source_text(values: &[usize]) -> String {
    let line = |(at, value)| format!("setting_{at} = compute(\"setting {at}\", {value})\n");
    values.iter().enumerate().map(line).collect()
}

/// Every call is an edit, which is the most that a call leaves on record. Prompts and stops go
/// through the hooks, and the calls straight to the timeline, which takes minutes less.
fn session(project: &Sandbox) {
    let state = State::new(&project.home.join(".local/state"), "tenterhooks", &Notices::default());
    let by = Actor { session: project.session.clone(), ..Actor::default() };
    let mut values = vec![[0; LINES]; FILES];
    for number in 0..TURNS {
        let prompt = format!("Change the settings once more, as in ticket {number}.");
        project.prompt(&prompt);
        let turn = Turn { began: state::time::now(), prompt };
        let tree = Tree::kept_in(&project.root, &state).unwrap();
        for step in 0..CALLS_IN_A_TURN {
            let file = (number * FILES_IN_A_TURN + step % FILES_IN_A_TURN) % FILES;
            values[file][(number + 3 * step) % LINES] = number * FILES + file + 1;
            let path = source(file);
            let key = format!("{number} {step}");
            let call = Call::new(&key, &format!("Edit {path}"), Purpose::Edit, by.clone());
            let call = Call { turn: Some(turn.clone()), ..call };
            tree.open_call(&call, &Reach::only([project.path(&path)])).unwrap();
            project.write(&path, &source_text(&values[file]));
            tree.close_calls(&by, |_, _| Ending::Returned).unwrap();
        }
        project.stop("The settings are changed.").passes_silently();
    }
    project.sh("git commit -qam settings");
}

/// One task is really worked. The others get a copy of its records, and a commit of their own.
fn night(sandbox: &Sandbox) {
    sandbox.tenter(&["work", "triple"]).exits(0);
    let project = Project::at(&sandbox.root, &Notices::default());
    let mut night = Night::read(&project, &Night::ids(&project)[0]).unwrap().unwrap();
    let real = night.tasks[0].clone();
    let mut events = sandbox.read(".agent-workspace/events.jsonl");
    let costs: String =
        events.split_inclusive('\n').filter(|line| line.contains("\"run\":")).collect();
    let task_file = board::Board::of(&project).files.path(&real.id);
    let mut base = real.tip.clone();
    for number in 1..TASKS {
        let id = format!("copy-{number}");
        let runs: Vec<_> = real.runs.iter().map(|run| format!("{run}-{number}")).collect();
        let rename = |text: &str| {
            let renamed = real.runs.iter().zip(&runs);
            renamed.fold(text.replace(&real.id, &id), |text, (old, new)| text.replace(old, new))
        };
        events += &rename(&costs);
        copy(&board::work::task_records(&project, &real.id).path(""), &rename);
        copy(&task_file, &rename);
        let tests = (0..5).map(|test| {
            format!("def test_case_{test}():\n    assert compute(\"{id}\", {test}) == {number}\n\n")
        });
        sandbox.write(&format!("tests/test_{number}.py"), &tests.collect::<String>());
        for file in [number, (number + 7) % FILES] {
            let more = format!("def task_{number}():\n    return {file}\n").repeat(10);
            sandbox.write(&source(file), &(sandbox.read(&source(file)) + &more));
        }
        let commit = "git add -A && git -c gc.auto=0 commit -qm 'A task' && git rev-parse HEAD";
        let tip = sandbox.sh(commit).trim().to_owned();
        let delivery = board::work::Delivery::Landed;
        night.tasks.push(TaskRecord {
            title: format!("Add feature {number}"),
            outcome: Some(TaskOutcome::Done { commit: tip.clone(), delivery }),
            base: base.replace(tip.clone()),
            tip: Some(tip),
            id,
            runs,
            ..real.clone()
        });
    }
    sandbox.write(".agent-workspace/events.jsonl", &events);
    night.save(&project).unwrap();
}

/// Copies a file or a folder to its renamed path, and renames what it mentions too.
fn copy(from: &Path, rename: &dyn Fn(&str) -> String) {
    if from.is_dir() {
        return from.read_dir().unwrap().for_each(|entry| copy(&entry.unwrap().path(), rename));
    }
    let to = rename(from.to_str().unwrap());
    std::fs::create_dir_all(Path::new(&to).parent().unwrap()).unwrap();
    std::fs::write(to, rename(&std::fs::read_to_string(from).unwrap())).unwrap();
}
