//! An outside agent lives in its executor, so it never notices a takeover. The test plays the agent over a socket.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use sayso_testkit::*;

use super::{assert_whole, with_box_on_first};

struct Agent(BufReader<TcpStream>);

impl Agent {
    fn hear(&mut self) -> Value {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.0.get_mut(), "{message}").unwrap();
    }

    fn update(&mut self, update: Value) {
        self.send(json!({"method": "session/update", "params": {"sessionId": "s", "update": update}}));
    }

    fn say(&mut self, text: &str) {
        self.update(json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}));
    }
}

#[test]
fn an_agents_draft_and_its_open_request_outlive_two_holders() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let relay = format!("exec 3<>/dev/tcp/127.0.0.1/{port}; cat <&0 >&3 & cat <&3");
    let world = World::builder([]).settings(&format!("[agents.played]\ncommand = ['bash', '-c', '{relay}']"));
    let mut cluster = Cluster::prepare(world, 3);
    cluster.start_node(0);
    let mut cluster = with_box_on_first(cluster, 3);
    let new = json!({"executor": "box", "agent": "played", "approval_policy": "interactive"});
    let turn = cluster.node(2).create_session(new).prompt("go");
    let mut stream = turn.session.stream();

    let (socket, _) = wait_for("the agent to start", || listener.accept().ok());
    socket.set_nonblocking(false).and_then(|()| socket.set_read_timeout(Some(PATIENCE))).unwrap();
    let mut agent = Agent(BufReader::new(socket));
    for result in [json!({"protocolVersion": 1}), json!({"sessionId": "s"})] {
        let id = agent.hear()["id"].take();
        agent.send(json!({"id": id, "result": result}));
    }
    let prompt = agent.hear();
    agent.say("Before, ");
    assert_eq!(stream.wait_for("text_delta")["text"], "Before, ");
    cluster.kill(0);
    agent.say("and after.");
    assert_eq!(stream.wait_for("text_delta")["text"], "and after.");

    let call = json!({"toolCallId": "a", "title": "Terminal", "kind": "execute", "rawInput": {"command": "make"}});
    let options = ["allow_once", "reject_once"].map(|kind| json!({"optionId": kind, "name": kind, "kind": kind}));
    let params = json!({"sessionId": "s", "toolCall": call, "options": options});
    agent.send(json!({"id": "asked", "method": "session/request_permission", "params": params}));
    let request = turn.wait_for_request();
    cluster.kill(1);
    cluster.node(2).approve(&request);
    assert_eq!(agent.hear()["result"]["outcome"]["optionId"], "allow_once");
    agent.update(json!({"sessionUpdate": "tool_call_update", "toolCallId": "a", "status": "completed"}));
    agent.say("Done.");
    agent.send(json!({"id": prompt["id"], "result": {"stopReason": "end_turn"}}));
    assert_eq!((turn.wait_for_answer(), turn.tool_result()["outcome"].clone()), ("Done.".into(), json!("ok")));
    assert_eq!(turn.wait_for_event("assistant_message")["text"], "Before, and after.");
    assert_whole(&turn.session);
}
