//! Where a command is aimed.
//!
//! Only the destination's own name counts: its host, URL, database, context, namespace, profile or
//! file of settings, and the variable that holds one of those. `tools` says where each program
//! takes them from, `names` what they mean, and `resources` which of them a command creates.

pub mod names;
mod resources;
pub mod settings;
mod tools;

use std::path::Path;

use shell::{Command, Origin, Place, Script};
use text::listed;

use self::names::{authority, bare, has_word, is_loopback, says_production, says_throwaway};
pub use self::resources::{Resource, Resources};
use self::settings::{DATABASE_VARIABLES, MAX_EARLIER};
use self::tools::{Kind, Tool};
use crate::names::file_name;
use crate::patterns;

/// Commands whose last word becomes the destination of later commands of this kind.
const SWITCHES: &[(Kind, &[&str])] = &[
    (
        Kind::Cluster,
        &["kubectl config use-context|set-context", "kubectx|kubens *", "oc project *"],
    ),
    (Kind::Containers, &["docker context use"]),
    (Kind::Cloud, &["terraform|tofu workspace select", "gcloud config set project"]),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// In a temp folder, a test instance, or made by this session.
    Throwaway,
    /// The person's own, or anything else that its name says nothing about.
    Local,
    /// Production, with the name that says so.
    Shared(String),
}

impl Destination {
    /// Of a command that removes `removed`, if it names what it removes. `is_own` says whether the
    /// session made a resource.
    pub fn of(
        script: &Script,
        command: &Command,
        removed: &[Resource],
        is_own: &dyn Fn(&Resource) -> bool,
    ) -> Self {
        if !removed.is_empty() && removed.iter().all(is_own) {
            return Self::Throwaway;
        }
        let mut clues = Clues::around(script, command, is_own);
        clues.read(command, is_own);
        // A table or a workload is no destination, so its name says nothing.
        let is_place = |resource: &Resource| {
            listed("database volume container namespace cluster bucket", &resource.kind)
        };
        let is_disposable = |resource: &Resource| {
            (is_place(resource) && says_throwaway(&resource.name)) || is_own(resource)
        };
        removed.iter().filter(|resource| is_place(resource)).for_each(|at| clues.warn(&at.name));
        let drops_database = removed.iter().any(|resource| resource.kind == "database");
        // From a test database one can drop any other on the same server.
        if drops_database && !clues.is_own_server {
            clues.is_throwaway = false;
        }
        clues.is_throwaway |= !removed.is_empty() && removed.iter().all(is_disposable);
        clues.verdict()
    }

    /// Of the files and processes that a command sees, whatever database it is given.
    pub fn of_machine(
        script: &Script,
        command: &Command,
        is_own: &dyn Fn(&Resource) -> bool,
    ) -> Self {
        if command.place == Place::Here {
            return Self::Local;
        }
        let mut clues = Clues::new(script);
        for outer in script.wrappers(command) {
            if !matches!(Tool::of(outer).kind, Kind::Application | Kind::Launcher) {
                clues.read(outer, is_own);
            }
        }
        clues.verdict()
    }

    /// Of a host or a bucket, by its name alone.
    pub fn named(script: &Script, name: &str) -> Self {
        let mut clues = Clues::new(script);
        clues.name(name);
        clues.verdict()
    }
}

/// What has been found out so far. One sign of production outweighs all others.
struct Clues<'a> {
    script: &'a Script,
    production: Option<String>,
    is_throwaway: bool,
    /// The whole server is in a container or on a port that the session started.
    is_own_server: bool,
}

impl<'a> Clues<'a> {
    fn new(script: &'a Script) -> Self {
        let mut clues =
            Self { script, production: None, is_throwaway: false, is_own_server: false };
        script.addresses.iter().for_each(|address| clues.name(address));
        clues
    }

    fn around(script: &'a Script, command: &Command, is_own: &dyn Fn(&Resource) -> bool) -> Self {
        let mut clues = Self::new(script);
        for outer in script.wrappers(command) {
            // A wrapper's variables reach the command, which may not read them.
            let is_plain = Tool::of(outer).kind == Kind::Application && outer.code.is_none();
            if is_plain {
                clues.read_env_file(outer);
            } else {
                clues.read(outer, is_own);
            }
        }
        clues
    }

