//! The commands that a copy would not contain. Any other may run in one, known to us or not.

use std::fs;
use std::path::Path;

use effects::{Effect, Effects, Places, Zone, patterns};
use shell::{Command, Place, Script};

use super::mirror::Mirror;

/// These would change the packages that the copy shares with the real tree, or the machine's.
#[rustfmt::skip]
const INSTALLING: &[&str] = &[
    "npm|pnpm|yarn|bun install|i|ci|it|cit|install-test|add|update|link|rebuild|prune",
    "pip* install|uninstall", "uv sync|add|pip", "poetry|pipenv|pdm install|sync|add|update",
    "setup.py install|develop", "maturin develop", "conda|mamba|micromamba install|create|update",
    "bundle|gem|composer install|update|add|require", "cargo|go install", "mix deps.get",
    "apt|apt-get|brew|dnf|apk install|add", "prisma generate",
    "playwright|cypress install|install-deps", "rustup install|update|default|component|target",
    // With no operand, these install.
    "yarn|bundle !* !--version !-v",
    // Each makes environments of its own, and installs into them.
    "tox|nox", "hatch test|run",
];
/// What these do outlasts a copy: to a release, the home folder, a process, a container, a
/// database or the cloud.
#[rustfmt::skip]
const LASTING: &[&str] = &[
    "mvn|mvnw ... install|deploy", "gradle|gradlew ... publish*", "make ... install|deploy",
    "npm|pnpm|yarn|cargo|uv|poetry publish", "twine upload", "gem push", "git push",
    "bazel|bazelisk|sudo|setsid|systemctl|launchctl|pm2|ssh|scp",
    "pkill|killall|fuser",
    // Compose finds its containers by the folder's name, which a copy shares with the project.
    "docker|podman|nerdctl|docker-compose|podman-compose !config|version|info|ps",
    "helm install|upgrade|uninstall|rollback|test", "terraform|tofu apply|destroy|test",
    "pulumi up|destroy", "aws|gcloud|az|flyctl|heroku",
    "prisma migrate|db", "alembic upgrade|downgrade", "flyway|liquibase|dbmate",
];
const LARGEST_SCRIPT: u64 = 1 << 20;

/// The first command that would get at the real tree. `script` was read in the copy.
pub fn reaching_the_project<'s>(script: &'s Script, mirror: &Mirror) -> Option<&'s Command> {
    script.commands.iter().find(|command| {
        command.place != Place::Here
            || mirror.in_copy(&command.cwd).is_some()
            || patterns::any(INSTALLING, command)
            || names_the_project(command, mirror)
    })
}

/// The first command whose work would still be there when the copy is gone.
pub fn outliving_the_copy(script: &Script) -> Option<&Command> {
    let wipes = |effect: &Effect| matches!(effect, Effect::WipeData { file: None, .. });
    let steps = Effects::of(script).steps;
    let mut lasting = steps
        .iter()
        .filter(|step| patterns::any(LASTING, step.command) || step.effects.iter().any(wipes));
    lasting.next().map(|step| &script.commands[step.command.id])
}

/// The first command that replaces a file outside the copy and the temp folder. A line that is
/// added to a log costs nobody anything.
pub fn replacing_outside<'s>(script: &'s Script, mirror: &Mirror) -> Option<&'s Command> {
    let places = Places::around(&mirror.real, None);
    let is_outside = |path: &Path| {
        let is_ours = path.starts_with(&mirror.root) || path.starts_with("/dev");
        !is_ours && places.zone(path) != Zone::Scratch
    };
    let replaces = |effect: &Effect| {
        effect.destroys().and_then(|target| target.root()).is_some_and(is_outside)
    };
    let steps = Effects::of(script).steps;
    let step = steps.iter().find(|step| step.effects.iter().any(replaces))?;
    Some(&script.commands[step.command.id])
}

fn names_the_project(command: &Command, mirror: &Mirror) -> bool {
    let redirects = command.redirects.iter().map(|redirect| &redirect.path);
    let values = command.env.iter().filter(|(name, _)| !name.ends_with("PATH"));
    let mut words = command.args().iter().chain(redirects).chain(values.map(|(_, value)| value));
    let mut scripts = command.words.iter().filter_map(|word| own_script(word, command));
    words.any(|word| mirror.is_named_in(word)) || scripts.any(|text| mirror.is_named_in(&text))
}

/// The text of the script or config that a word names, unless that is an installed package's.
fn own_script(word: &str, command: &Command) -> Option<String> {
    let file = command.cwd.join(word.rsplit('=').next()?).canonicalize().ok()?;
    let found = file.metadata().ok()?;
    let is_installed = effects::names::any_part(&file, effects::generated::is_package_folder);
    if !found.is_file() || found.len() > LARGEST_SCRIPT || is_installed {
        return None;
    }
    fs::read_to_string(file).ok()
}
