//! What other programs may send: models, sites, MCP servers, agents, executors and editors.

use std::io::{BufRead, BufReader, Read};
use std::net::{TcpListener, TcpStream};
use std::thread;

use super::*;

/// Serves on loopback. `/bytes/N` is a text, `/hops/N` redirects N times, and `/endless/STATUS` is an event with no end.
fn start_site() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || listener.incoming().flatten().for_each(|socket| drop(thread::spawn(|| serve(socket)))));
    url
}

fn serve(mut socket: TcpStream) -> std::io::Result<()> {
    let lines = BufReader::new(&socket).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let parts: Vec<&str> = head.first().map_or("", String::as_str).split([' ', '/', '?']).collect();
    let [_, _, route, number, ..] = parts[..] else { return Ok(()) };
    match (route, number.parse().unwrap()) {
        ("endless", status) => {
            write!(socket, "HTTP/1.1 {status} Endless\r\ncontent-type: text/event-stream\r\n\r\ndata: ")?;
            let piece = x(64 * KIB);
            loop {
                socket.write_all(piece.as_bytes())?;
            }
        }
        ("hops", left @ 1..) => write!(socket, "HTTP/1.1 302 Found\r\nlocation: /hops/{}\r\n\r\n", left - 1),
        (_, bytes) => write!(socket, "HTTP/1.1 200 OK\r\n\r\n{}", x(bytes)),
    }
}

/// Reads only the last event of a turn that completed, since its reply may be large.
fn turn_end(world: &World, turn: &Turn) -> Outcome {
    assert!(!asks(turn));
    let ended = world.get(&turn.session.path("/events?before=1000000&limit=1")).ok();
    if ended["events"][0]["status"] == "completed" { Ok(()) } else { Err(turn.wait_for_event("error").to_string()) }
}

#[test]
fn a_models_reply() {
    let site = start_site();
    let provider =
        |status| format!("[providers.p{status}]\napi = 'openai-chat'\nbase_url = '{site}/endless/{status}'\n");
    let settings = format!("turns.max_retries = 0\n{}{}", provider(200), provider(400));
    in_world(World::builder([]).settings(&settings), |world| {
        let replies = |step: Step| {
            world.model.set_script([step]);
            let turn = world.new_session(json!({})).prompt("go");
            let outcome = turn_end(world, &turn);
            // Or the last check of the world would read it all again.
            world.delete(&turn.session.path("?purge=true")).ok();
            outcome
        };
        edge(1024, "1024 blocks", |blocks| replies((0..blocks).fold(Step::default(), |step, _| step.says("x"))));
        edge(16 * MIB, "16 MiB", |bytes| {
            let event = |data: Value| format!("data: {data}\n\n");
            let delta = |text| {
                format!(
                    r#"data: {{"type":"content_block_delta","index":0,"delta":{{"type":"text_delta","text":"{text}"}}}}"#
                ) + "\n\n"
            };
            // A block's own fields count too.
            let block = json!({"type": "text"});
            let start = event(json!({"type": "message_start", "message": {}}))
                + &event(json!({"type": "content_block_start", "index": 0, "content_block": block}));
            let end = event(json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}))
                + &event(json!({"type": "message_stop"}));
            let rest = bytes - 8 * MIB - block.to_string().len();
            replies(streams_raw([start, delta(x(8 * MIB)), delta(x(rest)), end]))
        });
        for (model, told) in [("p200/m", "16 MiB"), ("p400/m", "400")] {
            refused(told, turn_end(world, &world.new_session(json!({"model": model})).prompt("go")));
        }
    });
}

#[test]
fn a_fetched_page() {
    in_plain_world(|world| {
        let site = start_site();
        let fetch =
            |path: String, offset| call(world, "web_fetch", json!({"url": format!("{site}{path}"), "offset": offset}));
        edge(10 * MIB, "first 10 MiB", |bytes| fetch(format!("/bytes/{bytes}"), 10 * MIB - 1));
        refused("first 10 MiB", fetch("/endless/200".to_owned(), 10 * MIB - 1));
        edge(10, "more than 10 times", |redirects| fetch(format!("/hops/{redirects}"), 0));
        edge(8 * KIB, "8192 bytes", |bytes| {
            fetch(format!("/bytes/1?{}", x(bytes - site.len() - "/bytes/1?".len())), 0)
        });
    });
}

