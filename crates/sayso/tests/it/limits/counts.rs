//! How many things one owner may have, and how many fit a page. Rows are copied to get near a thousand.

use super::*;
use crate::data::tamper;
use crate::pairing::device_of;

/// `select` gives the `columns` of each new row, and may use its number `n`.
fn add_rows(world: &World, count: usize, columns: &str, select: &str) {
    let numbers =
        format!("WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})");
    tamper(world, &format!("{numbers} INSERT INTO {columns} SELECT {select}"));
}

fn copy_token(world: &World, id: &str, count: usize) {
    let select = format!("id || n, sha256 || n, owner, body, paired_by FROM tokens, numbers WHERE id = '{id}'");
    add_rows(world, count, "tokens (id, sha256, owner, body, paired_by)", &select);
}

#[test]
fn a_members_tokens_and_a_page_of_them() {
    in_plain_world(|world| {
        let member = world.as_caller("ada", "member");
        let make = || member.post("/tokens", json!({"role": "executor"}));
        copy_token(world, text(&make().ok()["token_id"]), 998);
        edge(1000, "1000 tokens", |_| reply(make()));

        for (query, count) in [("", 100), ("?limit=1000", 1000), ("?limit=1001", 1000)] {
            let page = world.get(&format!("/tokens{query}")).ok();
            assert_eq!((page["tokens"].as_array().unwrap().len(), page["next_cursor"].is_string()), (count, true));
        }
        assert_eq!(world.list("/tokens?limit=1001", "tokens").len(), 1001);
    });
}

#[test]
fn an_owners_devices_even_with_codes_made_beforehand() {
    in_plain_world(|world| {
        let (_, path) = device_of(world, world, json!({}));
        copy_token(world, path.trim_start_matches("/tokens/"), 998);
        let invite = || world.post("/pairings", json!({}));
        let codes = [invite().ok(), invite().ok()];
        let pair = |nth: usize| reply(world.without_token().post("/pair", json!({"code": codes[nth - 1000]["code"]})));
        edge(1000, "1000 paired devices", pair);
        refused("1000 paired devices", reply(invite()));
        world.delete(&path).ok();
        assert_eq!(pair(1001), Ok(()));
    });
}

#[test]
fn an_owners_devices_that_take_pushes() {
    in_plain_world(|world| {
        let service = Receiver::start();
        let keys = json!({"p256dh": world.get("/push").ok()["public_key"], "auth": "A".repeat(22)});
        let subscribe = |nth: usize| {
            let body = json!({"endpoint": service.url(&format!("/{nth}")), "keys": keys});
            reply(world.as_caller("ada", "admin").call("PUT", "/push/subscription").json(body).send())
        };
        assert_eq!((1..50).try_for_each(subscribe), Ok(()));
        edge(50, "50 devices", subscribe);
    });
}

#[test]
fn an_owners_executor_names() {
    in_plain_world(|world| {
        let member = world.as_caller("ada", "member");
        let columns = "executors (name, token_id, owner, created_at, last_seen_at, removed)";
        add_rows(world, 999, columns, "'old' || n, 'gone' || n, 'ada', 0, 0, 1 FROM numbers");
        drop(world.lend(&x(63), &member.executor_token()));
        let dial =
            |name: &str| exit(world.executor_cli(name, &member.executor_token()).args(["--url", &world.url()]).run());
        refused("1 to 63", dial(&x(64)));
        refused("1000 names", dial("more"));
    });
}

#[test]
fn a_page_of_events() {
    let calls = (0..500).fold(Step::default(), |step, _| step.calls("todo", json!({"todos": []})));
    in_world(World::builder([calls, says("done")]), |world| {
        assert!(!asks(&world.prompt("go")));
        for query in ["", "?limit=1001"] {
            let page = world.get(&world.session().path(&format!("/events{query}"))).ok();
            assert_eq!((page["events"].as_array().unwrap().len(), &page["next_cursor"]), (1000, &json!("1000")));
        }
    });
}
