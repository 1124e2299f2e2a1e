//! What the crate logs, which includes each launch of a kernel.

use std::cell::RefCell;

use super::Result;

thread_local! {
    static LINES: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

struct Recorder;

impl log::Log for Recorder {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        LINES.with_borrow_mut(|it| it.iter_mut().for_each(|it| it.push(record.args().to_string())));
    }

    fn flush(&self) {}
}

/// The lines that `call` logs on this thread.
pub fn logged(call: impl FnOnce() -> Result<()>) -> Result<Vec<String>> {
    // Another test may have done this already.
    let _ = log::set_logger(&Recorder);
    log::set_max_level(log::LevelFilter::Trace);
    LINES.set(Some(Vec::new()));
    let outcome = call();
    let lines = LINES.take().unwrap_or_default();
    outcome.map(|()| lines)
}
