//! Servers of the tests' own: one that stands in for GitHub, and one for a service that pushes
//! messages to a phone.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::support::*;

/// It keeps the body of each request.
pub struct Mock {
    server: Arc<Server>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    /// Accepts anything, on loopback.
    pub fn inbox() -> Self {
        Self::serve(Server::http("127.0.0.1:0").unwrap(), |_| json!({}))
    }

    /// A repository with these issues. The world's `gh` sends every request to a socket in the
    /// scratch folder, so it needs no network. The world must have a remote called `origin`.
    pub fn github(world: &mut World, issues: Value) -> Self {
        let socket = world.root.join("github.sock");
        let config = format!("http_unix_socket: {}\n", socket.display());
        world.write("../home/.config/gh/config.yml", &config);
        world.env.extend([
            ("GH_HOST", "github.localhost".into()),
            ("GH_TOKEN", "a-made-up-token".into()),
            ("GH_NO_UPDATE_NOTIFIER", "1".into()),
        ]);
        let bare = world.git(&["remote", "get-url", "origin"]);
        world.git(&["remote", "set-url", "--push", "origin", &bare]);
        let url = "http://github.localhost/shop/shop.git";
        world.git(&["remote", "set-url", "origin", url]);
        Self::serve(
            Server::http_unix(&socket).unwrap(),
            move |query| json!({"data": graphql(query, &issues)}),
        )
    }

    fn serve(server: Server, answer: impl Fn(&str) -> Value + Send + 'static) -> Self {
        let mock = Self {
            server: Arc::new(server),
            requests: Arc::default(),
        };
        let server = mock.server.clone();
        let requests = mock.requests.clone();
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let mut body = String::new();
                request.as_reader().read_to_string(&mut body).unwrap();
                let kind = Header::from_bytes("content-type", "application/json").unwrap();
                let response = Response::from_string(answer(&body).to_string()).with_header(kind);
                requests.lock().unwrap().push(body);
                request.respond(response).unwrap();
            }
        });
        mock
    }

    pub fn url(&self) -> String {
        format!("http://{}/topic", self.server.server_addr())
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn graphql(query: &str, issues: &Value) -> Value {
    if query.contains("createPullRequest") {
        let url = "http://github.localhost/shop/shop/pull/1";
        return json!({"createPullRequest": {"pullRequest": {"id": "P1", "url": url}}});
    }
    if query.contains("query IssueSearch") {
        return json!({"repository": {"hasIssuesEnabled": true}, "search": {"nodes": issues}});
    }
    json!({"repository": {
        "id": "R1",
        "name": "shop",
        "owner": {"login": "shop"},
        "viewerPermission": "WRITE",
        "defaultBranchRef": {"name": "main"},
        "pullRequests": {"nodes": []},
    }})
}
