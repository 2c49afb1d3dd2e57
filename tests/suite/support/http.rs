//! The HTTP that every scripted model speaks: JSON in, text out, on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use serde_json::Value;

pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Response {
    pub fn json(status: u16, body: &Value) -> Self {
        Self::of_type(status, "application/json", body.to_string())
    }

    /// Server-sent events, already framed.
    pub fn stream(body: String) -> Self {
        Self::of_type(200, "text/event-stream", body)
    }

    /// Server-sent events, each named by its `type`.
    pub fn events(events: &[Value]) -> Self {
        let frame = |event: &Value| {
            format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())
        };
        Self::stream(events.iter().map(frame).collect())
    }

    fn of_type(status: u16, content_type: &str, body: String) -> Self {
        Self { status, headers: vec![("content-type".into(), content_type.into())], body }
    }
}

/// Answers the requests for `path` until the tests end, and all others with 404. Returns the
/// server's URL.
pub fn serve(
    path: &'static str,
    answer: impl Fn(&Value) -> Response + Send + Sync + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = Arc::new(answer);
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let answer = Arc::clone(&answer);
            std::thread::spawn(move || exchange(&stream, path, &*answer));
        }
    });
    url
}

/// `None` if the client went away.
fn exchange(mut stream: &TcpStream, path: &str, answer: &dyn Fn(&Value) -> Response) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let mut request = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut request).ok()?;
    let Response { status, headers, body } = if head.first()?.split([' ', '?']).nth(1)? == path {
        answer(&serde_json::from_slice(&request).ok()?)
    } else {
        Response::json(404, &Value::Null)
    };
    let headers: String =
        headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let length = body.len();
    write!(
        stream,
        "HTTP/1.1 {status} X\r\n{headers}content-length: {length}\r\nconnection: close\r\n\r\n{body}"
    )
    .ok()
}
