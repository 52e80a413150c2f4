//! A model's API that answers from a script.

use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use super::agents::{RIGS, Rig};

/// A script that runs away must fail, not fill the disk.
const MOST_TURNS: usize = 500;

#[derive(Clone)]
pub enum Reply {
    Block(Value),
    /// A block with a subscription's quota in its headers.
    Metered(Value, Vec<(&'static str, String)>),
    Error {
        status: u16,
        kind: &'static str,
        message: &'static str,
        headers: Vec<(&'static str, String)>,
    },
    /// An error with a body in the agent's own API.
    Raw {
        status: u16,
        body: Value,
        headers: Vec<(&'static str, String)>,
    },
    /// The same, after some seconds, as a real model takes.
    Slow(u64, Box<Reply>),
    /// No answer for as long as the model is there.
    Hang,
}

pub fn say(text: &str) -> Reply {
    Reply::Block(json!({"type": "text", "text": text}))
}

pub fn tool(name: &str, input: Value) -> Reply {
    let mut block = json!({"type": "tool_use", "name": name});
    block["input"] = input;
    Reply::Block(block)
}

pub fn bash(command: &str) -> Reply {
    tool("Bash", json!({"command": command}))
}

pub fn fail(status: u16, kind: &'static str, message: &'static str) -> Reply {
    Reply::Error {
        status,
        kind,
        message,
        headers: Vec::new(),
    }
}

impl Reply {
    /// With this much of the five-hour window used, and a tenth of the week. From 100% on, the
    /// reply is paid for as extra usage.
    pub fn at_quota(self, percent: u32, resets: i64) -> Self {
        let Self::Block(block) = self else {
            panic!("only a good reply can be metered");
        };
        let status = if percent < 100 { "allowed" } else { "rejected" };
        let used = f64::from(percent) / 100.0;
        let week = resets + 86_400;
        let headers = vec![
            ("anthropic-ratelimit-unified-status", status.into()),
            ("anthropic-ratelimit-unified-reset", resets.to_string()),
            (
                "anthropic-ratelimit-unified-representative-claim",
                "five_hour".into(),
            ),
            (
                "anthropic-ratelimit-unified-5h-utilization",
                used.to_string(),
            ),
            ("anthropic-ratelimit-unified-5h-reset", resets.to_string()),
            ("anthropic-ratelimit-unified-7d-utilization", "0.1".into()),
            ("anthropic-ratelimit-unified-7d-reset", week.to_string()),
            (
                "anthropic-ratelimit-unified-overage-status",
                "allowed".into(),
            ),
        ];
        Self::Metered(block, headers)
    }
}

/// A subscription's usage limit.
pub fn usage_limit(resets: i64) -> Reply {
    let headers = vec![
        ("anthropic-ratelimit-unified-status", "rejected".into()),
        ("anthropic-ratelimit-unified-reset", resets.to_string()),
        (
            "anthropic-ratelimit-unified-representative-claim",
            "five_hour".into(),
        ),
    ];
    Reply::Error {
        status: 429,
        kind: "rate_limit_error",
        message: "limit",
        headers,
    }
}

/// One request of the agent.
#[derive(Clone)]
pub struct Turn {
    pub index: usize,
    /// Who asks.
    pub agent: &'static str,
    pub bytes: usize,
    pub body: Value,
}

fn flatten(node: &Value) -> String {
    match node {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(flatten).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => fields
            .get("text")
            .or(fields.get("content"))
            .map(flatten)
            .unwrap_or_default(),
        _ => String::new(),
    }
}

impl Turn {
    fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().unwrap()
    }

    /// The whole conversation.
    pub fn text(&self) -> String {
        flatten(&self.body["messages"])
    }

    /// What came since the model last spoke.
    pub fn news(&self) -> String {
        flatten(
            &self
                .messages()
                .rsplit(|message| message["role"] == "assistant")
                .next()
                .unwrap()
                .into(),
        )
    }

    /// How often the model has spoken in this conversation.
    pub fn step(&self) -> usize {
        self.messages()
            .iter()
            .filter(|message| message["role"] == "assistant")
            .count()
    }

    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap()
    }

    pub fn tools(&self) -> Vec<&str> {
        self.body["tools"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|tool| tool["name"].as_str())
            .collect()
    }

    /// The word after the first `label`.
    pub fn word_after(&self, label: &str) -> String {
        self.text()
            .split_once(label)
            .and_then(|(_, rest)| rest.split_whitespace().next().map(String::from))
            .unwrap_or_default()
    }
}

type Script = Arc<dyn Fn(&Turn) -> Reply + Send + Sync>;

struct Shared {
    script: Mutex<Script>,
    turns: Mutex<Vec<Turn>>,
    hanging: Mutex<Vec<Request>>,
    ids: AtomicUsize,
}

pub struct Model {
    pub url: String,
    server: Arc<Server>,
    shared: Arc<Shared>,
}

impl Model {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let script: Script = Arc::new(|_| say("Nothing is scripted."));
        let shared = Arc::new(Shared {
            script: Mutex::new(script),
            turns: Mutex::default(),
            hanging: Mutex::default(),
            ids: AtomicUsize::new(0),
        });
        let model = Self {
            url: format!("http://{}", server.server_addr()),
            server: server.clone(),
            shared: shared.clone(),
        };
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let shared = shared.clone();
                std::thread::spawn(move || shared.serve(request));
            }
        });
        model
    }

    pub fn script(&self, script: impl Fn(&Turn) -> Reply + Send + Sync + 'static) {
        *self.shared.script.lock().unwrap() = Arc::new(script);
    }

    /// Answers the next requests with these. The last one repeats.
    pub fn replies(&self, replies: impl Into<Vec<Reply>>) {
        let (replies, first) = (replies.into(), self.count());
        self.script(move |turn| replies[(turn.index - first).min(replies.len() - 1)].clone());
    }

    pub fn turns(&self) -> Vec<Turn> {
        self.shared.turns.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.shared.turns.lock().unwrap().len()
    }

    /// Answers the request that hangs.
    pub fn release(&self, reply: Reply) {
        let mut request = None;
        super::eventually("a request hangs", || {
            request = self.shared.hanging.lock().unwrap().pop();
            request.is_some()
        });
        self.shared
            .respond(request.unwrap(), reply, &self.turns().pop().unwrap().body);
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Shared {
    fn serve(&self, mut request: Request) {
        let mut text = String::new();
        let body = request
            .as_reader()
            .read_to_string(&mut text)
            .ok()
            .and_then(|_| serde_json::from_str::<Value>(&text).ok());
        let Some(body) = body.filter(|_| {
            !request
                .url()
                .to_lowercase()
                .replace('_', "")
                .contains("counttokens")
        }) else {
            return drop(request.respond(Response::from_string(
                r#"{"input_tokens":1000,"totalTokens":1000}"#,
            )));
        };
        let rig = rig_of(&request);
        let body = rig.read_request(request.url(), body);
        // Requests without tools are the host's own: titles and summaries.
        if body["tools"].as_array().is_none_or(Vec::is_empty) {
            return self.respond(request, say("ok"), &body);
        }
        let turn = {
            let mut turns = self.turns.lock().unwrap();
            let turn = Turn {
                index: turns.len(),
                agent: rig.name(),
                bytes: text.len(),
                body,
            };
            turns.push(turn.clone());
            turn
        };
        let script = self.script.lock().unwrap().clone();
        let reply = if turn.index < MOST_TURNS {
            script(&turn)
        } else {
            fail(400, "invalid_request_error", "the script ran away")
        };
        self.respond(request, reply, &turn.body);
    }

    fn respond(&self, request: Request, reply: Reply, body: &Value) {
        let (status, kind, text, headers) = match reply {
            Reply::Slow(seconds, reply) => {
                std::thread::sleep(std::time::Duration::from_secs(seconds));
                return self.respond(request, *reply, body);
            }
            Reply::Hang => return self.hanging.lock().unwrap().push(request),
            Reply::Error {
                status,
                kind,
                message,
                headers,
            } => (
                status,
                "application/json",
                json!({"type": "error", "error": {"type": kind, "message": message, "details": {"error_code": message}}}).to_string(),
                headers,
            ),
            Reply::Block(block) => return self.respond(request, Reply::Metered(block, Vec::new()), body),
            Reply::Raw { status, body, headers } => (status, "application/json", body.to_string(), headers),
            Reply::Metered(mut block, headers) => {
                let rig = rig_of(&request);
                let input = block["input"].as_object().filter(|input| input.len() == 1);
                if let Some(command) = input.and_then(|input| input.get("command")?.as_str()).filter(|_| block["name"] == "Bash") {
                    block = rig.shell(command);
                }
                let (kind, text) = rig.write_answer(block, body, self.ids.fetch_add(1, Ordering::Relaxed));
                (200, kind, text, headers)
            }
        };
        let mut response = Response::from_string(text).with_status_code(status);
        for (name, value) in headers.into_iter().chain([("content-type", kind.into())]) {
            response.add_header(Header::from_bytes(name, value).unwrap());
        }
        // A host that was ended has hung up.
        let _ = request.respond(response);
    }
}

/// Each agent is given a path of its own. Claude Code may also use none.
fn rig_of(request: &Request) -> &'static dyn Rig {
    let first = request.url().split('/').nth(1);
    let rig = RIGS.iter().find(|rig| Some(rig.name()) == first);
    *rig.unwrap_or(&RIGS[0])
}

