//! A person at a terminal.

use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use pty_process::Size;
use pty_process::blocking::{self, Pty};

use super::{finish, wait_until};

pub struct Terminal {
    child: Child,
    keyboard: Arc<Pty>,
    screen: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
    /// How much of the screen has been answered.
    seen: usize,
}

impl Terminal {
    pub const ENTER: &str = "\r";
    pub const CTRL_C: &str = "\x03";

    pub fn start(command: &Command) -> Self {
        let (keyboard, terminal) = blocking::open().unwrap();
        keyboard.resize(Size::new(40, 100)).unwrap();
        let child = blocking::Command::new(command.get_program())
            .args(command.get_args())
            .current_dir(command.get_current_dir().unwrap())
            .env_clear()
            .envs(command.get_envs().map(|(name, value)| (name, value.unwrap())))
            .env("TERM", "xterm")
            .env("NO_COLOR", "1")
            .spawn(terminal)
            .unwrap();
        let keyboard = Arc::new(keyboard);
        let screen = Arc::new(Mutex::new(Vec::new()));
        let (display, shown) = (keyboard.clone(), screen.clone());
        let reader = std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = (&*display).read(&mut bytes) {
                shown.lock().unwrap().extend(&bytes[..length]);
            }
        });
        Self { child, keyboard, screen, reader, seen: 0 }
    }

    /// Waits for `question` to appear, and types `keys`.
    #[track_caller]
    pub fn answers(mut self, question: &str, keys: &[&str]) -> Self {
        let is_asked = || {
            let screen = self.screen.lock().unwrap();
            String::from_utf8_lossy(&screen[self.seen..]).contains(question)
        };
        wait_until(|| is_asked() || self.reader.is_finished());
        assert!(is_asked(), "{}", String::from_utf8_lossy(&self.screen.lock().unwrap()));
        self.seen = self.screen.lock().unwrap().len();
        self.types(keys)
    }

    pub fn types(self, keys: &[&str]) -> Self {
        (&*self.keyboard).write_all(keys.concat().as_bytes()).unwrap();
        self
    }

    /// Returns all that was shown.
    #[track_caller]
    pub fn exits(self, code: i32) -> String {
        let ran = finish(self.child);
        self.reader.join().unwrap();
        let screen = String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned();
        assert_eq!(ran.code, code, "{screen}");
        screen
    }
}
