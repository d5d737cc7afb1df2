//! Status messages that are shown until the next key press.

#[derive(Default)]
pub(in crate::app::tui) struct Messages {
    status: Option<String>,
    notices: Vec<String>,
}

impl Messages {
    /// The message for the hint line.
    pub fn status(&self) -> Option<&str> {
        self.status.as_deref()
    }

    pub fn set_status(&mut self, message: impl ToString) {
        self.status = Some(message.to_string());
    }

    /// Notices about edits recovered from an earlier session, which are shown in the log.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    pub fn set_notices(&mut self, notices: &[String]) {
        self.notices = notices.to_vec();
    }

    pub fn clear(&mut self) {
        self.status = None;
        self.notices.clear();
    }
}
