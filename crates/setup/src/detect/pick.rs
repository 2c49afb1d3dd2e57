//! Picking the checks out of a job's calls.
//!
//! A project's own `npm test` or `make lint` is kept while it runs just one check and does no
//! harm. Otherwise it is taken apart, and each check beneath it stands alone in a mended form.

use std::path::PathBuf;

use text::listed;
use toolchain::{Ecosystem, Folder};

use crate::detect::candidate::{Candidate, Hindrance};
use crate::detect::chores::{self, Work};
use crate::detect::step::{Job, mentions};
use crate::detect::tasks::Shape;
use crate::detect::tools::{Role, Trait, Usage};
use crate::detect::tree::{self, Body, Call};
use crate::detect::{source_code, spelling, step};

/// With one of these set, a command builds for another machine.
const CROSS_COMPILING: &str = "GOOS GOARCH CARGO_BUILD_TARGET";
const SAMPLES: &str = "example examples sample samples bench benches benchmark benchmarks fuzz";

/// What some calls come to.
#[derive(Default)]
struct Picked {
    checks: Vec<Candidate>,
    /// They cannot run as a check just as they are written.
    must_split: bool,
    /// Run as they are written, they would install, ship or rewrite something.
    does_harm: bool,
    has_noise: bool,
    has_unknown: bool,
    /// What they start or prepare for the tests.
    service: Option<Hindrance>,
    /// A program that they fetch each time.
    download: Option<String>,
    /// A script among them that may change files.
    writer: Option<String>,
}

pub fn candidates(job: &Job, project: &Folder) -> Vec<Candidate> {
    let mut service = job.service.clone().map(Hindrance::Service);
    let mut built_in = None;
    let mut has_tested = false;
    let mut all = Vec::new();
    for step in &job.steps {
        let calls = tree::read(step, project);
        let picked = of_calls(&calls, project);
        service = service.or(picked.service).or_else(|| database_in(&step.env));
        service = service.or_else(|| server_among(&calls, project));
        for mut check in picked.checks {
            if check.role == Role::Build {
                built_in = Some(check.cwd.clone());
            }
            if check.role == Role::Test {
                let is_of_member = |built: &PathBuf| {
                    let is_member = |path: &PathBuf| project.at(built).at(path).has("package.json");
                    *built != check.cwd || check.selection.paths.iter().any(is_member)
                };
                let follows_build = built_in.as_ref().is_some_and(is_of_member) && has_tested;
                has_tested = true;
                let hindrances = [
                    check.hindrance.take(),
                    service.clone(),
                    step.gets_secrets.then_some(Hindrance::Secrets),
                    follows_build.then_some(Hindrance::EarlierBuild),
                ];
                check.hindrance = hindrances.into_iter().flatten().next();
            }
            all.push(Candidate { origin: job.origin.clone(), ..check });
        }
    }
    all.retain(|check| {
        let is_here =
            shell::normalize(&check.cwd).starts_with(project.path()) && check.cwd.is_dir();
        (is_here && !is_for_samples(check, project))
            || check.hindrance == Some(Hindrance::Container)
    });
    all
}

fn is_for_samples(check: &Candidate, project: &Folder) -> bool {
    let paths = &check.selection.paths;
    let is_sample = |path: &PathBuf| mentions(&path.to_string_lossy(), SAMPLES);
    mentions(&project.at(&check.cwd).relative(), SAMPLES)
        || (!paths.is_empty() && paths.iter().all(is_sample))
}

fn database_in(env: &step::Variables) -> Option<Hindrance> {
    let found = env.iter().find(|(_, value)| runners::is_database_url(value));
    found.map(|(name, _)| Hindrance::Service(format!("the database in {name}")))
}

/// What a step leaves running for the tests after it. A virtual screen holds nobody's data.
fn server_among(calls: &[Call], project: &Folder) -> Option<Hindrance> {
    let is_server = |call: &&Call| {
        let is_screen = mentions(&call.words.join(" "), "xvfb");
        call.is_in_background && !is_screen && of_call(call, project).checks.is_empty()
    };
    calls
        .iter()
        .find(is_server)
        .map(|call| Hindrance::Service(format!("`{}`", call.words.join(" "))))
}