/// Offers the tools in the file `tools`, and answers a call by running the file `call`.
const SERVER: &str = r#"
    reply() { echo -n "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":"; cat; echo "}"; }
    padded() { echo -n "$2"; head -c $(($1 - ${#2} - 1)) /dev/zero | tr '\0' ' '; echo; }
    while read -r line; do
      [[ $line =~ \"id\":([0-9]+) ]] && id=${BASH_REMATCH[1]}
      case $line in
        *server/discover*) echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"error\":{\"code\":-32601,\"message\":\"unknown\"}}" ;;
        *'"initialize"'*) echo -n '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' | reply ;;
        *tools/list*) reply <"$1/tools" ;;
        *tools/call*) source "$1/call" ;;
      esac
    done"#;

/// Starts a new server, named apart from the last by its `env`.
fn offer(world: &World, tools: Value) {
    let tools = json!({"tools": tools}).to_string();
    world.write("../out/server", SERVER);
    world.write("../out/tools", &tools);
    let command = "['bash', '{root}/out/server', '{root}/out']";
    world.write_settings(&format!("[mcp.kit]\ncommand = {command}\nenv.SIZE = '{}'", tools.len()));
}

fn tool(nth: usize) -> Value {
    json!({"name": format!("t{nth}"), "inputSchema": {"type": "object"}})
}

#[test]
fn an_mcp_servers_tools() {
    in_plain_world(|world| {
        let offered = |model: &str, tools: Value| {
            offer(world, tools);
            let session = world.new_session(json!({"model": model}));
            session.prompt("go").wait_for_turn_end();
            let warnings = crate::mcp::warnings(&session);
            unless(!warnings.is_empty(), warnings)
        };
        let count = || world.model.last_request().body["tools"].to_string().matches("mcp__kit__").count();
        edge(500, "takes 500", |tools| offered("anthropic/m", several(tools, tool)));
        assert_eq!(count(), 500);
        let with_schema = |schema| offered("anthropic/m", json!([{"name": "t", "inputSchema": schema}]));
        let around = json!({"type": "object", "description": ""}).to_string().len();
        edge(128 * KIB, "131072 bytes", |bytes| {
            with_schema(json!({"type": "object", "description": x(bytes - around)}))
        });
        edge(64, "64 levels", |levels| with_schema(json!({"type": "object", "examples": nested(levels - 1)})));
    });
    in_world(World::builder([says("done")]).api(Api::OpenAi), |world| {
        edge(110, "takes 110", |tools| {
            offer(world, several(tools, tool));
            let turn = world.new_session(json!({})).prompt("go");
            turn.wait_for_answer();
            let warnings = crate::mcp::warnings(&turn.session);
            unless(!warnings.is_empty(), warnings)
        });
    });
}

#[test]
fn an_mcp_servers_messages() {
    in_plain_world(|world| {
        offer(world, json!([tool(0)]));
        let answers = |script: &str| {
            world.write("../out/call", script);
            call(world, "mcp__kit__t0", json!({}))
        };
        let returns = |content: Value| {
            world.write("../out/result", json!({"content": content}).to_string());
            answers("reply <$1/result")
        };
        edge(16 * MIB, "16 MiB", |bytes| {
            answers(&format!(r#"padded {bytes} "$(echo -n '{{"content":[]}}' | reply)""#))
        });
        refused("16 MiB", answers("cat /dev/zero"));

        let says = |bytes| returns(json!([{"type": "text", "text": x(bytes)}]));
        let seen = |is_cut: &str| {
            let told = world.model.last_request().last_tool_result();
            unless(told.contains(is_cut), told.trim_matches('x'))
        };
        edge(MIB, "[... 1 bytes left out ...]", |bytes| says(bytes).map_err(|told| told.trim_matches('x').to_owned()));
        edge(48 * KIB, "[... 1 bytes left out ...]", |bytes| says(bytes).and_then(|()| seen("left out")));
        let pixel = "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=";
        edge(8, "8 images", |images| {
            returns(several(images, |_| json!({"type": "image", "mimeType": "image/gif", "data": pixel})))?;
            assert_eq!(world.model.last_request().images().len(), 8);
            seen("Left out")
        });

        // A form that is taken waits for a person. One that is not is told why, and the server passes that on.
        let form = |fields: usize, choices| {
            let field = json!({"type": "string", "enum": several(choices, |nth| json!(nth.to_string()))});
            let properties = Value::from_iter((0..fields).map(|nth| (format!("f{nth}"), field.clone())));
            let params = json!({"message": "Which?", "requestedSchema": {"type": "object", "properties": properties}});
            let ask = json!({"jsonrpc": "2.0", "id": "q", "method": "elicitation/create", "params": params});
            let pass_on = r#"echo -n "{\"isError\":true,\"content\":[],\"structuredContent\":$told}" | reply"#;
            let outcome = answers(&format!("echo '{ask}'; read -r told; {pass_on}"));
            world.pending().iter().for_each(|request| drop(world.deny(request).wait_for_turn_end()));
            outcome
        };
        edge(50, "50 fields", |fields| form(fields, 2));
        edge(500, "500 choices", |choices| form(1, choices));

        world.write_settings(&format!("[mcp.far]\nurl = '{}/endless/200'", start_site()));
        let checked = world.post(&format!("/mcp/servers/far/check?repo_path={}", world.ws().display()), json!({})).ok();
        assert_eq!(checked["state"], "failed", "{checked}");
        world.write_settings("");
    });
}

#[test]
fn an_outside_agents_lines() {
    let settings = "[agents.own]\ncommand = ['bash', '-c', 'read -r; cat printed; sleep 600']";
    in_world(World::builder([]).settings(settings), |world| {
        // It is heard to refuse its greeting only if what it prints is within the limits.
        let prints = |junk: String, bytes: usize| {
            let refusal = json!({"jsonrpc": "2.0", "id": 1, "error": {"code": -32000, "message": "Sign in"}});
            world.write("printed", junk + &padded(&refusal.to_string(), bytes - 1) + "\n");
            let error = world.new_session(json!({"agent": "own"})).prompt("go").wait_for_event("error");
            unless(error["code"] != "agent_not_signed_in", error)
        };
        edge(16 * MIB, "16 MiB", |bytes| prints(String::new(), bytes));
        edge(MIB, "1 MiB", |bytes| prints(x(bytes - 1) + "\n", KIB));
    });
}

#[test]
fn an_executors_message_without_an_end() {
    in_plain_world(|world| {
        let mut socket = TcpStream::connect(world.address()).unwrap();
        let (version, token) = (sayso_core::protocol::VERSION, world.executor_token());
        write!(
            socket,
            "GET /executors/far/link?protocol={version}&process=1&attempt=1 HTTP/1.1\r\nhost: localhost\r\n\
             x-api-key: {token}\r\nconnection: upgrade\r\nupgrade: websocket\r\nsec-websocket-version: 13\r\n\
             sec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
        )
        .unwrap();
        let mut line = [0; 12];
        socket.read_exact(&mut line).unwrap();
        assert_eq!(&line, b"HTTP/1.1 101");
        // A binary frame of 32 KiB, with a mask of zeros.
        flood(socket, &[&[0x82, 0x80 | 126, 0x80, 0, 0, 0, 0, 0], x(32 * KIB).as_bytes()].concat());
        wait_until("the cause to be logged", || world.logs().contains("longer than 67108864 bytes"));
    });
}

#[test]
fn an_editors_message() {
    in_world(World::builder([]).memory_cap(128 << 20), |world| {
        let mut editor = world.editor();
        let mut send = |bytes: usize| {
            let request =
                json!({"jsonrpc": "2.0", "id": bytes, "method": "initialize", "params": {"protocolVersion": 1}});
            editor.write_line(padded(&request.to_string(), bytes).as_bytes());
            let response = editor.response(bytes);
            unless(response["result"].is_null(), response)
        };
        refused("32 MiB", send(256 * MIB));
        edge(32 * MIB, "32 MiB", send);
    });
}
