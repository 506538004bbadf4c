//! Whose devices get a push, and for how long. What is inside one is checked by a counterpart.

use sayso_testkit::*;

use super::{asks, standings, wait_until_all_is_sent};
use crate::pairing::device_of;

/// The keys are those of the example in RFC 8291.
fn subscription(endpoint: &str) -> Value {
    let p256dh = "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4";
    json!({"endpoint": endpoint, "expirationTime": null, "keys": {"p256dh": p256dh, "auth": "BTBZMqHH6r4Tts7J_aSIgg"}})
}

fn subscribe(client: &Client, body: Value) -> Response {
    client.call("PUT", "/push/subscription").json(body).send()
}

fn world_pushing_to(service: &Receiver) -> World {
    World::builder(asks()).settings(&format!("[push]\nafter_seconds = 0\nhosts = ['{}']", service.address)).start()
}

#[test]
fn a_request_goes_to_all_who_may_see_it_and_a_turns_end_to_its_owner() {
    let service = Receiver::start();
    let world = world_pushing_to(&service);
    let callers = [
        ("ada", "member"),
        ("ada", "viewer"),
        ("bob", "admin"),
        ("bob", "approver"),
        ("bob", "member"),
        ("bob", "viewer"),
    ];
    for (owner, role) in callers {
        subscribe(&world.as_caller(owner, role), subscription(&service.url(&format!("/{owner}/{role}")))).ok();
    }
    let session = world.as_caller("ada", "member").create_session(json!({"approval_policy": "interactive"}));
    let request = session.prompt("go").wait_for_request();
    wait_until_all_is_sent(&world);
    world.approve(&request).wait_for_answer();
    wait_until_all_is_sent(&world);
    assert_eq!(callers.map(|(owner, role)| service.received(&format!("/{owner}/{role}")).len()), [2, 2, 1, 1, 0, 0]);
}

#[test]
fn a_subscription_ends_with_its_token_or_when_its_service_has_forgotten_it() {
    let service = Receiver::start();
    let mut world = world_pushing_to(&service);
    let [(lost, lost_token), (replaced, _), (phone, _)] = [(); 3].map(|()| device_of(&world, &world, json!({})));
    let key = subscribe(&lost, subscription(&service.url("/lost"))).ok()["public_key"].clone();
    for device in [&replaced, &phone] {
        subscribe(device, subscription(&service.url("/phone"))).ok();
    }
    world.delete(&lost_token).ok();
    world.kill_and_restart_daemon();
    assert_eq!(phone.get("/push").ok(), json!({"public_key": key, "subscribed": true}));
    assert_eq!(replaced.get("/push").ok()["subscribed"], false);

    service.answer(410);
    world.prompt("go").wait_for_request();
    wait_until("the subscription to go", || standings(&world, "name") == json!([]));
    assert_eq!(["/lost", "/phone"].map(|path| service.received(path).len()), [0, 1]);
}

#[test]
fn a_member_cannot_have_the_daemon_post_to_an_address_of_their_choice() {
    let (service, inner) = (Receiver::start(), Receiver::start());
    let world = world_pushing_to(&service);
    let member = world.as_caller("ada", "member");
    assert_eq!(subscribe(&member, subscription(&inner.url("/"))).expect(403)["error"]["code"], "push_host_not_allowed");
    let mut garbled = subscription(&service.url("/"));
    garbled["keys"]["p256dh"] = "B".repeat(87).into();
    subscribe(&member, garbled).expect(422);
    subscribe(&member, subscription("not an address")).expect(422);
    subscribe(&world, subscription(&service.url("/"))).expect(409);

    subscribe(&member, subscription(&service.url("/"))).ok();
    assert_eq!(member.post("/push/test", json!({})).ok()["error"], Value::Null);
    world.write_settings("");
    member.post("/push/test", json!({})).expect(422);
    assert_eq!((service.received("/").len(), inner.received("/").len()), (1, 0));
}