fn of_calls(calls: &[Call], project: &Folder) -> Picked {
    let mut all = Picked::default();
    for call in calls {
        let mut picked = of_call(call, project);
        let deployment = || chores::deployment_loaded_by(call).map(Hindrance::Deployment);
        picked.service = picked.service.or_else(deployment);
        if call.is_optional {
            picked.checks.clear();
            picked.must_split = true;
        }
        all.checks.extend(picked.checks);
        all.must_split |= picked.must_split;
        all.does_harm |= picked.does_harm;
        all.has_noise |= picked.has_noise;
        all.has_unknown |= picked.has_unknown;
        all.service = all.service.or(picked.service);
        all.writer = all.writer.or(picked.writer);
        all.download = all.download.or(picked.download);
    }
    all
}

fn of_call(call: &Call, project: &Folder) -> Picked {
    let folder = project.at(&call.cwd);
    let usage = spelling::usage_of(call, &folder);
    match (&call.body, usage) {
        (Body::Container(calls), _) => {
            let mut checks = of_calls(calls, project).checks;
            checks.retain(|check| check.role == Role::Test);
            checks.iter_mut().for_each(|check| check.hindrance = Some(Hindrance::Container));
            Picked { checks, must_split: true, ..Picked::default() }
        }
        (Body::Task { name, shape, calls }, _) => of_task(call, name, *shape, calls, project),
        (Body::Program, Some((launcher, usage))) => of_tool(call, &launcher, &usage, &folder),
        (Body::Program, None) => {
            let work = chores::work_of(call);
            let service = chores::service_started_by(call)
                .map(Hindrance::Service)
                .or_else(|| chores::database_prepared_by(call).map(Hindrance::Database))
                .or_else(|| chores::settings_copied_by(call).map(Hindrance::Settings));
            Picked {
                must_split: work == Work::Chore,
                does_harm: work == Work::Chore,
                has_unknown: work == Work::Unknown,
                service,
                writer: source_code::writer_run_by(call, &folder),
                download: call.is_downloaded.then(|| call.program().to_owned()),
                ..Picked::default()
            }
        }
    }
}

fn of_tool(call: &Call, launcher: &[String], usage: &Usage, folder: &Folder) -> Picked {
    let tool = usage.tool;
    let mut variables = call.env.iter().chain(&call.outer_env);
    if variables.any(|(name, value)| listed(CROSS_COMPILING, name) && !value.is_empty()) {
        return Picked { must_split: true, ..Picked::default() };
    }
    let is_missing = tool.ecosystem == Some(Ecosystem::Node) && !is_installed(usage, folder);
    let writes = usage.writes_by.clone().map(Hindrance::WritesBy);
    let run = spelling::of_tool(call, launcher, usage, folder);
    let check = Candidate {
        ecosystem: tool.ecosystem,
        tools: vec![tool],
        selection: usage.selection(folder),
        was_mended: usage.was_mended,
        hindrance: writes.or(is_missing.then_some(Hindrance::NotInstalled)),
        ..Candidate::new(run, call.cwd.clone(), tool.role, usage.name.clone())
    };
    let is_hidden = !call.failure_shows || call.writes_a_file || tool.is(Trait::OnlyLists);
    let updates = call.env.iter().any(spelling::updates_snapshots);
    let must_split = usage.was_mended || is_hidden || updates;
    Picked {
        checks: vec![check],
        must_split,
        does_harm: usage.was_mended && tool.role != Role::Types,
        has_noise: usage.was_noisy,
        ..Picked::default()
    }
}

/// CI also installs tools on its machine, or has `npx` download them.
fn is_installed(usage: &Usage, folder: &Folder) -> bool {
    let packages: String = folder.upwards().map(|above| above.read("package.json")).collect();
    let program = usage.program_name();
    listed("node bun tsc ng", program) || packages.contains(program)
}

fn of_task(call: &Call, name: &str, shape: Shape, calls: &[Call], project: &Folder) -> Picked {
    let mut picked = of_calls(calls, project);
    if chores::is_other_work(name) {
        return Picked { checks: Vec::new(), must_split: true, does_harm: true, ..picked };
    }
    let folder = project.at(&call.cwd);
    let own_run = if shape == Shape::Inline { None } else { spelling::of_task(call, &folder) };
    if chores::is_build(name) && picked.checks.iter().all(|check| check.role != Role::Test) {
        return of_build(call, name, own_run, &picked);
    }
    build_before_tests(&mut picked);
    if !name.is_empty() {
        picked.checks.iter_mut().for_each(|check| check.task = name.to_owned());
    }
    picked.has_noise |= listed("c8 nyc", call.program());
    let is_for_reports = picked.has_noise && mentions(name, "ci cov cover coverage");
    let Some(run) = own_run else { return picked };
    if picked.must_split || is_for_reports {
        return picked;
    }
    match whole(&picked, name, shape, call) {
        Some(check) => Picked { checks: vec![Candidate { run, ..check }], ..picked },
        None => picked,
    }
}

