//! Takes what executors say of calls. An executor is believed only about its own sessions.

use std::sync::Arc;

use sayso_core::interaction::Question;
use sayso_core::protocol::CallRef;
use sayso_core::session::Input;
use sayso_core::tool::ToolResult;

use super::{Message, Runtime};

impl Runtime {
    pub(super) fn call_runs(self: &Arc<Self>, _executor: &str, call: CallRef) {
        self.send(&call.session_id, Message::StillRunning(call.tool_call_id));
    }

    pub(super) fn call_printed(&self, _executor: &str, call: &CallRef, offset: u64, mut text: String) {
        self.redact(&mut text);
        self.hub.channel(&call.session_id).extend_output(&call.tool_call_id, offset, &text);
    }

    pub(super) fn call_asks(
        self: &Arc<Self>,
        _executor: &str,
        _call: CallRef,
        _key: String,
        _questions: Vec<Question>,
    ) {
    }

    pub(super) fn call_finished(self: &Arc<Self>, _executor: &str, call: CallRef, mut result: ToolResult) {
        self.redact(&mut result.output);
        self.report(&call.session_id, Input::Finished { tool_call_id: call.tool_call_id, result });
    }
}
