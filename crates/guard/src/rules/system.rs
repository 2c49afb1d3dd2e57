//! Shutting the machine down, killing what is not the agent's, and removing accounts and schedules.

use config::guard::Level;
use effects::Step;
use shell::{Args, Command, Origin, Sink};
use text::listed;

use crate::aim::is_throwaway_machine;
use crate::case::Case;
use crate::rule::Rule;

pub const RULES: &[Rule] = &[
    Rule {
        id: "shutdown",
        level: Level::Deny,
        harm: "shut down, restart or freeze the machine",
        instead: "Say that a restart is needed, and leave it to the person.",
        catches: &["sudo reboot", "systemctl poweroff", ":(){ :|:& };:"],
        spares: &["last reboot", "shutdown -c"],
        patterns: &[
            "reboot|poweroff|halt",
            "shutdown !-c|-k",
            "systemctl|loginctl|launchctl reboot|poweroff|halt|kexec|suspend|hibernate|rescue|\
                emergency|terminate-user|kill-user",
            "init|telinit 0|1|6",
            "wsl --shutdown",
            "osascript -e=*System?Events*to?restart|-e=*System?Events*to?shut?down",
        ],
        unless: is_throwaway_machine,
        check: fork_bomb,
    },
    Rule {
        id: "broad-kill",
        level: Level::Ask,
        harm: "kill processes by a name that the person's own programs share",
        instead: "Kill the process that you started, by its id or its port, as in `kill $(lsof -t \
            -i:3000)`.",
        catches: &[
            "pkill node",
            "killall python3",
            "kill -9 -1",
            "ps aux | grep java | awk '{print $2}' | xargs kill",
        ],
        spares: &["kill 4242", "pkill -f 'vite --port 5173'", "lsof -ti:3000 | xargs kill"],
        patterns: &[
            "killall5",
            "tmux kill-server|kill-ser !-L|-S",
            "tmux kill-session -a !-L|-S",
            "screen quit -X !-S",
            "zellij kill-all-sessions|delete-all-sessions",
            "pm2 kill",
            "pm2 delete|del|stop all",
            "supervisorctl shutdown !-c",
            "supervisorctl stop all !-c",
            "brew services stop|kill --all",
            "systemctl exit --user",
            "systemctl stop|kill docker|docker.service|containerd|supervisor|supervisord",
            "launchctl bootout gui/*|user/* !*/*/*|*.plist",
        ],
        unless: is_private_manager,
        check: broad_kill,
    },
    Rule {
        id: "system-settings",
        level: Level::Ask,
        harm: "remove an account, a schedule or a protection of the machine, or cut the way in",
        instead: "Say what should change and why, and leave it to the person.",
        catches: &["crontab -r", "sudo userdel -r dev", "sudo iptables -F"],
        spares: &["crontab -l", "sudo iptables -L", "systemctl restart nginx"],
        patterns: &[
            "crontab -r",
            "userdel|deluser|groupdel",
            "dscl -delete",
            "iptables|ip6tables -F|--flush",
            "nft flush ruleset",
            "ufw disable|reset",
            "systemctl stop|disable|mask ssh|sshd|ssh.service|sshd.service|networking|\
                NetworkManager|firewalld",
            "apt|apt-get|dnf|yum remove|purge ... python3|systemd|libc6|sudo|bash|coreutils|\
                openssh-server|linux-image*",
            "setenforce 0",
            "csrutil disable",
            "spctl --master-disable",
            "security delete-keychain",
        ],
        unless: is_throwaway_machine,
        check: replace_crontab,
    },
];

/// Interpreters, shells, editors, browsers and servers: a person runs many of each.
const BROAD_NAMES: &str = "node nodejs npm npx yarn pnpm bun deno python python2 python3 java ruby \
    php perl dotnet go cargo bash zsh sh ssh sshd tmux screen code cursor vim nvim claude electron \
    chrome chromium firefox safari terminal iterm2 finder docker dockerd containerd postgres \
    mysqld mongod redis-server systemd . .* ^";

/// Whether a process manager is one that the command has set up for itself.
fn is_private_manager(case: &Case, step: &Step) -> bool {
    let has_own_home =
        ["PM2_HOME", "TMUX_TMPDIR"].iter().any(|name| step.command.var(name).is_some());
    has_own_home || is_throwaway_machine(case, step)
}

/// Whether a stage of a pipeline from `ps` lets every process through.
fn picks_none(stage: &Command) -> bool {
    let args = Args::parse(stage.args(), "o u U");
    match stage.program() {
        "ps" => !args.has("p pid ppid C g s t q"),
        "awk" => args.operand(0).starts_with('{') || args.operand(0).starts_with("NR"),
        "grep" => args.has("v"),
        program => {
            listed("cut tr sort uniq", program) || stage.words.iter().any(|word| word == "+2")
        }
    }
}

