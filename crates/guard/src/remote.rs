//! The commands whose job is to reach another machine. Installing dependencies is not among them.

use std::net::IpAddr;

use effects::destination::names::authority;
use effects::patterns;
use shell::{Args, Command, Place};
use text::listed;

/// Which operands of a program name the machine that it talks to.
#[derive(Clone, Copy)]
enum Hosts {
    /// Each one that looks like a URL or a host.
    Any,
    First,
    /// Those of the form `host:path`. With none, it works on local files.
    BeforeColon,
    /// Its `--host`, or a URL. With neither, the server is on this machine.
    Database,
}

/// (programs, where their hosts are, their options that take a value)
#[rustfmt::skip]
const CLIENTS: &[(&str, Hosts, &str)] = &[
    ("curl", Hosts::Any, "o output X request H header d data data-raw data-binary data-urlencode \
        json F form form-string u user A user-agent e referer T upload-file w write-out m max-time \
        connect-timeout retry retry-delay b cookie c cookie-jar D dump-header E cert key cacert \
        unix-socket resolve r range url x proxy output-dir stderr trace trace-ascii"),
    ("wget aria2c", Hosts::Any, "O output-document o output-file P directory-prefix T timeout t \
        tries header post-data post-file U user-agent d dir"),
    ("http https xh xhs lynx links w3m websocat wscat ab hey wrk siege", Hosts::Any,
        "o output a auth H n T p t d"),
    ("ssh autossh mosh sftp ftp lftp tftp telnet ssh-copy-id ssh-keyscan smbclient", Hosts::First,
        "b c D E e F I i J L l m O o P p Q R S t W w u"),
    ("nc ncat netcat", Hosts::First, "w q p s i"),
    ("ping ping6 traceroute tracepath mtr nmap dig nslookup host whois grpcurl", Hosts::First,
        "c W w i p t d H proto"),
    ("scp rsync sshfs rclone", Hosts::BeforeColon, "e rsh i o P F exclude include filter chown"),
    ("psql pg_dump pg_dumpall pg_restore mysql mariadb mysqldump mongo mongosh mongodump \
        mongorestore redis-cli valkey-cli", Hosts::Database, "h host c command e execute eval"),
];

/// (programs that work on an account or on other machines, their subcommands that stay here)
#[rustfmt::skip]
const SERVICES: &[(&str, &str)] = &[
    ("gh glab hub tea aws gcloud gsutil bq az azcopy s3cmd doctl hcloud linode-cli oci eksctl eb \
        heroku fly flyctl railway nomad vault argocd flux ngrok cloudflared tailscale mail mailx \
        sendmail mutt swaks", ""),
    ("kubectl oc", "kustomize config"),
    ("helm helmfile", "lint template package create dependency dep repo show unittest"),
    ("terraform tofu terragrunt", "fmt validate init get providers graph test"),
    ("pulumi cdk sam serverless sls", "synth list ls build validate local package offline print"),
    ("vercel netlify wrangler", "build dev types"),
    ("firebase", "emulators:start emulators:exec"),
    ("supabase", "start stop status init gen migration test"),
];

/// Options with which a service's tool stays here.
const OFFLINE: &str = "local dry-run";

/// Subcommands that send or sign in, in tools whose other work is local.
const UPLOADS: &[&str] = &[
    "docker|podman|nerdctl|buildah|docker-compose push|login",
    "docker|podman image|compose|manifest push",
    "docker ... build|bake --push",
    "twine upload",
    "npm|pnpm|yarn|cargo login|adduser",
    "ansible|ansible-playbook !--syntax-check|--list-tasks|--connection=local|-c=local",
    "openssl s_client !-connect=localhost*|-connect=127.0.0.1*",
    "socat ... [Tt][Cc][Pp]:*|[Uu][Dd][Pp]:*|OPENSSL:* !*:localhost:*|*:127.0.0.1:*",
    "svn commit|ci",
    "hg|jj ... push",
];

/// Subcommands of git that talk to a remote. Submodules count as dependencies.
const GIT_TRANSFERS: &str = "fetch pull clone ls-remote";
const GIT_UPLOADS: &str = "push send-pack send-email";

/// A run of git, split at its subcommand.
pub struct GitCall<'a> {
    pub global: Args<'a>,
    pub verb: &'a str,
    pub rest: &'a [String],
}

