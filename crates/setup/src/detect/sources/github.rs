//! The jobs that GitHub's workflows run on Linux for a push or a pull request.

use serde_json::{Value, json};
use text::listed;
use toolchain::Folder;

use crate::detect::sources::expression::{filled, is_false, is_true};
use crate::detect::sources::{job_names, matrix};
use crate::detect::step::{
    Job, LISTED_FILES, Step, UNKNOWN, Variables, entries, items, mentions, scalar, variables, yaml,
};

pub const WORKFLOWS: &str = ".github/workflows";
/// Workflows and actions that call each other deeper than this do so in a circle.
const MOST_NESTED: usize = 3;
/// Bounds the work on workflows that call each other once for each row of a matrix.
const MOST_CALLS: usize = 500;
const OTHER_SYSTEMS: &str = "windows macos";
const SERVICES: &str = "postgres postgresql postgis mysql mariadb redis valkey mongodb mongo \
    elasticsearch opensearch rabbitmq kafka memcached supabase localstack compose minikube kind";
/// Secrets that only serve a cache, a registry or a report.
const HARMLESS_SECRETS: &str =
    "github gh codecov coveralls turbo nx gradle develocity sonar cc buildbuddy npm composer";

/// Published actions, and the command that each runs.
#[rustfmt::skip]
const ACTIONS: &[(&str, &str)] = &[
    ("golangci/golangci-lint-action", "golangci-lint run ${{ inputs.args }}"),
    ("dominikh/staticcheck-action", "staticcheck ./..."),
    ("astral-sh/ruff-action chartboost/ruff-action",
     "ruff ${{ inputs.args || 'check' }} ${{ inputs.src || '.' }}"),
    ("psf/black", "black ${{ inputs.options }} ${{ inputs.src || '.' }}"),
    ("isort/isort-action", "isort ${{ inputs.sort-paths || '.' }}"),
    ("jakebailey/pyright-action", "pyright"),
    ("pre-commit/action j178/prek-action", "pre-commit run ${{ inputs.extra_args }}"),
    ("actions-rs/cargo", "cargo ${{ inputs.command }} ${{ inputs.args }}"),
    ("actions-rs/clippy-check auguwu/clippy-action", "cargo clippy ${{ inputs.args }}"),
    ("actions-rust-lang/rustfmt", "cargo fmt --all --check"),
    ("gradle/gradle-build-action burrunan/gradle-cache-action", "gradle ${{ inputs.arguments }}"),
    ("crate-ci/typos", "typos ${{ inputs.files }}"),
    ("codespell-project/actions-codespell", "codespell ${{ inputs.path }}"),
    ("ludeeus/action-shellcheck", "shellcheck ${{ files }}"),
    ("jidicula/clang-format-action doozyx/clang-format-lint-action", "clang-format ${{ files }}"),
    ("norio-nomura/action-swiftlint", "swiftlint ${{ inputs.args }}"),
    ("cypress-io/github-action", "cypress run"),
    ("nick-fields/retry nick-invision/retry wandalen/wretry.action", "${{ inputs.command }}"),
    ("coactions/setup-xvfb gabrielbb/xvfb-action", "${{ inputs.run }}"),
];

pub fn jobs(project: &Folder) -> Vec<Job> {
    let Some(top) = project.nearest(WORKFLOWS) else { return Vec::new() };
    let mut reader = Reader { top, jobs: Vec::new(), calls: 0 };
    for name in reader.top.names_in(WORKFLOWS) {
        let file = format!("{WORKFLOWS}/{name}");
        let Some((stem, "yml" | "yaml")) = name.rsplit_once('.') else { continue };
        let workflow = yaml(&reader.top, &file);
        let is_aside = job_names::is_no_check(stem) && !mentions(stem, "release publish deploy");
        if checks_changes(&workflow["on"]) && !is_aside {
            reader.workflow(&file, &workflow, &json!({}), 0);
        }
    }
    reader.jobs
}

/// Whether it runs for every change, unlike one for a tag or a schedule.
fn checks_changes(triggers: &Value) -> bool {
    let named = items(triggers).iter().filter_map(|name| Some((name.as_str()?, &Value::Null)));
    let with_filters = entries(triggers).map(|(name, filters)| (name.as_str(), filters));
    named.chain(with_filters).any(|(name, filters)| match name {
        "push" => filters["tags"].is_null() || !filters["branches"].is_null(),
        _ => listed("pull_request merge_group", name),
    })
}

struct Reader<'a> {
    top: Folder<'a>,
    jobs: Vec<Job>,
    calls: usize,
}

/// What the steps of one run of a job, or of one action, share.
#[derive(Clone)]
struct Scope {
    context: Value,
    env: Variables,
    working_directory: String,
    /// The folder of the workspace that the repository is checked out into.
    checkout: String,
    /// The workflow, the job or the step puts a secret in the environment.
    has_secrets: bool,
    depth: usize,
}

impl Scope {
    fn fill(&self, value: &Value) -> String {
        filled(&scalar(value), &self.context)
    }

    fn set_variables(&mut self, table: &Value) {
        self.has_secrets |= has_secrets(table);
        for (name, value) in variables(table) {
            let value = filled(&value, &self.context);
            self.context["env"][&name] = value.clone().into();
            self.env.push((name, value));
        }
    }

