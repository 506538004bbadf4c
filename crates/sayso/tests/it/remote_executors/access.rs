//! Who may attach, under which name, and for whom.

use sayso_core::protocol::VERSION;
use sayso_testkit::*;

use super::impostor::{self, Impostor};

fn refusal(world: &World, name: &str, token: &str) -> String {
    world.executor_cli(name, token).args(["--url", &world.url()]).run().expect(1).stderr
}

fn names(client: &Client) -> Vec<String> {
    client.list("/executors", "executors").iter().map(|one| text(&one["name"]).to_owned()).collect()
}

#[test]
fn a_refusal_ends_the_executor_with_its_cause() {
    let world = World::with_model([]);
    let token = world.executor_token();
    drop(world.lend("box", &token));
    for (name, token, cause) in [
        ("box", "wrong", "the token is not known"),
        ("box", &world.token(), "the role `admin` may not attach"),
        ("other", &token, "belongs to the executor `box`"),
        ("box", &world.executor_token(), "the name `box` is taken"),
    ] {
        let told = refusal(&world, name, token);
        assert!(told.contains(cause), "{told}");
    }
    let astray = world.executor_cli("box", &token).args(["--url", &format!("{}/nowhere", world.url())]).run();
    assert!(astray.expect(1).stderr.contains("check --url"));
    assert_eq!(names(&world), ["local", "box"]);
}

#[test]
fn bad_arguments_are_refused_before_anything_is_dialled() {
    let world = World::builder([]).without_daemon();
    let url = world.url();
    for (name, token, url, cause) in [
        ("local", "t", &*url, "the daemon's own executor"),
        ("../up", "t", &url, "an executor's name is"),
        ("box", "", &url, "SAYSO_TOKEN is not set"),
        ("box", "t", "box:7297", "is not a URL"),
    ] {
        let told = world.executor_cli(name, token).args(["--url", url]).run().expect(2).stderr;
        assert!(told.contains(cause), "{told}");
    }
    assert!(!world.far_home().exists());
}

#[test]
fn a_second_process_cannot_take_the_place_of_one_that_is_attached() {
    let world = World::with_model([]);
    let token = world.executor_token();
    let first = world.lend("box", &token);
    assert!(refusal(&world, "box", &token).contains("already runs on this machine"));
    let elsewhere = world.executor_cli("box", &token).env("SAYSO_HOME", world.out()).args(["--url", &world.url()]);
    assert!(elsewhere.run().expect(1).stderr.contains("another process is attached"));
    assert_eq!(world.wait_for_executor("box", "online")["pid"], first.pid());
}

#[test]
fn revoking_the_token_ends_the_executor_and_frees_its_name_for_the_same_owner_alone() {
    let world = World::with_model([]);
    let (ada, bob) = (world.as_caller("ada", "member"), world.as_caller("bob", "member"));
    let executor = world.lend("box", &ada.executor_token());
    let id = ada.list("/tokens", "tokens")[0]["token_id"].clone();
    bob.delete(&format!("/tokens/{}", text(&id))).expect(404);
    ada.delete(&format!("/tokens/{}", text(&id))).ok();
    assert!(executor.wait().expect(1).stderr.contains("the token has been revoked"));

    assert!(refusal(&world, "box", &bob.executor_token()).contains("is taken"));
    world.lend("box", &ada.executor_token());
}

#[test]
fn a_members_executor_serves_and_shows_itself_to_that_owner_alone() {
    let world = World::with_model([]);
    let (ada, bob) = (world.as_caller("ada", "member"), world.as_caller("bob", "member"));
    let mut bobs_feed = bob.stream("/events");
    bobs_feed.next_event();
    let _lent = [world.lend("adas", &ada.executor_token()), world.lend("shared", &world.executor_token())];

    assert_eq!((names(&ada), names(&bob)), (names(&world), vec!["local".to_owned(), "shared".to_owned()]));
    assert_eq!(bobs_feed.wait_for("executor_changed")["executor"]["name"], "shared");
    for stranger in [&bob, &world] {
        let refused = stranger.post("/sessions", json!({"executor": "adas"})).expect(422);
        assert_eq!(refused["error"]["hint"], "choose one of these: local, shared");
    }
}

#[test]
fn a_member_makes_only_executor_tokens_that_do_not_outlast_their_own() {
    let world = World::with_model([]);
    let made = world.post("/tokens", json!({"owner": "ada", "expires_at": "2999-01-01T00:00:00Z"})).ok();
    let ada = world.with_token(text(&made["token"]));
    for body in [json!({}), json!({"role": "admin"}), json!({"role": "executor", "owner": "bob"})] {
        ada.post("/tokens", body).expect(403);
    }
    let shared = world.post("/tokens", json!({"owner": "ada", "role": "executor"})).ok();
    ada.delete(&format!("/tokens/{}", text(&shared["token_id"]))).expect(404);

    let own = ada.post("/tokens", json!({"role": "executor"})).ok();
    assert_eq!((&own["owner"], &own["expires_at"]), (&json!("ada"), &made["expires_at"]));
    let listed = ada.list("/tokens", "tokens");
    assert_eq!(listed.iter().map(|token| &token["token_id"]).collect::<Vec<_>>(), [&own["token_id"]]);
}

#[test]
fn a_later_attach_ends_the_earlier_and_a_late_one_is_refused() {
    let world = World::with_model([]);
    let client = world.with_token(&world.executor_token());
    assert_eq!(impostor::refusal(&client, VERSION + 1, 1)["code"], "protocol_mismatch");

    let earlier = Impostor::attach(&client, 1);
    world.wait_for_executor("fake", "online");
    let _later = Impostor::attach(&client, 3);
    earlier.wait_for_hang_up();
    assert_eq!(impostor::refusal(&client, VERSION, 2)["code"], "late_attach");
    assert_eq!(world.wait_for_executor("fake", "online")["pid"], 3);
}