pub(super) fn messages_answer(block: Value, request: &Value, id: usize) -> (&'static str, String) {
    let message = message(block, &request["model"], id);
    if request["stream"] == true {
        return ("text/event-stream", events(&message));
    }
    ("application/json", message.to_string())
}

/// Every answer takes 1,100 tokens.
fn message(mut block: Value, model: &Value, id: usize) -> Value {
    let uses_tool = block["type"] == "tool_use";
    if uses_tool {
        block["id"] = format!("toolu_{id:020}").into();
    }
    json!({
        "id": format!("msg_{id:020}"), "type": "message", "role": "assistant", "model": model, "content": [block],
        "stop_reason": block["stop_reason"].as_str().unwrap_or(if uses_tool { "tool_use" } else { "end_turn" }),
        "usage": {"input_tokens": 1000, "output_tokens": 100},
    })
}

fn events(message: &Value) -> String {
    let (mut start, mut block) = (message.clone(), message["content"][0].clone());
    (start["content"], start["stop_reason"]) = (json!([]), Value::Null);
    let delta = if block["type"] == "text" {
        json!({"type": "text_delta", "text": std::mem::replace(&mut block["text"], json!(""))})
    } else {
        json!({"type": "input_json_delta", "partial_json": std::mem::replace(&mut block["input"], json!({})).to_string()})
    };
    let events = [
        json!({"type": "message_start", "message": start}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}),
        json!({"type": "message_stop"}),
    ];
    events.iter().fold(String::new(), |mut text, event| {
        let _ = write!(
            text,
            "event: {}\ndata: {event}\n\n",
            event["type"].as_str().unwrap()
        );
        text
    })
}