    /// What `with:` gives, over the defaults in `declared`.
    fn inputs(&self, declared: &Value, given: &Value) -> Value {
        let defaults = entries(declared).map(|(name, input)| (name, &input["default"]));
        let value =
            |value: &Value| if value.is_string() { self.fill(value).into() } else { value.clone() };
        Value::Object(
            defaults.chain(entries(given)).map(|(name, to)| (name.clone(), value(to))).collect(),
        )
    }

    fn leaves_out(&self, job_or_step: &Value) -> bool {
        is_false(&job_or_step["if"], &self.context)
            || is_true(&job_or_step["continue-on-error"], &self.context)
    }
}

impl Reader<'_> {
    fn workflow(&mut self, file: &str, workflow: &Value, inputs: &Value, depth: usize) {
        let workspace = self.top.path().to_string_lossy().into_owned();
        for (id, job) in entries(&workflow["jobs"]).filter(|(id, _)| !job_names::is_no_check(id)) {
            for matrix in matrix::combinations(&job["strategy"]["matrix"]) {
                let context = json!({
                    "matrix": matrix,
                    "inputs": inputs,
                    "runner": {"os": "Linux"},
                    "github": {"workspace": workspace},
                    "files": LISTED_FILES,
                });
                let folder = |owner: &Value| owner["defaults"]["run"]["working-directory"].clone();
                let folder = [job, workflow].map(folder).into_iter().find(Value::is_string);
                let mut scope = Scope {
                    context,
                    env: vec![("GITHUB_WORKSPACE".to_owned(), workspace.clone())],
                    working_directory: scalar(&folder.unwrap_or_default()),
                    checkout: String::new(),
                    has_secrets: false,
                    depth,
                };
                scope.set_variables(&workflow["env"]);
                scope.set_variables(&job["env"]);
                self.job(format!("{file}, job {id}"), job, scope);
            }
        }
    }

    fn job(&mut self, origin: String, job: &Value, mut scope: Scope) {
        let machine = filled(&job["runs-on"].to_string(), &scope.context);
        if scope.leaves_out(job) || mentions(&machine, OTHER_SYSTEMS) {
            return;
        }
        if let Some(file) = scalar(&job["uses"]).strip_prefix("./")
            && scope.depth < MOST_NESTED
            && self.calls < MOST_CALLS
        {
            self.calls += 1;
            let called = yaml(&self.top, file);
            let inputs = scope.inputs(&called["on"]["workflow_call"]["inputs"], &job["with"]);
            return self.workflow(file, &called, &inputs, scope.depth + 1);
        }
        let service = entries(&job["services"]).next().map(|(name, _)| name.clone());
        let mut found = Job { origin, steps: Vec::new(), service };
        self.steps(&job["steps"], &mut scope, &mut found);
        if !self.jobs.contains(&found) {
            self.jobs.push(found);
        }
    }

    fn steps(&self, steps: &Value, shared: &mut Scope, job: &mut Job) {
        for step in items(steps) {
            let mut scope = shared.clone();
            scope.set_variables(&step["env"]);
            let is_foreign_shell = mentions(&scalar(&step["shell"]), "python cmd node");
            if scope.leaves_out(step) || is_foreign_shell {
                continue;
            }
            let uses = scalar(&step["uses"]);
            let action = uses.split('@').next().unwrap_or_default().to_lowercase();
            if action == "actions/checkout" {
                let path = scope.fill(&step["with"]["path"]);
                let repository = scalar(&step["with"]["repository"]);
                if repository.is_empty() || repository.contains("github.") {
                    shared.checkout = path;
                } else if path.is_empty() {
                    // The rest of the job is about another project.
                    return;
                }
            } else if uses.starts_with("./") {
                self.local_action(&uses, step, scope, job);
            } else if let Some((_, code)) = ACTIONS.iter().find(|(ids, _)| listed(ids, &action)) {
                scope.context["inputs"] = scope.inputs(&Value::Null, &step["with"]);
                let folder = scope.fill(&step["with"]["working-directory"]);
                job.steps.push(self.step(filled(code, &scope.context), &folder, &scope));
            } else if mentions(&action, SERVICES) {
                job.service.get_or_insert(action);
            } else if step["run"].is_string() {
                let default = scope.working_directory.clone().into();
                let folder = scope.fill(step.get("working-directory").unwrap_or(&default));
                job.steps.push(self.step(scope.fill(&step["run"]), &folder, &scope));
            }
        }
    }

    fn local_action(&self, path: &str, step: &Value, mut scope: Scope, job: &mut Job) {
        let folder = self.top.at(path);
        let action = folder.first_of("action.yml action.yaml").map(|file| yaml(&folder, &file));
        if let Some(action) = action
            && scope.depth < MOST_NESTED
        {
            scope.context["inputs"] = scope.inputs(&action["inputs"], &step["with"]);
            scope.working_directory.clear();
            scope.depth += 1;
            self.steps(&action["runs"]["steps"], &mut scope, job);
        }
    }

    fn step(&self, code: String, folder: &str, scope: &Scope) -> Step {
        let in_workspace = shell::normalize(&self.top.path().join(folder));
        let checkout = shell::normalize(&self.top.path().join(&scope.checkout));
        let below = in_workspace.strip_prefix(checkout).unwrap_or(UNKNOWN.as_ref());
        Step {
            code,
            cwd: self.top.at(below).path().to_owned(),
            env: scope.env.clone(),
            gets_secrets: scope.has_secrets,
        }
    }
}

fn has_secrets(env: &Value) -> bool {
    variables(env).iter().any(|(name, value)| {
        (value.contains("secrets.") || value.contains("vars.")) && !mentions(name, HARMLESS_SECRETS)
    })
}