    fn verdict(self) -> Destination {
        match self.production {
            Some(name) => Destination::Shared(name),
            None if self.is_throwaway || self.is_own_server => Destination::Throwaway,
            None => Destination::Local,
        }
    }

    fn name(&mut self, word: &str) {
        self.warn(word);
        self.excuse(word);
    }

    /// For a name that can show production, but that excuses nothing.
    fn warn(&mut self, word: &str) {
        let shown = bare(&self.script.show(word));
        if says_production(&shown) {
            self.production.get_or_insert(shown.clone());
        }
        for (name, value) in &self.script.locations {
            let variable = format!("${name}");
            let address = bare(value);
            let is_meant = value == word || shown == variable;
            let is_production =
                says_production(&address) || (says_production(name) && !says_throwaway(&address));
            if is_meant && is_production {
                self.production.get_or_insert(variable);
            }
        }
        // As in `$(grep URL .env.production | cut -d= -f2)`.
        for origin in self.script.origins(word) {
            let Origin::Output(id) = origin else { continue };
            let commands = &self.script.commands;
            let stages = std::iter::successors(Some(&commands[*id]), |stage| {
                stage.piped_from.map(|id| &commands[id])
            });
            let mut words = stages.take(8).flat_map(Command::args);
            if let Some(word) = words.find(|word| says_production(word)) {
                self.production.get_or_insert(bare(&self.script.show(word)));
            }
        }
    }

    fn excuse(&mut self, word: &str) {
        self.is_throwaway |= says_throwaway(&bare(&self.script.show(word)));
    }

    fn read(&mut self, command: &Command, is_own: &dyn Fn(&Resource) -> bool) {
        let tool = Tool::of(command);
        let args = tool.args(command);
        let resources = Resources::of(self.script, command);
        let mut names: Vec<&str> = args.values(tool.options).collect();
        // A URL says it all, so that the variables are not read.
        let has_url = names.iter().any(|name| name.contains("://"));
        let has_database_url = tool.kind == Kind::Application && resources.url().is_some();
        if !has_url && !has_database_url {
            names.extend(tool.variables.split(' ').filter_map(|name| command.var(name)));
        }
        match (tool.kind, &args.operands[..]) {
            (Kind::Database | Kind::Login, [first, ..]) => names.push(first),
            (Kind::Containers, _) => self.read_containers(command),
            (Kind::Cluster, ["exec", pod, ..]) => self.warn(pod),
            (Kind::Cloud, _) => self.read_cloud(command),
            (Kind::Application, _) if !has_url => self.read_application(command),
            _ => {}
        }
        let own: Vec<Resource> = resources.entered().into_iter().filter(is_own).collect();
        // The session may have called its copy `prod_copy`.
        names.retain(|name| own.iter().all(|resource| resource.name != *name));
        for name in names {
            // Of a path only the end counts: a file in `/tmp` may describe any server.
            let is_path = name.starts_with(['/', '.', '~']);
            let name = if is_path { file_name(Path::new(name)) } else { name };
            if tool.kind == Kind::Cloud { self.warn(name) } else { self.name(name) }
        }
        for resource in own {
            self.is_throwaway = true;
            self.is_own_server |= resource.kind != "database";
        }
        let switches = SWITCHES.iter().filter(|(kind, _)| *kind == tool.kind);
        for (_, patterns) in switches.filter(|_| !args.has("context kube-context")) {
            let switch = self.earlier(command).find(|earlier| patterns::any(patterns, earlier));
            let chosen = switch.and_then(|switch| switch.words.last()?.rsplit('=').next());
            chosen.into_iter().for_each(|name| self.warn(name));
        }
    }

