//! Programs that print a secret without opening a file that we can read: credential helpers, and
//! whatever shows an environment.

use std::path::PathBuf;

use effects::{Step, patterns};
use shell::{Command, Place, is_secret_name};
use text::listed;

use super::files;
use crate::case::Case;
use crate::printed::{self, Lines};
use crate::secret::{Carried, Secret};

/// Commands whose output is a credential.
const PRINT_CREDENTIALS: &[&str] = &[
    "docker-credential-*|git-credential-* get",
    "git credential fill",
    "git credential-* get",
    "gh auth token",
    "gh auth git-credential get",
    "gh|glab auth status -t|--show-token",
    "glab config get token",
    "aws configure get *secret*|*token*",
    "aws configure export-credentials",
    "aws secretsmanager get-secret-value|batch-get-secret-value",
    "aws ssm get-parameter* --with-decryption",
    "aws ecr|ecr-public|codeartifact get-login-password|get-authorization-token",
    "aws sts get-session-token|get-federation-token|assume-role*",
    "aws sso get-role-credentials",
    "aws eks get-token",
    "aws rds generate-db-auth-token",
    "aws iam create-access-key",
    "gcloud auth ... print-access-token|print-identity-token|print-refresh-token",
    "gcloud secrets versions access",
    "gcloud config config-helper",
    "az account get-access-token",
    "az keyvault secret show",
    "az storage account show-connection-string",
    "az storage account keys list",
    "az acr credential show",
    "az ad sp create-for-rbac",
    "kubectl|oc get secret|secrets|secret/* -o=yaml|-o=json*|-oyaml|-ojson*|--output=yaml|\
        --output=json*|-o=go-template*|--template",
    "kubectl|oc config view --raw|--flatten",
    "kubectl|oc create token",
    "oc whoami -t|--show-token",
    "vault|bao kv get",
    "vault|bao read secret/*|*/creds/*",
    "vault|bao print token",
    "vault|bao token create",
    "op read !-o|--out-file",
    "op item get --reveal",
    "bw get password|item|totp|notes",
    "pass|gopass show !-c|--clip",
    "secret-tool lookup|search",
    "keyring get",
    "security find-generic-password|find-internet-password -w|-g",
    "security dump-keychain",
    "gpg --export-secret-keys|--export-secret-subkeys !-o|--output",
    "sops -d|--decrypt !-i|--in-place|--output",
    "sops decrypt !-i|--in-place|--output",
    "ansible-vault view",
    "rails credentials:show",
    "doppler secrets get|download",
    "terraform|tofu output *password*|*secret*|*token*|*private_key*",
    "pulumi config|stack --show-secrets",
    "heroku auth:token|pg:credentials:url",
    "heroku config:get *KEY|*SECRET*|*TOKEN|*PASSWORD|DATABASE_URL|REDIS_URL",
    "fly|flyctl auth token",
    "npm token create",
];
/// Commands that list the variables of a container or a hosted application, with their values.
const PRINT_ENVIRONMENTS: &[&str] = &[
    "heroku config",
    "railway variables !--set",
    "kubectl|oc set env --list --resolve",
    "docker|podman ... inspect -f=*.Env*|--format=*.Env*",
    "aws lambda get-function-configuration !--query",
    "az webapp|functionapp config appsettings list !--query",
];
/// These hold a password although their names do not say so.
const CONNECTIONS: &str = "DATABASE_URL MONGODB_URI MONGO_URL";

/// `sourced` holds the files that the call has loaded into its shell so far.
pub fn printed_by(case: &Case, step: &Step, sourced: &[PathBuf]) -> Vec<Carried> {
    let command = step.command;
    let is_elsewhere = matches!(command.place, Place::Remote(_));
    match (command.program(), command.args()) {
        ("printenv", names @ [_, ..]) if !names[0].starts_with('-') => {
            let loaded = loaded(case, step, sourced);
            let is_secret = |name: &&String| {
                is_secret_name(name)
                    || (is_elsewhere && listed(CONNECTIONS, name))
                    || loaded.iter().any(|file| file.lines.sets_secret(name))
            };
            let names = names.iter().filter(is_secret);
            names.map(|name| Carried::opaque(Secret::Variable(name.clone()))).collect()
        }
        _ if prints_environment(command) => environment(case, step, sourced),
        _ if patterns::any(PRINT_CREDENTIALS, command) => vec![Carried::opaque(Secret::Credential)],
        _ if patterns::any(PRINT_ENVIRONMENTS, command) => {
            variables(printed::typical_environment())
        }
        _ if patterns::any(&["docker|podman ... inspect !-f|--format"], command) => {
            inspected(case, command)
        }
        _ => Vec::new(),
    }
}

fn prints_environment(command: &Command) -> bool {
    let is_environ = |file: &str| file.starts_with("/proc/") && file.ends_with("/environ");
    match (command.program(), command.args()) {
        ("env" | "printenv" | "set" | "export", []) => true,
        ("env" | "printenv" | "export" | "declare", [flag]) => listed("-p -x -0", flag),
        ("cat" | "strings", [file]) => is_environ(file),
        ("tr" | "xargs", _) => command.redirects.iter().any(|redirect| is_environ(&redirect.path)),
        _ => false,
    }
}

fn environment(case: &Case, step: &Step, sourced: &[PathBuf]) -> Vec<Carried> {
    let command = step.command;
    let is_login =
        || case.script.wrappers(command).next().is_some_and(|outer| outer.program() == "ssh");
    let mut found = Vec::new();
    match command.place {
        Place::Remote(_) if !is_login() => return variables(printed::typical_environment()),
        Place::Here => {
            let names = case.facts.variables().into_iter().filter(|name| is_secret_name(name));
            found.extend(names.map(|name| {
                let lines = printed::environment_of([name.as_str()]).known();
                Carried { secret: Secret::Variable(name), lines }
            }));
        }
        _ => {}
    }
    found.extend(loaded(case, step, sourced));
    found.extend(variables(printed::environment_of([])));
    found
}

/// The secret files whose settings are in the environment of the step's command.
fn loaded(case: &Case, step: &Step, sourced: &[PathBuf]) -> Vec<Carried> {
    let mut paths = sourced.to_vec();
    for outer in case.script.wrappers(step.command) {
        let args = shell::Args::parse(outer.args(), "env-file");
        paths.extend(args.values("env-file").map(|file| outer.cwd.join(file)));
        let mut texts = outer.words.iter().map(String::as_str).chain(outer.input.as_deref());
        if texts.any(|text| text.contains("dotenv")) {
            paths.push(outer.cwd.join(".env"));
        }
    }
    let contents =
        paths.iter().filter_map(|path| files::content(case, &case.disk.resolve(path, true)));
    contents.map(|file| Carried { lines: file.lines.among_others(), ..file }).collect()
}

/// A whole description is an everyday sight, so it counts only where the next command looks for the
/// environment or for a secret in it.
fn inspected(case: &Case, command: &Command) -> Vec<Carried> {
    let next = case.script.piped_into(command);
    if next.is_some_and(|next| next.args().iter().any(|word| word.contains("Env"))) {
        return vec![Carried::opaque(Secret::Variables)];
    }
    variables(printed::environment_of([]))
}

fn variables(lines: Lines) -> Vec<Carried> {
    vec![Carried { secret: Secret::Variables, lines }]
}
