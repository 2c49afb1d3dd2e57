//! Databases, volumes and the like: which a command creates, removes or works in.

use serde::{Deserialize, Serialize};
use shell::{Args, Command, Place, Script};
use text::listed;

use super::names::{authority, is_loopback};
use super::tools::{Kind, Tool};
use crate::statements;

/// Ports on which a server is the person's own, whoever started it last.
const USUAL_PORTS: &str = "5432 3306 6379 27017 9200";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resource {
    /// Such as `database`, `volume` or `port`.
    pub kind: String,
    pub name: String,
    /// The hosts, contexts and namespaces that lead to it. Another server may have its namesake.
    pub server: String,
}

/// What one command says about resources.
pub struct Resources<'a> {
    script: &'a Script,
    command: &'a Command,
    tool: &'static Tool,
    args: Args<'a>,
}

impl<'a> Resources<'a> {
    pub fn of(script: &'a Script, command: &'a Command) -> Self {
        let tool = Tool::of(command);
        Self { script, command, tool, args: tool.args(command) }
    }

    /// What is new if the command succeeds. A command that accepts what is there already, as
    /// `compose up` does, makes nothing.
    pub fn created(&self) -> Vec<Resource> {
        let args = &self.args;
        match (self.program(), self.operands()) {
            ("createdb", [name, ..]) | ("mysqladmin", ["create", name]) => {
                self.all("database", &[name])
            }
            ("docker", ["volume", "create", name]) => self.all("volume", &[name]),
            // A container that mounts something holds data from before.
            ("docker", ["run" | "create", ..]) if !args.has("v volume mount volumes-from") => {
                let published = args.values("p publish").filter_map(|map| map.rsplit(':').nth(1));
                let named = self.all("container", args.value("name").as_slice());
                published.filter_map(port).chain(named).collect()
            }
            ("redis-server" | "valkey-server" | "mongod", _) => {
                let args = Args::parse(self.command.args(), "port");
                Vec::from_iter(args.value("port").and_then(port))
            }
            ("kubectl", ["create", kind, name]) if !args.has("dry-run") => {
                self.all(kubernetes_kind(kind), &[name])
            }
            ("helm", ["install", name, _]) if !args.has("dry-run") => self.all("release", &[name]),
            ("kind", ["create", "cluster"]) => self.all("cluster", args.value("name").as_slice()),
            ("k3d", ["cluster", "create", name]) => self.all("cluster", &[name]),
            ("aws", ["s3", "mb", url]) => self.all("bucket", &[authority(url)]),
            // Given a script, a client may exit with 0 though a statement has failed.
            _ if statements::is_client(self.command.program()) => {
                let words = self.command.args().iter();
                let made = words.flat_map(|word| statements::read(word).created);
                made.map(|object| self.object(&object)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// All that the command removes, or nothing if that is not a list of names.
    pub fn removed(&self) -> Vec<Resource> {
        match (self.program(), self.operands()) {
            ("dropdb", [name]) | ("mysqladmin", ["drop", name]) => self.all("database", &[name]),
            ("docker", ["volume", "rm" | "remove", names @ ..]) => self.all("volume", names),
            ("docker", ["rm" | "stop" | "kill", names @ ..]) => self.all("container", names),
            ("kubectl", ["delete", kind, names @ ..]) => self.all(kubernetes_kind(kind), names),
            ("helm", ["uninstall" | "delete", names @ ..]) => self.all("release", names),
            ("kind", ["delete", "cluster"]) => {
                self.all("cluster", self.args.value("name").as_slice())
            }
            ("k3d", ["cluster", "delete", names @ ..]) => self.all("cluster", names),
            ("aws", ["s3", "rb" | "rm", url]) => self.all("bucket", &[authority(url)]),
            _ => Vec::new(),
        }
    }

    /// What the command works inside of.
    pub fn entered(&self) -> Vec<Resource> {
        let mut entered = Vec::new();
        if let Some(url) = self.url().filter(|url| is_loopback(url)) {
            entered.extend(authority(url).rsplit_once(':').and_then(|(_, number)| port(number)));
        }
        match (self.tool.kind, self.operands()) {
            (Kind::Containers, ["exec", name, ..]) => {
                entered.extend(self.all("container", &[name]))
            }
            (Kind::Cluster, _) => {
                entered.extend(self.all("namespace", self.args.value("n namespace").as_slice()));
            }
            _ => {}
        }
        if self.command.place == Place::Here && self.args.value("h host").is_none_or(is_loopback) {
            entered.extend(self.args.value("p P port").and_then(port));
        }
        entered.extend(self.all("database", self.database().as_slice()));
        entered
    }

    /// A table, a schema or a database that one of the command's statements names.
    pub fn object(&self, object: &statements::Object) -> Resource {
        let mut resource = self.named(&object.kind, &object.name);
        if object.kind != "database" {
            let database = self.database().unwrap_or(self.args.operand(0));
            resource.server += &format!(" {}", self.script.show(database));
        }
        resource
    }

    fn program(&self) -> &str {
        match self.command.program() {
            "podman" | "nerdctl" => "docker",
            "oc" => "kubectl",
            program => program,
        }
    }

    fn operands(&self) -> &[&'a str] {
        self.args.operands.strip_prefix(&["container"]).unwrap_or(&self.args.operands)
    }

    /// The URL that a client is given, or that an application finds in its variables.
    pub fn url(&self) -> Option<&'a str> {
        let given = self.args.values(self.tool.options).chain(self.args.operands.first().copied());
        let is_application = self.tool.kind == Kind::Application;
        let inherited = self.command.var("DATABASE_URL").filter(|_| is_application);
        given.chain(inherited).find(|word| word.contains("://") && !word.contains(' '))
    }

    fn database(&self) -> Option<&'a str> {
        match (self.url(), self.tool.kind) {
            (Some(url), _) => url.splitn(4, '/').nth(3)?.split('?').next(),
            (None, Kind::Database | Kind::Store) => {
                let operand = self.args.operands.first().copied();
                let named = self.args.value("d dbname D database");
                named.or(operand.filter(|_| self.tool.kind == Kind::Database))
            }
            _ => None,
        }
    }

    fn all(&self, kind: &str, names: &[&str]) -> Vec<Resource> {
        names.iter().map(|name| self.named(kind, name)).collect()
    }

    fn named(&self, kind: &str, name: &str) -> Resource {
        let mut server = self.server();
        if self.tool.kind == Kind::Cluster && !listed("namespace cluster", kind) {
            server.extend(self.args.value("n namespace"));
        }
        let is_mysql = self.command.program().starts_with("my") || self.program() == "mariadb";
        server.extend(is_mysql.then_some("mysql"));
        Resource {
            kind: kind.to_owned(),
            name: self.script.show(name),
            server: self.script.show(&server.join(" ")),
        }
    }

    /// Empty for the usual server on this machine.
    fn server(&self) -> Vec<&str> {
        let options = self.args.values("h host H context kube-context kubeconfig profile");
        let variables = "PGHOST MYSQL_HOST DOCKER_HOST DOCKER_CONTEXT KUBECONFIG AWS_PROFILE";
        let variables = variables.split(' ').filter(|name| listed(self.tool.variables, name));
        let variables = variables.filter_map(|name| self.command.var(name));
        let hosts = options
            .chain(variables)
            .chain(self.url().filter(|_| self.tool.kind != Kind::Cloud).map(authority));
        let mut server: Vec<&str> = hosts.flat_map(|host| host.split(':')).collect();
        if matches!(self.tool.kind, Kind::Database | Kind::Store) {
            server.extend(self.args.value("p P port"));
            // A variable in place of the database may hold the URL of any server.
            let first = self.args.operand(0);
            let is_variable = !shell::is_known(first) && first.chars().count() == 1;
            server.extend(is_variable.then_some(first));
        }
        server.retain(|part| !is_loopback(part) && !listed(USUAL_PORTS, part));
        if let Place::Remote(machine) = &self.command.place {
            server.push(machine);
        }
        server.extend(self.script.addresses.iter().map(String::as_str));
        server
    }
}

fn port(number: &str) -> Option<Resource> {
    let is_own = number.parse::<u16>().is_ok() && !listed(USUAL_PORTS, number);
    is_own.then(|| Resource { kind: "port".into(), name: number.into(), server: String::new() })
}

fn kubernetes_kind(kind: &str) -> &str {
    match kind {
        "ns" | "namespaces" => "namespace",
        "deploy" | "deployments" => "deployment",
        "cm" | "configmaps" => "configmap",
        kind => kind,
    }
}
