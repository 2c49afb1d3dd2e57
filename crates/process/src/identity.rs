//! Knowing a process again later, even if its number has been given to another.

use std::process::Command;

/// Flags that tell whether a process has run a program of its own since it was forked.
const LINUX_FORKED: u32 = 0x40;
const MACOS_EXECED: u32 = 0x4000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub pid: u32,
    /// When it started, in the system's own terms.
    pub started: String,
    parent: u32,
    is_subshell: bool,
}

/// Whether a process has this number. Unlike [`Identity::of`], it spawns nothing on any system.
pub fn exists(pid: u32) -> bool {
    let pid = rustix::process::Pid::from_raw(pid.cast_signed());
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

impl Identity {
    /// `None` if it has ended, even if its parent has yet to collect it.
    pub fn of(pid: u32) -> Option<Self> {
        if cfg!(target_os = "linux") { Self::from_proc(pid) } else { Self::from_ps(pid) }
    }

    /// The program that ran us. A shell counts as a whole, not as the subshell of one pipeline or `$(…)`.
    pub fn of_caller() -> Option<Self> {
        let parent = Self::of(std::os::unix::process::parent_id());
        std::iter::successors(parent, |child| Self::of(child.parent))
            .find(|above| !above.is_subshell)
    }

    fn from_proc(pid: u32) -> Option<Self> {
        let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let forked = fields.get(6)?.parse::<u32>().ok()? & LINUX_FORKED != 0;
        // The name in `stat` is the script's, not its shell's.
        let program = || std::fs::read_link(format!("/proc/{pid}/exe")).unwrap_or_default();
        let is_subshell = forked && program().to_string_lossy().ends_with("sh");
        let (parent, started) = (fields[1].parse().ok()?, (*fields.get(19)?).to_owned());
        (fields[0] != "Z").then_some(Self { pid, started, parent, is_subshell })
    }

    fn from_ps(pid: u32) -> Option<Self> {
        let mut ps = Command::new("ps");
        ps.args(
            ["state=", "ppid=", "flags=", "lstart=", "ucomm="]
                .into_iter()
                .flat_map(|column| ["-o", column]),
        );
        let output =
            ps.args(["-p", &pid.to_string()]).env("LC_ALL", "C").env("TZ", "UTC").output().ok()?;
        let line = String::from_utf8_lossy(&output.stdout);
        let fields: Vec<_> = line.split_whitespace().collect();
        let forked = u32::from_str_radix(fields.get(2)?, 16).ok()? & MACOS_EXECED == 0;
        let is_subshell = forked && fields.last()?.ends_with("sh");
        let (parent, started) = (fields[1].parse().ok()?, fields.get(3..8)?.join(" "));
        (!fields[0].starts_with('Z')).then_some(Self { pid, started, parent, is_subshell })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_known_until_it_ends() {
        let mut child = Command::new("sleep").arg("600").spawn().unwrap();
        assert_eq!(Identity::of(child.id()).unwrap().parent, std::process::id());
        child.kill().unwrap();
        // Not yet collected: a zombie still answers `kill -0`.
        let killed = std::time::Instant::now();
        while Identity::of(child.id()).is_some() {
            assert!(killed.elapsed().as_secs() < 60, "it is still known");
            std::thread::yield_now();
        }
        child.wait().unwrap();
    }
}
