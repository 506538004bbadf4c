//! Puts the OpenAPI document together. What all routes share is said once, here.

use sayso_core::api::{ErrorReply, FeedItem, SessionEvent, SessionStatus};
use sayso_core::interaction::InteractionKind;
use serde_json::{Value, json};
use utoipa::OpenApi;

use super::route::describe;
use super::routes;

/// The POSTs that store no reply: they only try something out, or have no token to scope a key by.
const WITHOUT_KEY: [&str; 5] = ["/pair", "/push/test", "/notify/test", "/policy/check", "/mcp/servers/{name}/check"];

#[derive(OpenApi)]
#[openapi(
    info(title = "Sayso", description = "Runs coding agents and keeps their questions until a person answers."),
    components(schemas(ErrorReply, FeedItem, SessionEvent, SessionStatus, InteractionKind))
)]
struct Base;

pub fn document() -> Value {
    let (open, guarded) = (describe(routes::open()), describe(routes::guarded()));
    let mut spec = json!(Base::openapi().merge_from(open.clone()).merge_from(guarded));
    spec["security"] = json!([{"bearer": []}, {"api_key": []}]);
    spec["components"]["securitySchemes"] = json!({
        "bearer": {"type": "http", "scheme": "bearer"},
        "api_key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    });
    for (path, item) in spec["paths"].as_object_mut().into_iter().flatten() {
        for (method, operation) in item.as_object_mut().into_iter().flatten() {
            complete(operation, path, method, open.paths.paths.contains_key(path));
        }
    }
    spec
}

fn complete(operation: &mut Value, path: &str, method: &str, is_open: bool) {
    let error = json!({"application/json": {"schema": {"$ref": "#/components/schemas/ErrorReply"}}});
    for (statuses, description) in [("4XX", "The request was refused."), ("5XX", "The daemon cannot do it now.")] {
        operation["responses"][statuses] = json!({"description": description, "content": error});
    }
    if is_open {
        operation["security"] = json!([]);
    }
    let declared =
        operation["parameters"].as_array().into_iter().flatten().filter(|parameter| parameter["in"] != "path");
    let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let in_path = names.map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}));
    let key = (method == "post" && !WITHOUT_KEY.contains(&path)).then(|| {
        json!({
            "name": "Idempotency-Key",
            "in": "header",
            "description": "A repeat within 24 hours has no second effect, and gets the first reply.",
            "schema": {"type": "string", "minLength": 1, "maxLength": 255},
        })
    });
    operation["parameters"] = in_path.chain(declared.cloned()).chain(key).collect();
}
