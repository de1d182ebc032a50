//! The libraries behind the binary formats assert things that a damaged file can belie.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

use tailbound::Result;

use crate::source::damaged;

/// Readers at work. They use the thread pool, so a flag on one thread would not do.
static READERS: AtomicUsize = AtomicUsize::new(0);

/// Runs a reader, and gives its failed assertion as an error instead of a crash report.
pub(crate) fn guarded(read: impl FnOnce() -> Result<()>) -> Result<()> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |failure| {
            let is_ours =
                failure.location().is_some_and(|place| place.file().contains("tailbound"));
            if is_ours || READERS.load(Ordering::SeqCst) == 0 {
                report(failure);
            }
        }));
    });
    READERS.fetch_add(1, Ordering::SeqCst);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    READERS.fetch_sub(1, Ordering::SeqCst);
    outcome.unwrap_or_else(|failure| {
        let text = failure.downcast_ref::<String>().map(String::as_str);
        let text = text.or(failure.downcast_ref::<&str>().copied()).unwrap_or_default();
        Err(damaged(format!("its structure is inconsistent: {text}")))
    })
}
