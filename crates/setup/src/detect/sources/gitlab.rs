//! The jobs that GitLab CI runs for a push or a merge request.

use serde_json::Value;
use text::listed;
use toolchain::Folder;

use crate::detect::sources::{job_names, matrix};
use crate::detect::step::{Job, Step, Variables, entries, items, mentions, scalar, yaml};

pub const FILE: &str = ".gitlab-ci.yml";
/// Files and jobs that build on each other deeper than this do so in a circle.
const MOST_NESTED: usize = 5;
/// Bounds the work on files that include or extend each other many times over.
const MOST_LOOKUPS: usize = 5_000;

pub fn jobs(project: &Folder) -> Vec<Job> {
    let Some(top) = project.nearest(FILE) else { return Vec::new() };
    let mut config = Value::Null;
    include(&top, FILE, &mut Vec::new(), &mut config);
    let mut reader = Reader { config: &config, lookups: 0 };
    let mut jobs = Vec::new();
    for (name, own) in entries(&config).filter(|(name, _)| !name.starts_with('.')) {
        let mut job = config["default"].clone();
        merge(&mut job, &reader.extended(own, 0));
        if job["script"].is_null() || job_names::is_no_check(name) || !checks_changes(&job) {
            continue;
        }
        // What `default` holds today once stood at the top.
        let setting = |key: &str| job.get(key).unwrap_or(&config[key]);
        let code = [setting("before_script"), &job["script"]].map(|lines| reader.code(lines, 0));
        let service = items(setting("services")).first();
        let service = service.map(|service| scalar(service.get("name").unwrap_or(service)));
        let matrices = job["parallel"].get("matrix").map_or(&[Value::Null][..], items);
        for combination in matrices.iter().flat_map(matrix::combinations) {
            let mut env = vec![("CI_PROJECT_DIR".to_owned(), top.path().display().to_string())];
            env.extend(
                [&config["variables"], &job["variables"], &combination].map(variables).concat(),
            );
            let steps = vec![Step { env, ..Step::new(code.join("\n"), top.path()) }];
            jobs.push(Job {
                origin: format!("{FILE}, job {name}"),
                steps,
                service: service.clone(),
            });
        }
    }
    jobs
}

/// Merges `file` into `config`, over the files that it includes from this repository.
fn include(top: &Folder, file: &str, seen: &mut Vec<String>, config: &mut Value) {
    if seen.iter().any(|other| other == file) || file.contains("..") {
        return;
    }
    seen.push(file.to_owned());
    let own = yaml(top, file);
    for entry in items(&own["include"]) {
        let path = scalar(entry.get("local").unwrap_or(entry));
        let path = path.trim_start_matches('/');
        let (folder, pattern) = path.rsplit_once('/').unwrap_or((".", path));
        for name in top.names_in(folder).iter().filter(|name| shell::matches(pattern, name)) {
            include(top, &format!("{folder}/{name}"), seen, config);
        }
    }
    if own.is_object() {
        merge(config, &own);
    }
}

/// Tables are merged key by key, and all else is replaced.
fn merge(base: &mut Value, over: &Value) {
    if base.is_object() && over.is_object() {
        entries(over).for_each(|(key, value)| merge(&mut base[key], value));
    } else {
        *base = over.clone();
    }
}

struct Reader<'a> {
    config: &'a Value,
    lookups: usize,
}

impl Reader<'_> {
    fn may_look_up(&mut self, depth: usize) -> bool {
        self.lookups += 1;
        depth < MOST_NESTED && self.lookups < MOST_LOOKUPS
    }

    fn extended(&mut self, job: &Value, depth: usize) -> Value {
        let mut whole = Value::Null;
        for base in items(&job["extends"]) {
            if let Some(base) = self.config.get(scalar(base))
                && self.may_look_up(depth)
            {
                merge(&mut whole, &self.extended(base, depth + 1));
            }
        }
        merge(&mut whole, job);
        whole
    }

    /// A list that names a job and one of its keys is a `!reference`.
    fn code(&mut self, lines: &Value, depth: usize) -> String {
        let Value::Array(lines) = lines else { return scalar(lines) };
        let referred = lines.iter().try_fold(self.config, |table, key| table.get(scalar(key)));
        match referred {
            _ if lines.is_empty() || !self.may_look_up(depth) => String::new(),
            Some(referred) if lines.len() > 1 => self.code(referred, depth + 1),
            _ => lines.iter().map(|line| self.code(line, depth + 1) + "\n").collect(),
        }
    }
}

fn variables(table: &Value) -> Variables {
    let value = |value: &Value| scalar(value.get("value").unwrap_or(value));
    entries(table).map(|(name, to)| (name.clone(), value(to))).collect()
}

/// Whether it must pass for every change, and deploys nothing.
fn checks_changes(job: &Value) -> bool {
    let is_optional = |owner: &Value| {
        listed("manual never on_failure", &scalar(&owner["when"])) || owner["allow_failure"] == true
    };
    let is_for_releases = |rule: &Value| {
        let condition = scalar(&rule["if"]);
        condition.starts_with("$CI_COMMIT_TAG") || mentions(&condition, "schedule")
    };
    let rules = items(&job["rules"]);
    let never_applies =
        !rules.is_empty() && rules.iter().all(|rule| is_optional(rule) || is_for_releases(rule));
    let only = items(&job["only"]);
    let is_only_for_releases =
        !only.is_empty() && only.iter().all(|kind| listed("tags schedules", &scalar(kind)));
    let is_elsewhere = mentions(&job["tags"].to_string(), "windows macos");
    let reasons = [is_optional(job), never_applies, is_only_for_releases, is_elsewhere];
    job["environment"].is_null() && !reasons.contains(&true)
}
