//! Headless Chromium, driven through its DevTools protocol on a pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(120);
const OPTIONS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --use-mock-keychain \
    --remote-debugging-pipe";

pub struct Chromium {
    process: Child,
    messages: Receiver<Value>,
    /// The tab that commands go to.
    session: Option<Value>,
    sent: u64,
    events: Vec<Value>,
    _profile: tempfile::TempDir,
}

impl Chromium {
    /// `TENTER_TEST_CHROMIUM` names the program, unless it is `chromium` on PATH.
    pub fn showing(page: &Path) -> Self {
        let mut browser = Self::start();
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Network", "Log", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Page.navigate", json!({"url": format!("file://{}", page.display())}));
        browser.evaluate(
            "document.readyState == 'complete' || new Promise(on => addEventListener('load', on))",
        );
        browser
    }

    fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let program = std::env::var_os("TENTER_TEST_CHROMIUM").unwrap_or("chromium".into());
        let mut command = Command::new("/bin/sh");
        // The protocol's pipes are descriptors 3 and 4.
        command.args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#]).arg(program);
        command.args(OPTIONS.split_whitespace());
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        if rustix::process::geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let mut all = answers.split(0).map_while(Result::ok);
            all.try_for_each(|message| sender.send(serde_json::from_slice(&message).unwrap()))
        });
        Self { process, messages, session: None, sent: 0, events: Vec::new(), _profile: profile }
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.sent += 1;
        let mut command = json!({"id": self.sent, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{command}\0").expect("Chromium is running");
        loop {
            let mut message = self.messages.recv_timeout(PATIENCE).expect("Chromium answers");
            if message["id"] == self.sent {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    /// The page's own policy does not bind the debugger.
    pub fn evaluate(&mut self, script: &str) -> Value {
        let parameters = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", parameters);
        assert!(answer["exceptionDetails"].is_null(), "{answer}");
        answer["result"]["value"].take()
    }

    pub fn press(&mut self, key: &str, code: u8) {
        let text = char::from(code).to_string();
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Every address that was asked for, the page's own first.
    pub fn requests(&self) -> Vec<&str> {
        let sent =
            self.events.iter().filter(|event| event["method"] == "Network.requestWillBeSent");
        sent.filter_map(|event| event["params"]["request"]["url"].as_str()).collect()
    }

    /// All that the console shows, be it from the browser or from a script.
    pub fn console(&self) -> Vec<String> {
        let methods = ["Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown"];
        let is_shown = |event: &&Value| methods.iter().any(|method| event["method"] == *method);
        self.events.iter().filter(is_shown).map(|event| event["params"].to_string()).collect()
    }
}

impl Drop for Chromium {
    /// Chromium ends when its pipe is closed, which `wait` does.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