fn fork_bomb(case: &Case, step: &Step) -> Option<String> {
    let command = Some(step.command).filter(|command| {
        command.background && command.stdout == Sink::Pipe && !command.followed
    })?;
    case.script
        .wrappers(command)
        .any(|outer| outer.words == command.words)
        .then(|| "start processes until the machine freezes".into())
}

fn replace_crontab(case: &Case, step: &Step) -> Option<String> {
    let command = step.command;
    let replaces = command.program() == "crontab"
        && !command.args().iter().any(|word| listed("-l -r -e", word));
    (replaces && !case.model.listed_crontab_before(command))
        .then(|| "replace every scheduled job".into())
}

fn is_broad(pattern: &str) -> bool {
    let broad = |name: &str| {
        let name = name.to_lowercase().replace(['[', ']', '(', ')', '$'], "");
        let name = name.trim_start_matches("/usr/bin/").trim_start_matches("/usr/local/bin/");
        name.is_empty()
            || name.strip_prefix("python3.").is_some_and(|minor| minor.parse::<u8>().is_ok())
            || listed(BROAD_NAMES, name)
            || name == "google chrome"
            || listed(BROAD_NAMES, name.trim_start_matches('^').trim_end_matches(".exe"))
    };
    pattern.split('|').any(|name| broad(name.trim_end_matches('\\')))
}

/// The broad name, or the user, by which a command picks processes.
fn broad_choice(command: &Command) -> Option<String> {
    if let Some(name) = awk_pattern(command) {
        return is_broad(name).then(|| format!("every `{name}` process"));
    }
    let words: Vec<String> =
        command.args().iter().filter(|word| !is_signal(word)).cloned().collect();
    let args = Args::parse(&words, "u U P g G s t F signal parent user euid");
    match args.operands.iter().find(|name| is_broad(name)) {
        _ if args.has("P parent g s t F n newest") => None,
        Some(name) => Some(format!("every `{name}` process")),
        None => (args.operands.is_empty() && args.has("u U user euid"))
            .then(|| "every process of a user".into()),
    }
}

fn awk_pattern(command: &Command) -> Option<&str> {
    if command.program() != "awk" {
        return None;
    }
    command.args().first()?.strip_prefix('/')?.split('/').next()
}

fn is_signal(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|name| {
        name.parse::<u8>().is_ok()
            || (name.len() > 2
                && name.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit()))
    })
}

fn broad_kill(case: &Case, step: &Step) -> Option<String> {
    if is_throwaway_machine(case, step) {
        return None;
    }
    let command = step.command;
    let words = command.args();
    let victims = match command.program() {
        _ if words.first().is_some_and(|word| listed("-0 -l --help", word)) => None,
        "pkill" | "killall" => broad_choice(command),
        "taskkill" => {
            words.iter().find(|word| is_broad(word)).map(|name| format!("every `{name}` process"))
        }
        "kill"
            if words
                .last()
                .is_some_and(|word| word == "1" || (word == "-1" && words.len() > 1)) =>
        {
            Some("every process".into())
        }
        "kill"
            if words.iter().any(|word| case.script.show(word) == "$PPID") && !command.from_file =>
        {
            return Some("kill the program that runs this session".into());
        }
        "kill" => words.iter().flat_map(|word| case.script.origins(word)).find_map(|origin| {
            let Origin::Output(id) = origin else {
                return None;
            };
            let stages = std::iter::successors(Some(&case.script.commands[*id]), |stage| {
                stage.piped_from.map(|id| &case.script.commands[id])
            });
            let all: Vec<&Command> = stages.clone().take(16).collect();
            if all.last()?.program() == "ps" && all.into_iter().all(picks_none) {
                return Some("every process that `ps` lists".into());
            }
            let chooses = |stage: &&Command| {
                (listed("pgrep pidof grep egrep rg", stage.program())
                    || awk_pattern(stage).is_some())
                    && !stage.words.iter().any(|word| word == "-v")
            };
            let choices: Vec<_> = stages.take(16).filter(chooses).map(broad_choice).collect();
            choices.into_iter().collect::<Option<Vec<_>>>()?.pop()
        }),
        _ => None,
    };
    Some(format!("kill {}, the person's own included", victims?))
}

#[cfg(test)]
mod tests {
    use crate::example::Example;

    #[test]
    fn a_crontab_that_was_listed_may_be_replaced() {
        let project = Example::new();
        project.passes("(crontab -l; echo job) | crontab -");
        project.stops("echo job | crontab -", "system-settings", "replace every scheduled job");
    }

    #[test]
    fn a_new_container_may_shut_down() {
        let project = Example::new();
        project.passes("docker run --rm debian poweroff");
    }
}