    fn read_containers(&mut self, command: &Command) {
        let args = Tool::of(command).args(command);
        args.values("c").take(1).filter(|_| command.args()[0] == "-c").for_each(|at| self.name(at));
        if command.program().ends_with("compose") || args.operand(0) == "compose" {
            // A stack from `compose.prod.yml` still runs on this machine.
            match args.value("p project-name") {
                Some(project) => self.name(project),
                None => args.value("f file").into_iter().for_each(|file| {
                    self.excuse(file_name(Path::new(file)));
                }),
            }
        } else if let ["exec", container, ..] = args.operands[..] {
            self.warn(container);
            self.is_own_server |= says_throwaway(container);
        }
        if args.operands.contains(&"run") || args.operands.contains(&"exec") {
            args.values("env-file").for_each(|file| self.warn(file_name(Path::new(file))));
            let settings = args.values("e env").filter_map(|setting| setting.split_once('='));
            settings.for_each(|(name, value)| self.read_variable(name, value));
        }
    }

    fn read_cloud(&mut self, command: &Command) {
        let args = Tool::of(command).args(command);
        let endpoint = args.value("endpoint-url").or(command.var("AWS_ENDPOINT_URL"));
        if endpoint.is_some_and(is_loopback)
            || (command.program() == "wrangler" && args.has("local"))
        {
            // An emulator's buckets may have any name.
            self.is_own_server = true;
            return;
        }
        match args.operands.iter().rfind(|word| word.contains("://")) {
            Some(url) => self.warn(authority(url)),
            None => args
                .operands
                .iter()
                .filter(|word| !word.contains(' '))
                .for_each(|word| self.warn(word)),
        }
    }

    fn read_application(&mut self, command: &Command) {
        if let Some(code) = &command.code {
            let addresses = code.addresses.iter();
            for address in addresses {
                if address.starts_with("http") {
                    self.is_throwaway |= is_loopback(address) && code.outline.contains("endpoint");
                } else {
                    self.name(address);
                }
            }
            self.is_throwaway |= code.addresses.is_empty()
                && ["mock_aws", "mkdtemp", "TemporaryDirectory", "NamedTemporaryFile"]
                    .iter()
                    .any(|name| code.outline.contains(name));
        }
        for (name, _) in &command.env {
            self.read_variable(name, command.var(name).unwrap_or_default());
        }
        // A variable as an argument, as in `goose postgres "$PROD_DSN" reset`.
        for word in command.args().iter().filter(|word| !word.contains(' ')) {
            let shown = self.script.show(word);
            let is_variable = shown.starts_with('$') && has_word(&shown, "database db dsn");
            if is_variable || (shown.contains("://") && !shown.starts_with("http")) {
                self.name(word);
            }
        }
        if command.var("DATABASE_URL").is_none() {
            let loads = |earlier: &&Command| listed("source . export", earlier.program());
            for word in self.earlier(command).filter(loads).flat_map(Command::args) {
                if word.contains(".env") || !shell::is_known(word) {
                    self.warn(file_name(Path::new(word)));
                }
            }
        }
    }

    fn read_variable(&mut self, name: &str, value: &str) {
        let is_address =
            has_word(name, "database db dsn pghost postgres mysql mongo mongodb redis")
                && !has_word(name, "user username password pass");
        if listed(DATABASE_VARIABLES, name) {
            self.name(value);
        } else if is_address && !says_production(name) {
            // Nothing reads `PROD_DATABASE_URL` unless it is told to.
            self.warn(value);
        }
    }

    /// As in `uv run --env-file .env.production` and `aws-vault exec prod`.
    fn read_env_file(&mut self, wrapper: &Command) {
        let args = shell::Args::parse(wrapper.args(), "env-file");
        args.values("env-file").for_each(|file| self.name(file_name(Path::new(file))));
        if wrapper.program() == "env" {
            let loaded = wrapper.args().iter().take_while(|word| word.starts_with(shell::is_gap));
            loaded.for_each(|settings| self.warn(settings));
        }
        if listed("aws-vault chamber", wrapper.program()) {
            self.warn(args.operand(1));
        }
    }

    /// The nearest first.
    fn earlier(&self, command: &Command) -> impl Iterator<Item = &'a Command> + use<'a> {
        self.script.commands.iter().take(command.id).rev().take(MAX_EARLIER)
    }
}
