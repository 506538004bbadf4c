//! What Sayso sends is understood by others: the Standard Webhooks library, a browser's side of Web Push, a real ntfy
//! server and a barcode reader.

use std::path::PathBuf;

use sayso_testkit::*;

use crate::python;

const SECRET: &str = "whsec_c2F5c28gdGVzdHMgc2lnbiB3aXRoIHRoaXMga2V5IQ==";
const QUESTION: &str = "Größe? <b>😀</b> \\n `id` \"$HOME\"";

fn installed(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SAYSO_TEST_RECEIVERS").expect("scripts/tools.sh sets it")).join(name)
}

fn receiver(world: &World, job: &str, given: Value) -> Output {
    python(world, "receiver.py").args([job]).env("PYTHONPATH", installed("python")).stdin(given.to_string()).run()
}

fn asks(question: &str) -> [Step; 1] {
    [calls("ask_user", json!({"questions": [{"question": question, "options": []}]}))]
}

#[test]
fn a_webhook_verifies_with_the_reference_library_also_when_it_is_sent_again_after_a_kill() {
    let hook = Receiver::start();
    hook.answer(503);
    let settings = format!(
        "[[notify]]\nkind = 'webhook'\nurl = '{}'\nsecret_env = 'HOOK_SECRET'\nafter_seconds = 0",
        hook.url("/")
    );
    let mut world = World::builder(asks(QUESTION)).settings(&settings).env("HOOK_SECRET", SECRET).start();
    let request = world.prompt("go").wait_for_request();
    wait_until("a failure", || world.get("/notify/targets").ok()["targets"][0]["error"].is_string());
    world.kill_daemon();
    hook.answer(200);
    let before = hook.received("/").len();
    world.start_daemon();

    let sent = hook.wait_for("/", before + 1);
    let headers = ["webhook-id", "webhook-timestamp", "webhook-signature"].map(|name| (name, sent.header(name)));
    let headers = Value::from_iter(headers);
    let verify = |body: &[u8]| receiver(&world, "webhook", json!({"secret": SECRET, "headers": headers, "body": body}));
    assert_eq!(verify(&sent.bytes).json()["interaction"], request);
    assert!(verify(&[&sent.bytes[..], b" "].concat()).stderr.contains("No matching signature"));
}

#[test]
fn a_push_verifies_and_decrypts_and_fits_however_long_the_request() {
    let service = Receiver::start();
    let settings = "[server]\npublic_url = 'https://box.example.net/sayso/'\n[push]\nafter_seconds = 0";
    let world = World::builder(asks(&format!("{QUESTION}{}", "😀".repeat(900)))).settings(settings).start();
    let subscription =
        json!({"endpoint": service.url("/push"), "keys": receiver(&world, "browser_keys", json!({})).json()});
    let state = world.as_caller("local", "admin").call("PUT", "/push/subscription").json(subscription).send().ok();
    let id = world.prompt(&"😀".repeat(200)).wait_for_request()["interaction_id"].clone();

    let sent = service.wait_for("/push", 1);
    assert!(sent.bytes.len() <= 4096);
    assert_eq!(["content-encoding", "ttl", "urgency"].map(|name| sent.header(name)), ["aes128gcm", "86400", "high"]);
    let given = json!({"authorization": sent.header("authorization"), "origin": service.url(""), "body": sent.bytes});
    let opened = receiver(&world, "push", given).json();
    assert_eq!((&opened["signer"], &opened["contact"]), (&state["public_key"], &json!("https://box.example.net")));
    let message = &opened["message"];
    assert_eq!((&message["type"], &message["tag"]), (&json!("interaction_requested"), &id));
    assert_eq!(message["route"], format!("#/interactions/{}", text(&id)));
    assert!(text(&message["title"]).starts_with("Question: 😀") && text(&message["body"]).starts_with(QUESTION));
}

#[test]
fn a_real_ntfy_server_passes_the_words_on_as_they_are() {
    let port = Port::reserve();
    let settings = format!("[[notify]]\nkind = 'ntfy'\nurl = 'http://{}/agents'\nafter_seconds = 0", port.address);
    let world = World::builder(asks(QUESTION)).settings(&settings).start();
    world.write("../out/ntfy.yml", format!("listen-http: '{}'\n", port.address));
    let _ntfy = Cli::new(world.command(installed("bin/ntfy"))).args(["serve", "--config", "../out/ntfy.yml"]).spawn();
    let ntfy = Client::at(port.address);
    wait_until("ntfy to listen", || ntfy.call("GET", "/v1/health").try_send().is_ok());

    for (earlier, title) in ["plain", "naïve 😀", "=?UTF-8?B?Zm9yZ2Vk?="].into_iter().enumerate() {
        let request = world.new_session(json!({"title": title})).prompt("go").wait_for_request();
        // Asking ntfy again and again would use up its limit on requests.
        wait_until("it to be sent", || world.get("/notify/targets").ok()["targets"][0]["waiting"] == 0);
        let message: Value = ntfy.get("/agents/json?poll=1").text.lines().nth(earlier).unwrap().parse().unwrap();
        assert_eq!((text(&message["title"]), text(&message["message"])), (&*format!("Question: {title}"), QUESTION));
        assert_eq!(message["click"], format!("{}/ui/#/interactions/{}", world.url(), text(&request["interaction_id"])));
        assert_eq!(message["priority"], 4);
    }
}

#[test]
fn a_barcode_reader_reads_the_codes_of_the_terminal_and_the_api() {
    let world = World::builder([]).settings("[server]\npublic_url = 'https://box.example.net/sayso/'").start();
    let pairing = world.post("/pairings", json!({})).ok();
    assert_eq!(receiver(&world, "scan", json!({"rows": pairing["qr"]})).json(), pairing["url"]);

    // Ink is light on a terminal, and each character is two squares high.
    let shown = world.cli(&["pair"]).run().ok();
    let half =
        |line: &str, ink: char| line.chars().map(|cell| if [ink, '█'].contains(&cell) { '0' } else { '1' }).collect();
    let rows =
        shown.lines().filter(|line| line.starts_with(['█', '▀'])).flat_map(|line| [half(line, '▀'), half(line, '▄')]);
    let link = receiver(&world, "scan", json!({"rows": rows.collect::<Vec<String>>()})).json();
    let code = text(&link).strip_prefix("https://box.example.net/sayso/ui/#pair=").unwrap();
    world.without_token().post("/pair", json!({"code": code})).expect(201);
}