/// The task as one check, if it can be one.
fn whole(picked: &Picked, name: &str, shape: Shape, call: &Call) -> Option<Candidate> {
    let named_role = chores::role_of(name);
    let Some(first) = picked.checks.first() else {
        let is_package_script = listed("npm pnpm yarn bun turbo nx lerna", call.program());
        let is_file = call.words[0].contains('/') || call.program().ends_with("sh");
        let is_vouched_for = !is_file || chores::is_general(name);
        let is_believed = picked.has_unknown && is_vouched_for && !mentions(name, "fix write");
        // A task called `format` changes files unless it says that it checks.
        let role = named_role.filter(|role| *role != Role::Format || mentions(name, "check"))?;
        // By the GNU standards, `make check` runs the tests.
        let role = if name == "check" && !is_package_script { Role::Test } else { role };
        let download = picked.download.clone().map(Hindrance::Downloads);
        return is_believed.then(|| Candidate {
            ecosystem: is_package_script.then_some(Ecosystem::Node),
            task: name.to_owned(),
            hindrance: picked.writer.clone().map(Hindrance::Script).or(download),
            ..Candidate::new(String::new(), call.cwd.clone(), role, name.to_owned())
        });
    };
    let is_alike = |check: &Candidate| (check.role == Role::Test) == (first.role == Role::Test);
    let is_one =
        picked.checks.len() == 1 || (shape == Shape::FanOut && picked.checks.iter().all(is_alike));
    // A script counts on an active environment, which a check does not have.
    let needs_environment = shape != Shape::SelfContained
        && picked.checks.iter().any(|c| c.ecosystem == Some(Ecosystem::Python));
    let may_do_more = picked.download.is_some()
        || picked.writer.is_some()
        || (picked.has_unknown && named_role.is_none());
    if !is_one || needs_environment || may_do_more {
        return None;
    }
    let mut check = first.clone();
    check.tools = picked.checks.iter().flat_map(|check| check.tools.clone()).collect();
    check.hindrance = picked.checks.iter().find_map(|check| check.hindrance.clone());
    if shape == Shape::SelfContained {
        check.hindrance.take_if(|hindrance| *hindrance == Hindrance::NotInstalled);
        check.hindrance.get_or_insert_with(|| Hindrance::Downloads(name.to_owned()));
    }
    if check.cwd != call.cwd {
        let below = |check: &Candidate| Some(check.cwd.strip_prefix(&call.cwd).ok()?.to_owned());
        check.selection.paths = picked.checks.iter().filter_map(below).collect();
        check.cwd.clone_from(&call.cwd);
    }
    Some(check)
}

/// Only JavaScript's builds are kept: elsewhere the tests compile the code. Many a project checks
/// its types only as it builds, so that part stays too.
fn of_build(call: &Call, name: &str, run: Option<String>, inner: &Picked) -> Picked {
    let is_package_script = listed("npm pnpm yarn bun turbo", call.program());
    let build = run.filter(|_| is_package_script).map(|run| Candidate {
        ecosystem: Some(Ecosystem::Node),
        was_mended: inner.does_harm,
        ..Candidate::new(run, call.cwd.clone(), Role::Build, name.to_owned())
    });
    let checks_types = |check: &&Candidate| check.cwd == call.cwd && check.run.contains("--noEmit");
    let types = inner.checks.iter().filter(checks_types).cloned();
    Picked {
        checks: build.into_iter().chain(types).collect(),
        must_split: inner.does_harm,
        does_harm: inner.does_harm,
        has_unknown: true,
        ..Picked::default()
    }
}

/// In `build && test`, the tests may run what was built, and would pass on an old build.
fn build_before_tests(picked: &mut Picked) {
    let Some(test) = picked.checks.iter().position(|check| check.role == Role::Test) else {
        return;
    };
    let compiles = |check: &Candidate| {
        let emits = matches!(check.hindrance, Some(Hindrance::WritesBy(_)));
        check.name == "tsc" && (check.was_mended || emits)
    };
    let is_build = |check: &Candidate| check.role == Role::Build || compiles(check);
    let Some(at) = picked.checks[..test].iter().position(is_build) else { return };
    let build = picked.checks.remove(at);
    let test = &mut picked.checks[test - 1];
    if build.cwd != test.cwd || (build.role == Role::Build && build.was_mended) {
        test.hindrance = Some(Hindrance::EarlierBuild);
    } else {
        test.run = format!("{} && {}", build.run.replace(" --noEmit", ""), test.run);
    }
}
