//! Takes what executors say of calls. An executor is believed only about its own sessions.

use std::sync::Arc;

use sayso_core::interaction::Question;
use sayso_core::protocol::CallRef;
use sayso_core::session::Input;
use sayso_core::text::head_and_tail;
use sayso_core::tool::{STORED_OUTPUT_BYTES, ToolResult};

use super::{Message, Report, Runtime};

impl Runtime {
    pub(super) fn call_runs(self: &Arc<Self>, executor: &str, call: CallRef) {
        self.send(&call.session_id.root(), Message::StillRunning { executor: executor.to_owned(), call });
    }

    pub(super) fn call_printed(&self, executor: &str, call: &CallRef, offset: u64, mut text: String) {
        self.redact(&mut text);
        self.hub.channel(&call.session_id).extend_output(executor, &call.tool_call_id, offset, &text);
    }

    pub(super) fn call_asks(self: &Arc<Self>, executor: &str, call: CallRef, key: String, questions: Vec<Question>) {
        self.report_from(executor, call.clone(), Input::CallAsks { tool_call_id: call.tool_call_id, key, questions });
    }

    pub(super) fn call_finished(self: &Arc<Self>, executor: &str, call: CallRef, mut result: ToolResult) {
        self.make_storable(&mut result);
        self.report_from(executor, call.clone(), Input::Finished { tool_call_id: call.tool_call_id, result });
    }

    pub(super) fn make_storable(&self, result: &mut ToolResult) {
        self.redact(&mut result.output);
        if result.output.len() > 2 * STORED_OUTPUT_BYTES {
            (result.output, result.truncated) = (head_and_tail(&result.output, STORED_OUTPUT_BYTES).into_owned(), true);
        }
    }

    fn report_from(self: &Arc<Self>, executor: &str, call: CallRef, input: Input) {
        let root = call.session_id.root();
        let report = Report { session_id: call.session_id, input, from_executor: Some(executor.to_owned()) };
        self.send(&root, Message::Report(report));
    }
}