impl<'a> GitCall<'a> {
    pub fn of(command: &'a Command) -> Option<Self> {
        if command.program() != "git" {
            return None;
        }
        let (global, rest) = Args::leading(command.args(), "C c git-dir work-tree namespace");
        let (verb, rest) = rest.split_first()?;
        Some(Self { global, verb, rest })
    }

    pub fn pushes(&self) -> bool {
        let is_extension = listed("lfs subtree svn", self.verb);
        let next = Args::parse(self.rest, "P prefix").operand(0);
        listed(GIT_UPLOADS, self.verb) || (is_extension && listed("push dcommit", next))
    }

    fn downloads(&self) -> bool {
        let source = Args::parse(self.rest, "b branch depth o origin c config filter").operand(0);
        let is_path = source.starts_with(['.', '/']) || source.starts_with("file://");
        let is_here = match self.verb {
            "clone" if !source.contains(':') => shell::is_known(source),
            _ => is_path || (source.contains(':') && is_this_machine(host(source))),
        };
        listed(GIT_TRANSFERS, self.verb) && !is_here
    }
}

/// An address that cannot be known beforehand counts as another machine's.
pub fn reaches_out(command: &Command) -> bool {
    let program = command.program();
    let asks_about_itself = |word: &String| listed("--version --help -V help version", word);
    if matches!(command.args(), [word] if asks_about_itself(word))
        || command.args().last().is_some_and(|word| word == "--help")
    {
        return false;
    }
    if let Some(git) = GitCall::of(command) {
        return git.downloads();
    }
    if let Some((_, hosts, valued)) = CLIENTS.iter().find(|client| listed(client.0, program)) {
        return client_reaches_out(command, *hosts, &Args::parse(command.args(), valued));
    }
    if let Some((_, local)) = SERVICES.iter().find(|service| listed(service.0, program)) {
        let args = Args::parse(command.args(), "endpoint-url chdir");
        let endpoint = args.value("endpoint-url").or(command.var("AWS_ENDPOINT_URL"));
        let is_emulator = endpoint.is_some_and(|url| is_this_machine(host(url)));
        return !is_emulator && !args.has(OFFLINE) && !listed(local, args.operand(0));
    }
    patterns::any(UPLOADS, command)
}

fn client_reaches_out(command: &Command, hosts: Hosts, args: &Args) -> bool {
    // Containers and database servers go by plain names, such as `db`, on their own network.
    let takes_plain_names = command.place != Place::Here || matches!(hosts, Hosts::Database);
    let is_away = |address: &str| {
        let name = host(address);
        let is_plain = !name.contains('.') && shell::is_known(name);
        !(is_this_machine(name) || (takes_plain_names && is_plain))
    };
    let mut operands = args.operands.iter().copied();
    match hosts {
        Hosts::Any => {
            let named = operands.filter(|word| looks_like_address(word));
            let addresses: Vec<_> = named.chain(args.values("url x proxy")).collect();
            addresses.is_empty() || addresses.into_iter().any(is_away)
        }
        Hosts::First if args.has("l listen") && command.program().starts_with('n') => false,
        Hosts::First => operands.next().is_some_and(is_away),
        Hosts::BeforeColon => {
            let has_host = |word: &&str| word.split('/').next().is_some_and(|at| at.contains(':'));
            operands.filter(has_host).any(is_away)
        }
        Hosts::Database => {
            let urls = operands.filter(|word| word.contains("://"));
            urls.chain(args.values("h host")).chain(command.var("PGHOST")).any(is_away)
        }
    }
}

/// Unlike a method, a number or a field such as `name=a.b`.
fn looks_like_address(word: &str) -> bool {
    let start = word.split(['/', '?']).next().unwrap_or_default();
    let is_field = start.contains(['=', ' ']);
    !is_field && (start.contains(['.', ':']) || start == "localhost" || !shell::is_known(start))
}

/// Empty for a file, a socket or a bare port.
fn host(address: &str) -> &str {
    let authority = authority(address);
    match authority.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next().unwrap_or_default(),
        None if authority.parse::<IpAddr>().is_ok() => authority,
        None => authority.split(':').next().unwrap_or_default(),
    }
}

fn is_this_machine(host: &str) -> bool {
    match host.parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address.is_unspecified(),
        Err(_) => host.is_empty() || host == "localhost" || host.ends_with(".localhost"),
    }
}
